"""Does odusami2022's improved recipe gain if each fold is calibrated before the folds are pooled?

Run from the repository's root: python -m benchmarks.oasis_calibrated_folds COHORT [--seeds S...]

COHORT is a table of prepared coronal slabs with a ``diagnosis``. The five folds are those of ``alzoo train``. Each gets
a Platt map, fitted by an inner cross-validation of its training participants.
"""

import argparse
from collections.abc import Iterator

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from torch import nn

from alzoo.bundle.configs import configured
from alzoo.bundle.folders import find_bundle
from alzoo.bundle.parsing import parsed
from alzoo.data.splits import TEST, SplitPlan

Scores = Iterator[tuple[str, np.ndarray]]  # a variant's name, and its log odds for each tested scan


def fitted_head(features: torch.Tensor, labels: np.ndarray) -> nn.Linear:
    """The recipe's ridge regression on (scans, slices, features), with its standardisation folded in."""
    rows = features.flatten(0, 1).double().numpy()
    mean, deviation = rows.mean(0), np.sqrt(rows.var(0, ddof=1) + 1e-5)
    model = LogisticRegression(C=2 / len(rows)).fit((rows - mean) / deviation, labels.repeat(features.shape[1]))
    head = nn.Linear(rows.shape[1], 1).requires_grad_(False)
    head.weight[:] = torch.tensor(model.coef_ / deviation)
    head.bias[:] = torch.tensor(model.intercept_ - model.coef_ @ (mean / deviation))
    return head


def log_odds(head: nn.Linear, features: torch.Tensor) -> np.ndarray:
    return head(features).mean((1, 2)).numpy()


def calibrated(features: torch.Tensor, labels: np.ndarray, test: np.ndarray) -> Scores:
    known, truth, inner = features[~test], labels[~test], np.zeros((~test).sum())
    for fit, held_out in StratifiedKFold(4).split(inner, truth):
        inner[held_out] = log_odds(fitted_head(known[fit], truth[fit]), known[held_out])
    scores = log_odds(fitted_head(known, truth), features[test])
    yield "frozen", scores
    yield "calibrated", LogisticRegression().fit(inner[:, None], truth).decision_function(scores[:, None])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohort")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    settings = {"dataset_dir": options.cohort, "prepared": True}
    with parsed(configured(find_bundle("odusami2022"), "train", "improved", settings)) as config:
        study = config.get_parsed_content("study")
        cohort, cache = study.cohort, study.cache
    labels = (cohort["diagnosis"] == "DAT").to_numpy(int)
    features = torch.stack([cache.entry(image).load().T for image in cohort["image"]])
    for seed in options.seeds:
        roles = SplitPlan(folds=5, seed=seed).roles(cohort["participant_id"], cohort["diagnosis"])
        tests, pooled = [(role == TEST).to_numpy() for role in roles], {}
        for test in tests:
            for name, scores in calibrated(features, labels, test):
                pooled.setdefault(name, np.zeros(len(labels)))[test] = scores
        for name, scores in pooled.items():
            by_fold = np.mean([roc_auc_score(labels[test], scores[test]) for test in tests])
            print(
                f"Seed {seed}, {name}: pooled AUC {roc_auc_score(labels, scores):.3f}, by fold {by_fold:.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
