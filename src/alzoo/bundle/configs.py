"""A bundle's configs, with a user's recipes and flags applied."""

import os
import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from monai.bundle import ConfigParser
from monai.bundle.utils import merge_kv

from alzoo.bundle.migration import migrate
from alzoo.bundle.references import Config, copied, map_texts, references
from alzoo.errors import AlzooError
from alzoo.files import PathLike, read_json
from alzoo.networks import pick_device

Recipes = PathLike | Sequence[PathLike] | None
# These say where and how one command ran. A run's configs do not keep them.
PASSING_SETTINGS = ("bundle_root", "output_dir", "device", "fold", "overwrite", "cache_dir", "workers")
_KINDS = {bool: "True or False", int: "a whole number", float: "a number", str: "text"}
_WORDS = {"true": True, "false": False}
_EXPONENT = re.compile(r"[\d.]*\d[eE][-+]?\d+")  # YAML reads 1e-4 as text


def read_config(bundle: Path, name: str) -> Config:
    path = bundle / "configs" / f"{name}.json"
    if not path.is_file():
        raise AlzooError(f"{bundle} is not a complete bundle: it has no configs/{name}.json.")
    return migrate(read_json(path))


def configured(bundle: Path, name: str, recipes: Recipes = None, settings: Mapping[str, Any] | None = None) -> Config:
    """The config with each recipe laid over it in turn, as MONAI merges config files, and then the flags."""
    config = read_config(bundle, name)
    for recipe in recipe_list(recipes):
        overlay = _read_recipe(bundle, recipe)
        try:
            check_ids(config, overlay, prefix="")
            config = apply_overlay(config, overlay)
        except (AlzooError, ValueError) as error:
            raise AlzooError(f"{recipe}: {error}") from None
    check_ids(config, settings or {})
    for flag, value in (settings or {}).items():
        config = apply_overlay(config, {flag: literal(checked_value(config, flag, value))})
    return config


def apply_overlay(config: Config, overlay: Mapping[str, Any]) -> Config:
    """A copy of ``config`` with the overlay's ids replaced or, if they begin with ``+``, extended."""
    parser = ConfigParser(copied(config), globals=False)
    for name, value in overlay.items():
        merge_kv(parser, name, copied(value))
    return parser.get()


def is_code(value: Any) -> bool:
    """Whether MONAI would read it as an expression, a reference or a macro."""
    return isinstance(value, str) and value.startswith(("$", "@", "%"))


def literal(value: Any) -> Any:
    """Keep a user's text from being read as a MONAI reference, macro or expression, and its ``#`` as a separator."""
    if isinstance(value, list | tuple):
        return [literal(item) for item in value]
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, str) and (is_code(value) or any(mark in value for mark in ("#", "@::"))):
        return "$" + ascii(value).replace("@", r"\x40").replace("%", r"\x25").replace("#", r"\x23")
    return value


def recipe_list(recipes: Recipes) -> list[str]:
    if isinstance(recipes, list | tuple):
        return [str(recipe) for recipe in recipes]
    if not recipes:
        return []
    return [str(recipes)] if Path(str(recipes)).is_file() else str(recipes).split(",")


def check_ids(config: Config, overlay: Mapping[str, Any], *, prefix: str = "--") -> None:
    """Refuse an id that would change nothing. A new one is fine as a component's argument, or if it is referred to."""
    parser, used = ConfigParser(config, globals=False), {*references([config, dict(overlay)]), "imports"}
    for spelling in overlay:
        name = spelling.removeprefix("+").replace("#", "::")
        parent = parser.get(name.rpartition("::")[0]) if "::" in name else None
        takes_any = isinstance(parent, dict) and name.split("::")[:-1] not in (["train"], ["validate"], ["test"])
        if name not in parser and name not in used and not takes_any:
            sections = [f"{part}#{key}" for part in ("train", "validate") for key in config.get(part, ())]
            nearest = get_close_matches(spelling.removeprefix("+"), [*config, *sections], n=1, cutoff=0.7)
            advice = f"Did you mean {prefix}{nearest[0]}?" if nearest else "`alzoo train BUNDLE --help` lists them."
            raise AlzooError(f"{prefix}{spelling} is not a setting of this bundle. {advice}")


def checked_value(config: Config, name: str, value: Any) -> Any:
    """A flag's value as it was meant, if it is of the same kind as the default."""
    default = ConfigParser(config, globals=False).get(name)
    if name == "device":
        return default if value == "auto" else str(pick_device(value))
    value, kind = os.fspath(value) if isinstance(value, os.PathLike) else value, type(default)
    if isinstance(value, str) and kind in (bool, int, float):
        value = _WORDS.get(value.lower(), value)
    is_plain = kind in _KINDS and not (kind is str and (value is None or default.startswith(("$", "@"))))
    if is_plain and type(value) is not kind and (kind, type(value)) != (float, int):
        raise AlzooError(f"--{name} must be {_KINDS[kind]}, such as {default}, not {value!r}.")
    if kind in (int, float) and default >= 0 and (value < 0 or (value == 0 and name in ("batch_size", "val_interval"))):
        raise AlzooError(f"--{name} cannot be {value}. The default is {default}.")
    return value


def _read_recipe(bundle: Path, recipe: str) -> Config:
    shipped = {path.stem.removeprefix("recipe_"): path for path in sorted(bundle.glob("configs/recipe_*.json"))}
    if recipe not in shipped and not Path(recipe).is_file():
        raise AlzooError(
            f"--recipe {recipe} is not a file, and this bundle's recipes are {', '.join(shipped) or 'none'}."
        )
    try:
        overlay = ConfigParser.load_config_file(shipped.get(recipe, recipe))
    except Exception as error:  # json and yaml share no base class
        raise AlzooError(f"{recipe}: not a JSON or YAML file of settings ({error}).") from error
    if not isinstance(overlay, dict) or not all(isinstance(name, str) for name in overlay):
        raise AlzooError(f"{recipe}: a recipe maps settings to values, as in `epochs: 3`.")
    return map_texts(overlay, lambda text: float(text) if _EXPONENT.fullmatch(text) else text)
