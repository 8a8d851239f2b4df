"""Choose the device, the precision and the allocator's behaviour."""

import ctypes
import functools
import os
import platform
from collections.abc import Callable
from typing import Any

import torch
from monai.inferers import Inferer

from alzoo.errors import AlzooError

PRECISIONS = ("auto", "float32", "bfloat16")


def pick_device(name: str | torch.device = "auto") -> torch.device:
    """``auto`` is this process's GPU when CUDA is present, else the CPU."""
    if name == "auto":
        name = f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise AlzooError(f"--device {name} is not a device. Use auto, cpu, cuda or cuda:N.") from error
    if device.type == "cuda" and not torch.cuda.is_available():
        raise AlzooError(f"--device {name} needs CUDA, which this PyTorch cannot find. Use --device cpu.")
    return device


@functools.cache
def gains_from_bfloat16(device: torch.device) -> bool:
    """Whether the hardware has bfloat16 instructions. Without them it is emulated, and slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


@functools.cache
def keep_freed_memory() -> None:
    """Tell glibc to reuse freed blocks. By default each feature map is mapped anew, and faults in page by page."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max, arena_max = -1, -4, -8
        for option, value in ((trim_threshold, 2**31 - 1), (mmap_max, 0), (arena_max, 1)):
            ctypes.CDLL(None).mallopt(option, value)


class PrecisionInferer(Inferer):
    """Call a network on a plain tensor, in the given precision, and return float32.

    Args:
        precision: ``float32``, ``bfloat16``, or ``auto`` for bfloat16 where the hardware gains from it.
    """

    def __init__(self, precision: str = "auto") -> None:
        if precision not in PRECISIONS:
            raise AlzooError(f"The precision {precision!r} is unknown. Use one of {', '.join(PRECISIONS)}.")
        self.precision = precision
        keep_freed_memory()

    def __call__(self, inputs: torch.Tensor, network: Callable, *args: Any, **kwargs: Any) -> torch.Tensor:
        reduced = self.precision == "bfloat16" or (self.precision == "auto" and gains_from_bfloat16(inputs.device))
        with torch.autocast(inputs.device.type, dtype=torch.bfloat16, enabled=reduced):
            # A MetaTensor would copy its metadata at every layer.
            return network(inputs.as_subclass(torch.Tensor), *args, **kwargs).float()
