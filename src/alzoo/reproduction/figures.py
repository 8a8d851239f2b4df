"""The papers' figures that an ordinary evaluation does not have."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from alzoo.reports.figures import draw_confusion, draw_roc
from alzoo.reports.style import COLOURS, short, styled

Confusion = Sequence[Sequence[int]]
Curves = Mapping[str, tuple[np.ndarray, np.ndarray]]
MARKERS = "os^Dv"


@styled
def evaluations_figure(panels: Mapping[str, tuple[Confusion, Curves]], classes: Sequence[str]) -> Figure:
    """For each title, a confusion matrix above its ROC curves."""
    figure = Figure(figsize=(3.3 * len(panels), 6.6))
    columns = figure.subplots(2, len(panels), squeeze=False).T
    for (above, below), (title, (confusion, curves)) in zip(columns, panels.items(), strict=True):
        draw_confusion(above, confusion, classes)
        above.set_title(title)
        draw_roc(below, curves)
    figure.suptitle("Evaluations that include training images", x=0.01, ha="left", fontsize=9, fontweight="bold")
    return figure


@styled
def tasks_confusion_figure(tasks: Mapping[str, tuple[Confusion, Sequence[str]]]) -> Figure:
    """A confusion matrix for each task, with its own classes."""
    figure = Figure(figsize=(3.2 * len(tasks), 3.1))
    for axes, (title, task) in zip(figure.subplots(1, len(tasks), squeeze=False)[0], tasks.items(), strict=True):
        draw_confusion(axes, *task)
        axes.set_title(title)
    return figure


@styled
def embedding_figure(tasks: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> Figure:
    """For each task, points (n, 2) and their class names (n,). A class looks the same in every panel."""
    names = list(dict.fromkeys(name for _, labels in tasks.values() for name in sorted(set(labels))))
    figure, legend = Figure(figsize=(0.8 + 3.0 * len(tasks), 3.0)), {}
    for axes, (title, (points, labels)) in zip(
        figure.subplots(1, len(tasks), squeeze=False)[0], tasks.items(), strict=True
    ):
        for k, name in enumerate(names):
            look = {"color": COLOURS[k % len(COLOURS)], "marker": MARKERS[k % len(MARKERS)], "alpha": 0.75}
            size = 5 if len(points) < 200 else 2.5
            (legend[short(name)],) = axes.plot(*points[labels == name].T, linestyle="", ms=size, mew=0, **look)
        axes.set(title=title, xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2")
    figure.legend(legend.values(), legend.keys(), loc="outside right upper")
    return figure
