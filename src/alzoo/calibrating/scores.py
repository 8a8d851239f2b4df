"""Uncalibrated scores to calibrate on: a row for each scan and each fold that has not seen its participant."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from tqdm import tqdm

from alzoo.bundle.leakage import SEEN, SeenParticipants
from alzoo.data.parallel import map_scans
from alzoo.errors import AlzooError, ScanRefused
from alzoo.evaluation import read_predictions
from alzoo.evaluation.classes import PREFIX
from alzoo.record import CALIBRATION_FILE, TrainingRecord
from alzoo.scoring.prediction_table import prediction_table
from alzoo.scoring.predictor import Predictor


def stored_scores(run: Path, record: TrainingRecord) -> pd.DataFrame:
    """The run's held-out rows or, if it is calibrated already, those that it was calibrated on."""
    if (run / CALIBRATION_FILE).is_file():
        return read_predictions(run / CALIBRATION_FILE)
    is_calibrated = "calibration" in record.model.get("network_def", {})
    if is_calibrated or not (run / "predictions.tsv").is_file():
        raise AlzooError(f"{run} holds no held-out scores to calibrate on. Give a labelled --cohort.")
    if record.split != "participant":
        raise AlzooError(
            f"{run} was split by {record.split}, so its test scores are of people whom it may have trained on, and are"
            " too confident to calibrate on. Give a --cohort of other people."
        )
    return read_predictions(run / "predictions.tsv")


def cohort_scores(predictor: Predictor, scans: pd.DataFrame, seen: SeenParticipants) -> pd.DataFrame:
    """Score the scans that have a true class. A refused scan has one row, without a score."""
    record, network = replace(predictor.record, threshold=None), predictor.network
    network.calibration = torch.tensor([[1.0, 0.0]] * len(seen.folds), device=predictor.device)
    scans = seen.with_digests(scans)
    unseen, no_score = seen.unseen_by(scans), np.full((1, len(record.classes)), np.nan)
    labelled = np.flatnonzero(prediction_table(scans, no_score.repeat(len(scans), 0), record)["target"] != "")
    if not len(labelled):
        raise AlzooError(
            f"No scan of the cohort has a true class. Give it a column {record.label}, with values among"
            f" {', '.join(record.label_map)}."
        )

    def score(row: int) -> tuple[np.ndarray, str]:
        if not unseen[row]:
            raise ScanRefused(scans["image"].iloc[row], SEEN)
        prediction = predictor.predict(scans["image"].iloc[row], members=unseen[row])
        return prediction.by_member, prediction.scan.digest

    found = []
    results = tqdm(map_scans(score, labelled.tolist()), "Scoring", len(labelled), unit="scan", disable=None)
    for row, result in zip(labelled, results, strict=True):
        if isinstance(result, ScanRefused):
            found.append((row, no_score[0], result.reason, "", ""))
        else:
            found += [(row, p, "", str(seen.folds[k]), result[1]) for k, p in zip(unseen[row], result[0], strict=True)]
    rows, probabilities, reasons, folds, voxels = map(list, zip(*found, strict=True))
    table = prediction_table(scans.iloc[rows].reset_index(drop=True), np.array(probabilities), record, reasons=reasons)
    table[[PREFIX + name for name in record.classes]] = probabilities  # unrounded, for an overconfident network
    return table.assign(fold=folds, digest=scans["digest"].iloc[rows].to_numpy(), scan_digest=voxels)


def by_scan(scores: pd.DataFrame, record: TrainingRecord) -> tuple[pd.DataFrame, np.ndarray]:
    """A row for each scan, with its folds' mean, and the probabilities (scans, members, classes) behind that."""
    columns, folds = [PREFIX + name for name in record.classes], pd.Index(map(str, record.trained_folds))
    scans, members = pd.factorize(scores["image"])[0], folds.get_indexer(scores["fold"])
    if (members < 0).any():
        raise AlzooError(
            f"The held-out scores name the fold {scores['fold'][members < 0].iloc[0]}, which the run lacks."
        )
    by_member = np.full((scans.max() + 1, len(folds), len(columns)), np.nan)
    by_member[scans, members] = scores[columns]
    rows = scores.drop_duplicates("image").reset_index(drop=True)
    rows[columns] = np.nanmean(by_member, axis=1)
    if len(folds) > 1:
        rows.loc[~np.isnan(by_member).any(axis=(1, 2)), "fold"] = ""  # the whole ensemble scored these
    return rows if rows["fold"].any() else rows.drop(columns="fold"), by_member
