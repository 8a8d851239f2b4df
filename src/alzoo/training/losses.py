"""Losses beyond PyTorch's own."""

import torch
from torch import nn


class RidgeCrossEntropy(nn.CrossEntropyLoss):
    """Cross-entropy plus ``strength / 2`` times the squared weights, for optimisers with no weight decay (L-BFGS)."""

    def __init__(self, *, network: nn.Module, strength: float) -> None:
        super().__init__()
        self._penalised = [weight for weight in network.parameters() if weight.requires_grad and weight.ndim > 1]
        self.strength = strength

    def forward(self, input: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        return super().forward(input, target) + self.strength / 2 * sum(w.square().sum() for w in self._penalised)
