"""The MRI network of Qiu et al. 2022."""

from collections.abc import Mapping

import torch
from torch import nn

from alzoo.networks.layers import Float32Linear, MaxPool3d, use_fast_convolutions

State = Mapping[str, torch.Tensor]
# Input channels, output channels, kernel, stride and pooling window.
_BLOCKS = ((1, 20, 7, 2, 3), (20, 40, 4, 1, 2), (40, 80, 3, 1, 2), (80, 160, 3, 1, 2))


class CognitionNet(nn.Module):
    """Four blocks of unpadded convolution, max pooling, batch norm and leaky ReLU, then two dense layers.

    Maps (batch, 1, 182, 218, 182) to logits (batch, classes).

    Args:
        freeze_norm: Batch norm keeps its stored statistics in training. A few scans estimate them too badly.

    Attributes:
        smallest_input: Also all that is read: the poolings drop whatever lies beyond it on each axis.
        score_to_logit: The slope and intercept that turn the authors' cognition score into the logit of dementia.
            They are zero unless the weights are the published ones.
    """

    score_to_logit: torch.Tensor

    def __init__(self, *, num_classes: int, dropout: float = 0.5, freeze_norm: bool = True) -> None:
        super().__init__()
        self.features = nn.Sequential(
            *(
                nn.Sequential(
                    nn.Conv3d(inputs, outputs, kernel, stride, bias=False),
                    MaxPool3d(window, stride=2),
                    nn.BatchNorm3d(outputs),
                    nn.LeakyReLU(0.01, inplace=True),
                )
                for inputs, outputs, kernel, stride, window in _BLOCKS
            )
        )
        self.hidden = nn.Sequential(nn.Dropout(dropout), nn.Linear(5760, 100), nn.LeakyReLU(0.01), nn.Dropout(dropout))
        self.classifier = Float32Linear(100, num_classes)
        self.register_buffer("score_to_logit", torch.zeros(2))
        self.smallest_input = (163, 195, 163)
        self.freeze_norm = freeze_norm
        use_fast_convolutions(self)
        self.train()

    def train(self, mode: bool = True) -> "CognitionNet":
        super().train(mode)
        self.features.train(mode and not self.freeze_norm)
        return self

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        if self.training:  # a loss on classes does not keep the score's scale
            self.score_to_logit.zero_()
        i, j, k = self.smallest_input
        return self.classifier(self.hidden(self.features(image[:, :, :i, :j, :k]).flatten(1)))

    def extras(self, logits: torch.Tensor) -> dict[str, float]:
        """The authors' score, which was regressed on 0 (normal), 1 (mild cognitive impairment) and 2 (dementia)."""
        slope, intercept = self.score_to_logit.tolist()
        return {"cognition_score": (float(logits[1] - logits[0]) - intercept) / slope} if slope else {}

    def load_published(self, backbone: State, head: State, *, slope: float, intercept: float) -> None:
        """Take one fold of the authors' weights. The second class's logit becomes ``slope * score + intercept``."""
        state = {f"hidden.1.{name}": head[f"dense1.1.{name}"] for name in ("weight", "bias")}
        for key, tensor in backbone.items():
            block, layer, name = key.split(".")
            state[f"features.{int(block.removeprefix('block')) - 1}.{ {'conv': 0, 'BN': 2}[layer] }.{name}"] = tensor
        for name, shift in (("weight", 0.0), ("bias", intercept)):
            row = slope * head[f"dense2.2.{name}"] + shift
            state[f"classifier.{name}"] = torch.cat([torch.zeros_like(row), row])
        self.load_state_dict(state | {"score_to_logit": torch.tensor([slope, intercept])})
