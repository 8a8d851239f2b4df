"""Bring a config of format 1 up to date, in memory. Stored files are never changed.

What belongs to the paper (settings, preprocessing, network, optimiser) is as valid as ever. What ran it is replaced
by the same ids of a shipped bundle, which are alike in all.
"""

from alzoo.bundle.folders import shipped_bundles
from alzoo.bundle.references import Config, needed_by
from alzoo.files import read_json

_OLD_INITIALIZE = "alzoo.cli.monai_bundle.show_mistakes_plainly"
_REMOVED = ("input_settings", "settings", "earlier_run", "store", "cross_validation", "run_writer")
_TRAINING = ("cache", "study", "network", "parameters", "train", "validate", "test", "run", "baseline", "by")
_SCORING = ("predictor", "scans", "dataset", "job", "dataloader", "handlers", "evaluator", "run")
_OLD_HANDLERS = ("alzoo.training.", "ValidationHandler", "LrScheduleHandler", "@job")


def migrate(old: Config) -> Config:
    """Any other config comes back as it is. ``old`` may be several files laid over one another."""
    config = old
    if "cross_validation" in old:
        config = _replaced(config, "train", _TRAINING)
        config["train"]["preprocessing"] = old["train"]["preprocessing"]
        for section in ("train", "validate"):
            config[section]["handlers"] += _users_own(old[section]["handlers"])
    if isinstance(job := old.get("job"), dict) and job.get("_target_") == "alzoo.bundle.ScoringJob":
        config = _replaced(config, "evaluate" if job.get("held_out") else "inference", _SCORING)
        config["handlers"] += _users_own(old["handlers"])
    if _OLD_INITIALIZE in str(steps := old.get("initialize")):
        new = {"_target_": "alzoo.cli.monai_bundle.initialize"}
        config = config | {"initialize": [new if _OLD_INITIALIZE in str(step) else step for step in steps or []]}
    return config


def _replaced(config: Config, name: str, ids: tuple[str, ...]) -> Config:
    shipped = read_json(shipped_bundles()["yee2021"] / "configs" / f"{name}.json")
    new = {key: shipped[key] for key in ids}
    config = {key: value for key, value in config.items() if key not in _REMOVED} | new
    added = needed_by(shipped, new.values(), without=config)
    return config | {key: value for key, value in added.items() if "::" not in key}


def _users_own(handlers: list) -> list:
    names = (handler["_target_"] if isinstance(handler, dict) else handler for handler in handlers)
    return [handler for handler, name in zip(handlers, names, strict=True) if not name.startswith(_OLD_HANDLERS)]
