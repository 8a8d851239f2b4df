"""Say how long the trainings will take, from the first epoch that is logged."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger("alzoo.reproduction")


@contextmanager
def forecasting(epochs_in_all: float) -> Iterator[None]:
    """``epochs_in_all`` is the work of every training that is left, in epochs of the one inside the block."""
    training, said = logging.getLogger("alzoo.training"), False

    def listen(record: logging.LogRecord) -> bool:
        nonlocal said
        if not said and (epoch := getattr(record, "epoch", None)):
            said, done = True, epoch["fold"] * epoch["epochs"] + epoch["epoch"]
            left = duration(max(epochs_in_all - done, 0) * epoch["seconds"])
            log.info("At %.1f s an epoch, the trainings will take about %s more.", epoch["seconds"], left)
        return True

    training.addFilter(listen)
    try:
        yield
    finally:
        training.removeFilter(listen)


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
