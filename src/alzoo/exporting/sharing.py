"""From a run to a bundle that can leave the building. Only what is named here goes in."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from alzoo.bundle.configs import literal
from alzoo.bundle.folders import find_run
from alzoo.bundle.model import trained_config
from alzoo.bundle.references import Config, copied
from alzoo.bundle.writing import bundle_outputs, effective_train_config, read_metrics, standard_files, write_bundle
from alzoo.errors import AlzooError, require_extra
from alzoo.exporting import converting
from alzoo.files import PathLike, atomic, read_json
from alzoo.jobs import Job
from alzoo.jobs.scratch import scratch_folder
from alzoo.networks import Ensemble
from alzoo.record import FORMAT_VERSION, RESEARCH_ONLY, SPLITS_FILE, TrainingRecord
from alzoo.scoring import Predictor

TORCHSCRIPT_FILE = Path("models/model.ts")
ONNX_FILE = Path("models/model.onnx")

# The settings that name a place on the trainer's machine, and what each goes back to.
_PLACES = {"bundle_root": ".", "dataset_dir": None, "cache_dir": None, "init": None, "imagenet": "huggingface.co"}
_MEND_VOLUME = {"_target_": "alzoo.integrations.deploy_volume.MendDeployVolumed", "keys": "image"}


def export_bundle(model: PathLike, out: Path, *, overwrite: bool) -> tuple[TrainingRecord, dict[str, float]]:
    """Returns the run's record and, for each converted network, its largest difference in probability."""
    run = find_run(model)
    record = TrainingRecord.load(run)
    outputs = [*bundle_outputs(run), TORCHSCRIPT_FILE.as_posix(), ONNX_FILE.as_posix()]
    job = Job(out, "export", overwrite=overwrite, outputs=outputs, inputs=[run / name for name in outputs])
    if (out / TORCHSCRIPT_FILE).is_file() and not (out / SPLITS_FILE).exists():
        job.adopt(standard_files(out))
    job.check()
    require_extra("export", "onnx", "onnxruntime")
    if record.label in ("participant_id", "image"):
        raise AlzooError(f"{run} learnt the column {record.label}, so its classes name people. It cannot be shared.")
    network = Predictor.load(run, device="cpu").network
    record = _for_deploy(run, record)

    with scratch_folder() as bundle:  # nothing reaches out until all of it has been checked
        train, metrics = _shareable(effective_train_config(run), record), read_metrics(run)
        write_bundle(run, bundle, train=train, record=record, weights=network.state_dict(), metrics=metrics)
        _refuse_local_paths(run, bundle)
        differences = _convert(network, bundle, record)
        with job:
            for path in filter(Path.is_file, bundle.rglob("*")):
                with atomic(out / path.relative_to(bundle)) as partial:
                    partial.write_bytes(path.read_bytes())
    return record, differences


def _for_deploy(run: Path, record: TrainingRecord) -> TrainingRecord:
    """With the transform that mends MONAI Deploy's volume at the start of the preprocessing."""
    preprocessing = copied(trained_config(run, "inference", record)["preprocessing"])
    steps = preprocessing["transforms"]
    steps = steps if isinstance(steps, list) else steps.setdefault("before", [])
    if _MEND_VOLUME not in steps:
        steps.insert(0, _MEND_VOLUME)
    return replace(record, model=record.model | {"preprocessing": preprocessing}, format_version=FORMAT_VERSION)


def _shareable(train: Config, record: TrainingRecord) -> Config:
    """``monai.bundle.load`` builds the train config's network. Until it is given data, that is the trained one."""
    train = train | {name: value for name, value in _PLACES.items() if name in train}
    train |= {"class_names": "$@trained_classes if @dataset_dir is None else @study.classes"}
    train |= {"pretrained": "$None if @dataset_dir is None else @imagenet"} if "imagenet" in train else {}
    return train | {"trained_classes": literal(record.classes)}


def _convert(network: Ensemble, bundle: Path, record: TrainingRecord) -> dict[str, float]:
    images, script, onnx = converting.example_images(record.input_shape), bundle / TORCHSCRIPT_FILE, bundle / ONNX_FILE
    configs = {name: read_json(bundle / "configs" / f"{name}.json") for name in ("metadata", "inference")}
    converting.write_torchscript(network, script, **configs)
    facts = {"classes": record.classes, "threshold": record.threshold, "caveats": [*record.caveats, RESEARCH_ONLY]}
    converting.write_onnx(network, onnx, images[:1], facts=facts)
    return converting.verify(network, images, torchscript=script, onnx=onnx)


def _refuse_local_paths(run: Path, bundle: Path) -> None:
    for path in sorted(bundle.glob("*/*.json")):
        for place, text in _texts(read_json(path)):
            if text.startswith(("/", "~", "$'/")) or PureWindowsPath(text).is_absolute():
                raise AlzooError(
                    f"{run / path.relative_to(bundle)} has the local path {text} under {place}."
                    " Replace it with a value that others can use, and export again."
                )


def _texts(value: Any, place: str = "") -> Iterator[tuple[str, str]]:
    """Each string in a config, with its id."""
    if isinstance(value, str):
        yield place.lstrip("#"), value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(item, f"{place}#{key}")
