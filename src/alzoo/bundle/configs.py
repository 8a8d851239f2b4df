"""A bundle's configs with a user's recipes and flags applied, and how to run one."""

import copy
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from monai.bundle import ConfigParser

from alzoo.errors import AlzooError, user_error
from alzoo.files import PathLike, read_json
from alzoo.networks.hardware import pick_device

Config = dict[str, Any]
Recipes = PathLike | Sequence[PathLike] | None
_KINDS = {bool: "True or False", int: "a whole number", float: "a number", str: "text"}


def read_config(bundle: Path, name: str) -> Config:
    path = bundle / "configs" / f"{name}.json"
    if not path.is_file():
        raise AlzooError(f"{bundle} is not a complete bundle: it has no configs/{name}.json.")
    return read_json(path)


def literal(value: Any) -> Any:
    """Keep a user's text from being read as a MONAI reference, macro or expression."""
    if isinstance(value, list | tuple):
        return [literal(item) for item in value]
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, str) and value.startswith(("$", "@", "%")):
        return "$" + ascii(value).replace("@", r"\x40").replace("%", r"\x25")
    return value


def recipe_list(recipes: Recipes) -> list[str]:
    if isinstance(recipes, list | tuple):
        return [str(recipe) for recipe in recipes]
    return str(recipes).split(",") if recipes else []


def build_overlay(bundle: Path, config: Config, recipes: Recipes, settings: Mapping[str, Any]) -> Config:
    """The ids to replace: those of each recipe in turn, then the flags, which are checked against ``config``."""
    overlay: Config = {}
    for recipe in recipe_list(recipes):
        overlay |= _read_recipe(bundle, config, recipe)
    known = ConfigParser(apply_overlay(config, overlay, add=True))
    for name, value in settings.items():
        if name not in known:
            raise AlzooError(_unknown(f"--{name}", name, known.get()))
        overlay[name] = _checked(name, value, known[name])
    return overlay


def apply_overlay(config: Config, overlay: Mapping[str, Any], *, add: bool = False) -> Config:
    """A copy of ``config`` with the overlay's ids replaced. Ids that it lacks are added or passed over."""
    parser = ConfigParser(copy.deepcopy(config))
    for name, value in overlay.items():
        if add or name in parser:
            parser[name] = copy.deepcopy(value)
    return parser.get()


@contextmanager
def parsed(config: Config) -> Iterator[ConfigParser]:
    """A parser for the config. A user's mistake inside the block comes out as itself, without MONAI's wrapping."""
    try:
        yield ConfigParser(copy.deepcopy(config))
    except RuntimeError as error:
        cause: BaseException | None = error
        while cause is not None and not isinstance(cause, OSError):
            cause = cause.__cause__
        if found := user_error(error) or cause:
            raise found from None
        raise


def run_workflow(parser: ConfigParser) -> Any:
    """Evaluate the same ids as ``python -m monai.bundle run``, and return the value of ``run``."""
    steps = {name: parser.get_parsed_content(name) for name in ("initialize", "run", "finalize") if name in parser}
    return steps["run"]


def _read_recipe(bundle: Path, config: Config, recipe: str) -> Config:
    shipped = {path.stem.removeprefix("recipe_"): path for path in sorted(bundle.glob("configs/recipe_*.json"))}
    if recipe in shipped:
        return read_json(shipped[recipe])
    if not Path(recipe).is_file():
        raise AlzooError(
            f"--recipe {recipe} is not a file, and this bundle's recipes are {', '.join(shipped) or 'none'}."
        )
    try:
        overlay = dict(ConfigParser.load_config_file(recipe))
    except Exception as error:  # json and yaml share no base class
        raise AlzooError(f"{recipe}: not a JSON or YAML file of settings ({error}).") from error
    for name in overlay:  # a new id is fine, if something refers to it
        if name not in ConfigParser(config) and f"@{name}" not in str(overlay):
            raise AlzooError(f"{recipe}: {_unknown(name, name, config)}")
    return overlay


def _unknown(spelling: str, name: str, config: Config) -> str:
    nearest = get_close_matches(name, config, n=1, cutoff=0.5)
    advice = f"Did you mean --{nearest[0]}?" if nearest else "Its settings are at the top of configs/train.json."
    return f"{spelling} is not a setting of this bundle. {advice}"


def _checked(name: str, value: Any, default: Any) -> Any:
    if name == "device":
        return default if value == "auto" else str(pick_device(value))
    value, kind = literal(value), type(default)
    is_expression = kind is str and default.startswith(("$", "@"))
    if kind in _KINDS and not is_expression and type(value) is not kind and (kind, type(value)) != (float, int):
        raise AlzooError(f"--{name} must be {_KINDS[kind]}, such as {default}, not {value!r}.")
    if kind in (int, float) and (value < 0 or (value == 0 and name in ("batch_size", "val_interval"))):
        raise AlzooError(f"--{name} cannot be {value}. The default is {default}.")
    return value
