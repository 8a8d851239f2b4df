"""From a run to its calibrated copy. The weights are copied, and the maps go into the config's ``network_def``."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from alzoo.bundle.folders import find_run
from alzoo.bundle.leakage import SeenParticipants
from alzoo.bundle.model import trained_config
from alzoo.bundle.weights import read_tensors
from alzoo.bundle.writing import bundle_outputs, effective_train_config, write_bundle
from alzoo.calibrating.scores import by_scan, cohort_scores, stored_scores
from alzoo.cohorts import use_prepared, write_cohort
from alzoo.errors import AlzooError
from alzoo.evaluation import check_columns
from alzoo.evaluation.calibration import Calibration, calibrate, check_goal
from alzoo.evaluation.formatting import counted
from alzoo.evaluation.scored import Scored
from alzoo.files import PathLike
from alzoo.jobs import Job
from alzoo.record import CALIBRATION_FILE, FORMAT_VERSION, INHERITED_FILE, SPLITS_FILE, WEIGHTS_FILE, TrainingRecord
from alzoo.reports.calibration import calibration_section
from alzoo.reports.evaluation import OUTPUTS, write_evaluation
from alzoo.scoring.inputs import labelled_inputs
from alzoo.scoring.predictor import Predictor
from alzoo.tables import read_table, write_table

SYNTHETIC = "Model calibrated on synthetic data: its probabilities and threshold say nothing about real people."
_METHOD = "The model was then calibrated"
_TABLES = (CALIBRATION_FILE.name, SPLITS_FILE.name, INHERITED_FILE.name, "predictions.tsv", "history.tsv")


def calibrate_run(
    model: PathLike,
    out: Path,
    *,
    cohort: PathLike | pd.DataFrame | None,
    goal: dict[str, float | None],
    columns: dict[str, Any],
    overwrite: bool,
    settings: dict[str, Any],
) -> tuple[Calibration, pd.DataFrame, dict[str, Any]]:
    """Returns the calibration, and the copy's predictions and metrics. An earlier calibration is replaced.

    Args:
        goal: ``sensitivity`` and ``specificity``.
        columns: ``baseline`` and ``by``, for the report.
        settings: Of the inference config, for scoring the cohort.
    """
    run = find_run(model)
    record = _uncalibrated(TrainingRecord.load(run))
    check_goal(record.classes, **goal)
    if out.resolve() == run.resolve():
        raise AlzooError(f"--out {out} is the run itself, which stays as it is. Choose another folder for the copy.")
    with Job(out, "calibration", overwrite=overwrite, outputs=[*bundle_outputs(run), *OUTPUTS, *_TABLES]):
        seen = SeenParticipants(run, record, calibration=False)
        weights = read_tensors(run / WEIGHTS_FILE)
        if cohort is None:
            table = stored_scores(run, record)
            check_columns(table, **columns)
        else:
            predictor, scans = Predictor.load(run, **settings), labelled_inputs(cohort)
            check_columns(scans, **columns)
            table = cohort_scores(predictor, use_prepared(scans) if settings.get("prepared") else scans, seen)
        scores, refused = _usable(table)
        rows, by_member = by_scan(scores, record)
        calibration = calibrate(Scored.of(rows, record), by_member, **goal)

        record = _calibrated(run, record, calibration, overlap_known=record.overlap_known and seen.complete)
        doubts = seen.caveats(rows)
        reported = replace(record, notes=[*record.notes, *doubts])
        reported = replace(reported, overlap_known=record.overlap_known and seen.complete and not doubts)
        predictions = pd.concat([calibration.predictions, refused.filter(calibration.predictions.columns)])
        predictions = predictions.drop(columns="caveat", errors="ignore").reset_index(drop=True)
        predictions = predictions.assign(**{"caveat": " ".join(reported.caveats)} if reported.caveats else {})
        write_cohort(predictions, out / "predictions.tsv")
        write_cohort(scores.drop(columns=["caveat", "prediction"], errors="ignore"), out / CALIBRATION_FILE)
        history = _copy_tables(run, out, seen)
        tables: dict[str, Any] = {"splits": seen.splits, "history": history}
        sections = [calibration_section(calibration)]
        metrics = write_evaluation(predictions, out, record=reported, sections=sections, **tables, **columns)
        train = effective_train_config(run)
        train["network_def"] |= {"calibration": record.model["network_def"]["calibration"]}  # for monai.bundle.load
        write_bundle(run, out, train=train, record=record, weights=weights, metrics=metrics)
    return calibration, predictions, metrics


def _usable(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows with a score and a true class, and the refused ones."""
    scores, refused = table[(table["status"] == "ok") & (table["target"] != "")], table[table["status"] != "ok"]
    if scores.empty:
        raise AlzooError(f"Every scan was refused, such as {refused['image'].iloc[0]}: {refused['reason'].iloc[0]}")
    return scores, refused


def _uncalibrated(record: TrainingRecord) -> TrainingRecord:
    notes = [note for note in record.notes if note != SYNTHETIC]
    return replace(record, threshold=None, notes=notes, methods=record.methods.partition(_METHOD)[0].strip())


def _calibrated(run: Path, record: TrainingRecord, calibration: Calibration, *, overlap_known: bool) -> TrainingRecord:
    rows = calibration.before
    synthetic = bool((rows.column("synthetic") == "yes").any())
    scans = counted(len(rows), "synthetic scan" if synthetic else "scan")
    unseen = "held out from the networks that scored them" if overlap_known else "not known to have been trained on"
    people = counted(rows.n_participants, "participant")
    method = f"{_METHOD} on {scans} of {people} {unseen}, where cross-validation favoured {calibration.method}."
    if calibration.threshold is not None:
        method += (
            f" {record.classes[1]} is predicted from a probability of {calibration.threshold:.3f}, which was chosen"
            f" there for {calibration.goal}."
        )
    maps = [[fit.scale, *fit.bias] for fit in calibration.maps]
    network = trained_config(run, "inference", record)["network_def"] | {"calibration": maps}
    return replace(
        record,
        model=record.model | {"network_def": network},
        threshold=calibration.threshold,
        methods=f"{record.methods} {method} The results are cross-validated on those participants.".strip(),
        notes=[*record.notes, SYNTHETIC] if synthetic and not record.synthetic else record.notes,
        format_version=FORMAT_VERSION,
    )


def _copy_tables(run: Path, out: Path, seen: SeenParticipants) -> pd.DataFrame | None:
    """The splits, the inherited participants and the training history, which is returned."""
    if seen.splits is not None:
        write_cohort(seen.splits, out / SPLITS_FILE)
    tables = {name: read_table(run / name) for name in (INHERITED_FILE.name, "history.tsv") if (run / name).is_file()}
    for name, table in tables.items():
        write_table(table, out / name)
    return tables.get("history.tsv")
