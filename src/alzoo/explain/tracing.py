"""Watch one forward pass without touching the network.

Module hooks would be seen by every thread that shares the network. A ``TorchFunctionMode`` belongs to one thread.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from alzoo.explain.placement import MOVING_OPERATIONS, Placement
from alzoo.networks.instance_norm import statistics
from alzoo.networks.layers import fast_instance_norm

RECTIFIERS = {"relu", "leaky_relu", "prelu", "relu6", "elu", "gelu", "silu", "mish"}


class Trace(TorchFunctionMode):
    """Notes each feature map and its placement, and lets rectifiers guide the backward pass.

    A feature map is a tensor (batch, channels, ...) whose spatial shape comes from the input's through convolutions,
    poolings and paddings. Maps of the same shape lie where the latest of those operations put them.

    Args:
        shape: The input's three spatial axes. A 2D network takes the first as its batch.
    """

    def __init__(self, shape: Sequence[int]) -> None:
        super().__init__()
        self._latest = {n_axes: tuple(shape[-n_axes:]) for n_axes in (2, 3)}
        self._placements = {size: Placement.of_input(n_axes) for n_axes, size in self._latest.items()}
        self._maps: dict[Any, tuple[torch.Tensor, Placement]] = {}
        self._guide = _Guide()

    def __torch_function__(self, func: Callable, types: Any, args: Sequence = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func is fast_instance_norm or (func is functional.instance_norm and kwargs["use_input_stats"]):
            output = _with_fixed_statistics(args[0], kwargs["weight"], kwargs["bias"], kwargs["eps"])
        else:
            output = func(*args, **kwargs)
        if not isinstance(output, torch.Tensor) or output.grad_fn is None:
            return output
        name, shape = func.__name__.rstrip("_"), tuple(output.shape[2:])
        if name in RECTIFIERS:
            output.register_hook(self._guide)
        if len(shape) not in self._latest or max(shape) == 1:
            return output
        if name in MOVING_OPERATIONS and args:
            self._placements[shape] = self._placement(tuple(args[0].shape[2:])).after(name, args[1:], kwargs)
            self._latest[len(shape)] = shape
        if shape in self._placements:
            self._maps[output.grad_fn] = (output, self._placements[shape])
        return output

    def _placement(self, shape: tuple[int, ...]) -> Placement:
        latest = self._latest[len(shape)]
        return self._placements.get(shape) or self._placements[latest].resized(latest, shape)

    def last_maps(self, score: torch.Tensor) -> list[tuple[torch.Tensor, Placement]]:
        """The feature maps met first on the way back from the score: one for each backbone."""
        found, seen, waiting = [], set(), [score.grad_fn]
        while waiting:
            node = waiting.pop()
            if node is None or node in seen:
                continue
            seen.add(node)
            if node in self._maps:
                found.append(self._maps[node])
            else:
                waiting += [earlier for earlier, _ in node.next_functions]
        return found

    def guided_gradient(self, score: torch.Tensor, image: torch.Tensor) -> torch.Tensor:
        """Backpropagate with only positive gradients entering each rectifier. This uses up the trace.

        A rectifier keeps its own values and slope, so a leaky ReLU still leaks in both directions.
        """
        self._maps.clear()
        self._guide.active = True
        return torch.autograd.grad(score, image)[0]


def _with_fixed_statistics(x: torch.Tensor, weight: Any, bias: Any, eps: float) -> torch.Tensor:
    """Instance norm, with its mean and variance as constants to the backward pass, as a batch norm's are.

    Guided gradients are all positive, so their mean would spread through the statistics to the whole image,
    and can put the peak in the wrong hemisphere.
    """
    if len(x) > 1:
        return torch.cat([_with_fixed_statistics(sample, weight, bias, eps) for sample in x.split(1)])
    return functional.batch_norm(x, *statistics(x.detach()), weight, bias, eps=eps)


class _Guide:
    """Apart from the trace, which holds the tensors that hold this hook: the cycle would keep them in memory."""

    active = False

    def __call__(self, gradient: torch.Tensor) -> torch.Tensor:
        return gradient.clamp(min=0) if self.active else gradient
