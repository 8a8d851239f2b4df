"""alzoo's evaluation as an Ignite metric."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import ignite.distributed as idist
import numpy as np
import pandas as pd
import torch
from ignite.engine import Engine
from ignite.metrics import Loss, Metric
from scipy.special import expit, softmax

from alzoo.errors import AlzooError
from alzoo.evaluation import decide, point_metrics
from alzoo.evaluation.metrics import OVERALL
from alzoo.files import PathLike
from alzoo.jobs import Job
from alzoo.jobs.ranks import gather

_DESCRIPTIONS = ("participant_id", "subgroup", "dataset")


class SubgroupMetrics(Metric):
    """AUC, accuracy and log loss over an epoch, and the accuracy in each subgroup.

    It reads ``pred`` (logits or probabilities) and ``label`` from the engine's output, and ``subgroup``,
    ``participant_id`` and ``dataset`` from its batch, where they are. Both may be decollated, and spread over
    processes. The headline goes in ``engine.state.metrics`` under the metric's name, and the rest beside it.

    Example::

        evaluator = SupervisedEvaluator(device, loader, network, key_val_metric={"val": SubgroupMetrics(["NC", "DAT"])})
        evaluator.run()
        evaluator.state.metrics["val"], evaluator.state.metrics["accuracy_pMCI"]

    Args:
        classes: In the order of the network's outputs. Of two, the second is the positive one.
        key: The headline: ``auc``, ``log_loss``, ``accuracy``, ``balanced_accuracy``, ``accuracy_pMCI`` and so on.
        output_dir: Write the full report there after each epoch, as ``alzoo evaluate`` does.

    Attributes:
        table: The last epoch's predictions, with the columns that ``alzoo evaluate --predictions`` reads.
    """

    def __init__(self, classes: Sequence[str], *, key: str = "auc", output_dir: PathLike | None = None) -> None:
        if key not in OVERALL and not key.startswith("accuracy_"):
            raise AlzooError(f"The metric {key} is unknown. Use one of {', '.join(OVERALL)}, or accuracy_<subgroup>.")
        self.classes = list(classes)
        self.key = key
        self.output_dir = output_dir
        self.table = pd.DataFrame()
        super().__init__()

    def reset(self) -> None:
        self._rows: list[dict[str, Any]] = []

    def iteration_completed(self, engine: Engine) -> None:
        self.update((engine.state.output, engine.state.batch))

    def update(self, output: tuple[Any, Any]) -> None:
        """Add an engine's ``(output, batch)``."""
        results, batch = output
        if isinstance(results[0] if isinstance(results, Sequence) else None, torch.Tensor):  # Ignite's (y_pred, y)
            results = dict(zip(("pred", "label"), results, strict=False))
        labels = _column(results, "label") or _column(batch, "label")
        columns = {name: values for name in _DESCRIPTIONS if (values := _column(batch, name))}
        for index, (pred, label) in enumerate(zip(_column(results, "pred"), labels, strict=True)):
            described = {name: str(_numbers(values[index])) for name, values in columns.items()}
            self._rows.append({**described, "pred": np.ravel(_numbers(pred)), "label": self._index(_numbers(label))})

    def compute(self) -> dict[str, float]:
        """Every metric that is defined on the epoch's rows."""
        rows = pd.DataFrame(gather(self._rows))
        if rows.empty:
            return {}
        labels, probabilities = rows.pop("label").to_numpy(), self._probabilities(np.stack(rows.pop("pred")))
        self.table = pd.DataFrame({"participant_id": rows.index.astype(str)}).assign(
            **rows,
            target=np.array(self.classes)[labels],
            **{f"p_{name}": column for name, column in zip(self.classes, probabilities.T, strict=True)},
        )
        metrics = {name: value for name, value in point_metrics(labels, probabilities).items() if value is not None}
        if "subgroup" in rows:
            accuracies = pd.Series(decide(probabilities) == labels).groupby(rows["subgroup"]).mean()
            metrics |= {f"accuracy_{name}": float(value) for name, value in accuracies.items() if name}
        return metrics

    def completed(self, engine: Engine, name: str) -> None:
        metrics = self.compute()
        engine.state.metrics |= metrics | {name: metrics.get(self.key, math.nan)}
        if self.output_dir is not None and idist.get_rank() == 0:
            self.write_report(self.output_dir)

    def write_report(self, folder: PathLike) -> dict[str, Any]:
        """Write ``metrics.json`` and ``report.html``, with intervals, for the last epoch."""
        from alzoo.reports.evaluation import write_evaluation

        with Job(folder, "validation report", overwrite=True):
            return write_evaluation(self.table, Path(folder))

    def _index(self, label: Any) -> int:
        """From an index, a one-hot vector or a class's name."""
        values = np.ravel(self.classes.index(label) if label in self.classes else label)
        index = values.argmax() if values.size > 1 else values[0]
        if index not in range(len(self.classes)):
            raise AlzooError(f"The label {label!r} is not one of the classes {self.classes}, nor the index of one.")
        return int(index)

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        in_range = scores.min() >= 0 and scores.max() <= 1
        if scores.shape[1] == 1 and len(self.classes) == 2:
            positive = scores if in_range else expit(scores)
            return np.hstack([1 - positive, positive])
        if scores.shape[1] != len(self.classes):
            raise AlzooError(f"pred has {scores.shape[1]} values a sample, and the classes are {self.classes}.")
        return scores if in_range and np.allclose(scores.sum(1), 1, atol=0.01) else softmax(scores, axis=1)


def key_metric_name(key_metric: Mapping[str, Metric] | None) -> str:
    """What an engine's key metric measures, such as ``log_loss``. Empty if it has none."""
    name, metric = next(iter((key_metric or {}).items()), ("", None))
    return metric.key if isinstance(metric, SubgroupMetrics) else "loss" if isinstance(metric, Loss) else name


def comparison_for(key_metric: Mapping[str, Metric] | None) -> Callable[[float, float], bool]:
    """An engine's ``metric_cmp_fn``: lower is better if the key metric is a loss, and otherwise higher."""
    return operator.lt if "loss" in key_metric_name(key_metric) else operator.gt


def _column(data: Any, key: str) -> list[Any]:
    """One value for each sample, from a dictionary of batches or a list of dictionaries."""
    if isinstance(data, Mapping):
        return list(_first_output(data.get(key, []), key))
    return [_first_output(item[key], key) for item in data or [] if isinstance(item, Mapping) and key in item]


def _first_output(value: Any, key: str) -> Any:
    """Some networks, such as ViT, return their hidden states too."""
    several = key == "pred" and isinstance(value, tuple | list) and value and isinstance(value[0], torch.Tensor)
    return value[0] if several else value


def _numbers(value: Any) -> Any:
    return value.detach().tolist() if isinstance(value, torch.Tensor) else value
