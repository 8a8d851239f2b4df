"""Training under ``torchrun``. Alone, each function does nothing."""

import torch
from torch import distributed, nn

from alzoo.jobs.ranks import world_size


def join_processes(device: torch.device | str) -> None:
    if world_size() > 1 and not distributed.is_initialized():
        on_gpu = torch.device(device).type == "cuda"
        if on_gpu:
            torch.cuda.set_device(device)
        distributed.init_process_group("nccl" if on_gpu else "gloo")


def across_processes(network: nn.Module) -> nn.Module:
    return nn.parallel.DistributedDataParallel(network) if distributed.is_initialized() else network


def leave_processes() -> None:
    if distributed.is_initialized():
        distributed.destroy_process_group()
