"""Make a folder a complete bundle whose every file describes the weights that it holds."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from alzoo.bundle.card import card, trained_metadata
from alzoo.bundle.configs import read_config
from alzoo.bundle.contents import MODEL_FILES
from alzoo.bundle.folders import is_shipped
from alzoo.bundle.model import trained_config
from alzoo.bundle.references import Config
from alzoo.bundle.weights import write_tensors
from alzoo.files import atomic, read_json, write_json, write_text
from alzoo.jobs.output import STATE
from alzoo.record import RECORD_FILE, TRAIN_CONFIG_FILE, WEIGHTS_FILE, TrainingRecord

CARD, OWN_CARD = Path("docs/README.md"), Path("docs/bundle.md")
_END_OF_FORMAT_1_CARD = "<!-- The bundle's own card follows. -->\n"


def bundle_files(bundle: Path) -> list[Path]:
    """What makes a bundle, without any weights or results, relative to it."""
    patterns = ("configs/*.*", "docs/**/*.*", "scripts/**/*.py", "LICENSE*", "large_files.*")
    return sorted(path.relative_to(bundle) for pattern in patterns for path in bundle.glob(pattern) if path.is_file())


def bundle_outputs(source: Path) -> list[str]:
    """What ``write_bundle`` writes, for a ``Job``."""
    return [*(path.as_posix() for path in bundle_files(source)), *MODEL_FILES]


def effective_train_config(run: Path) -> Config:
    return read_json(run / TRAIN_CONFIG_FILE) if (run / TRAIN_CONFIG_FILE).is_file() else read_config(run, "train")


def read_metrics(run: Path) -> dict[str, Any] | None:
    return read_json(run / "metrics.json") if (run / "metrics.json").is_file() else None


def standard_files(root: Path) -> list[Path]:
    """Format 1 kept no list of its files. In a folder with no list, a training record vouches for these."""
    if not (root / RECORD_FILE).is_file() or any(root.glob(f"{STATE}/*/job.json")):
        return []
    configs = ("train", "inference", "evaluate", "multi_gpu_train", "metadata", "recipe_*")
    patterns = [*(f"configs/{name}.json" for name in configs), "configs/logging.conf", "configs/reproduce.yaml"]
    patterns += ["LICENSE", *MODEL_FILES, "models/model.ts", "models/model.onnx"]
    return [path for pattern in patterns for path in root.glob(pattern)]


def write_bundle(
    source: Path,
    root: Path,
    *,
    train: Config,
    record: TrainingRecord,
    weights: Mapping[str, torch.Tensor],
    metrics: dict[str, Any] | None,
    keep_train_config: bool = False,
) -> None:
    """Write the bundle at ``source``, trained, to ``root``, which may be the same folder.

    Args:
        train: The effective train config.
        keep_train_config: ``configs/train.json`` is the user's, and stays as it is.
    """
    train = train | {"members": len(record.trained_folds)}
    metadata = trained_metadata(read_config(source, "metadata"), record, metrics)
    write_tensors(weights, root / WEIGHTS_FILE)
    write_json(root / TRAIN_CONFIG_FILE, train)
    record.save(root)
    in_place = source.resolve() == root.resolve()
    if in_place and is_shipped(root):
        write_text(root / "models" / CARD.name, card(metadata, record, metrics).replace("(bundle.md)", f"(../{CARD})"))
        return

    configs = {name: trained_config(source, name, record) for name in ("inference", "evaluate")}
    configs |= {"metadata": metadata, "multi_gpu_train": read_config(source, "multi_gpu_train"), "train": train}
    if not (source / OWN_CARD).is_file():
        own = (source / CARD).read_text(encoding="utf-8") if (source / CARD).is_file() else metadata.get("task", "")
        write_text(root / OWN_CARD, own.rpartition(_END_OF_FORMAT_1_CARD)[2])
    if not in_place:
        for path in set(bundle_files(source)) - {CARD, *(Path("configs", f"{name}.json") for name in configs)}:
            with atomic(root / path) as partial:
                partial.write_bytes((source / path).read_bytes())
    for name in configs.keys() - ({"train"} if keep_train_config else set()):
        write_json(root / "configs" / f"{name}.json", configs[name])
    write_text(root / CARD, card(metadata, record, metrics))  # last, so that it marks a finished run
