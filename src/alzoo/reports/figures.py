"""Figures of results. Each ``*_figure`` returns a matplotlib figure; each ``draw_*`` fills axes that it is given."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from alzoo.evaluation.curves import roc_points
from alzoo.evaluation.metrics import point_metrics, ratio
from alzoo.reports.style import COLOURS, GREY, short, styled

# Fewer scores than this say little about a density, and are drawn as dots.
MIN_VIOLIN_SCORES = 10
HISTORY_PANELS = {"loss": "Loss", "accuracy": "Accuracy", "auc": "AUC"}


@styled
def violin_figure(
    scores: Mapping[str, np.ndarray],
    *,
    xlabel: str,
    ylabel: str,
    positive: Sequence[str] = (),
    mark: float | None = None,
    threshold: float | None = None,
) -> Figure:
    """The scores (0 to 1) of each group as a violin, with a white circle at the mean, as in Yee et al.'s Figure 2.

    Args:
        scores: Each group's scores, in the order to draw them.
        xlabel: What the groups are.
        ylabel: What the scores are.
        positive: Groups of the positive class, which get the second colour.
        mark: One scan's score, drawn as a line across all groups.
        threshold: Where the dotted line is, if not at 0.5.
    """
    figure = Figure(figsize=(min(max(4.0, 1.2 + 0.95 * len(scores)), 10), 3.2))
    axes = figure.subplots()
    axes.axhline(0.5 if threshold is None else threshold, color=GREY, linewidth=0.7, linestyle=":")
    for position, (name, values) in enumerate(scores.items()):
        colour = COLOURS[name in positive]
        if len(values) >= MIN_VIOLIN_SCORES and np.ptp(values) > 1e-6:
            violin: Any = axes.violinplot([values], [position], widths=0.8, showextrema=False)["bodies"]
            violin[0].set(facecolor=colour, edgecolor=colour, alpha=0.65)
        else:
            offsets = np.linspace(-0.25, 0.25, len(values) + 2)[1:-1]
            axes.plot(position + offsets, values, ".", color=colour)
    means = [values.mean() for values in scores.values()]
    axes.plot(range(len(scores)), means, "o", markerfacecolor="white", markeredgecolor="black", markersize=6)
    if mark is not None:
        axes.axhline(mark, color="black", linewidth=1.5)
    axes.set_xticks(range(len(scores)), [f"{short(name, 14)}\nn = {len(values):,}" for name, values in scores.items()])
    axes.set(xlim=(-0.6, len(scores) - 0.4), ylim=(-0.03, 1.03), xlabel=xlabel, ylabel=short(ylabel, 40))
    return figure


def roc_curves(
    targets: np.ndarray, probabilities: np.ndarray, classes: Sequence[str], *, name: str = "Model"
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """What ``draw_roc`` takes: one curve called ``name`` for two classes, otherwise each class against the rest."""
    if len(classes) == 2:
        return {name: (targets == 1, probabilities[:, 1])}
    return {label: (targets == k, probabilities[:, k]) for k, label in enumerate(classes)}


def draw_roc(axes: Axes, curves: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> None:
    """One ROC curve for each ``name: (positive, scores)`` in which both classes occur, with its AUC in the legend."""
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.7, linestyle=":")
    for name, (positive, scores) in curves.items():
        auc = point_metrics(positive.astype(int), np.column_stack([1 - scores, scores]))["auc"]
        if auc is not None:
            # The leading space keeps a name that starts with an underscore in the legend.
            axes.plot(*roc_points(positive, scores), linewidth=1.4, label=f" {short(name, 24)}, AUC {auc:.3f}")
    if len(axes.lines) > 1:
        axes.legend(loc="lower right", handlelength=1.2, borderaxespad=0.2, frameon=True, edgecolor="none")
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel="1 \N{MINUS SIGN} specificity", ylabel="Sensitivity")


def draw_confusion(axes: Axes, confusion: Sequence[Sequence[int]], classes: Sequence[str]) -> None:
    """Counts with the true class in rows, shaded by their share of the row."""
    counts = np.asarray(confusion)
    shares = np.nan_to_num(ratio(counts, counts.sum(axis=1, keepdims=True)))
    edges = np.arange(len(classes) + 1) - 0.5
    axes.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour, size=9 - (len(classes) > 4) * 2)
    labels = [short(name, 12) for name in classes]
    crowded = max(map(len, labels)) * len(labels) > 26
    axes.set_xticks(range(len(labels)), labels, rotation=90 if crowded else 0)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(ylim=(edges[-1], edges[0]), xlabel="Predicted class", ylabel="True class")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def draw_calibration(axes: Axes, bins: Sequence[Mapping[str, float]]) -> None:
    """The ``calibration`` of ``metrics.json``. A dot's area grows with its number of scans."""
    predicted, observed, counts = (np.array([row[key] for row in bins]) for key in ("predicted", "observed", "n_scans"))
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.7, linestyle=":")
    axes.plot(predicted, observed, color=COLOURS[0], linewidth=1)
    axes.scatter(predicted, observed, s=8 + 70 * counts / counts.max(), color=COLOURS[0], clip_on=False)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel="Predicted probability", ylabel="Observed frequency")


