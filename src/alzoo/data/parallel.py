"""Work on many scans at once, without oversubscribing the cores."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import torch
from threadpoolctl import threadpool_limits

from alzoo.errors import ScanRefused, user_error

Item = TypeVar("Item")
Result = TypeVar("Result")

# Beyond this, threads wait for the interpreter lock, and each holds a scan in memory.
MAX_WORKERS = 8


def attempt(work: Callable[[Item], Result], item: Item) -> Result | ScanRefused:
    """The result, or the refusal of the scan. Any other error is raised."""
    try:
        return work(item)
    except Exception as error:
        if isinstance(cause := user_error(error), ScanRefused):
            return ScanRefused(cause.image, cause.reason)  # a copy, whose traceback does not hold the voxels
        raise


def map_scans(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result | ScanRefused]:
    """Yield each item's result or refusal, in order.

    PyTorch's threads are divided among whole scans, because reading and aligning one scan is mostly serial.
    """
    threads = torch.get_num_threads()
    workers = min(threads, len(items), MAX_WORKERS)
    if workers <= 1:
        yield from (attempt(work, item) for item in items)
        return
    pool = ThreadPoolExecutor(workers, initializer=_limit_threads, initargs=(threads // workers,))
    running: deque[Future[Result | ScanRefused]] = deque()
    try:
        with threadpool_limits(1, user_api="blas"):
            for item in items:
                running.append(pool.submit(attempt, work, item))
                if len(running) > 2 * workers:
                    yield running.popleft().result()
            yield from (future.result() for future in running)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


def _limit_threads(count: int) -> None:
    torch.get_num_threads()  # starts this thread's own pool, which would otherwise reset the count later
    torch.set_num_threads(count)
