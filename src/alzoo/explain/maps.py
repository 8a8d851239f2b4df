"""The papers' maps: Grad-CAM (Selvaraju et al. 2017), guided backpropagation (Springenberg et al. 2015), and both."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from monai.data import MetaTensor
from scipy.ndimage import gaussian_filter

from alzoo.errors import AlzooError
from alzoo.explain.log_odds import LogOdds, Part
from alzoo.explain.tracing import Trace
from alzoo.imaging.scan import Scan
from alzoo.networks import Ensemble, true_float32
from alzoo.transforms.tensors import as_scan

_FLAT = 1e-5


@dataclass(frozen=True)
class Explanation:
    """Maps on the grid of the network's input, in the original scan's mm. Each runs from 0 to 1, or is all zero.

    Attributes:
        grad_cam: Coarse, and specific to the class.
        saliency: The smoothed magnitude of guided backpropagation. Fine, but drawn to edges whatever the class.
        guided_grad_cam: Their product.
    """

    grad_cam: Scan
    saliency: Scan
    guided_grad_cam: Scan

    @property
    def maps(self) -> dict[str, Scan]:
        """By name."""
        return dict(vars(self))


def explain(
    network: Ensemble,
    image: MetaTensor,
    target: int,
    *,
    members: Sequence[int] | None = None,
    sigma_voxels: float = 2.0,
) -> Explanation:
    """Make the papers' maps of the evidence for one class. The members' maps are added.

    Args:
        network: In evaluation mode.
        image: Its input (1, i, j, k), as ``Predictor.prepare`` gives it.
        target: The index of the class.
        members: Explain these members alone.
        sigma_voxels: Of the Gaussian that smooths the saliency. Slices that are scored apart are smoothed apart.
    """
    explanation = published_maps(LogOdds(network, image, target, members), sigma_voxels)
    if explanation is None:
        raise AlzooError("This network has no feature map that Grad-CAM could use. Use integrated_gradients.")
    return explanation


def published_maps(log_odds: LogOdds, sigma_voxels: float = 2.0) -> Explanation | None:
    """None if the network has no feature map, as a perceptron has not."""
    source = as_scan(log_odds.image)
    cam, gradient = np.zeros((2, *source.grid.shape), np.float32)
    for part in log_odds.parts:
        with true_float32():
            found = _backpropagate(log_odds, part)
        if found is None:
            return None
        cam[part.slices] += found[0]
        gradient[part.slices] += found[1]

    cam = _unit_range(cam)
    sigmas = (0 if log_odds.by_slice else sigma_voxels, sigma_voxels, sigma_voxels)
    saliency = _unit_range(gaussian_filter(np.abs(gradient), sigmas))
    return Explanation(*(Scan(v, source.affine, source.name) for v in (cam, saliency, _unit_range(cam * saliency))))


def _backpropagate(log_odds: LogOdds, part: Part) -> tuple[np.ndarray, np.ndarray] | None:
    """The Grad-CAM, summed over backbones, and the guided gradient. Neither is scaled."""
    batch = log_odds.batch[:, :, part.slices].clone().requires_grad_()
    shape = tuple(batch.shape[2:])
    with torch.enable_grad(), Trace(shape) as trace:
        score = log_odds.share(part, batch)
    last_maps = trace.last_maps(score)
    if not last_maps:
        return None
    cam = np.zeros(shape, np.float32)
    gradients = torch.autograd.grad(score, [features for features, _ in last_maps], retain_graph=True)
    for (features, placement), gradient in zip(last_maps, gradients, strict=True):
        # Before a global average pooling every cell has the same gradient, so this is Grad-CAM exactly. Before a
        # dense layer they differ, and averaging them would misplace the evidence (Draelos and Carin 2020).
        cells = (gradient * features.detach()).sum(1).cpu().numpy() * features[0, 0].numel()
        cells = np.maximum(cells, 0)  # before the spline, whose ripples beside a negative cell would be positive
        if not _is_flat(cells):
            cam += np.maximum(placement.resample(cells, shape).reshape(shape), 0)
    return cam, trace.guided_gradient(score, batch)[0, 0].cpu().numpy()


def _is_flat(values: np.ndarray) -> bool:
    """True also of values that are not numbers."""
    return not np.ptp(values) > _FLAT * np.abs(values).max()


def _unit_range(values: np.ndarray) -> np.ndarray:
    return np.zeros_like(values) if _is_flat(values) else values / values.max()
