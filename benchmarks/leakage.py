"""What a split by slice does to real labels, and to labels shuffled between participants.

Run from the repository's root: python -m benchmarks.leakage COHORT

COHORT is a table of prepared coronal slabs with a ``diagnosis``. The model is odusami2022's frozen recipe in five
folds. Each seed has its own shuffle, and the figures are means over the seeds.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import alzoo
from alzoo.cohorts import read_cohort, write_cohort

SETTINGS = {"prepared": True, "plane": "coronal", "recipe": "frozen", "folds": 5}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohort", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    cohort = read_cohort(options.cohort)
    people = cohort.groupby("participant_id")["diagnosis"].first()
    print("| Labels | Split by | AUC by scan (each seed) | AUC by slice | Accuracy by slice |\n|---|---|---|---|---|")
    for labels in ("real", "shuffled"):
        for split in ("participant", "slice"):
            found = []
            for seed in options.seeds:
                diagnoses = (
                    people if labels == "real" else people.sample(frac=1, random_state=seed).set_axis(people.index)
                )
                with tempfile.TemporaryDirectory() as scratch:
                    table, out = Path(scratch, "cohort.tsv"), Path(scratch, "run")
                    write_cohort(cohort.assign(diagnosis=cohort["participant_id"].map(diagnoses)), table)
                    metrics = alzoo.train(
                        "odusami2022", cohort=table, out=out, split=split, seed=seed, **SETTINGS
                    ).metrics
                by_slice = metrics["slices"]
                found.append([metrics["auc"]["value"], by_slice["auc"]["value"], by_slice["accuracy"]["value"]])
            each, (auc, slice_auc, accuracy) = ", ".join(f"{row[0]:.3f}" for row in found), np.mean(found, axis=0)
            print(f"| {labels} | {split} | {auc:.3f} ({each}) | {slice_auc:.3f} | {accuracy:.3f} |", flush=True)


if __name__ == "__main__":
    main()
