"""The entries of a config that define a model: its network and its deterministic preprocessing.

Training takes them from its effective config and stores them in the record. Every scoring config then follows them.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from monai.bundle import ConfigParser
from monai.transforms import Compose

from alzoo.bundle.configs import literal, read_config
from alzoo.bundle.folders import is_shipped
from alzoo.bundle.references import Config, needed_by, references, renamed
from alzoo.errors import AlzooError
from alzoo.record import TrainingRecord
from alzoo.transforms.steps import is_random

# Each config has its own value for these.
_OWN = ("bundle_root", "device", "class_names", "members", "pretrained", "imagenet")


def model_of(parser: ConfigParser) -> Config:
    """From a train config. An entry from inside a section, or one that would clash, gets a top-level name."""
    config, preprocessing = parser.get(), _deterministic_preprocessing(parser)
    entries = needed_by(config, [preprocessing, "@network_def", "@imports"], without=_OWN)

    def name_of(name: str) -> str:
        is_free = name not in entries or (name != "preprocessing" and "::" not in name)
        return name if is_free else "trained_" + name.replace("::", "_")

    model = {name_of(name): value for name, value in entries.items()} | {"preprocessing": preprocessing}
    return renamed(model, name_of)


def input_settings(config: Config, model: Config) -> dict[str, Any]:
    """The plain settings of the model's preprocessing."""
    entries = needed_by(config | model, [model["preprocessing"], "@prepared", "@skull"], without=_OWN)
    return {name: value for name, value in entries.items() if not isinstance(value, dict) and not references(value)}


def trained_config(root: Path, name: str, record: TrainingRecord) -> Config:
    """The bundle's ``inference`` or ``evaluate`` config, made to score with the weights that ``record`` describes."""
    trained = {"class_names": literal(record.classes), "members": len(record.trained_folds)}
    return read_config(root, name) | record.model | trained


def follow_training(config: Config, root: Path, *, flags: Collection[str] = ()) -> Config:
    """A scoring config that is fit for the weights in ``root``, or an error that names what differs.

    A run's configs were written to fit. Those of a shipped bundle are never written, so they are made to fit here.
    """
    record = TrainingRecord.load(root)
    if is_shipped(root):
        config = config | {name: value for name, value in record.model.items() if name not in flags}
    check_model(config, root, record)
    return config


def check_model(config: Config, root: Path, record: TrainingRecord) -> None:
    """Refuse to score with another preprocessing or network than the weights were trained with."""
    trained = record.input_settings | record.model
    for name, value in trained.items():
        if name in config and renamed(config[name], str) != renamed(value, str):
            raise AlzooError(_difference(root, name, value, config[name]))


def _deterministic_preprocessing(parser: ConfigParser) -> Config:
    source = "train::preprocessing"
    while isinstance(part := parser[source], str) and part.startswith("@"):
        [source] = references(part)
    if isinstance(part, dict) and isinstance(part.get("transforms"), list):
        steps = [parser.get_parsed_content(f"{source}::transforms::{i}") for i in range(len(part["transforms"]))]
        if type(parser.get_parsed_content(source)) is Compose and not any(type(step) is Compose for step in steps):
            kept = [entry for entry, step in zip(part["transforms"], steps, strict=True) if not is_random(step)]
            return part | {"transforms": kept}
    steps = {"_target_": "alzoo.transforms.steps.deterministic_steps", "pipeline": f"@{source}"}  # type: ignore[assignment]
    return {"_target_": "Compose", "transforms": steps}


def _difference(root: Path, name: str, trained: Any, given: Any) -> str:
    if name == "prepared" and trained:
        return (
            f"{root} was trained on images already in a standard space (--prepared), and cannot score raw scans."
            " If yours were prepared in the same way, pass --prepared."
        )
    if name == "prepared":
        return f"{root} was trained on raw scans, which it prepares itself. Give it those, without --prepared."
    if name == "skull" and trained:
        return f"{root} works on whole heads, and would score a stripped brain wrongly. Give it the original scans."
    if isinstance(trained, dict) or isinstance(given, dict):
        return (
            f"{root} was trained with another {name} than this config has, so its scores would be wrong. Leave {name}"
            " as models/training.json has it, or change it in configs/train.json and train again."
        )
    return f"{root} was trained with --{name} {trained}, not {given}. Leave that setting as it was."
