"""From a flag's text to its value. Text stays as typed unless the flag is known to take something else."""

import ast
import json
import math
from contextlib import suppress
from typing import Any

from alzoo.errors import AlzooError

SWITCH_WORDS = {"true": True, "false": False}
_NOTHING = ("none", "null")
_EXPECTED = {"bool": "True or False", "int": "a whole number", "float": "a number"}
# Settings that take text, although their default of None does not show it.
_TEXT_SETTINGS = ("label", "classes", "cache_dir", "imagenet", "init", "baseline", "participant_pattern")


def option_value(flag: str, text: str, annotation: str) -> Any:
    """For a parameter of the command's function."""
    kind = annotation.removesuffix(" | None")
    if kind not in _EXPECTED:
        return text
    return None if kind != annotation and text.lower() in _NOTHING else _convert(flag, text, kind)


def setting_value(flag: str, text: str, default: Any) -> Any:
    """For an id of the bundle's config, whose default shows what it takes."""
    if flag in _TEXT_SETTINGS:
        return text
    if text.lower() in _NOTHING:
        return None
    if type(default).__name__ in _EXPECTED:
        return _convert(flag, text, type(default).__name__)
    if isinstance(default, str) and not default.startswith(("$", "@", "%")):
        return text
    if isinstance(default, list) and "," in text and not text.startswith(("[", "(")):
        return [_guess(item) for item in text.split(",")]
    return _guess(text)


def _convert(flag: str, text: str, kind: str) -> bool | float:
    with suppress(KeyError, ValueError):
        if kind == "bool":
            return SWITCH_WORDS[text.lower()]
        if kind == "int" or text.isdecimal():
            return int(text)
        if math.isfinite(float(text)):
            return float(text)
    raise AlzooError(f"--{flag} must be {_EXPECTED[kind]}, not {text}.")


def _guess(text: str) -> Any:
    for kind in _EXPECTED:
        with suppress(AlzooError):
            return _convert("", text, kind)
    if text.startswith(("[", "(", "{")):
        for read in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError):
                return read(text)
    return text
