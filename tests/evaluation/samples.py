"""Predictions tables of invented people."""

import numpy as np
import pandas as pd
from scipy import special, stats

from alzoo.cohorts.subgroups import SUBGROUP_TARGETS
from alzoo.evaluation.metrics import Scores
from alzoo.evaluation.results import Resampled
from alzoo.evaluation.scored import Scored
from alzoo.record import TrainingRecord

# Yee et al. (2021), independent tests: participants and images from Table 1, accuracy in percent from Table 3.
YEE_GROUPS = {
    "ADNI": {
        "uNC": (60, 234, 70.1),
        "sMCI": (535, 2195, 68.5),
        "pNC": (24, 118, 29.7),
        "pMCI": (321, 1028, 71.7),
        "eDAT": (293, 750, 89.1),
    },
    "AIBL": {
        "sNC": (319, 621, 90.2),
        "uNC": (15, 26, 84.6),
        "sMCI": (70, 100, 60.0),
        "pNC": (5, 9, 77.8),
        "pMCI": (21, 27, 70.4),
        "eDAT": (20, 31, 93.5),
        "sDAT": (72, 102, 91.2),
    },
    "OASIS": {
        "sNC": (550, 1262, 95.6),
        "uNC": (180, 367, 77.1),
        "sMCI": (56, 62, 51.6),
        "pNC": (40, 65, 49.2),
        "pMCI": (92, 110, 70.9),
        "eDAT": (27, 28, 89.3),
        "sDAT": (55, 59, 88.1),
    },
    "MIRIAD": {"sNC": (23, 243, 94.7), "sDAT": (46, 465, 96.8)},
}
SEPARATION, PERSON_SD, SCAN_SD = 1.5, 0.9, 0.45


def yee_table():
    """7,902 rows with the paper's counts of right and wrong scans. Scores, ages, sexes and sites are made up."""
    generator, parts = np.random.default_rng(0), []
    for dataset, subgroups in YEE_GROUPS.items():
        for subgroup, (n_people, n_scans, accuracy) in subgroups.items():
            person = np.arange(n_scans) * n_people // n_scans
            right = np.arange(n_scans) < round(n_scans * accuracy / 100)
            called_dat = right == (SUBGROUP_TARGETS[subgroup] == "DAT")
            margin = 0.001 + 0.498 * generator.beta(2, 1.2, n_scans)
            columns = {
                "participant_id": [f"{dataset}-{subgroup}-{number}" for number in person],
                "dataset": dataset,
                "subgroup": subgroup,
                "years_to_conversion": generator.uniform(0, 7, n_scans).round(1) if subgroup[0] == "p" else np.nan,
                "age": generator.normal(74, 7, n_people).round(1)[person],
                "sex": generator.choice(["F", "M"], n_people)[person],
                "site": generator.integers(60, size=n_people)[person],
                "p_DAT": np.where(called_dat, 0.5 + margin, 0.5 - margin).round(4),
            }
            parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True).assign(
        caveat="Synthetic rows rebuilt from published counts: no model scored them."
    )


def repeated_scans(generator, n_people, *, prevalence=0.4):
    """One to seven scans a person, whose logits share a personal offset. ``true_metrics`` gives the population's."""
    person = np.repeat(np.arange(n_people), generator.integers(1, 8, n_people))
    ill = (generator.random(n_people) < prevalence)[person]
    logits = SEPARATION * (ill - 0.5) + generator.normal(0, PERSON_SD, n_people)[person]
    logits += generator.normal(0, SCAN_SD, len(person))
    columns = {
        "image": [f"/scans/{number}.nii" for number in range(len(person))],
        "participant_id": [f"sub-{number:03d}" for number in person],
        "target": np.where(ill, "DAT", "NC"),
        "p_DAT": special.expit(logits),
    }
    return pd.DataFrame(columns)


def true_metrics():
    spread = np.hypot(PERSON_SD, SCAN_SD)
    rates = dict.fromkeys(
        ("accuracy", "balanced_accuracy", "sensitivity", "specificity"), stats.norm.cdf(SEPARATION / 2 / spread)
    )
    return rates | {"auc": stats.norm.cdf(SEPARATION / spread / np.sqrt(2))}


def make_record(**changes):
    facts = {
        "bundle": "yee2021",
        "label": "subgroup",
        "classes": ["NC", "DAT"],
        "label_map": {"sNC": "NC", "sDAT": "DAT"},
        "split": "participant",
        "folds": 3,
        "trained_folds": [0, 1, 2],
        "seed": 0,
        "synthetic": True,
        "input_settings": {},
        "n_scans": 240,
        "n_participants": 60,
        "n_test_participants": 60,
        "n_leaked_participants": 0,
    }
    return TrainingRecord(**facts | changes)


def make_run(n_people=60, *, classes=("NC", "DAT"), seed=0):
    """The keyword arguments of ``write_evaluation`` for three folds by participant, in which age goes with class."""
    generator = np.random.default_rng(seed)
    person = np.repeat(np.arange(n_people), 1 + np.arange(n_people) % 5)
    target = person % len(classes)
    logits = 1.5 * np.eye(len(classes))[target] + generator.normal(0, 0.9, (n_people, len(classes)))[person]
    probabilities = special.softmax(logits + generator.normal(0, 0.3, logits.shape), axis=1)
    columns = {
        "image": [f"/scans/{number}.nii" for number in range(len(person))],
        "participant_id": [f"sub-{number:03d}" for number in person],
        "age": (generator.normal(68, 6, n_people)[person] + 8 * target / (len(classes) - 1)).round(1),
        "sex": generator.choice(["F", "M"], n_people)[person],
        "target": np.array(classes)[target],
        "fold": person // len(classes) % 3,
    }
    cohort = pd.DataFrame(columns)
    roles = np.array(["test", "validation", "train"])
    splits = pd.concat([cohort.assign(role=roles[(cohort["fold"] - fold) % 3], fold=fold) for fold in range(3)])
    history = [
        {"fold": fold, "epoch": epoch, "train_loss": 0.7 / epoch**0.5, "train_accuracy": 1 - 0.5 / epoch}
        | {"val_loss": 0.4 + 0.3 / epoch + fold / 30, "val_accuracy": 0.8 - 0.3 / epoch, "val_auc": 0.9 - fold / 20}
        for fold in range(3)
        for epoch in range(1, 11)
    ]
    return {
        "predictions": cohort.assign(**{f"p_{name}": probabilities[:, k] for k, name in enumerate(classes)}),
        "record": make_record(classes=list(classes), n_scans=len(cohort), n_participants=n_people),
        "splits": splits,
        "history": pd.DataFrame(history),
    }


def coverage(*, n_people, n_studies):
    """For each of ``true_metrics``, the share of simulated studies whose 95% interval holds the true value."""
    generator, truth, hits = np.random.default_rng(0), true_metrics(), []
    for _ in range(n_studies):
        rows = repeated_scans(generator, n_people)
        scores, targets = rows["p_DAT"].to_numpy(), (rows["target"] == "DAT").to_numpy(dtype=int)
        people, scores = rows["participant_id"].to_numpy(), Scores.of(np.c_[1 - scores, scores])
        scored = Scored(rows=rows, classes=["NC", "DAT"], people=people, targets=targets, scores=scores)
        found = Resampled(scored, scored.scores).estimates()
        hits.append({name: found[name]["low"] <= value <= found[name]["high"] for name, value in truth.items()})
    return pd.DataFrame(hits).mean().to_dict()
