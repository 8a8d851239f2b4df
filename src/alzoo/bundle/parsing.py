"""Build a config's parts, and find the config that MONAI is building."""

import inspect
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

from monai.bundle import ComponentLocator, ConfigParser

from alzoo.bundle.references import Config, copied
from alzoo.errors import AlzooError, user_error

_LOCATOR = ComponentLocator()  # each parser would list all of MONAI anew


@contextmanager
def parsed(config: Config) -> Iterator[ConfigParser]:
    """A parser for the config. A user's mistake inside the block comes out as itself, without MONAI's wrapping."""
    parser = ConfigParser(copied(config))
    parser.locator = _LOCATOR
    try:
        yield parser
    except RuntimeError as error:
        if mistake := _mistake(error):
            raise mistake from None
        raise
    except (ValueError, ModuleNotFoundError) as error:
        if not any(text in str(error) for text in ("in the config content", "Cannot locate")):  # a bad @id or _target_
            raise
        raise AlzooError(f"The config cannot be built: {error}") from None


def run_workflow(parser: ConfigParser) -> Any:
    """Evaluate the same ids as ``python -m monai.bundle run``, and return the value of ``run``."""
    steps = {name: parser.get_parsed_content(name) for name in ("initialize", "run", "finalize") if name in parser}
    return steps["run"]


def import_scripts_from(bundle: Path) -> None:
    """Let configs name the code in the bundle's ``scripts`` folder, as they can under ``monai.bundle run``."""
    if (bundle / "scripts").is_dir() and sys.path[0] != str(bundle):
        sys.path.insert(0, str(bundle))
        for name in [name for name in sys.modules if name.partition(".")[0] == "scripts"]:  # of another bundle
            del sys.modules[name]


def callers() -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        yield frame


def running_parser() -> ConfigParser:
    """The parser that is building the caller.

    MONAI gives a component no way to ask for the config that holds it, with its overlays and flags. Building each
    fold afresh needs that, and so does storing it with the weights.
    """
    for frame in callers():
        if frame.f_code is ConfigParser.get_parsed_content.__code__:
            return frame.f_locals["self"]
    raise AlzooError("This is a part of a bundle's config. Run the config, or call alzoo.train.")


def _mistake(error: BaseException) -> BaseException | None:
    """What the user can mend: our own error, the system's, or a component that rejects its arguments."""
    if ours := user_error(error):
        return ours
    while error.__cause__ is not None and not isinstance(error, OSError):
        wrapper, error = error, error.__cause__
        failed = re.match(r"Failed to instantiate component '(?!alzoo\.training\.cross_validate)(.*?)'", str(wrapper))
        if failed and isinstance(error, TypeError | ValueError):
            return AlzooError(f"The config's {failed[1]} cannot be built: {error}")
    return error if isinstance(error, OSError) else None
