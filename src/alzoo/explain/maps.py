"""Grad-CAM (Selvaraju et al. 2017), guided backpropagation (Springenberg et al. 2015) and their product."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from monai.data import MetaTensor
from scipy.ndimage import gaussian_filter

from alzoo.errors import AlzooError
from alzoo.explain.tracing import Trace
from alzoo.imaging.scan import Scan
from alzoo.networks.ensemble import Ensemble
from alzoo.transforms.tensors import as_scan

TITLES = {"grad_cam": "Grad-CAM", "saliency": "Guided backpropagation", "guided_grad_cam": "Guided Grad-CAM"}
# A backward pass keeps every feature map, some 150 MB for each slice.
_SLICES_AT_ONCE = 2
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
        """By the keys of ``TITLES``."""
        return {name: getattr(self, name) for name in TITLES}


def explain(
    network: Ensemble,
    image: MetaTensor,
    target: int,
    *,
    members: Sequence[int] | None = None,
    sigma_voxels: float = 2.0,
) -> Explanation:
    """Map the evidence for one class.

    What is explained is the class's logit less the mean of the other logits. The members' maps are added.
    For two classes that is the log odds, whose gradient points as the probability's does but never saturates.

    Args:
        network: In evaluation mode.
        image: Its input (1, i, j, k), as ``Predictor.prepare`` gives it.
        target: The index of the class.
        members: Explain these members alone.
        sigma_voxels: Of the Gaussian that smooths the saliency. Slices that are scored apart are smoothed apart.
    """
    chosen = list(range(len(network.members)) if members is None else members)
    has_trunk = any(True for _ in network.trunk.parameters())
    groups = [chosen] if has_trunk else [[member] for member in chosen]
    by_slice = not any(isinstance(module, torch.nn.Conv3d) for module in network.modules())
    batch = image.as_tensor().float().unsqueeze(0).to(network.saved_size.device)
    shape = tuple(batch.shape[2:])
    thickness = _SLICES_AT_ONCE if by_slice else shape[0]

    cam, gradient = np.zeros((2, *shape), np.float32)
    for group in groups:
        for start in range(0, shape[0], thickness):
            slab = slice(start, start + thickness)
            slab_cam, slab_gradient = _backpropagate(network, batch[:, :, slab], target, group)
            cam[slab] += slab_cam
            gradient[slab] += slab_gradient

    cam = _unit_range(cam)
    sigmas = (0 if by_slice else sigma_voxels, sigma_voxels, sigma_voxels)
    saliency = _unit_range(gaussian_filter(np.abs(gradient), sigmas))
    source = as_scan(image)
    return Explanation(*(Scan(v, source.affine, source.name) for v in (cam, saliency, _unit_range(cam * saliency))))


def _backpropagate(
    network: Ensemble, batch: torch.Tensor, target: int, members: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """The Grad-CAM, summed over backbones, and the guided gradient. Neither is scaled."""
    shape = tuple(batch.shape[2:])
    batch = batch.clone().requires_grad_()
    with torch.enable_grad():
        with Trace(shape) as trace:
            logits = network.logits(batch, members).sum((0, 1, 3))
        score = logits[target] - (logits.sum() - logits[target]) / (len(logits) - 1)
    last_maps = trace.last_maps(score)
    if not last_maps:
        raise AlzooError("This network has no feature map that Grad-CAM could use. Score without --explain.")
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
