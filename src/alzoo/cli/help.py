"""Help, from each command's signature and docstring."""

import argparse
import inspect
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import alzoo
from alzoo.cli.settings import bundle_argument, listed_settings

_EXIT_STATUS = "Exit status: 0 all done, 1 some scans refused and the rest written, 2 any other failure."


def overview(verbs: Mapping[str, Callable]) -> str:
    lines = ["usage: alzoo COMMAND ...", "", str(alzoo.__doc__).partition(" Each ")[0], "", "commands:"]
    for name, verb in verbs.items():
        first_sentence = re.split(r"(?<=\.)\s", _documentation(verb)[0])[0]
        lines.append(textwrap.fill(first_sentence, 80, initial_indent=f"  {name:<11}", subsequent_indent=" " * 13))
    lines += ["", "`alzoo COMMAND --help` describes one, and `alzoo --version` prints the version.", _EXIT_STATUS]
    return "\n".join(lines)


def command_help(name: str, verb: Callable, bundles: Sequence[Path]) -> str:
    description, entries = _documentation(verb)
    if argument := bundle_argument(name):
        example = "NAME" if argument == "name" else f"--{argument} {argument.upper()}"
        description += f"\n\n`alzoo {name} {example} --help` lists that bundle's settings with their defaults."
    parser = argparse.ArgumentParser(
        f"alzoo {name}",
        description="\n\n".join(textwrap.fill(paragraph, 80) for paragraph in description.split("\n\n")),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        add_help=False,
    )
    for option in inspect.signature(verb).parameters.values():
        text = entries.get(option.name, "")
        if type(option.default) in (int, float, str):
            text += f" (default: {option.default})"
        details: dict[str, Any] = {"help": text.replace("%", "%%")}
        if option.kind is option.VAR_POSITIONAL:
            parser.add_argument(option.name.upper(), nargs="+", **details)
        elif option.kind is option.POSITIONAL_OR_KEYWORD:
            parser.add_argument(option.name.upper(), **details)
        elif isinstance(option.default, bool):
            parser.add_argument(f"--{option.name}", action="store_true", **details)
        elif option.kind is option.KEYWORD_ONLY:
            parser.add_argument(f"--{option.name}", required=option.default is option.empty, **details)
    return "\n".join([parser.format_help(), *(_settings(name, bundle) for bundle in bundles)]).rstrip()


def _settings(command: str, bundle: Path) -> str:
    lines = [f"settings of {bundle.name}, with their defaults:"]
    for name, default in listed_settings(command, bundle).items():
        derived = isinstance(default, str) and default.startswith(("$", "@", "%"))
        lines.append(f"  --{name:<20} {'(follows other settings)' if derived else default}")
    return "\n".join(lines) + "\n"


def _documentation(verb: Callable) -> tuple[str, dict[str, str]]:
    """The text before the docstring's sections, and the entries of its ``Args``."""
    description, *sections = re.split(r"\n\n(?=\w+:\n)", (inspect.getdoc(verb) or "").replace("``", "`"))
    arguments = "".join(section for section in sections if section.startswith("Args:"))
    entries = re.findall(r"^ {4}\**(\w+): (.*(?:\n {5,}.*)*)", arguments, re.M)
    return description, {name: " ".join(text.split()) for name, text in entries}
