"""This process's place among those that ``torchrun`` started. Alone, it is rank 0 of 1."""

import os
from typing import TypeVar

Item = TypeVar("Item")


def rank() -> int:
    return int(os.environ.get("RANK", 0))


def world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def gather(items: list[Item]) -> list[Item]:
    """The items of every process in PyTorch's process group, in order. None returns until all have called."""
    from torch import distributed

    if not distributed.is_initialized():
        return items
    everyone: list[list[Item]] = [[] for _ in range(distributed.get_world_size())]
    distributed.all_gather_object(everyone, items)
    return [item for share in everyone for item in share]
