"""Choose the device, and refuse a GPU that cannot be used."""

import functools
import os
import subprocess

import torch

from alzoo.errors import AlzooError

_BUILDS = "https://pytorch.org/get-started/locally"
_WAY_ROUND = 'To work without the GPU, pass --device cpu or set CUDA_VISIBLE_DEVICES="".'


def pick_device(name: str | torch.device = "auto") -> torch.device:
    """The device to compute on.

    Args:
        name: ``auto`` is the GPU on a machine that has one, else the CPU. ``cuda`` is this process's own GPU under
            ``torchrun``, else the first.

    Raises:
        AlzooError: The GPU does not work, also under ``auto``, since the same job could take a day on the CPU.
    """
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() or _has_nvidia_gpu() else "cpu"
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise AlzooError(f"--device {name} is not a device. Use auto, cpu, cuda or cuda:N.") from error
    if device.type == "cuda" and device.index is None:
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    if device.type == "cuda":
        _check_cuda(device)
    if device.type != "cpu":
        _check_kernels(device)
    return device


@functools.cache
def _has_nvidia_gpu() -> bool:
    """Ask the driver, since PyTorch reports a GPU that it cannot use as absent."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1", "NoDevFiles"):  # the last is Slurm's
        return False
    try:
        listed = subprocess.run(["nvidia-smi", "--list-gpus"], capture_output=True, timeout=30).stdout
    except FileNotFoundError:
        return False
    except subprocess.TimeoutExpired:
        return True  # a driver that hangs
    return listed.startswith(b"GPU ") or b"version mismatch" in listed


def _check_cuda(device: torch.device) -> None:
    if not torch.backends.cuda.is_built():
        raise AlzooError(
            f"The GPU cannot be used: PyTorch {torch.__version__} is a build without CUDA. "
            f"Install a CUDA build from {_BUILDS}. {_WAY_ROUND}"
        )
    try:
        torch.cuda.init()
    except (RuntimeError, AssertionError) as error:
        raise AlzooError(
            f"The GPU cannot be used: PyTorch {torch.__version__} needs a driver for CUDA {torch.version.cuda}, and "
            f'reports "{_first_sentence(error)}". Update the NVIDIA driver and restart, or install a build for the '
            f"CUDA version that nvidia-smi shows from {_BUILDS}. {_WAY_ROUND}"
        ) from error
    if device.index >= (count := torch.cuda.device_count()):
        raise AlzooError(
            f"There is no {device}: the GPUs that this process sees are numbered 0 to {count - 1}. "
            f"Name one of them, or give torchrun --nproc_per_node {count}."
        )


def _check_kernels(device: torch.device) -> None:
    """A build without kernels for a GPU's architecture lists the GPU, and fails only when it computes."""
    try:
        torch.ones(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:  # each backend has its own way to be absent
        fix = "Check that the device exists, and that no other job fills it."
        if "no kernel image" in str(error):
            fix = f"Install a build for this GPU's architecture from {_BUILDS}."
        raise AlzooError(
            f'PyTorch {torch.__version__} cannot compute on {device}: "{_first_sentence(error)}". {fix} {_WAY_ROUND}'
        ) from error


def _first_sentence(error: Exception) -> str:
    return str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
