"""ImageNet weights for MONAI's 2D ResNet18 and DenseNet121."""

import re
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from alzoo.errors import AlzooError

HUB = "huggingface.co"
# torchvision's weights, as timm publishes them.
REVISIONS = {
    "resnet18.tv_in1k": "bbd144b3e5565108aad885f145491d11bc6ce807",
    "densenet121.tv_in1k": "f0d0f2698a02cb133b09d48396db6e1e46fe9f3b",
}
MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)


def read_weights(name: str, source: str) -> dict[str, torch.Tensor]:
    """Read a model's state under MONAI's names.

    Args:
        name: A key of ``REVISIONS``.
        source: ``huggingface.co``, or a folder that holds ``<name>/model.safetensors``.
    """
    path = _download(name) if source == HUB else Path(source, name, "model.safetensors")
    try:
        state = load_file(path)
    except (OSError, SafetensorError) as error:
        raise AlzooError(f"{path}: cannot read the ImageNet weights ({error}). {_advice(name)}") from error
    return {
        re.sub(r"(denselayer\d+)\.", r"\1.layers.", key).replace("classifier.", "class_layers.out."): tensor
        for key, tensor in state.items()
    }


def load_backbone(network: nn.Module, name: str, source: str) -> None:
    """Load everything but the ImageNet classifier, strictly."""
    state = read_weights(name, source)
    try:
        network.load_state_dict({k: v for k, v in state.items() if not k.startswith(("fc.", "class_layers."))})
    except RuntimeError as error:
        raise AlzooError(f"The weights for {name} in {source} are another network's. {_advice(name)}") from error


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(f"timm/{name}", "model.safetensors", revision=REVISIONS[name]))
    except Exception as error:  # each release of the client has another HTTP library, with errors of its own
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise AlzooError(f"Cannot download timm/{name} from {HUB} ({cause}). {_advice(name)}") from error


def _advice(name: str) -> str:
    return f"Save model.safetensors of {HUB}/timm/{name} in DIR/{name}/, and pass --imagenet DIR."
