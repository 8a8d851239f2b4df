"""From a run to a bundle that can leave the building. Only what is named here goes in."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

from alzoo.bundle.card import write_card
from alzoo.bundle.configs import Config, apply_overlay, literal, read_config
from alzoo.bundle.folders import find_bundle
from alzoo.errors import AlzooError, require_extra
from alzoo.exporting import converting
from alzoo.files import PathLike, read_json, refuse_existing, write_json
from alzoo.record import RECORD_FILE, RESEARCH_ONLY, WEIGHTS_FILE, TrainingRecord
from alzoo.scoring.predictor import Predictor

TORCHSCRIPT_FILE = Path("models/model.ts")
ONNX_FILE = Path("models/model.onnx")

_CONTENTS = {"LICENSE", "configs", "docs", "models"}
_COPIED = (WEIGHTS_FILE, RECORD_FILE, Path("LICENSE"), Path("configs/logging.conf"))
# The settings that name a place on the trainer's machine, and what each goes back to.
_PLACES = {"bundle_root": ".", "dataset_dir": None, "cache_dir": None, "init": None, "imagenet": "huggingface.co"}
_MEND_VOLUME = {"_target_": "alzoo.integrations.deploy_volume.MendDeployVolumed", "keys": "image"}


def export_bundle(model: PathLike, out: Path, *, overwrite: bool) -> tuple[TrainingRecord, dict[str, float]]:
    """Returns the run's record and, for each converted network, its largest difference in probability."""
    run = find_bundle(model)
    record = TrainingRecord.load(run)
    out = out.resolve()
    _check_destination(out, overwrite)
    require_extra("export", "onnx", "onnxruntime")
    if not (run / "metrics.json").is_file():
        raise AlzooError(f"{run} has no metrics.json, which the card quotes. Export the folder that training wrote.")
    if record.label in ("participant_id", "image"):
        raise AlzooError(f"{run} learnt the column {record.label}, so its classes name people. It cannot be shared.")
    configs = _shareable_configs(run, record)

    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as scratch:
        bundle = Path(scratch, "new")
        for name, config in configs.items():
            write_json(bundle / "configs" / f"{name}.json", config)
        (bundle / "models").mkdir()
        for path in _COPIED:
            if (run / path).is_file():
                shutil.copyfile(run / path, bundle / path)
        write_card(run, bundle, record, read_json(run / "metrics.json"))
        differences = _convert(run, bundle, record, configs)
        if out.exists():
            out.rename(Path(scratch, "old"))
        bundle.rename(out)
    return record, differences


def _check_destination(out: Path, overwrite: bool) -> None:
    if out.is_file():
        raise AlzooError(f"{out} is a file. Give --out a folder.")
    if held := {path.name for path in out.glob("*")}:
        if not held <= _CONTENTS or not (out / TORCHSCRIPT_FILE).is_file():
            raise AlzooError(f"{out} holds other files than an export's, which would be lost. Give --out a new folder.")
        refuse_existing(out, overwrite=overwrite)


def _convert(run: Path, bundle: Path, record: TrainingRecord, configs: dict[str, Config]) -> dict[str, float]:
    network = Predictor.load(run, device="cpu", **record.input_settings).network
    images = converting.example_images(record.input_shape)
    converting.write_torchscript(
        network, bundle / TORCHSCRIPT_FILE, metadata=configs["metadata"], inference=configs["inference"]
    )
    facts = {"classes": record.classes, "caveats": [*record.caveats, RESEARCH_ONLY]}
    converting.write_onnx(network, bundle / ONNX_FILE, images[:1], facts=facts)
    return converting.verify(network, images, torchscript=bundle / TORCHSCRIPT_FILE, onnx=bundle / ONNX_FILE)


def _shareable_configs(run: Path, record: TrainingRecord) -> dict[str, Config]:
    recipes = sorted(path.stem for path in run.glob("configs/recipe_*.json"))
    names = ("metadata", "train", "multi_gpu_train", "inference", "evaluate", *recipes)
    configs = {name: read_config(run, name) for name in names}
    classes, members = literal(record.classes), len(record.trained_folds)
    settings = _PLACES | record.input_settings
    for name in ("inference", "evaluate"):
        configs[name] = apply_overlay(configs[name], settings | {"class_names": classes, "members": members})

    # monai.bundle.load builds the train config's network. Until it is given data, that is the trained one.
    trained = {
        "class_names": "$@study.classes if @dataset_dir else @trained_classes",
        "members": f"$1 if @dataset_dir else {members}",
        "pretrained": "$@imagenet if @dataset_dir else None",
    }
    if "imagenet" not in configs["train"]:
        del trained["pretrained"]
    configs["train"] = apply_overlay(configs["train"], settings | trained) | {"trained_classes": classes}

    transforms = configs["inference"]["preprocessing"]["transforms"]
    if _MEND_VOLUME not in transforms:
        transforms.insert(0, _MEND_VOLUME)

    # The description is all that MONAI Label's stock app shows of a model.
    metadata = configs["metadata"]
    described = metadata["description"].partition(f". {RESEARCH_ONLY}")[0]
    metadata["description"] = " ".join([f"{described}.", RESEARCH_ONLY, *record.caveats])

    for name, config in configs.items():
        for place, text in _texts(config):
            if text.startswith(("/", "~")) or PureWindowsPath(text).is_absolute():
                raise AlzooError(
                    f"{run}/configs/{name}.json has the local path {text} under {place}."
                    " Replace it with a value that others can use, and export again."
                )
    return configs


def _texts(value: Any, place: str = "") -> Iterator[tuple[str, str]]:
    """Each string in a config, with its id."""
    if isinstance(value, str):
        yield place.lstrip("#"), value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(item, f"{place}#{key}")
