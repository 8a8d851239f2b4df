"""The precision that a device computes in, and the line that tells the user of both."""

import functools
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from monai.inferers import Inferer

from alzoo.errors import AlzooError
from alzoo.networks.devices import pick_device

PRECISIONS = ("auto", "float32", "bfloat16")
_ISAS_WITHOUT_BFLOAT16 = {"SSE41", "AVX", "AVX2", "AVX2_VNNI", "AVX2_VNNI_2", "AVX512_CORE", "AVX512_CORE_VNNI"}


@dataclass(frozen=True)
class Hardware:
    """What a job computes with. As text, it is the job's first line."""

    device: str
    precision: str
    threads: int

    def __str__(self) -> str:
        return f"Device {self.device}, precision {self.precision}, {self.threads} thread{'s' * (self.threads != 1)}"


def describe_hardware(device: str | torch.device = "auto", precision: str = "auto") -> Hardware:
    """Resolve ``auto`` in both, and refuse what the machine cannot do before any work begins."""
    device = pick_device(device)
    name = f"{device} ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else str(device)
    return Hardware(name, pick_precision(precision, device), torch.get_num_threads())


@functools.cache
def gains_from_bfloat16(device: torch.device) -> bool:
    """Whether the hardware has bfloat16 instructions, and PyTorch is allowed to use them."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA", os.environ.get("DNNL_MAX_CPU_ISA", ""))
    return (
        device.type == "cpu"
        and torch.cpu._is_avx512_bf16_supported()
        and torch.backends.cpu.get_cpu_capability() == "AVX512"  # follows ATEN_CPU_CAPABILITY
        and limit.upper() not in _ISAS_WITHOUT_BFLOAT16
    )


def pick_precision(name: str, device: torch.device) -> str:
    """``float32`` or ``bfloat16``. ``auto`` is bfloat16 where the hardware gains from it."""
    if _known(name) == "auto":
        return "bfloat16" if gains_from_bfloat16(device) else "float32"
    if name == "bfloat16" and not gains_from_bfloat16(device):
        raise AlzooError(
            f"bfloat16 needs a processor with AVX512-BF16 or a GPU of compute capability 8.0 or more. On this {device} "
            "it would be emulated, which is many times slower than float32. Set the precision to float32 or auto."
        )
    return name


def _known(precision: str) -> str:
    if precision not in PRECISIONS:
        raise AlzooError(f"The precision {precision!r} is unknown. Use one of {', '.join(PRECISIONS)}.")
    return precision


class _TensorFloat32:
    """PyTorch's TF32 switches belong to the process, so the first thread in sets them and the last out resets them."""

    lock = threading.Lock()
    users = 0
    saved: tuple[str, str]


@contextmanager
def true_float32() -> Iterator[None]:
    """Turn off TensorFloat-32 (TF32), with which CUDA rounds a convolution's float32 inputs to three digits."""
    state, convolution, product = _TensorFloat32, torch.backends.cudnn.conv, torch.backends.cuda.matmul  # type: ignore[attr-defined]
    with state.lock:
        if state.users == 0:
            state.saved = convolution.fp32_precision, product.fp32_precision
            convolution.fp32_precision = product.fp32_precision = "ieee"
        state.users += 1
    try:
        yield
    finally:
        with state.lock:
            state.users -= 1
            if state.users == 0:
                convolution.fp32_precision, product.fp32_precision = state.saved


class PrecisionInferer(Inferer):
    """Call a network on a plain tensor, in the given precision, and return float32.

    Of a network that returns several things, as MONAI's ``ViT`` does, the first is taken.

    Args:
        precision: ``float32``, ``bfloat16``, or ``auto`` for bfloat16 where the hardware gains from it.
    """

    def __init__(self, precision: str = "auto") -> None:
        self.precision = _known(precision)

    def __call__(self, inputs: torch.Tensor, network: Callable, *args: Any, **kwargs: Any) -> torch.Tensor:
        reduced = pick_precision(self.precision, inputs.device) == "bfloat16"
        exact = true_float32() if inputs.is_cuda else nullcontext()
        with exact, torch.autocast(inputs.device.type, dtype=torch.bfloat16, enabled=reduced):
            # A MetaTensor would copy its metadata at every layer.
            output = network(inputs.as_subclass(torch.Tensor), *args, **kwargs)
        return (output[0] if isinstance(output, tuple | list) else output).float()
