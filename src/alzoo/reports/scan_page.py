"""One scan's score and explanation, as a page that needs nothing else."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from alzoo.cohorts.subgroups import SUBGROUP_TARGETS
from alzoo.evaluation.metrics import decide
from alzoo.explain import ATTRIBUTION, TITLES, Attribution
from alzoo.imaging.alignment import Alignment
from alzoo.imaging.scan import Scan
from alzoo.record import TrainingRecord
from alzoo.reports.captions import class_in_words, decision_rule, scan_title
from alzoo.reports.contact_sheet import thumbnail
from alzoo.reports.document import svg_address
from alzoo.reports.figures import violin_figure
from alzoo.reports.overlays import DRAWING, EMPTY, MM3_PER_ML, PLANES
from alzoo.reports.pages import render
from alzoo.reports.style import to_svg
from alzoo.reports.viewer import viewer_data

TRAINED_ON = "The model was trained on this participant, so the score may look better than it would for a new patient."
_SHOWN_REGIONS = 8


@dataclass(frozen=True, kw_only=True)
class ExplainedScan:
    """One scan with its score and its maps.

    Attributes:
        row: Its row of the table of scans.
        by_member: Probabilities (members, classes).
        label: The predicted class.
        extras: Other numbers that the network gives.
        target: The class that the maps are for.
        maps: By the keys of ``alzoo.explain.TITLES``. Only the attribution is always there.
        alignment: None for a prepared image, which then has no ``regions`` and no ``outside_brain``.
    """

    row: Mapping[str, str]
    scan: Scan
    by_member: np.ndarray
    label: str
    extras: Mapping[str, float]
    target: str
    attribution: Attribution
    maps: Mapping[str, Scan]
    alignment: Alignment | None
    regions: pd.DataFrame | None
    outside_brain: Mapping[str, float | None] | None


def scan_page(
    explained: ExplainedScan, record: TrainingRecord, *, model: str, atlas: str, held_out: pd.DataFrame | None = None
) -> str:
    """The page's HTML. ``held_out`` is the run's own ``predictions.tsv``, with numbers in its ``p_`` columns."""
    classes, by_member, row = record.classes, explained.by_member, explained.row
    scored = classes[1] if len(classes) == 2 else explained.label
    scores = by_member[:, classes.index(scored)]
    warnings = [TRAINED_ON] if row.get("trained_on") == "yes" else []
    if dissent := (decide(by_member, record.threshold) != classes.index(explained.label)).sum():
        warnings.append(f"The folds disagree: {dissent} of {len(scores)} would not choose {explained.label}.")
    details = {"Age": row.get("age"), "Sex": row.get("sex"), "File": Path(row["image"]).name, "Model": model}
    details["Its study"] = f"{record.n_participants:,} people" if record.n_participants else None
    details |= {name.replace("_", " ").capitalize(): f"{value:.3g}" for name, value in explained.extras.items()}
    return render(
        "scan.html",
        scan=explained,
        title=scan_title(row),
        model=model,
        warnings=warnings,
        caveats=record.caveats,
        details={term: text for term, text in details.items() if text},
        in_words=class_in_words,
        rule=decision_rule(record),
        scored=scored,
        score=scores.mean(),
        fold_scores=scores.tolist(),
        probabilities=list(zip(classes, by_member.mean(0), by_member.min(0), by_member.max(0), strict=True)),
        among=None if held_out is None else _among(held_out, record, scored, float(scores.mean())),
        viewer=viewer_data(explained.scan, explained.maps, explained.alignment),
        planes=PLANES,
        titles=TITLES,
        empty=EMPTY,
        regions=None if explained.regions is None else _leading(explained.regions),
        atlas=atlas,
        alignment_picture=explained.alignment
        and base64.b64encode(thumbnail(explained.scan, explained.alignment)).decode(),
    )


def _among(held_out: pd.DataFrame, record: TrainingRecord, scored: str, score: float) -> dict[str, Any] | None:
    """The scan's place among the held-out scores: by subgroup for a dementia score, else by true class."""
    by_subgroup = scored == "DAT" and "subgroup" in held_out and held_out["subgroup"].isin(list(SUBGROUP_TARGETS)).any()
    column, targets = ("subgroup", SUBGROUP_TARGETS) if by_subgroup else ("target", {c: c for c in record.classes})
    groups = {name: held_out.loc[held_out[column] == name, f"p_{scored}"].to_numpy() for name in targets}
    groups = {name: values for name, values in groups.items() if len(values)}
    if not groups:
        return None
    positive = [name for name in groups if targets[name] == scored]
    kind = "Subgroup" if by_subgroup else "True class"
    with DRAWING:
        lines = {"mark": score, "threshold": record.threshold}
        svg = to_svg(violin_figure(groups, xlabel=kind, ylabel=f"p({scored})", positive=positive, **lines))
    rows = [(name, len(v), f"{np.median(v):.2f}", f"{(v < score).mean():.0%}") for name, v in groups.items()]
    table = pd.DataFrame(rows, columns=[kind, "Scans", "Median", "Below this scan"])
    return {"figure": svg_address(svg), "table": table, "by_subgroup": by_subgroup}


def _leading(regions: pd.DataFrame) -> pd.DataFrame:
    """The regions with the densest evidence, whether for the class or against it, in their order."""
    size = regions[ATTRIBUTION].abs()
    top = regions[(size > 0) & (size.rank(method="first", ascending=False) <= _SHOWN_REGIONS)]
    numbers = {"Log odds per ml": top[ATTRIBUTION] * MM3_PER_ML, "In total": top["attribution_sum"]}
    return pd.DataFrame({"Region": top["region"], **{k: v.map("{:+.4f}".format) for k, v in numbers.items()}})
