"""Train a bundle into a new folder, which becomes a complete bundle with its effective configs."""

from pathlib import Path
from typing import Any

from alzoo.bundle.card import stamp_metadata, write_card
from alzoo.bundle.configs import (
    Config,
    Recipes,
    apply_overlay,
    build_overlay,
    literal,
    parsed,
    read_config,
    run_workflow,
)
from alzoo.bundle.folders import find_bundle
from alzoo.errors import AlzooError
from alzoo.files import PathLike, refuse_existing, write_json, write_text
from alzoo.jobs.ranks import world_size
from alzoo.training.run_writer import TrainedRun

# These say where and how one command ran. A run's configs do not keep them.
PASSING_SETTINGS = ("bundle_root", "output_dir", "device", "fold", "overwrite", "cache_dir", "workers")


def train_bundle(
    name: PathLike, *, cohort: PathLike, out: PathLike, recipe: Recipes, overwrite: bool, settings: dict[str, Any]
) -> TrainedRun | None:
    """Run the bundle's train config. Returns None on all ranks but the first."""
    source, root = find_bundle(name), Path(out).absolute()
    check_destination(root, settings)
    if not (root / "folds" / "job.json").is_file():
        refuse_existing(root / "configs", root / "docs", root / "LICENSE", overwrite=overwrite)
    config = read_config(source, "train")
    overlay = build_overlay(source, config, recipe, settings) | {"dataset_dir": literal(Path(cohort).absolute())}
    here = {"bundle_root": literal(root), "output_dir": literal(root), "overwrite": overwrite}
    several = read_config(source, "multi_gpu_train") if world_size() > 1 else {}
    with parsed(apply_overlay(config, several | overlay | here, add=True)) as parser:
        parser.get_parsed_content("store").check()  # before any scan is read
        run = run_workflow(parser)
        if run is not None:
            with parser.get_parsed_content("store").locked():
                _write_bundle(source, root, {k: v for k, v in overlay.items() if k not in PASSING_SETTINGS}, run)
    return run


def check_destination(root: Path, settings: Config) -> None:
    if root.is_file():
        raise AlzooError(f"{root} is a file. Give --out a folder.")
    if clash := settings.keys() & {"bundle_root", "output_dir", "dataset_dir"}:
        raise AlzooError(f"--{min(clash)} is for `python -m monai.bundle run`. Here, use --cohort and --out.")


def _write_bundle(source: Path, root: Path, overlay: Config, run: TrainedRun) -> None:
    record = run.record.load(root)  # another job may have added its fold since
    for path in (*source.glob("configs/*.*"), *source.glob("LICENSE")):
        write_text(root / path.relative_to(source), path.read_text(encoding="utf-8"))
    config = read_config(source, "train")
    write_json(root / "configs" / "train.json", apply_overlay(config, overlay, add=True))
    trained = {"class_names": literal(record.classes), "members": len(record.trained_folds), "dataset_dir": None}
    new = {name: value for name, value in overlay.items() if name not in config and name.isidentifier()}
    for name in ("inference", "evaluate"):
        write_json(root / "configs" / f"{name}.json", apply_overlay(read_config(source, name) | new, overlay | trained))
    stamp_metadata(root, record, run.metrics)
    write_card(source, root, record, run.metrics)
