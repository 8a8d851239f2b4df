"""Join a training's finished folds into one ensemble, with its record, held-out tables and report."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from monai.bundle import ConfigParser

from alzoo.bundle.model import input_settings, model_of
from alzoo.bundle.weights import read_tensors
from alzoo.bundle.writing import write_bundle
from alzoo.cohorts import write_cohort
from alzoo.data.splits import TEST, TRAIN
from alzoo.data.study import Study
from alzoo.networks.ensemble import pool_slices
from alzoo.record import INHERITED_FILE, TrainingRecord
from alzoo.reports.evaluation import write_evaluation
from alzoo.scoring.prediction_table import prediction_table
from alzoo.tables import write_table
from alzoo.training.fine_tuning import InitialWeights
from alzoo.training.methods import methods_text
from alzoo.training.run_folder import RunFolder


@dataclass(frozen=True)
class TrainedRun:
    """``predictions`` and ``metrics`` are None if nobody was held out. ``notes`` are for the user who trained it."""

    record: TrainingRecord
    predictions: pd.DataFrame | None
    metrics: dict[str, Any] | None
    left_out: pd.DataFrame
    notes: list[str]


def write_run(parser: ConfigParser, folder: RunFolder, initial: InitialWeights | None, *, hardware: str) -> TrainedRun:
    """Takes every finished fold in the folder, including those that other jobs trained."""
    part, out = parser.get_parsed_content, folder.out
    study: Study = part("study")
    with folder.jobs[0].exclusive():
        folds = {k: read_tensors(folder.result(k)) for k in range(study.plan.folds) if folder.result(k).is_file()}
        splits = study.splits[study.splits["fold"].isin(list(folds))]
        history = pd.DataFrame([{"fold": k, **row} for k, result in folds.items() for row in result["history"]])
        methods = methods_text(parser, study, validated=history["val_loss"].notna().any())
        record = _record(parser, splits, initial, methods=methods, hardware=hardware)
        write_table(history, out / "history.tsv")
        write_cohort(study.left_out, out / "left_out.tsv")
        if initial:
            write_table(initial.seen, folder.root / INHERITED_FILE)

        predictions = metrics = None
        if len(logits := torch.cat([result["logits"] for result in folds.values()]).double()):
            samples = pd.concat([study.samples(TEST, fold) for fold in folds], ignore_index=True)
            predictions, slices = _held_out(samples, logits, record)
            write_cohort(predictions, out / "predictions.tsv")
            if slices is not None:
                write_cohort(slices, out / "slice_predictions.tsv")
            tables = {"splits": splits, "history": history, "slice_predictions": slices}
            metrics = write_evaluation(
                predictions, out, record=record, baseline=part("baseline"), by=part("by"), **tables
            )
        train_config = folder.root / "configs" / "train.json"
        write_bundle(
            folder.source,
            folder.root,
            train=folder.config,
            record=record,
            weights=part("network_def").joined_state([result["weights"] for result in folds.values()]),
            metrics=metrics,
            keep_train_config=train_config.is_file() and not folder.jobs[0].owns(train_config),
        )
    notes = [*study.notes, initial.note if initial else ""]
    return TrainedRun(record, predictions, metrics, study.left_out, list(filter(None, notes)))


def _record(
    parser: ConfigParser, splits: pd.DataFrame, initial: InitialWeights | None, *, methods: str, hardware: str
) -> TrainingRecord:
    study, model, earlier = parser.get_parsed_content("study"), model_of(parser), initial and initial.record
    tested, trained = (splits.loc[splits["role"] == role, ["fold", "person"]] for role in (TEST, TRAIN))
    return TrainingRecord(
        bundle=parser.get_parsed_content("bundle_name"),
        label=study.task.label,
        classes=study.classes,
        label_map=study.task.label_map,
        split=study.plan.unit,
        folds=study.plan.folds,
        trained_folds=sorted(set(splits["fold"].tolist())),
        seed=study.plan.seed,
        synthetic=study.synthetic or bool(earlier and earlier.synthetic),
        input_settings=input_settings(parser.get(), model),
        input_shape=study.example.input_shape,
        prepared_grid=study.example.source_grid if study.prepared else None,
        n_scans=splits["digest"].nunique(),
        n_participants=splits["person"].nunique(),
        n_test_participants=tested["person"].nunique(),
        n_leaked_participants=tested.drop_duplicates().merge(trained.drop_duplicates())["person"].nunique(),
        left_out={kind: int(count) for kind, count in study.left_out["kind"].value_counts().items()},
        model=model,
        hardware=hardware,
        methods=methods,
        overlap_known=initial is None or initial.complete,
    )


def _held_out(
    samples: pd.DataFrame, logits: torch.Tensor, record: TrainingRecord
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The table by scan and, for a slice model, by slice. A scan is pooled over the slices that its fold tested."""
    scans = list(samples.groupby(["fold", "digest"], sort=False).indices.values())
    firsts = samples.iloc[[rows[0] for rows in scans]].reset_index(drop=True)
    pooled = np.stack([pool_slices(logits[rows].T).numpy() for rows in scans])
    by_scan = prediction_table(firsts, pooled, record).assign(fold=firsts["fold"])
    if "slice" not in samples:
        return by_scan, None
    return by_scan, prediction_table(samples, logits.softmax(1).numpy(), record).assign(**samples[["fold", "slice"]])
