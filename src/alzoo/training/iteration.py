"""What MONAI's own iteration needs in order to train every bundle."""

from collections.abc import Callable
from typing import Any

import torch
from monai.engines import IterationEvents
from torch import distributed

from alzoo.networks import PrecisionInferer


class LogitInferer(PrecisionInferer):
    """Gives logits (batch, classes), also for a member that gives them for each slice."""

    def __call__(self, inputs: torch.Tensor, network: Callable, *args: Any, **kwargs: Any) -> torch.Tensor:
        return super().__call__(inputs, network, *args, **kwargs).unsqueeze(-1).flatten(2).mean(2)


def closure_iteration(engine: Any, batch: dict[str, Any]) -> dict[str, Any]:
    """A trainer's iteration for L-BFGS, which evaluates the loss many times in one step."""
    images, labels = engine.prepare_batch(batch, engine.state.device)
    engine.state.output = output = {"image": images, "label": labels}
    engine.network.train()

    def closure() -> torch.Tensor:
        engine.optimizer.zero_grad()
        output["pred"] = engine.inferer(images, engine.network)
        output["loss"] = engine.loss_function(output["pred"], labels)
        output["loss"].backward()
        loss = output["loss"].detach().clone()
        if distributed.is_initialized():  # all processes must take the same line search
            distributed.all_reduce(loss)
            loss /= distributed.get_world_size()
        return loss

    engine.optimizer.step(closure)
    for event in (IterationEvents.FORWARD_COMPLETED, IterationEvents.LOSS_COMPLETED, IterationEvents.MODEL_COMPLETED):
        engine.fire_event(event)
    return engine.state.output
