"""The settings that a command takes as flags, read from a bundle's JSON without importing MONAI."""

import itertools
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from alzoo.errors import AlzooError
from alzoo.files import read_json

# For each command with settings: the config that holds them, and the argument that names the bundle.
_SOURCES = {
    "train": ("train", "name"),
    "tune": ("train", "name"),
    "reproduce": ("train", "name"),
    "demo": ("train", "bundle"),
    "prepare": ("inference", "bundle"),
    "predict": ("inference", "model"),
    "serve": ("inference", "model"),
    "evaluate": ("evaluate", "model"),
}
_GIVEN_OTHERWISE = ("bundle_root", "dataset_dir", "output_dir", "overwrite")


def known_settings(command: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The ids of the shipped bundles, since an older run gains some when it opens, and of the bundle that is named."""
    if command not in _SOURCES:
        return {}
    from alzoo.bundle.folders import shipped_bundles

    bundles = list(shipped_bundles().values())
    with suppress(AlzooError):  # the command reports a bundle that is not there
        bundles += named_bundles(command, arguments)
    return {name: default for bundle in bundles for name, default in _config(command, bundle).items()}


def named_bundles(command: str, arguments: Mapping[str, Any]) -> list[Path]:
    if not (names := arguments.get(bundle_argument(command) or "")):
        return []
    from alzoo.bundle.folders import find_bundle

    return [find_bundle(name) for name in (names if isinstance(names, list) else [names])]


def listed_settings(command: str, bundle: Path) -> dict[str, Any]:
    """The plain values at the top of the config, before its first component."""
    top = itertools.takewhile(lambda item: item[0] != "initialize", _config(command, bundle).items())
    listed = {"device": "auto"}
    for name, default in top:
        if name not in _GIVEN_OTHERWISE and not isinstance(default, dict) and "_target_" not in str(default):
            listed[name] = default
    return listed


def bundle_argument(command: str) -> str | None:
    return _SOURCES[command][1] if command in _SOURCES else None


def _config(command: str, bundle: Path) -> dict[str, Any]:
    path = bundle / "configs" / f"{_SOURCES[command][0]}.json"
    return read_json(path) if path.is_file() else {}
