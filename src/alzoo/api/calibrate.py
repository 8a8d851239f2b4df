"""``alzoo calibrate``."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from alzoo.api.outcome import Outcome
from alzoo.files import PathLike

if TYPE_CHECKING:
    import pandas as pd


def calibrate(
    *,
    model: PathLike,
    out: PathLike,
    cohort: PathLike | pd.DataFrame | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    baseline: str | Sequence[str] = ("age", "sex"),
    by: str | Sequence[str] = (),
    prepared: bool = False,
    device: str = "auto",
    overwrite: bool = False,
) -> Outcome:
    """Copy a run, with calibrated probabilities and an operating threshold that every interface then follows.

    Without a sensitivity or a specificity, the threshold is that of the best balanced accuracy. The copy's report is
    cross-validated, and a later evaluation of the copy leaves out the people whom it was calibrated on.

    Args:
        model: A run, or an exported bundle. An earlier calibration is replaced.
        out: The folder for the copy.
        cohort: Labelled scans to calibrate on. By default the run's own held-out scans.
        sensitivity: Take the highest threshold that finds this share of the positive class, such as 0.9.
        specificity: Take the lowest threshold that clears this share of the other class.
        baseline: The columns that the report measures the model against, separated by commas.
        by: More columns to break the report down by, separated by commas.
        prepared: The cohort's images are already in the standard space that the run was trained on.
        device: Where to score the cohort: auto, cpu, cuda or mps.
        overwrite: Replace an earlier calibrated copy in the folder.
    """
    from alzoo.calibrating.run import calibrate_run
    from alzoo.evaluation import headline
    from alzoo.evaluation.calibration import describe

    out = Path(out)
    calibration, table, metrics = calibrate_run(
        model,
        out,
        cohort=cohort,
        goal={"sensitivity": sensitivity, "specificity": specificity},
        columns={"baseline": baseline, "by": by},
        overwrite=overwrite,
        settings={"prepared": prepared, "device": device},
    )
    lines = [headline(metrics), describe(calibration), f"Calibrated run: {out}", f"Report: {out / 'report.html'}"]
    return Outcome.of_scans(out, table, "\n".join(lines), metrics=metrics)
