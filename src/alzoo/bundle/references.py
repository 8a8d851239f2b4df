"""The ``@id`` references that tie a config together."""

import re
from collections.abc import Callable, Collection, Iterable
from typing import Any

from monai.bundle import ConfigParser

Config = dict[str, Any]
_REFERENCE = re.compile(r"@(\w+(?:(?:::|#)\w+)*)")


def map_texts(value: Any, change: Callable[[str], Any]) -> Any:
    """A copy of a config's lists and dictionaries, with each string changed. Other objects are shared."""
    if isinstance(value, dict):
        return {key: map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def copied(value: Any) -> Any:
    return map_texts(value, str)


def renamed(value: Any, rename: Callable[[str], str]) -> Any:
    """A copy with each id that is referred to renamed. MONAI spells ``a#b`` as ``a::b`` too, and so does this."""

    def change(text: str) -> str:
        if not text.startswith(("@", "$")):
            return text
        return _REFERENCE.sub(lambda found: "@" + rename(found[1].replace("#", "::")), text)

    return map_texts(value, change)


def references(value: Any) -> list[str]:
    found: list[str] = []
    renamed(value, lambda name: found.append(name) or name)  # type: ignore[func-returns-value]
    return found


def needed_by(config: Config, values: Iterable[Any], *, without: Collection[str] = ()) -> Config:
    """The entries that the values refer to, directly or through others. Those in ``without`` are not followed."""
    parser, found, waiting = ConfigParser(config, globals=False), {}, references(list(values))
    while waiting:
        if (name := waiting.pop(0)) not in found and name not in without and name in parser:
            found[name] = parser[name]
            waiting += references(found[name])
    return found
