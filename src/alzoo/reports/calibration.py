"""The section that a calibrated run adds to its report."""

from matplotlib.figure import Figure

from alzoo.evaluation.calibration import Calibration
from alzoo.evaluation.curves import reliability
from alzoo.evaluation.results import Resampled
from alzoo.reports.document import Plot, Section
from alzoo.reports.figures import draw_calibration
from alzoo.reports.result_tables import metrics_table
from alzoo.reports.style import GREY, styled

METRICS = ("brier", "log_loss", "auc", "balanced_accuracy", "sensitivity", "specificity")


def calibration_section(calibration: Calibration) -> Section:
    """For the ``sections`` of ``write_evaluation``."""
    before, after = (Resampled(rows, rows.scores) for rows in (calibration.before, calibration.after))
    columns = {"Before": before.estimates(), "After": after.estimates(), "Change": after.minus(before)}
    text = f"Of no rescaling and two forms of Platt scaling, cross-validation favoured {calibration.method}."
    if calibration.threshold is not None:
        text += f" The threshold is {calibration.threshold:.3f}, chosen for {calibration.goal}."
    text += (
        " The figures after calibration are cross-validated: no scan is judged by a method, map or threshold that was"
        " fitted on its participant. That can lower the AUC a little, although a map keeps its fold's order of scans."
        " The probabilities hold for a population with these scans' share of each class."
    )
    table = (
        "Results before and after calibration, with 95% intervals. For the Brier score and log loss, lower is better."
    )
    plot = (
        "Reliability in ten bins, with larger dots for more scans. A calibrated model lies on the dotted diagonal."
        + ("" if calibration.threshold is None else " The dashed line is the threshold.")
    )
    return Section(
        "Calibration",
        [
            text,
            Plot("reliability", plot, reliability_figure(calibration)),
            metrics_table("calibration", table, columns, METRICS, signed=["Change"]),
        ],
    )


@styled
def reliability_figure(calibration: Calibration) -> Figure:
    figure = Figure(figsize=(7, 3.5))
    panels = {"(a) Before": calibration.before, "(b) After": calibration.after}
    for axes, (title, rows) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        draw_calibration(axes, reliability(rows.targets, rows.probabilities))
        if calibration.threshold is not None:
            axes.axvline(rows.threshold or 0.5, color=GREY, linewidth=0.7, linestyle="--")
        axes.set_title(title, loc="left", fontweight="bold")
    return figure
