"""The ``alzoo`` command."""

import inspect
import logging
import sys
from collections.abc import Sequence
from typing import NoReturn

import alzoo
from alzoo.cli.arguments import parse
from alzoo.errors import AlzooError

VERBS = {name: verb for name in alzoo.__all__ if inspect.isfunction(verb := getattr(alzoo, name))}
SHOWN_REFUSALS = 20


def run(words: Sequence[str]) -> int:
    """Returns the exit status: 0 all done, 1 some scans refused and the rest written, 2 nothing could be done."""
    logging.getLogger("ignite").setLevel(logging.CRITICAL)  # it would log each error before we show it
    try:
        outcome = parse(VERBS, words)()
    except (AlzooError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nInterrupted. The same command resumes the work.", file=sys.stderr)
        return 130
    for line in outcome.refused[:SHOWN_REFUSALS]:
        print(f"Refused {line}", file=sys.stderr)
    if (more := len(outcome.refused) - SHOWN_REFUSALS) > 0:
        print(f"... and {more} more. The table in {outcome.path} gives each reason.", file=sys.stderr)
    print(outcome.summary)
    return outcome.exit_status


def main() -> NoReturn:
    sys.exit(run(sys.argv[1:]))
