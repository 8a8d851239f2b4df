"""Training under ``torchrun``. Alone, each function does nothing."""

from typing import TypeVar

import torch
from torch import distributed

from alzoo.jobs.ranks import world_size

Item = TypeVar("Item")


def join_processes(device: torch.device | str) -> None:
    if world_size() > 1 and not distributed.is_initialized():
        on_gpu = torch.device(device).type == "cuda"
        if on_gpu:
            torch.cuda.set_device(device)
        distributed.init_process_group("nccl" if on_gpu else "gloo")


def leave_processes() -> None:
    if distributed.is_initialized():
        distributed.destroy_process_group()


def gather(items: list[Item]) -> list[Item]:
    """Every rank's items, in the order of the ranks. No rank returns until all have called."""
    if not distributed.is_initialized():
        return items
    everyone: list[list[Item]] = [[] for _ in range(world_size())]
    distributed.all_gather_object(everyone, items)
    return [item for share in everyone for item in share]


def average(value: torch.Tensor) -> torch.Tensor:
    if distributed.is_initialized():
        distributed.all_reduce(value)
        value /= world_size()
    return value
