"""``alzoo evaluate``."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alzoo.api.outcome import Outcome
from alzoo.errors import AlzooError
from alzoo.files import PathLike, read_json
from alzoo.record import RECORD_FILE

if TYPE_CHECKING:
    import pandas as pd


def evaluate(
    *,
    out: PathLike,
    model: PathLike | None = None,
    cohort: PathLike | pd.DataFrame | None = None,
    predictions: PathLike | pd.DataFrame | None = None,
    baseline: str | Sequence[str] = ("age", "sex"),
    by: str | Sequence[str] = (),
    explain: bool = False,
    prepared: bool = False,
    overwrite: bool = False,
    **settings: Any,
) -> Outcome:
    """Measure a run on a cohort, or measure a table of predictions. Writes metrics.json and report.html.

    Nobody is scored by a network that was trained, validated or calibrated on them. In a run's own cohort each
    person is scored by the fold that held them out, and participants seen by every fold are refused.

    Args:
        out: The folder to write.
        model: A run, or an exported bundle.
        cohort: The labelled scans to score with it.
        predictions: Instead of those two, any model's table with participant_id, target and p_<class> columns.
            It may also be a run, a folder that predict wrote, or in Python a DataFrame.
        baseline: The columns that the model is measured against and combined with, separated by commas.
        by: More columns to break the results down by, separated by commas.
        explain: Also write the mean map of each class and subgroup, in MNI space.
        prepared: The images are already in the standard space that the run was trained on.
        overwrite: Replace an earlier evaluation in the folder.
    """
    from alzoo.evaluation.columns import DEFAULT_BASELINE, listed

    settings |= {name: value for name, value in {"explain": explain, "prepared": prepared}.items() if value}
    if predictions is not None and model is None and cohort is None:
        if settings:
            raise AlzooError(f"--{min(settings)} is not an option of `alzoo evaluate --predictions`.")
        return _evaluate_table(predictions, Path(out), listed(baseline), listed(by), overwrite)
    if predictions is not None or model is None or cohort is None:
        raise AlzooError("Give either --model RUN with --cohort FILE, or --predictions FILE.")
    if listed(baseline) != list(DEFAULT_BASELINE):
        settings["baseline"] = listed(baseline)
    given = {"dataset_dir": cohort, "output_dir": out, "by": listed(by), "prepared": prepared, "overwrite": overwrite}
    return _evaluate_model(model, Path(out), settings | given)


def _evaluate_model(model: PathLike, out: Path, settings: dict[str, Any]) -> Outcome:
    from alzoo.evaluation import headline
    from alzoo.scoring.launch import score_scans

    job = score_scans(model, "evaluate", settings)
    if job.metrics is None:
        return Outcome.of_scans(out, job.table, "No labelled scan could be scored, so there are no metrics.")
    summary = f"{headline(job.metrics)}\nReport: {out / 'report.html'}"
    return Outcome.of_scans(out, job.table, summary, metrics=job.metrics)


def _evaluate_table(
    predictions: PathLike | pd.DataFrame, out: Path, baseline: list[str], by: list[str], overwrite: bool
) -> Outcome:
    from alzoo.evaluation import check_columns, headline
    from alzoo.evaluation.sources import Source
    from alzoo.jobs import Job
    from alzoo.reports.evaluation import OUTPUTS, write_evaluation

    source = Source.read(predictions)
    check_columns(source.scored.rows, baseline=baseline, by=by)
    inputs = [] if source.path is None else [source.path]
    in_place = source.path is not None and out.resolve() in source.path.parents
    evaluated = (out / "metrics.json").is_file()
    if (out / RECORD_FILE).is_file() or (in_place and evaluated and read_json(out / "metrics.json").get("leakage")):
        raise AlzooError(f"{out} holds a run's own report, parts of which would be lost. Choose another --out.")
    if in_place:  # all that `predict` wrote here stays, and only an earlier evaluation is replaced
        report = (*OUTPUTS, "figures", "tables")
        inputs += [path for path in out.rglob("*") if path.relative_to(out).parts[0] not in report]
        overwrite = overwrite or not evaluated
    with Job(out, "scoring", overwrite=overwrite, settings={"command": "evaluate"}, outputs=OUTPUTS, inputs=inputs):
        metrics = write_evaluation(
            source.table,
            out,
            record=source.scored.record,
            splits=source.splits,
            history=source.beside("history.tsv"),
            slice_predictions=source.beside("slice_predictions.tsv"),
            baseline=baseline,
            by=by,
        )
    summary = f"{headline(metrics)}\nReport: {out / 'report.html'}"
    return Outcome(path=out, summary=summary, table=source.table, metrics=metrics)
