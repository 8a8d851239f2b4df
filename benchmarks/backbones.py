"""Compare odusami2022's backbones with torchvision's networks on the same ImageNet weights.

Run from the repository's root, with torchvision installed: python -m benchmarks.backbones
"""

import torch
import torchvision
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

from alzoo.networks import SliceFeatures
from alzoo.networks.imagenet import HUB, MEAN, REVISIONS, STD


@torch.no_grad()
def main() -> None:
    torch.manual_seed(0)
    slices = torch.nn.functional.interpolate(torch.rand(4, 1, 28, 28), size=224, mode="bilinear")
    features = SliceFeatures(imagenet=HUB).eval()(slices.unsqueeze(2))[..., 0].split([512, 1024], dim=1)
    colour = torchvision.transforms.Normalize(MEAN, STD)(slices.expand(-1, 3, -1, -1))
    for (name, revision), ours in zip(REVISIONS.items(), features, strict=True):
        theirs = torchvision.models.get_model(name.partition(".")[0]).eval()
        theirs.load_state_dict(load_file(hf_hub_download(f"timm/{name}", "model.safetensors", revision=revision)))
        *_, classifier = theirs.children()
        logits = theirs(colour)
        print(f"{name}: logits up to {logits.abs().max():.1f} differ by {(classifier(ours) - logits).abs().max():.1e}")


if __name__ == "__main__":
    main()
