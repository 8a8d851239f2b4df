"""The ``alzoo`` command."""

import atexit
import inspect
import io
import logging
import os
import signal
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NoReturn

import alzoo
from alzoo.cli.arguments import parse
from alzoo.errors import explained_imports, user_error
from alzoo.jobs.allocator import keep_freed_memory
from alzoo.jobs.scratch import remove_abandoned

VERBS = {name: inspect.unwrap(verb) for name in alzoo.__all__ if inspect.isfunction(verb := getattr(alzoo, name))}
SHOWN_REFUSALS = 20


class Terminated(KeyboardInterrupt):
    """SIGTERM, which unwinds as Ctrl-C does, so that temporary files are removed and locks released."""


def run(words: Sequence[str]) -> int:
    """Returns the exit status: 0 all done, 1 some scans refused and the rest written, 2 any other failure.

    A signal gives 128 plus its number, as in any program.
    """
    advice = ""
    try:
        with _plain_log(), explained_imports():
            call = parse(VERBS, words)
            advice = " The same command resumes the work." * ("resumes" in str(call.func.__doc__))
            remove_abandoned()
            outcome = call()
        for line in outcome.refused[:SHOWN_REFUSALS]:
            print(f"Refused {line}", file=sys.stderr)
        if (more := len(outcome.refused) - SHOWN_REFUSALS) > 0:
            print(f"... and {more} more. The table in {outcome.path} gives each reason.", file=sys.stderr)
        print(outcome.summary)
    except KeyboardInterrupt as stop:
        print(f"\nInterrupted.{advice}", file=sys.stderr)
        return 128 + (signal.SIGTERM if isinstance(stop, Terminated) else signal.SIGINT)
    except Exception as error:
        if mistake := error if isinstance(error, OSError) else user_error(error):
            print(f"Error: {mistake}", file=sys.stderr)
        else:
            traceback.print_exc()
        return 2
    return outcome.exit_status


@contextmanager
def _plain_log() -> Iterator[None]:
    logging.getLogger("ignite").setLevel(logging.CRITICAL)  # it would log each error before we show it
    logger, handler = logging.getLogger("alzoo"), logging.StreamHandler(sys.stderr)
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def _unwind_on_sigterm() -> None:
    def unwind(*_: object) -> NoReturn:
        raise Terminated

    signal.signal(signal.SIGTERM, unwind)
    if hasattr(os, "register_at_fork"):  # a pool must still be able to end its workers
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))


def _leave(finished: list[int]) -> None:
    """End with the command's status, if it has one. Python would spend a second taking PyTorch's modules apart."""
    for status in finished:
        with suppress(OSError):  # a closed pipe
            sys.stdout.flush()
        os._exit(status)


def main() -> NoReturn:
    keep_freed_memory()
    finished: list[int] = []
    atexit.register(_leave, finished)  # before PyTorch's own handlers, so that it runs after them
    _unwind_on_sigterm()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name need not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    finished.append(run(sys.argv[1:]))
    sys.exit(finished[0])
