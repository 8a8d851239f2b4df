"""``alzoo evaluate``."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alzoo.api.outcome import Outcome
from alzoo.errors import AlzooError
from alzoo.files import PathLike, refuse_existing


def evaluate(
    *,
    out: PathLike,
    model: PathLike | None = None,
    cohort: PathLike | None = None,
    predictions: PathLike | None = None,
    by: str | Sequence[str] = (),
    prepared: bool = False,
    overwrite: bool = False,
    **settings: Any,
) -> Outcome:
    """Measure a run on a cohort, or measure a table of predictions. Writes metrics.json and report.html.

    Nobody is scored by a network that trained or validated on them: in a run's own cohort each person is scored by
    the fold that held them out, and people whom every fold has met are refused.

    Args:
        out: The folder to write.
        model: A run, or an exported bundle.
        cohort: The labelled scans to score with it.
        predictions: Instead of those two, any model's table with participant_id, target and p_<class> columns.
        by: More columns to break the results down by, separated by commas.
        prepared: The images are already in the standard space that the run was trained on.
        overwrite: Replace an earlier evaluation in the folder.
    """
    columns = [name for name in by.split(",") if name] if isinstance(by, str) else list(by)
    if predictions is not None and model is None and cohort is None:
        if settings:
            raise AlzooError(f"--{min(settings)} is not an option of `alzoo evaluate --predictions`.")
        return _evaluate_table(Path(predictions), Path(out), columns, overwrite)
    if predictions is not None or model is None or cohort is None:
        raise AlzooError("Give either --model RUN with --cohort FILE, or --predictions FILE.")
    given = {"dataset_dir": cohort, "output_dir": out, "by": columns, "prepared": prepared, "overwrite": overwrite}
    return _evaluate_model(model, Path(out), settings | given)


def _evaluate_model(model: PathLike, out: Path, settings: dict[str, Any]) -> Outcome:
    from alzoo.bundle.configs import parsed, run_workflow
    from alzoo.evaluation import headline
    from alzoo.scoring.predictor import scoring_config

    with parsed(scoring_config(model, "evaluate", settings)) as parser:
        table = run_workflow(parser)
        job = parser.get_parsed_content("job")
    if job.metrics is None:
        return Outcome.of_scans(out, table, "No labelled scan could be scored, so there are no metrics.")
    lines = [headline(job.metrics), f"Report: {out / 'report.html'}"]
    if job.membership.splits is None:
        lines.insert(0, "This bundle does not list its training participants. Make sure that none is in this cohort.")
    return Outcome.of_scans(out, table, "\n".join(lines), metrics=job.metrics)


def _evaluate_table(path: Path, out: Path, by: list[str], overwrite: bool) -> Outcome:
    from alzoo.evaluation import headline, read_predictions
    from alzoo.reports.evaluation import write_evaluation

    refuse_existing(out / "metrics.json", out / "report.html", overwrite=overwrite)
    table = read_predictions(path)
    if "trained_on" in table and (count := (table["trained_on"] == "yes").sum()):
        raise AlzooError(
            f"{path}: {count} scans are of people whom the model was trained on (see the column trained_on)."
            " Use `alzoo evaluate --model RUN --cohort FILE`, which holds them out."
        )
    metrics = write_evaluation(table, out, by=by)
    summary = f"{headline(metrics)}\nReport: {out / 'report.html'}"
    return Outcome(path=out, summary=summary, table=table, metrics=metrics)
