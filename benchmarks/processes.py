"""Keep the parts of a benchmark apart, so that none inherits another's memory, allocator settings or failure."""

import sys
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from typing import Any


def apart(work: Callable, *args: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *args).result()


@contextmanager
def carrying_on(part: str) -> Iterator[None]:
    """Report a failure on standard error, so that the table on standard output only lacks its rows."""
    try:
        yield
    except Exception:
        print(f"FAILED: {part}\n{traceback.format_exc()}", file=sys.stderr, flush=True)
