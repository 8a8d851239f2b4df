"""One iteration of each engine. Both call the ensemble's only member, since the cache has applied its trunk."""

from collections.abc import Sequence
from typing import Any

import torch
from monai.engines import SupervisedEvaluator, SupervisedTrainer
from monai.networks import eval_mode
from torch import distributed, nn

from alzoo.errors import AlzooError
from alzoo.training.distributed import average


def member_of(engine: Any) -> nn.Module:
    return engine.network.members[0]


def _on_device(engine: Any, batch: dict[str, torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
    images, labels = (batch[key].to(engine.state.device, non_blocking=True) for key in ("image", "label"))
    return images.float(), labels


class TrainingStep:
    """Augment on the device, then step the optimiser through a closure, as L-BFGS needs and all others allow.

    Args:
        augmentation: Modules that change a batch at random.
    """

    def __init__(self, *, augmentation: Sequence[nn.Module] = ()) -> None:
        self.augment = nn.Sequential(*augmentation)
        self._synchronised: nn.Module | None = None

    def __call__(self, engine: SupervisedTrainer, batch: dict[str, torch.Tensor]) -> list[dict[str, Any]]:
        images, labels = _on_device(engine, batch)
        images = self.augment(images)
        member = self._member(engine).train()
        output: dict[str, Any] = {"label": labels}

        def closure() -> Any:
            engine.optimizer.zero_grad()
            logits = engine.inferer(images, member).flatten(1)
            loss = engine.loss_function(logits, labels)
            loss.backward()
            mean_loss = average(loss.detach().clone())
            output.update(pred=logits.detach(), loss=mean_loss.item())
            return mean_loss

        engine.optimizer.step(closure)
        if not torch.tensor(output["loss"]).isfinite():
            raise AlzooError(f"The loss became {output['loss']} in epoch {engine.state.epoch}. Lower --learning_rate.")
        return [output]  # MONAI's MLflow handler reads the loss only from a list, as of a decollated batch

    def _member(self, engine: SupervisedTrainer) -> nn.Module:
        if not distributed.is_initialized():
            return member_of(engine)
        if self._synchronised is None:
            self._synchronised = nn.parallel.DistributedDataParallel(member_of(engine))
        return self._synchronised


class ValidationStep:
    """Logits for a batch, with the rows that they belong to."""

    def __call__(self, engine: SupervisedEvaluator, batch: dict[str, torch.Tensor]) -> dict[str, Any]:
        images, labels = _on_device(engine, batch)
        with eval_mode(member_of(engine)):
            logits = engine.inferer(images, member_of(engine)).flatten(1)
        return {"pred": logits, "label": labels, "index": batch["index"]}
