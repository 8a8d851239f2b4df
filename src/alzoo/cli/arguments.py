"""From words on the command line to one call of a verb, checked before anything is imported or run.

The flags are open-ended, since any id of a bundle's config is one. argparse cannot tell such a flag's value from a
path, and fire reads the label 007 as a number, so the words are split here.
"""

import functools
import inspect
import re
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Mapping, Sequence
from difflib import get_close_matches
from importlib.metadata import version
from typing import Any, NoReturn

from alzoo.api.outcome import Outcome
from alzoo.cli.help import command_help, overview
from alzoo.cli.settings import known_settings, named_bundles
from alzoo.cli.values import SWITCH_WORDS, option_value, setting_value
from alzoo.errors import AlzooError

Verb = Callable[..., Outcome]
Flags = dict[str, list[str | None]]


def parse(verbs: Mapping[str, Verb], words: Sequence[str]) -> functools.partial[Outcome]:
    """The call that the words ask for. Help and the version are printed here, and end the process."""
    name, *rest = words or ["--help"]
    if name in ("-h", "--help"):
        _finish(overview(verbs))
    if name == "--version":
        _finish(f"alzoo {version('alzoo')}")
    if name not in verbs:
        raise AlzooError(f"There is no command {name}.{_nearest(name, verbs)} See `alzoo --help`.")

    signature = inspect.signature(verbs[name])
    options = {p.name: p for p in signature.parameters.values() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
    defaults = known_settings(name, {}) | {flag: option.default for flag, option in options.items()} | {"help": False}
    args, flags = _split(rest, switches={flag for flag, default in defaults.items() if isinstance(default, bool)})
    positional = [flag for flag, option in options.items() if option.kind is option.POSITIONAL_OR_KEYWORD]
    given = {flag: list(filter(None, texts)) for flag, texts in flags.items()} | dict(
        zip(positional, args, strict=False)
    )
    if "help" in flags:
        _finish(command_help(name, verbs[name], named_bundles(name, given)))

    values = {flag: _option(options[flag], texts) for flag, texts in flags.items() if flag in options}
    if others := {flag: texts for flag, texts in flags.items() if flag not in options}:
        settings = known_settings(name, given)
        for flag, texts in others.items():
            _check_known(name, flag, options, settings, has_recipe="recipe" in flags)
            values[flag] = _setting(flag, texts, settings)
    missing = [flag for flag, option in options.items() if option.default is option.empty and flag not in given]
    if missing:
        spellings = [flag.upper() if flag in positional else f"--{flag}" for flag in missing]
        raise AlzooError(f"alzoo {name} needs {' and '.join(spellings)}. See `alzoo {name} --help`.")
    try:
        signature.bind(*args, **values)
    except TypeError:
        raise AlzooError(f"alzoo {name} has no use for {args[-1]}. See `alzoo {name} --help`.") from None
    return functools.partial(verbs[name], *args, **values)


def _split(words: Sequence[str], switches: Collection[str]) -> tuple[list[str], Flags]:
    """The positional words, and each flag's texts. A switch such as ``--overwrite`` takes only True or False."""
    args: list[str] = []
    flags: Flags = defaultdict(list)
    queue = deque(words)
    while queue:
        word = queue.popleft()
        if word == "--":
            return [*args, *queue], flags
        if not word.startswith("--") and word != "-h":
            if re.fullmatch(r"-[a-zA-Z][\w-]*", word):
                raise AlzooError(f"There is no option {word}. Options begin with two hyphens, as --out does.")
            args.append(word)
            continue
        spelling, equals, text = ("help" if word == "-h" else word[2:]).partition("=")
        flag = spelling.replace("-", "_")
        if equals:
            flags[flag].append(text)
        elif flag in switches:
            flags[flag].append(queue.popleft() if queue and queue[0].lower() in SWITCH_WORDS else "True")
        else:
            flags[flag].append(queue.popleft() if queue and not queue[0].startswith("--") else None)
    return args, flags


def _option(option: inspect.Parameter, texts: list[str | None]) -> Any:
    annotation = inspect.formatannotation(option.annotation).strip("'")
    if len(texts) > 1 and "Sequence" in annotation:
        return [_one(option.name, [text]) for text in texts]
    return option_value(option.name, _one(option.name, texts), annotation)


def _setting(flag: str, texts: list[str | None], settings: Mapping[str, Any]) -> Any:
    default: Any = settings
    for key in re.split("#|::", flag):
        items = {str(i): item for i, item in enumerate(default)} if isinstance(default, list) else default
        default = items.get(key) if isinstance(items, Mapping) else None
    if texts == [None] and isinstance(default, bool):
        return True
    return setting_value(flag, _one(flag, texts), default)


def _one(flag: str, texts: list[str | None]) -> str:
    if len(texts) > 1:
        raise AlzooError(f"--{flag} is given {len(texts)} times, and takes one value.")
    if not texts[0]:  # an unset shell variable would otherwise name the current folder
        raise AlzooError(f"--{flag} needs a value.")
    return texts[0]


def _check_known(name: str, flag: str, options: Collection[str], settings: Collection[str], has_recipe: bool) -> None:
    root = re.split("#|::", flag.removeprefix("+"))[0]
    # A recipe may add ids, and only the command can read it.
    if root in settings or (has_recipe and not get_close_matches(root, options, cutoff=0.8)):
        return
    nearest = _nearest(root, [*options, *settings], "--")
    raise AlzooError(f"There is no option --{flag}.{nearest} See `alzoo {name} --help`.")


def _nearest(word: str, known: Collection[str], prefix: str = "") -> str:
    return "".join(f" Did you mean {prefix}{match}?" for match in get_close_matches(word, known, n=1, cutoff=0.7))


def _finish(text: str) -> NoReturn:
    print(text)
    raise SystemExit(0)