@styled
def roc_figure(curves: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> Figure:
    figure = Figure(figsize=(3.8, 3.6))
    draw_roc(figure.subplots(), curves)
    return figure


@styled
def confusion_figure(confusions: Mapping[str, Sequence[Sequence[int]]], classes: Sequence[str]) -> Figure:
    """Confusion matrices side by side, each under its title."""
    side = min(max(2.8, 1.2 + 0.42 * len(classes)), 9)
    figure = Figure(figsize=(side * len(confusions), side))
    for axes, (title, confusion) in zip(
        figure.subplots(1, len(confusions), squeeze=False)[0], confusions.items(), strict=True
    ):
        draw_confusion(axes, confusion, classes)
        axes.set_title(title)
    return figure


@styled
def performance_figure(curves: Mapping[str, tuple[np.ndarray, np.ndarray]], metrics: Mapping[str, Any]) -> Figure:
    """ROC curves, the confusion matrix and the calibration curve of a ``metrics.json``, in a row."""
    figure = Figure(figsize=(10, 3.4))
    roc, confusion, calibration = figure.subplots(1, 3)
    draw_roc(roc, curves)
    draw_confusion(confusion, metrics["confusion"], metrics["classes"])
    draw_calibration(calibration, metrics["calibration"])
    for axes, title in zip(figure.axes, ("(a) ROC", "(b) Confusion matrix", "(c) Calibration"), strict=True):
        axes.set_title(title, loc="left", fontweight="bold")
    return figure


@styled
def history_figure(histories: Mapping[str, pd.DataFrame]) -> Figure:
    """Training (dashed) and validation (solid) curves, with a colour for each fold or setting.

    Args:
        histories: For each name, rows of ``history.tsv``: ``epoch``, ``train_loss``, ``val_loss`` and so on.
    """
    numbers = {
        name: rows.apply(pd.to_numeric, errors="coerce").dropna(axis=1, how="all") for name, rows in histories.items()
    }
    known = {column.partition("_")[2] for rows in numbers.values() for column in rows}
    panels = [key for key in HISTORY_PANELS if key in known] or ["loss"]
    figure = Figure(figsize=(1.0 + 3.0 * len(panels), 2.8))
    legend = {}
    for axes, key in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for index, (name, rows) in enumerate(numbers.items()):
            look = {"color": COLOURS[index % len(COLOURS)], "linewidth": 1.1, "marker": "." if len(rows) < 4 else ""}
            for column, dashes in ((f"train_{key}", "--"), (f"val_{key}", "-")):
                if column in rows:
                    (legend[short(name)],) = axes.plot(rows["epoch"], rows[column], linestyle=dashes, **look)
        axes.set(xlabel="Epoch", ylabel=HISTORY_PANELS[key])
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    if len(legend) > 1:
        figure.legend(legend.values(), legend.keys(), loc="outside right upper")
    return figure
