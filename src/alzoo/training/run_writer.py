"""Join a training's finished folds into one ensemble, with its record, held-out tables and report."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch

from alzoo.bundle.card import stamp_metadata
from alzoo.cohorts import write_cohort
from alzoo.data.splits import TEST, TRAIN
from alzoo.data.study import Study
from alzoo.jobs.ranks import rank
from alzoo.networks.ensemble import Ensemble, pool_slices
from alzoo.record import INHERITED_FILE, WEIGHTS_FILE, TrainingRecord
from alzoo.scoring.prediction_table import prediction_table
from alzoo.tables import write_table
from alzoo.training.fine_tuning import EarlierRun
from alzoo.training.store import FoldStore, save_tensors


@dataclass(frozen=True)
class TrainedRun:
    record: TrainingRecord
    predictions: pd.DataFrame
    metrics: dict[str, Any]
    left_out: pd.DataFrame


class RunWriter:
    """Takes every fold in the store, including those that other jobs trained.

    Args:
        bundle: The bundle's short name.
        input_settings: Settings that scoring must repeat.
        earlier: The run that this one is fine-tuned from.
    """

    def __init__(
        self,
        *,
        bundle: str,
        study: Study,
        network: Ensemble,
        input_settings: dict[str, Any],
        earlier: EarlierRun | None = None,
    ) -> None:
        self.earlier = earlier
        self.bundle = bundle
        self.study = study
        self.network = network
        self.input_settings = input_settings

    def write(self, store: FoldStore) -> TrainedRun | None:
        """None on all ranks but the first."""
        if rank() > 0:
            return None
        from alzoo.reports.evaluation import write_evaluation

        out = store.output_dir
        with store.locked():
            paths = {fold: store.result(fold) for fold in range(self.study.plan.folds)}
            folds = {fold: torch.load(path) for fold, path in paths.items() if path.is_file()}
            record = self._record(list(folds))
            state = self.network.joined_state([result["weights"] for result in folds.values()])
            if self.earlier is not None and len(self.earlier.met):
                write_table(self.earlier.met, store.bundle_root / INHERITED_FILE)
            save_tensors(state, store.bundle_root / WEIGHTS_FILE)
            record.save(store.bundle_root)

            samples = pd.concat([self.study.samples(TEST, fold) for fold in folds], ignore_index=True)
            logits = torch.cat([result["logits"] for result in folds.values()]).double()
            predictions, slices = _held_out(samples, logits, record)
            history = pd.DataFrame([{"fold": k, **row} for k, result in folds.items() for row in result["history"]])
            write_cohort(predictions, out / "predictions.tsv")
            write_cohort(self.study.left_out, out / "left_out.tsv")
            write_table(history, out / "history.tsv")
            if slices is not None:
                write_cohort(slices, out / "slice_predictions.tsv")
            splits = self.study.splits[self.study.splits["fold"].isin(list(folds))]
            metrics = write_evaluation(
                predictions, out, record=record, splits=splits, history=history, slice_predictions=slices
            )
            stamp_metadata(store.bundle_root, record, metrics)
        return TrainedRun(record, predictions, metrics, self.study.left_out)

    def _record(self, folds: list[int]) -> TrainingRecord:
        study = self.study
        splits = study.splits[study.splits["fold"].isin(folds)]
        tested, trained = (splits.loc[splits["role"] == role, ["fold", "participant_id"]] for role in (TEST, TRAIN))
        return TrainingRecord(
            bundle=self.bundle,
            label=study.task.label,
            classes=study.classes,
            label_map=study.task.label_map,
            split=study.plan.unit,
            folds=study.plan.folds,
            trained_folds=folds,
            seed=study.plan.seed,
            synthetic=study.synthetic or (self.earlier is not None and self.earlier.record.synthetic),
            input_settings=self.input_settings,
            input_shape=study.example.input_shape,
            prepared_grid=study.example.source_grid if study.prepared else None,
            n_scans=splits["digest"].nunique(),
            n_participants=splits["participant_id"].nunique(),
            n_test_participants=tested["participant_id"].nunique(),
            n_leaked_participants=tested.drop_duplicates().merge(trained.drop_duplicates())["participant_id"].nunique(),
            left_out={kind: int(count) for kind, count in study.left_out["kind"].value_counts().items()},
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
