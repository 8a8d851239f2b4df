"""From words on the command line to one call of a verb, parsed by fire and checked before anything runs."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import fire
from fire.parser import DefaultParseValue

from alzoo.api.outcome import Outcome
from alzoo.errors import AlzooError

Verb = Callable[..., Outcome]
_WORDS = {"true": True, "false": False, "none": None, "null": None}
_NUMERIC = {"int": (int,), "float": (int, float), "bool": (bool,)}


def parse(verbs: Mapping[str, Verb], words: Sequence[str]) -> Callable[[], Outcome]:
    """The call that the words ask for. For help, or a missing argument, fire prints the usage and exits."""
    if not words or words[0] in ("-h", "--help"):
        fire.Fire(dict(verbs), ["--", "--help"], "alzoo")
    name, *rest = words
    if name not in verbs:
        raise AlzooError(f"There is no command {name}.{_nearest(name, verbs)} See `alzoo --help`.")
    if {"-h", "--help"} & set(rest):
        fire.Fire(dict(verbs), [name, "--", "--help"], "alzoo")
    signature = inspect.signature(verbs[name])
    calls = []

    # Left to itself, fire would run the verb before it noticed a misspelt flag, and read the path 1e3 as a number.
    def note(*args: str, **kwargs: str) -> None:
        calls.append((args, kwargs))

    rest = _explicit_switches(rest, signature)
    fire.Fire(fire.decorators.SetParseFn(str)(note), rest, f"alzoo {name}")
    args, kwargs = calls[0]
    values = {flag: _value(flag, text, signature) for flag, text in kwargs.items()} | _repeated(rest, signature)
    try:
        signature.bind(*args, **values)
    except TypeError as error:
        raise AlzooError(f"alzoo {name}: {error}. See `alzoo {name} --help`.") from None
    return functools.partial(verbs[name], *args, **values)


def _explicit_switches(words: Sequence[str], signature: inspect.Signature) -> list[str]:
    """Keep a switch such as ``--overwrite`` from taking the path after it as its value."""
    switches = {f"--{name}" for name, option in signature.parameters.items() if isinstance(option.default, bool)}
    switches |= {"--prepared", "--skull"}  # settings that every bundle has
    explicit = []
    for word, following in zip(words, [*words[1:], "--"], strict=False):
        if word in switches and following.lower() not in ("true", "false"):
            word += "=True"
        elif word.removeprefix("--") in signature.parameters and word.startswith("--") and following.startswith("--"):
            raise AlzooError(f"{word} needs a value.")
        explicit.append(word)
    return explicit


def _repeated(words: Sequence[str], signature: inspect.Signature) -> dict[str, list[str]]:
    """The values of each option that is given more than once, of which fire would keep the last."""
    given: dict[str, list[str]] = {}
    for word, following in zip(words, [*words[1:], ""], strict=False):
        flag, equals, text = word.removeprefix("--").partition("=")
        if word.startswith("--"):
            given.setdefault(flag.replace("-", "_"), []).append(text if equals else following)
    repeated = {flag: texts for flag, texts in given.items() if len(texts) > 1 and flag in signature.parameters}
    for flag in repeated:
        if "Sequence" not in str(signature.parameters[flag].annotation):
            raise AlzooError(f"--{flag} is given {len(repeated[flag])} times, and takes one value.")
    return repeated


def _value(flag: str, text: str, signature: inspect.Signature) -> Any:
    option = signature.parameters.get(flag)
    parsed = _WORDS[text.lower()] if text.lower() in _WORDS else DefaultParseValue(text)
    if option is None:
        if not any(other.kind is other.VAR_KEYWORD for other in signature.parameters.values()):
            raise AlzooError(f"There is no option --{flag}.{_nearest(flag, signature.parameters, '--')}")
        return text if flag in ("label", "classes", "cache_dir", "imagenet", "init") else parsed
    kind = inspect.formatannotation(option.annotation).strip("'").removesuffix(" | None")
    if kind not in _NUMERIC:
        return text
    if type(parsed) not in _NUMERIC[kind]:
        expected = {"int": "a whole number", "float": "a number", "bool": "True or False"}[kind]
        raise AlzooError(f"--{flag} must be {expected}, not {text}.")
    return parsed


def _nearest(word: str, known: Mapping[str, Any], prefix: str = "") -> str:
    return "".join(f" Did you mean {prefix}{match}?" for match in get_close_matches(word, known, n=1))
