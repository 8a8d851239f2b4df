"""Errors that a user can act on. The command line shows them without a traceback."""

from importlib.util import find_spec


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
