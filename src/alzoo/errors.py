"""Errors that a user can act on. The command line shows them without a traceback."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from importlib.util import find_spec

from packaging.requirements import Requirement


class AlzooError(Exception):
    """A mistake in the input or the settings. The message names the cause and the fix."""


class ScanRefused(AlzooError):
    """One scan cannot be scored. The rest of its batch goes on.

    Args:
        image: The scan, as the user named it.
        reason: What was found, what was expected and the fix, in words for a radiographer.
    """

    def __init__(self, image: object, reason: str) -> None:
        super().__init__(str(image), reason)
        self.image = str(image)
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.image}: {self.reason}"


def require_extra(extra: str, *modules: str) -> None:
    """Refuse to go on without the packages of an optional extra."""
    if missing := [name for name in modules if find_spec(name) is None]:
        raise AlzooError(
            f'`alzoo {extra}` needs {", ".join(missing)}. In alzoo\'s folder, run: pip install ".[{extra}]"'
        )


def user_error(error: BaseException) -> AlzooError | None:
    """Find our error behind the ``RuntimeError`` that MONAI wraps around a failing transform or config item."""
    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, AlzooError):
        cause = cause.__cause__
    return cause


@contextmanager
def explained_imports() -> Iterator[None]:
    """Turn a library's failure to import into one line, with the versions involved and the fix."""
    try:
        yield
    except Exception as error:
        library = _library_being_imported(error)
        if library is None:
            raise
        cause = f"{type(error).__name__}: {error}".partition("\n")[0]
        unmet = _unmet_requirements()
        others = [_installed(requirement.name) for requirement in unmet if requirement.name != library]
        beside = f" with {' and '.join(others)}" if others else ""
        fix = " ".join(f'"{requirement}"' for requirement in unmet)
        fix = f"Run: pip install {fix}" if unmet else "Install alzoo into a new virtual environment."
        raise AlzooError(f"{_installed(library)} cannot be imported{beside} ({cause}). {fix}") from error


def _library_being_imported(error: Exception) -> str | None:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__) if frame.f_code.co_name == "<module>"]
    packages = [frame.f_globals.get("__name__", "").partition(".")[0] for frame in frames]
    if isinstance(error, ImportError) and error.name:
        packages.append(error.name.partition(".")[0])
    packages = [package for package in packages if package not in ("alzoo", "__main__")]
    installed = metadata.packages_distributions() if packages else {}
    return next((installed[package][0] for package in packages if package in installed), None)


def _unmet_requirements() -> list[Requirement]:
    requirements = [Requirement(line) for line in metadata.requires("alzoo") or []]
    return [
        requirement
        for requirement in requirements
        if requirement.marker is None and not requirement.specifier.contains(_version(requirement.name), True)
    ]


def _installed(name: str) -> str:
    return f"no {name}" if _version(name) == "0" else f"{name} {_version(name)}"


def _version(name: str) -> str:
    return next((found.version for found in metadata.distributions(name=name)), "0")
