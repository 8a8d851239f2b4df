"""Assemble the bundles' JSON configs from the commented YAML in this folder.

    python configs/assemble.py                  # every paper, into bundles/
    python configs/assemble.py paper.yaml DIR   # one paper, into the bundle folder DIR

MONAI Label, MONAI Deploy and ``monai.bundle.load`` each read one complete JSON file, so nothing is left to include.
"""

import json
import sys
from pathlib import Path
from typing import Any

import yaml

HERE = Path(__file__).resolve().parent


def assemble(paper_file: Path) -> dict[str, str]:
    """The text of each file of the bundle, by its path."""
    paper = _read(paper_file)
    common, train, inference, evaluate = (
        _read(HERE / "shared" / f"{name}.yaml") for name in ("common", "train", "inference", "evaluate")
    )
    model_settings = common["model_settings"] | paper["model_settings"]
    settings = model_settings | train["training_settings"] | paper["training_settings"]
    model = common["model"] | paper["model"]
    training = train["training"] | paper["training"]
    scoring = {"settings": inference["settings"] | model_settings, "parts": model | inference["scoring"]}
    configs = {
        "train": {**train["settings"], **settings, **model, **training, **train["engines"]},
        "inference": scoring["settings"] | scoring["parts"],
        "evaluate": scoring["settings"] | evaluate["settings"] | scoring["parts"] | evaluate["scoring"],
        "multi_gpu_train": _read(HERE / "shared" / "multi_gpu_train.yaml"),
        "metadata": _merged(_read(HERE / "shared" / "metadata.yaml"), paper["metadata"]),
        **{f"recipe_{name}": recipe for name, recipe in paper.get("recipes", {}).items()},
    }
    del configs["evaluate"]["network"]  # laid over train.json, it must leave the trainer its own
    del configs["evaluate"]["atlas"]  # group maps rank no regions
    files = {f"configs/{name}.json": json.dumps(config, indent=2) + "\n" for name, config in configs.items()}
    files["configs/logging.conf"] = (HERE / "shared" / "logging.conf").read_text(encoding="utf-8")
    files["LICENSE"] = (HERE.parent / "LICENSE").read_text(encoding="utf-8")
    return files


def write(paper_file: Path, bundle: Path) -> None:
    (bundle / "configs").mkdir(parents=True, exist_ok=True)
    for name, text in assemble(paper_file).items():
        (bundle / name).write_text(text, encoding="utf-8")


def _read(path: Path) -> dict[str, Any]:
    return yaml.safe_load(path.read_text(encoding="utf-8"))


def _merged(base: Any, own: Any) -> Any:
    if not isinstance(base, dict):
        return own
    return base | {key: _merged(base.get(key), value) for key, value in own.items()}


if __name__ == "__main__":
    if sys.argv[1:]:
        write(*map(Path, sys.argv[1:]))
    else:
        for file in sorted(HERE.glob("*.yaml")):
            write(file, HERE.parent / "bundles" / f"{file.stem}_classification")
