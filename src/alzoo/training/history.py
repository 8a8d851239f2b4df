"""What a fold remembers of its epochs. Both handlers are saved in each checkpoint."""

import logging
import math
import time
from typing import Any

import torch
from ignite.engine import Engine, Events
from monai.engines import IterationEvents
from torch import nn

from alzoo.errors import AlzooError
from alzoo.handlers import SubgroupMetrics
from alzoo.jobs.ranks import gather, rank

_VALIDATION_COLUMNS = {"val_loss": "log_loss", "val_accuracy": "accuracy", "val_auc": "auc"}
_log = logging.getLogger("alzoo.training")


class History:
    """One row and one line of the log for each epoch.

    It reads the logits before any postprocessing, so its columns mean the same whatever metrics the config has.

    Attributes:
        validation: The metrics of this epoch's validation, if there has been one.
    """

    def __init__(self, *, fold: int, classes: list[str]) -> None:
        self.fold = fold
        self.rows: list[dict[str, float | None]] = []
        self.validation: dict[str, float] = {}
        self._metrics = SubgroupMetrics(classes)

    def attach(self, trainer: Engine, evaluator: Engine) -> None:
        trainer.add_event_handler(Events.EPOCH_STARTED, self._start)
        trainer.add_event_handler(IterationEvents.LOSS_COMPLETED, self._add)
        evaluator.add_event_handler(Events.EPOCH_STARTED, self._metrics.started)
        evaluator.add_event_handler(IterationEvents.FORWARD_COMPLETED, self._metrics.iteration_completed)
        evaluator.add_event_handler(Events.EPOCH_COMPLETED, self._validated)
        trainer.add_event_handler(Events.EPOCH_COMPLETED, self._finish)

    def state_dict(self) -> dict[str, Any]:
        return {"rows": self.rows}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.rows = state["rows"]

    def _start(self) -> None:
        self._started, self._totals, self.validation = time.perf_counter(), torch.zeros(3), {}

    def _add(self, trainer: Any) -> None:
        logits, labels, loss = (trainer.state.output[key].detach() for key in ("pred", "label", "loss"))
        right = (logits.argmax(1) == labels.reshape(len(labels), -1)[:, 0]).sum()
        totals = torch.stack([loss.new_tensor(len(labels)), loss * len(labels), right])
        self._totals = self._totals.to(totals) + totals  # on the device, which need not wait

    def _validated(self) -> None:
        self.validation = self._metrics.compute()

    def _finish(self, trainer: Engine) -> None:
        count, loss, right = torch.tensor(gather([self._totals.tolist()])).sum(0).tolist()
        epoch, epochs, seconds = trainer.state.epoch, trainer.state.max_epochs, time.perf_counter() - self._started
        if not math.isfinite(loss):
            raise AlzooError(f"The loss became {loss} in epoch {epoch}. Lower --learning_rate.")
        row = {"epoch": epoch, "train_loss": loss / count, "train_accuracy": right / count}
        row |= {column: self.validation.get(name) for column, name in _VALIDATION_COLUMNS.items()}
        self.rows.append(row | {"seconds": seconds})
        trainer.state.metrics |= {name: value for name, value in row.items() if name != "epoch" and value is not None}
        if rank() == 0:
            shown = {"loss": loss / count, "validation loss": row["val_loss"], "validation AUC": row["val_auc"]}
            figures = ", ".join(f"{name} {value:.4f}" for name, value in shown.items() if value is not None)
            facts = {"fold": self.fold, "epoch": epoch, "epochs": epochs, "seconds": seconds}
            _log.info(f"Fold {self.fold}, epoch {epoch}/{epochs}: {figures}, {seconds:.1f} s", extra={"epoch": facts})


class BestWeights:
    """Keep the weights of the epoch with the best key metric. The validation loss breaks ties.

    Attributes:
        weights: Empty if there has been no validation.
        score: The key metric of those weights.
    """

    def __init__(self, *, member: nn.Module, history: History) -> None:
        self.member = member
        self.history = history
        self.weights: dict[str, torch.Tensor] = {}
        self.score = self.loss = math.nan

    def attach(self, evaluator: Engine) -> None:
        evaluator.add_event_handler(Events.EPOCH_COMPLETED, self)

    def __call__(self, evaluator: Any) -> None:
        score = float(evaluator.state.metrics.get(evaluator.state.key_metric_name, math.nan))
        loss = self.history.validation.get("log_loss", math.nan)
        is_better = evaluator.metric_cmp_fn(score, self.score) or (score == self.score and loss < self.loss)
        if not math.isnan(score) and (is_better or not self.weights):
            self.score, self.loss = score, loss
            self.weights = {key: value.cpu().clone() for key, value in self.member.state_dict().items()}

    def state_dict(self) -> dict[str, Any]:
        return {"weights": self.weights, "score": self.score, "loss": self.loss}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.weights, self.score, self.loss = state["weights"], state["score"], state["loss"]
