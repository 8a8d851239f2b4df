"""Convolutions of width 3 or 4 in fewer multiplications, by Winograd's minimal filtering (Lavin and Gray 2016).

Along a transformed axis, a tile of outputs takes six products where the direct way takes twelve; so do the gradients.
A picture is transformed along both axes. A volume is transformed along its first alone, since more would cost more in
passes over memory than they save.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch.nn import functional

# For each of the six points (0, 1, -1, 2, -2 and infinity), its weights on a tile's six inputs.
_INPUT = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
_KERNEL_SCALES = np.array([[6], [-4], [-4], [1], [1], [24]]) / 24


def winograd_convolution(
    x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None, padding: Sequence[int], dilation: Sequence[int]
) -> torch.Tensor:
    """As ``conv2d`` or ``conv3d`` of stride 1, in float32 on a CPU. The result has its channels last."""
    count, width = 2 if x.ndim == 4 else 1, weight.shape[-1]
    axes = tuple(zip(x.shape[2:], padding, dilation, strict=True))[:count]
    spread, gather, of_kernel = _mixtures(len(x), width, axes)
    tiles = _Mix.apply(x.movedim(1, -1).flatten(0, count), spread)
    kernels = torch.from_numpy(of_kernel) @ weight.movedim(1, -1).reshape(len(weight), width**count, -1)
    if count == 2:
        products = torch.bmm(tiles.unflatten(0, (-1, 36)).transpose(0, 1), kernels.permute(1, 2, 0)).flatten(0, 1)
    else:
        planes = tiles.movedim(-1, 1).chunk(6)
        squares = kernels.unflatten(2, (*weight.shape[3:], -1)).permute(1, 0, 4, 2, 3).unbind()
        biases = [None, bias, None, None, None, None]  # every output takes the second point once
        parts = [
            torch.mkldnn_convolution(plane, square, added, padding[1:], (1, 1), dilation[1:], 1)
            for plane, square, added in zip(planes, squares, biases, strict=True)
        ]
        products, bias = torch.cat(parts).movedim(1, -1), None
    lengths = [length + 2 * pad - (width - 1) * step for length, pad, step in axes]
    output = _Mix.apply(products, gather).unflatten(0, (len(x), *lengths))
    return (output if bias is None else output + bias).movedim(-1, 1)


@functools.lru_cache(maxsize=64)
def _mixtures(
    batch: int, width: int, axes: tuple[tuple[int, int, int], ...]
) -> tuple[sparse.csr_array, sparse.csr_array, np.ndarray]:
    """The matrices from inputs to the tiles' points, from the points' products to outputs, and from a kernel to points.

    Args:
        axes: The length, padding and dilation of each transformed axis.
    """
    spread = gather = sparse.csr_array(np.eye(batch), dtype=np.float32)
    shape = [batch]
    for length, padding, dilation in axes:
        outputs = np.arange(length + 2 * padding - (width - 1) * dilation)
        starts = outputs[outputs % ((7 - width) * dilation) < dilation]
        spread = sparse.kron(spread, _tiled(_INPUT, starts - padding, dilation, length), "csr")
        gather = sparse.kron(gather, _tiled(_powers(7 - width), starts, dilation, len(outputs)), "csr")
        shape += [len(starts), 6]
    by_tile = np.arange(spread.shape[0]).reshape(shape).transpose(0, *range(1, len(shape), 2), *range(2, len(shape), 2))
    by_point = by_tile.reshape(-1, 6 ** len(axes)).T
    # By tile, the input is read once. But only a matrix product can take its operands in that order.
    spread = spread[(by_tile if len(axes) == 2 else by_point).ravel()]
    of_kernel = functools.reduce(np.kron, [_KERNEL_SCALES * _powers(width)] * len(axes))
    return spread, gather[by_point.ravel()].T.tocsr(), of_kernel.astype(np.float32)


def _powers(count: int) -> np.ndarray:
    """Evaluates a polynomial of this many coefficients at the six points."""
    return np.vstack([np.vander([0, 1, -1, 2, -2], count, increasing=True), np.eye(count)[-1]])


def _tiled(weights: np.ndarray, starts: np.ndarray, dilation: int, length: int) -> sparse.csr_array:
    """A row for each tile and point, and a column for each place on the axis. Places outside it count as zero."""
    places = starts[:, None] + dilation * np.arange(weights.shape[1])
    return sparse.csr_array((weights @ (places[..., None] == np.arange(length))).reshape(-1, length), dtype=np.float32)


class _Mix(torch.autograd.Function):
    """A sparse matrix times a stack of tensors. ``embedding_bag`` is PyTorch's fastest kernel for that product."""

    @staticmethod
    def forward(context: Any, stack: torch.Tensor, matrix: sparse.csr_array) -> torch.Tensor:
        context.matrix = matrix
        columns, rows, values = map(torch.from_numpy, (matrix.indices, matrix.indptr[:-1], matrix.data))
        table = stack.detach().contiguous().flatten(1)
        mixed = functional.embedding_bag(columns, table, rows, mode="sum", per_sample_weights=values)
        return mixed.view(-1, *stack.shape[1:]).detach()  # not a view, so that an activation may overwrite it

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        if not hasattr(context.matrix, "transposed"):
            context.matrix.transposed = context.matrix.T.tocsr()
        return _Mix.apply(gradient, context.matrix.transposed), None
