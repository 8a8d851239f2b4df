"""Save a network as TorchScript and as ONNX, and check both files against it."""

import copy
import io
import json
import os
import warnings
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from monai.data import save_net_with_metadata
from torch import nn

from alzoo.errors import AlzooError
from alzoo.imaging.template import load_head

TOLERANCE = 1e-3
ONNX_OPSET = 17


def example_images(input_shape: Sequence[int]) -> torch.Tensor:
    """Two unlike inputs, (2, *input_shape), in [0, 1]: the template head, and the same upside down with noise."""
    head = torch.tensor(load_head().voxels)[None, None]
    head = nn.functional.interpolate(head / head.max(), size=tuple(input_shape[1:]), mode="trilinear")
    noise = torch.rand(head.shape, generator=torch.Generator().manual_seed(0))
    return torch.cat([head, 0.8 * head.flip(-1) + 0.2 * noise])


def write_torchscript(network: nn.Module, path: Path, *, metadata: dict[str, Any], inference: dict[str, Any]) -> None:
    """As ``monai.bundle ckpt_export`` does, less the debugging records, which hold the path of every source file."""
    saved = io.BytesIO()
    configs = {"inference.json": json.dumps(inference).encode()}
    with _quietly():
        scripted = torch.jit.script(network)
        save_net_with_metadata(
            scripted, saved, include_config_vals=False, meta_values=metadata, more_extra_files=configs
        )
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(path, "w") as archive:
        for name in source.namelist():
            if not name.endswith(".debug_pkl"):  # MONAI Deploy seeks the configs in a folder named as the file
                archive.writestr(zipfile.ZipInfo(f"{path.stem}/{name.partition('/')[2]}"), source.read(name))


def write_onnx(network: nn.Module, path: Path, example: torch.Tensor, *, facts: Mapping[str, Any]) -> None:
    """From ``image`` to ``pred``, for any batch size. Each of ``facts`` goes in the model's metadata as JSON."""
    import onnx

    network = copy.deepcopy(network)
    for layer in network.modules():  # the exporter learns a batch norm's width from its weights
        if isinstance(layer, nn.BatchNorm1d) and not layer.affine:
            layer.weight = nn.Parameter(torch.ones(layer.num_features))
            layer.bias = nn.Parameter(torch.zeros(layer.num_features))
    with _quietly():
        # The tracing exporter is many times faster on a DenseNet than dynamo, and records no source paths.
        torch.onnx.export(
            network,
            (example,),
            str(path),
            dynamo=False,
            opset_version=ONNX_OPSET,
            input_names=["image"],
            output_names=["pred"],
            dynamic_axes={"image": {0: "batch"}, "pred": {0: "batch"}},
        )
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {name: json.dumps(value) for name, value in facts.items()})
    onnx.save(model, path)


def run_torchscript(path: Path, images: torch.Tensor) -> np.ndarray:
    with _quietly(), torch.no_grad():
        return torch.jit.load(path, map_location="cpu")(images).numpy()


def run_onnx(path: Path, images: torch.Tensor) -> np.ndarray:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or ONNX Runtime may report its use over the network
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return session.run(["pred"], {"image": images.numpy()})[0]


def verify(network: nn.Module, images: torch.Tensor, *, torchscript: Path, onnx: Path) -> dict[str, float]:
    """Each file's largest difference in probability from the network. Raises if it is another function.

    Logarithms are compared, since any two confident networks agree that a probability is nearly 0.
    The bound on them keeps every probability within ``TOLERANCE``.
    """
    with torch.no_grad():
        expected = network(images).numpy()
    differences = {}
    for name, found in (("TorchScript", run_torchscript(torchscript, images)), ("ONNX", run_onnx(onnx, images))):
        found_log, expected_log = (np.log(probabilities.clip(1e-30)) for probabilities in (found, expected))
        if found.shape != expected.shape or not np.allclose(found_log, expected_log, rtol=TOLERANCE, atol=TOLERANCE):
            raise AlzooError(
                f"The {name} network gives {found.tolist()} where the run gives {expected.tolist()}, so nothing was"
                " exported. Try another version of torch or onnxruntime, and report this."
            )
        differences[name] = float(np.abs(found - expected).max())
    return differences


@contextmanager
def _quietly() -> Iterator[None]:
    """PyTorch warns that it prefers other formats, and that a trace may be wrong, which ``verify`` finds out."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield
