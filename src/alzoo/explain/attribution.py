"""Integrated gradients (Sundararajan et al. 2017): each place's share of the difference from a reference's score.

The gradient is integrated along the straight path from the reference to the image. Every gradient pass also gives the
score at its point, so the error of each stretch of the path is known, and further passes go where it is largest.
Captum has no such rule: it takes a fixed number of steps.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.ndimage import gaussian_filter

from alzoo.explain.log_odds import LogOdds, Part
from alzoo.explain.reference import Reference
from alzoo.imaging.reslice import Interpolator
from alzoo.imaging.scan import Grid, Scan
from alzoo.imaging.template import MNI_GRID
from alzoo.networks import true_float32
from alzoo.transforms.tensors import as_scan

SIGMA_MM = 3.0
TOLERANCE = 0.05
# In log odds, for a scan that scores as its reference does. It is at most 0.0025 in probability.
MIN_TOLERANCE = 0.01
_FIRST_POINTS = (1 / 6, 1 / 2, 5 / 6)
_MAX_POINTS = 16


@dataclass(frozen=True)
class Attribution:
    """The evidence for a class (positive) and against it (negative).

    Attributes:
        density: Log odds per mm³, on the grid of the network's input, in the original scan's mm.
        difference: The image's log odds less the reference's.
        total: What the map adds up to. It is never rescaled, so its gap from ``difference`` is a true error.
        reference: In words for a caption.
        passes: The gradient passes that it took, each through one part of the network.
    """

    density: Scan
    difference: float
    total: float
    reference: str
    passes: int

    @property
    def is_complete(self) -> bool:
        return abs(self.total - self.difference) <= _tolerance(self.difference)


def integrated_gradients(log_odds: LogOdds, reference: Reference) -> Attribution:
    """Share out the difference between an image's log odds and its reference's."""
    start = torch.from_numpy(reference.voxels).to(log_odds.batch)[None, None]
    with true_float32():
        paths = [_Path(log_odds, part, start[:, :, part.slices]) for part in log_odds.parts]
        difference = sum(path.values[1] - path.values[0] for path in paths)
        while abs(gap := sum(path.errors().sum() for path in paths)) > _tolerance(difference):
            unfinished = [path for path in paths if len(path.shares) < _MAX_POINTS]
            if not unfinished:
                break
            worst = max(unfinished, key=lambda path: (path.errors() * np.sign(gap)).max())
            worst.halve((worst.errors() * np.sign(gap)).argmax())
    shares = torch.zeros_like(start)
    for path, part in zip(paths, log_odds.parts, strict=True):
        path.add_integral(shares[:, :, part.slices])

    source = as_scan(log_odds.image)
    smooth = gaussian_filter(shares[0, 0].cpu().numpy(), SIGMA_MM / source.spacing_mm)  # its edges reflect: no loss
    density = Scan(smooth / voxel_volume(source.affine), source.affine, source.name)
    passes = sum(len(path.shares) for path in paths)
    return Attribution(density, difference, float(smooth.sum(dtype=np.float64)), reference.description, passes)


def resample_density(density: Scan, grid: Grid) -> np.ndarray:
    """Values per mm³ on another grid in the same mm, with the same integral over the space that both cover."""
    # Thick slices are cut up first, or interpolation would spread the outer ones beyond the slab.
    voxels, affine = density.voxels, density.affine
    for axis, count in enumerate(np.ceil(density.spacing_mm / SIGMA_MM).astype(int)):
        if count > 1:
            finer = np.eye(4)
            finer[axis, [axis, 3]] = 1 / count, (1 / count - 1) / 2
            voxels, affine = voxels.repeat(count, axis), affine @ finer
    return Interpolator(Scan(voxels, affine)).on_grid(grid)


def density_in_mni(density: Scan, pose: np.ndarray, grid: Grid = MNI_GRID) -> Scan:
    """Per mm³ of MNI space, which keeps the sum whatever the head's size. ``pose`` is from MNI mm to the scan's."""
    return Scan(resample_density(density, Grid(grid.shape, pose @ grid.affine)) * voxel_volume(pose), grid.affine)


def voxel_volume(affine: np.ndarray) -> float:
    return abs(float(np.linalg.det(affine[:3, :3])))


def _tolerance(difference: float) -> float:
    return max(TOLERANCE * abs(difference), MIN_TOLERANCE)


class _Path:
    """One part's way from the reference (at 0) to the image (at 1). Each point stands for the stretch nearest to it."""

    def __init__(self, log_odds: LogOdds, part: Part, start: torch.Tensor) -> None:
        self._log_odds, self._part, self._start = log_odds, part, start
        with torch.no_grad():
            self.values = {0.0: float(log_odds.share(part, start)), 1.0: part.value}
        self.shares: dict[float, torch.Tensor] = {}
        self._slopes: dict[float, float] = {}
        for point in _FIRST_POINTS:
            self._visit(point)

    def halve(self, stretch: int) -> None:
        self._visit(sum(sorted(self.values)[stretch : stretch + 2]) / 2)

    def _visit(self, point: float) -> None:
        step = self._log_odds.batch[:, :, self._part.slices] - self._start
        slab = torch.add(self._start, step, alpha=point).requires_grad_()
        with torch.enable_grad():
            value = self._log_odds.share(self._part, slab)
        self.values[point] = value.item()
        self.shares[point] = step.mul_(torch.autograd.grad(value, slab)[0])  # no weight's gradient is computed
        self._slopes[point] = float(self.shares[point].sum())

    def errors(self) -> np.ndarray:
        """For each stretch between two points, the integral less the true change in the score."""
        points, values = np.array(sorted(self.values.items())).T
        slopes = np.pad([self._slopes[point] for point in points[1:-1]], 1, mode="edge")
        return np.diff(points) * (slopes[1:] + slopes[:-1]) / 2 - np.diff(values)

    def add_integral(self, total: torch.Tensor) -> None:
        points = np.array(sorted(self.shares))
        widths = np.diff([0, *(points[1:] + points[:-1]) / 2, 1])
        for point, width in zip(points, widths, strict=True):
            total.add_(self.shares[point], alpha=width)
