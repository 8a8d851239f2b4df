"""Score one scan at a time, and turn away what would wait too long."""

import asyncio
import logging
import math
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from fastapi import HTTPException

Result = TypeVar("Result")
_log = logging.getLogger(__name__)


class WorkQueue:
    """One worker with all the cores: each answer comes soonest, and one scan is in memory however many wait.

    Only the event loop's thread may call it.

    Args:
        size: How many requests may be uploading, waiting or being scored.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.taken = 0
        self._latest_s = 1.0
        self._worker = ThreadPoolExecutor(1, "alzoo-scoring")

    @contextmanager
    def place(self) -> Iterator[None]:
        """Hold a place, or raise 503."""
        if self.taken >= self.size:
            wait_s = math.ceil(self._latest_s * max(self.size / 4, 1))
            raise HTTPException(503, f"The service is busy. Try again in {wait_s} s.", {"Retry-After": str(wait_s)})
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1

    async def run(self, work: Callable[[], Result]) -> Result:
        return await asyncio.wrap_future(self._worker.submit(self._timed, work))

    def _timed(self, work: Callable[[], Result]) -> Result:
        start = time.monotonic()
        try:
            return work()
        except Exception as error:
            # Where it failed, but not its message, which may quote a file named after a patient.
            _log.error("Scoring failed with %s at\n%s", type(error), "".join(traceback.format_tb(error.__traceback__)))
            raise HTTPException(500, "The service failed on this scan. Its log says where.") from None
        finally:
            self._latest_s = time.monotonic() - start
