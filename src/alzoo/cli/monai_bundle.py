"""Make ``python -m monai.bundle`` report a user's mistake as ``alzoo`` does."""

import sys
from types import TracebackType

from alzoo.errors import user_error


def show_mistakes_plainly() -> None:
    """MONAI would bury the message between two tracebacks. In any other program this does nothing."""
    if getattr(getattr(sys.modules["__main__"], "__spec__", None), "name", None) == "monai.bundle.__main__":
        sys.excepthook = _show


def _show(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
    if mistake := user_error(error):
        print(f"Error: {mistake}", file=sys.stderr)
        sys.exit(2)
    sys.__excepthook__(kind, error, traceback)
