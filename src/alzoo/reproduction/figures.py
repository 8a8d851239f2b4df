"""The kinds of figure that a protocol can ask for."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from sklearn.metrics import confusion_matrix

from alzoo.data.fingerprint import digest
from alzoo.evaluation.scored import Scored
from alzoo.explain import TITLES
from alzoo.files import atomic
from alzoo.reports.document import Block, Picture, Plot
from alzoo.reports.figures import draw_confusion, draw_roc, history_figure, roc_curves
from alzoo.reports.sections import violins
from alzoo.reports.style import COLOURS, short, styled
from alzoo.reproduction.experiments import Experiments
from alzoo.reproduction.protocol import PaperFigure
from alzoo.reproduction.results import find
from alzoo.scoring.explaining import Explainer
from alzoo.scoring.predictor import Predictor

MAX_EMBEDDED = 2000


def draw(paper: PaperFigure, experiments: Experiments) -> list[Block]:
    """The figure of those panels that have a result. Empty if none has."""
    results = {title: result for title, path in paper.panels.items() if (result := find(experiments.results, path))}
    panels = {title: result["scored"] for title, result in results.items()}
    if not panels:
        return []
    if paper.kind == "maps":
        return _maps(paper, panels[""], experiments)
    if paper.kind == "violins":
        plot = (
            violins(panels[""], paper.by, paper.by.replace("_", " ").capitalize())
            if any(panels[""].column(paper.by))
            else None
        )
        return (
            [replace(plot, name=paper.figure, caption=f"{paper.caption} {plot.caption}", label=paper.label)]
            if plot
            else []
        )
    if paper.kind == "history":
        histories = {title: pd.DataFrame.from_dict(result["history"], "index") for title, result in results.items()}
        figure = history_figure({title: rows.reset_index(names="epoch") for title, rows in histories.items()})
    else:
        figure = _tsne(panels) if paper.kind == "tsne" else _confusion_and_roc(panels)
    return [Plot(paper.figure, paper.caption, figure, label=paper.label)]


@styled
def _confusion_and_roc(panels: Mapping[str, Scored]) -> Figure:
    alone = len(panels) == 1
    figure = Figure(figsize=(7, 3.4) if alone else (3.3 * len(panels), 6.6))
    pairs = [figure.subplots(1, 2)] if alone else figure.subplots(2, len(panels)).T
    for (first, second), (title, scored) in zip(pairs, panels.items(), strict=True):
        counts = confusion_matrix(scored.targets, scored.predicted, labels=range(len(scored.classes)))
        draw_confusion(first, counts, scored.classes)
        first.set_title(title)
        draw_roc(second, roc_curves(scored.targets, scored.probabilities, scored.classes))
    return figure


@styled
def _tsne(panels: Mapping[str, Scored]) -> Figure:
    names = list(dict.fromkeys(name for scored in panels.values() for name in scored.classes))
    figure, legend = Figure(figsize=(0.8 + 3.0 * len(panels), 3.0)), {}
    for axes, (title, scored) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        scored = scored[np.random.default_rng(0).permutation(len(scored))[:MAX_EMBEDDED]]
        logits = np.log(scored.probabilities.clip(1e-8))  # up to a constant in each row
        projection = TSNE(perplexity=min(30, (len(scored) - 1) / 3), init="random", random_state=0)
        points = projection.fit_transform(logits - logits.mean(1, keepdims=True))
        for k, name in enumerate(names):  # a class looks the same in every panel
            look = {"color": COLOURS[k % len(COLOURS)], "marker": "os^Dv"[k % 5], "markersize": 4, "alpha": 0.75}
            (legend[short(name)],) = axes.plot(*points[scored.column("target") == name].T, linestyle="", mew=0, **look)
        axes.set(title=title, xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2")
    figure.legend(legend.values(), legend.keys(), loc="outside right upper")
    return figure


def _maps(paper: PaperFigure, tested: Scored, experiments: Experiments) -> list[Block]:
    """For each class, a test scan drawn at random, right or wrong, and explained by the fold that held it out."""
    training = experiments.origin[paper.panels[""]]
    run, record = experiments.folder(training), experiments.record(training)
    scans = tested.rows.sample(frac=1, random_state=record.seed).drop_duplicates("target").set_index("target")
    classes = [name for name in tested.classes if name in scans.index]
    classes = [name for name in paper.classes or () if name in classes] or classes

    def work(folder: Path, _: bool) -> None:
        predictor = Predictor.load(run, **experiments.scoring_settings(training))
        explainer = Explainer(predictor)
        for number, name in enumerate(classes):
            image, member = scans.loc[name, "image"], record.trained_folds.index(int(scans.loc[name, "fold"]))
            explained = explainer.explain(predictor.predict(image, members=[member]), {"image": image}, target=name)
            with atomic(folder / f"{number}.png") as partial:
                partial.write_bytes(explainer.picture(explained, kind=paper.figure))

    folder = experiments.step(f"maps/{run.name}_{paper.figure}", digest(experiments.keys[training], classes), work)
    return [
        Picture(
            f"{paper.figure}_{name}",
            f"{TITLES[paper.figure]} for {name} on a random test scan of that class, to which the network gives a"
            f" probability of {float(scans.loc[name, f'p_{name}']):.2f}. {paper.caption}",
            (folder / f"{number}.png").read_bytes(),
            label=paper.label,
        )
        for number, name in enumerate(classes)
    ]
