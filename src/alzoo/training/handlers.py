"""Ignite handlers. Those with a ``state_dict`` are reset for each fold and saved in each checkpoint."""

import time
from collections import Counter
from typing import Any

import torch
from ignite.engine import Engine, Events
from torch import nn

from alzoo.data.datasets import CachedDataset
from alzoo.errors import AlzooError
from alzoo.evaluation import point_metrics
from alzoo.training.distributed import gather
from alzoo.training.steps import member_of

# For each metric that can choose the best epoch, the sign that makes higher better.
SELECTION_SIGNS = {"log_loss": -1, "auc": 1, "accuracy": 1, "balanced_accuracy": 1}


class ClassWeights:
    """Weigh each class inversely to its number of training participants. The weights sum to 1."""

    def __init__(self, *, loss: nn.CrossEntropyLoss, dataset: CachedDataset) -> None:
        self.loss = loss
        self.dataset = dataset

    def attach(self, engine: Engine) -> None:
        engine.add_event_handler(Events.STARTED, self)

    def __call__(self, engine: Any) -> None:
        counts = Counter(label for _, label in {(row["participant_id"], row["label"]) for row in self.dataset.data})
        inverse = torch.tensor([1 / max(counts[label], 1) for label in range(max(counts) + 1)])
        self.loss.weight = (inverse / inverse.sum()).to(engine.state.device)


class CollectLogits:
    """Gather an evaluator's rows from all ranks, once each, and put their metrics in its state.

    Attributes:
        logits: (rows, classes), in the dataset's order.
    """

    def __init__(self) -> None:
        self.logits = torch.empty(0)
        self._rows: list[tuple[int, int, list[float]]] = []

    def attach(self, engine: Engine) -> None:
        engine.add_event_handler(Events.EPOCH_STARTED, lambda: self._rows.clear())
        engine.add_event_handler(Events.ITERATION_COMPLETED, self._add)
        engine.add_event_handler(Events.EPOCH_COMPLETED, self._finish)

    def _add(self, engine: Any) -> None:
        self._rows += zip(*(engine.state.output[key].tolist() for key in ("index", "label", "pred")), strict=True)

    def _finish(self, engine: Engine) -> None:
        rows = {index: (label, logits) for index, label, logits in gather(self._rows)}
        labels, logits = zip(*(rows[index] for index in sorted(rows)), strict=True)
        self.logits = torch.tensor(logits)
        metrics = point_metrics(torch.tensor(labels).numpy(), self.logits.double().softmax(1).numpy())
        engine.state.metrics = {name: float(value) for name, value in metrics.items() if value is not None}


def _fresh_metrics(trainer: Engine, validator: Engine) -> dict[str, float]:
    """The validator's metrics, if they are of the epoch that has just ended."""
    return validator.state.metrics if validator.state.epoch == trainer.state.epoch else {}


class History:
    """One row for each epoch: its losses, accuracies and duration."""

    def __init__(self, *, validator: Engine) -> None:
        self.validator = validator
        self.rows: list[dict[str, float | None]] = []

    def attach(self, engine: Engine) -> None:
        engine.add_event_handler(Events.EPOCH_STARTED, self._start)
        engine.add_event_handler(Events.ITERATION_COMPLETED, self._add)
        engine.add_event_handler(Events.EPOCH_COMPLETED, self._finish)

    def _start(self) -> None:
        self._started = time.perf_counter()
        self._batches: list[tuple[float, float, float]] = []

    def _add(self, engine: Any) -> None:
        [output] = engine.state.output
        right = int((output["pred"].argmax(1) == output["label"]).sum())
        self._batches.append((len(output["label"]), output["loss"] * len(output["label"]), right))

    def _finish(self, engine: Engine) -> None:
        count, loss, right = (sum(column) for column in zip(*gather(self._batches), strict=True))
        validation = _fresh_metrics(engine, self.validator)
        row = {
            "train_loss": loss / count,
            "train_accuracy": right / count,
            "val_loss": validation.get("log_loss"),
            "val_accuracy": validation.get("accuracy"),
            "val_auc": validation.get("auc"),
        }
        engine.state.metrics = {name: value for name, value in row.items() if value is not None}
        self.rows.append({"epoch": engine.state.epoch, **row, "seconds": time.perf_counter() - self._started})

    def state_dict(self) -> dict[str, Any]:
        return {"rows": self.rows}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.rows = list(state["rows"])


class BestWeights:
    """Keep the weights of the epoch that validates best. Without validation there are none, and the last are used."""

    def __init__(self, *, validator: Engine, metric: str) -> None:
        if metric not in SELECTION_SIGNS:
            raise AlzooError(f"--select_by {metric} is unknown. Use one of {', '.join(SELECTION_SIGNS)}.")
        self.validator = validator
        self.metric = metric
        self.score: list[float] = []
        self.weights: dict[str, torch.Tensor] = {}

    def attach(self, engine: Engine) -> None:
        engine.add_event_handler(Events.EPOCH_COMPLETED, self)

    def __call__(self, engine: Engine) -> None:
        metrics = _fresh_metrics(engine, self.validator)
        if self.metric in metrics:
            score = [SELECTION_SIGNS[self.metric] * metrics[self.metric], -metrics["log_loss"]]  # the loss breaks ties
            if score > self.score:
                self.score = score
                self.weights = {key: value.cpu().clone() for key, value in member_of(engine).state_dict().items()}

    def state_dict(self) -> dict[str, Any]:
        return {"score": self.score, "weights": self.weights}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.score, self.weights = state["score"], state["weights"]
