"""The number that every map explains."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from monai.data import MetaTensor

from alzoo.networks import Ensemble, true_float32

# A backward pass keeps every feature map, some 150 MB for each slice.
_SLICES_AT_ONCE = 2


class Part(NamedTuple):
    """Some members on some slices, and their share of the image's log odds."""

    members: list[int]
    slices: slice
    value: float


class LogOdds:
    """A class's logit less the mean of the others, averaged over members and slices.

    For two classes that is the log odds, whose gradient points as the probability's does but never saturates.

    Args:
        network: In evaluation mode.
        image: Its input (1, i, j, k), as ``Predictor.prepare`` gives it.
        target: The index of the class.
        members: Use these members alone.
        logits: Theirs for this image, (members, classes, slices), if it has been scored already.

    Attributes:
        by_slice: Whether the network scores each slice apart.
        parts: Their shares add up to the whole, and one at a time fits in memory.
    """

    def __init__(
        self,
        network: Ensemble,
        image: MetaTensor,
        target: int,
        members: Sequence[int] | None = None,
        logits: torch.Tensor | None = None,
    ) -> None:
        self.network, self.image, self.target = network, image, target
        self.batch = image.as_tensor().float().unsqueeze(0).to(network.saved_size.device)
        chosen = sorted(range(len(network.members)) if members is None else members)
        if logits is None:
            with torch.no_grad(), true_float32():
                logits = network.logits(self.batch, chosen)[:, 0]
        self._n_terms = logits[:, 0].numel()

        n_slices = image.shape[1]
        self.by_slice = logits.shape[-1] == n_slices
        thickness = _SLICES_AT_ONCE if self.by_slice else n_slices
        together = len(chosen) if any(True for _ in network.trunk.parameters()) else 1
        self.parts = [
            Part(chosen[group], slices, float(self._share(logits[group, :, slices])))
            for group in _runs(len(chosen), together)
            for slices in _runs(n_slices, thickness)
        ]

    def share(self, part: Part, slab: torch.Tensor) -> torch.Tensor:
        """What a part adds to the log odds, given its slices (1, 1, slices, j, k) of any input."""
        return self._share(self.network.logits(slab, part.members)[:, 0])

    def _share(self, logits: torch.Tensor) -> torch.Tensor:
        sums = logits.sum((0, 2)) / self._n_terms
        return sums[self.target] - (sums.sum() - sums[self.target]) / (len(sums) - 1)


def _runs(count: int, length: int) -> list[slice]:
    return [slice(start, start + length) for start in range(0, count, length)]
