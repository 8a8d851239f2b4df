"""Losses beyond PyTorch's own."""

from collections import Counter
from typing import Any

import torch
from torch import nn

from alzoo.data.sampling import Rows
from alzoo.errors import AlzooError


class RidgeCrossEntropy(nn.CrossEntropyLoss):
    """Cross-entropy plus ``strength / 2`` times the squared weights, for optimisers with no weight decay (L-BFGS)."""

    def __init__(self, *, network: nn.Module, strength: float) -> None:
        super().__init__()
        self._penalised = [weight for weight in network.parameters() if weight.requires_grad and weight.ndim > 1]
        self.strength = strength

    def forward(self, input: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        return super().forward(input, target) + self.strength / 2 * sum(w.square().sum() for w in self._penalised)


def weighted_by_class(*, loss: Any, rows: Rows, num_classes: int, device: torch.device | str) -> Any:
    """The loss, with each class weighted inversely to its number of participants in ``rows``, if there are any."""
    if rows and getattr(loss, "weight", None) is None:
        if not hasattr(loss, "weight"):
            raise AlzooError(f"{type(loss).__name__} takes no class weights. Pass --weigh_classes False.")
        counts = Counter(label for _, label in {(row["participant_id"], row["label"]) for row in rows})
        inverse = torch.tensor([1 / max(counts[label], 1) for label in range(num_classes)])
        loss.weight = (inverse / inverse.sum()).to(device)
    return loss
