"""No GPU runs these tests: PyTorch's answers are stood in for, with the messages that its source gives."""

import subprocess
from contextlib import ExitStack

import pytest
import torch
from monai.networks.nets import ViT

from alzoo import AlzooError
from alzoo.networks import PrecisionInferer, describe_hardware, devices, hardware, pick_device, true_float32

OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 11040). Please update your GPU driver"
NO_KERNEL = "CUDA error: no kernel image is available for execution on the device\nCUDA kernel errors might be"


@pytest.fixture(autouse=True)
def unprobed(monkeypatch):
    for name in ("CUDA_VISIBLE_DEVICES", "LOCAL_RANK", "ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(devices, "_has_nvidia_gpu", devices._has_nvidia_gpu.__wrapped__)
    monkeypatch.setattr(hardware, "gains_from_bfloat16", hardware.gains_from_bfloat16.__wrapped__)


@pytest.fixture
def machine(monkeypatch):
    def step(message):
        if message:
            raise RuntimeError(message)
        return torch.tensor(1)

    def make(listed=b"GPU 0: Tesla T4", built=True, driver=None, kernel=None, gpus=2):
        monkeypatch.setattr(subprocess, "run", lambda *_, **__: subprocess.CompletedProcess([], 0, listed))
        monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: built)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: built and not driver)
        monkeypatch.setattr(torch.cuda, "init", lambda: step(driver))
        monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
        monkeypatch.setattr(torch, "ones", lambda *_, **__: step(kernel))

    return make


@pytest.mark.parametrize(
    ("fault", "fix"),
    [
        ({"built": False}, "Install a CUDA build"),
        ({"driver": OLD_DRIVER}, "found version 11040.*Update the NVIDIA driver"),
        ({"driver": "Error 804", "listed": b"Failed to initialize NVML: Driver/library version mismatch"}, "restart"),
        ({"kernel": NO_KERNEL}, "for this GPU's architecture"),
    ],
)
def test_an_unusable_gpu_is_refused_with_the_fix(machine, fault, fix):
    machine(**fault)
    with pytest.raises(AlzooError, match=f"{fix}.*--device cpu"):
        pick_device("auto")
    assert pick_device("cpu").type == "cpu"


def test_an_absent_or_hidden_gpu_leaves_the_cpu(machine, monkeypatch):
    machine(built=False, listed=b"No devices found.")
    assert pick_device().type == "cpu"
    machine(built=False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert pick_device().type == "cpu"


def test_each_rank_gets_its_own_gpu(machine, monkeypatch):
    machine(gpus=2)
    monkeypatch.setenv("LOCAL_RANK", "1")
    assert [str(pick_device(name)) for name in ("auto", "cuda", "cuda:0")] == ["cuda:1", "cuda:1", "cuda:0"]
    monkeypatch.setenv("LOCAL_RANK", "2")
    with pytest.raises(AlzooError, match="--nproc_per_node 2"):
        pick_device("cuda")


@pytest.mark.parametrize(
    ("native", "kernels", "limit", "precision"),
    [
        (True, "AVX512", "ALL", "bfloat16"),
        (False, "AVX512", "ALL", "float32"),
        (True, "AVX2", "ALL", "float32"),
        (True, "AVX512", "avx512_core", "float32"),
    ],
)
def test_bfloat16_is_refused_where_it_is_emulated(native, kernels, limit, precision, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: kernels)
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", limit)
    assert str(describe_hardware("cpu")).startswith(f"Device cpu, precision {precision}, {torch.get_num_threads()} ")
    if precision == "float32":
        with pytest.raises(AlzooError, match="emulated"):
            PrecisionInferer("bfloat16")(torch.zeros(1), torch.nn.Identity())


def test_reduced_precision_returns_the_first_output_in_float32(monkeypatch):
    monkeypatch.setattr(hardware, "gains_from_bfloat16", lambda device: True)
    torch.manual_seed(0)
    network = ViT(1, 8, 4, hidden_size=8, mlp_dim=8, num_layers=1, num_heads=1, classification=True).eval()
    images = torch.rand(3, 1, 8, 8, 8)
    reduced, full = (PrecisionInferer(precision)(images, network) for precision in ("bfloat16", "float32"))
    assert reduced.dtype == torch.float32 and torch.equal(full, network(images)[0])
    assert 0 < (reduced - full).abs().max() < 0.05


def test_tf32_stays_off_until_the_last_of_overlapping_users_leaves():
    first, second = ExitStack(), ExitStack()
    first.enter_context(true_float32())
    second.enter_context(true_float32())
    first.close()
    assert torch.backends.cudnn.conv.fp32_precision == torch.backends.cuda.matmul.fp32_precision == "ieee"
    second.close()
    assert torch.backends.cudnn.allow_tf32 and not torch.backends.cuda.matmul.allow_tf32
