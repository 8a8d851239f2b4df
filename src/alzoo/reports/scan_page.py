"""One scan's score and explanation, as a page that needs nothing else."""

import base64
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from alzoo.cohorts.subgroups import SUBGROUP_TARGETS
from alzoo.explain import TITLES, Explanation
from alzoo.imaging.alignment import Alignment
from alzoo.imaging.scan import Scan
from alzoo.record import TrainingRecord
from alzoo.reports.contact_sheet import thumbnail
from alzoo.reports.document import svg_address
from alzoo.reports.figures import violin_figure
from alzoo.reports.overlays import EMPTY, PLANES
from alzoo.reports.pages import render
from alzoo.reports.style import to_svg
from alzoo.reports.viewer import viewer_data

# Guided Grad-CAM may not reach a region at all, so the saliency's best are shown too.
SHOWN_REGIONS = {"guided_grad_cam": 6, "saliency": 3}
_DETAILS = {"participant_id": "Participant", "session_id": "Session", "date": "Date", "age": "Age", "sex": "Sex"}
# matplotlib's settings are global, and threads write pages side by side.
DRAWING = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class Findings:
    """All that is known of one scored scan.

    Attributes:
        name: What to call it.
        row: Its row of the cohort table, if it has one.
        by_member: Probabilities (members, classes).
        label: The predicted class.
        explained: The class that the maps are for.
        alignment: None for a prepared image, which then has no ``regions`` and no ``outside_brain``.
        atlas: The description of the atlas behind ``regions``.
    """

    name: str
    row: Mapping[str, str]
    scan: Scan
    by_member: np.ndarray
    label: str
    explained: str
    explanation: Explanation
    alignment: Alignment | None
    regions: pd.DataFrame | None = None
    outside_brain: Mapping[str, float | None] | None = None
    atlas: str = ""


def scan_page(
    findings: Findings, record: TrainingRecord, *, held_out: pd.DataFrame | None = None, warnings: Sequence[str] = ()
) -> str:
    """The page's HTML. ``held_out`` is the run's own ``predictions.tsv``, with numbers in its ``p_`` columns."""
    classes, by_member = record.classes, findings.by_member
    scored = classes[1] if len(classes) == 2 else findings.label
    scores = by_member[:, classes.index(scored)]
    votes = [classes[index] for index in by_member.argmax(1)]
    if dissent := sum(vote != findings.label for vote in votes):
        warnings = [*warnings, f"The folds disagree: {dissent} of {len(votes)} would not choose {findings.label}."]
    picture = findings.alignment and base64.b64encode(thumbnail(findings.scan, findings.alignment)).decode()
    return render(
        "scan.html",
        findings=findings,
        warnings=warnings,
        caveats=record.caveats,
        details={term: findings.row[key] for key, term in _DETAILS.items() if findings.row.get(key)}
        | {"Model": f"{record.bundle}, from a study of {record.n_participants:,} people"},
        scored=scored,
        score=scores.mean(),
        fold_scores=scores.tolist(),
        probabilities=list(zip(classes, by_member.mean(0), by_member.min(0), by_member.max(0), strict=True)),
        among=None if held_out is None else _among(held_out, record, scored, float(scores.mean())),
        viewer=viewer_data(findings.scan, findings.explanation, findings.alignment),
        planes=PLANES,
        titles=TITLES,
        empty=EMPTY,
        regions=_regions(findings.regions),
        alignment_picture=picture,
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
        svg = to_svg(violin_figure(groups, xlabel=kind, ylabel=f"p({scored})", positive=positive, mark=score))
    rows = [(name, len(v), f"{np.median(v):.2f}", f"{(v < score).mean():.0%}") for name, v in groups.items()]
    table = pd.DataFrame(rows, columns=[kind, "Scans", "Median", "Below this scan"])
    return {"figure": svg_address(svg), "table": table, "by_subgroup": by_subgroup}


def _regions(regions: pd.DataFrame | None) -> pd.DataFrame | None:
    if regions is None:
        return None
    best = [regions[regions[name] > 0].nlargest(count, name) for name, count in SHOWN_REGIONS.items()]
    top = regions[regions.index.isin(pd.concat(best).index)]
    columns = {TITLES[name]: top[name].map("{:.2f}".format) for name in ("guided_grad_cam", "grad_cam", "saliency")}
    return pd.DataFrame({"Region": top["region"], **columns})
