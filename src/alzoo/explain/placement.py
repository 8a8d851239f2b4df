"""Where the cells of a feature map lie on the network's input: at the centres of their receptive fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from scipy.interpolate import CubicSpline

# The arguments of each operation that slides a window, after the input.
_CONVOLUTION = ("weight", "bias", "stride", "padding", "dilation")
_MAX_POOL = ("kernel_size", "stride", "padding", "dilation")
_AVERAGE_POOL = ("kernel_size", "stride", "padding")
MOVING_OPERATIONS = {
    "conv2d": _CONVOLUTION,
    "conv3d": _CONVOLUTION,
    "fast_convolution": _CONVOLUTION,
    "max_pool2d": _MAX_POOL,
    "max_pool3d": _MAX_POOL,
    "avg_pool2d": _AVERAGE_POOL,
    "avg_pool3d": _AVERAGE_POOL,
    "pad": ("pad",),
}


@dataclass(frozen=True)
class Placement:
    """Cell ``i`` is centred on the input voxel ``first + step * i``. Both have a value for each spatial axis."""

    first: np.ndarray
    step: np.ndarray

    @classmethod
    def of_input(cls, n_axes: int) -> Self:
        return cls(np.zeros(n_axes), np.ones(n_axes))

    def after(self, operation: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> "Placement":
        """The placement of the output of one of ``MOVING_OPERATIONS``, called with these further arguments."""
        given = dict(zip(MOVING_OPERATIONS[operation], args, strict=False)) | dict(kwargs)
        if operation == "pad":  # (before, after) pairs, from the last axis backwards
            before = [*given["pad"][::2], 0, 0, 0][: len(self.first)][::-1]
            return Placement(self.first - self.step * before, self.step)
        is_pool = "kernel_size" in given
        kernel = given["kernel_size"] if is_pool else given["weight"].shape[2:]
        stride = given.get("stride") or (kernel if is_pool else 1)
        radius = np.array(given.get("dilation", 1)) * (np.array(kernel) - 1) / 2
        padding = given.get("padding", 0)
        if isinstance(padding, str):
            padding = np.floor(radius) if padding == "same" else 0
        return Placement(self.first + self.step * (radius - padding), self.step * stride)

    def resized(self, before: Sequence[int], after: Sequence[int]) -> "Placement":
        """After an unknown operation changed the shape: a pooling of whole blocks if one fits, or else a stretch."""
        sizes, new_sizes = np.array(before), np.array(after)
        blocks = sizes // (new_sizes + 1) + 1  # the smallest that could leave so few cells
        factor = np.where(sizes // blocks == new_sizes, blocks, sizes / new_sizes)
        return Placement(self.first + self.step * (factor - 1) / 2, self.step * factor)

    def resample(self, cells: np.ndarray, shape: Sequence[int]) -> np.ndarray:
        """Bring the last axes of ``cells`` to the input's grid by cubic splines.

        The map fades to zero within one cell of the outermost centres. An unpadded network has no cells near the
        input's edges, and stretching its map to reach them would move every peak.
        """
        values = torch.from_numpy(cells)  # NumPy's threads would go on spinning, and slow the next pass of the network
        for axis, first, step in zip(range(-len(self.first), 0), self.first, self.step, strict=True):
            weights = _spline_weights((np.arange(shape[axis]) - first) / step, cells.shape[axis])
            values = (values.movedim(axis, -1) @ torch.from_numpy(weights).T).movedim(-1, axis)
        return values.numpy()


def _spline_weights(positions: np.ndarray, n_cells: int) -> np.ndarray:
    """(positions, cells), for positions counted in cells."""
    inside = positions.clip(0, n_cells - 1)
    fade = np.cos(np.pi / 2 * np.abs(positions - inside)) ** 2 * (np.abs(positions - inside) < 1)
    spline = CubicSpline(np.arange(n_cells), np.eye(n_cells), bc_type="clamped")(inside) if n_cells > 1 else 1
    return (fade[:, None] * spline).astype(np.float32)
