"""Dementia against controls on OASIS-1 slabs, and how well a score repeats on a rescan.

Run from the repository's root: python -m benchmarks.oasis FOLDER [--recipe R] [--seeds S...]

FOLDER holds cohort.tsv and rescans.tsv, of prepared coronal slabs. Each seed is a five-fold run of odusami2022.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import alzoo
from alzoo.evaluation import evaluate_predictions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--recipe", default="frozen")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    settings = {"prepared": True, "plane": "coronal", "recipe": options.recipe, "folds": 5}
    found = {"AUC": [], "Balanced accuracy": [], "AUC of age and sex": [], "Rescan ICC": []}
    with tempfile.TemporaryDirectory() as scratch:
        for seed in options.seeds:
            out = Path(scratch, str(seed))
            metrics = alzoo.train(
                "odusami2022", cohort=options.folder / "cohort.tsv", out=out, seed=seed, **settings
            ).metrics
            found["AUC"].append(metrics["auc"])
            found["Balanced accuracy"].append(metrics["balanced_accuracy"])
            found["AUC of age and sex"].append(metrics["baseline"]["auc"])
        rescans = alzoo.predict(options.folder / "rescans.tsv", model=out, out=Path(scratch, "rescans"), prepared=True)
        found["Rescan ICC"].append(evaluate_predictions(rescans.table.assign(target="NC"))["repeat_scans"]["icc"])
    for name, results in found.items():
        value, low, high = (np.mean([result[key] for result in results]) for key in ("value", "low", "high"))
        each = ", ".join(f"{result['value']:.3f}" for result in results)
        print(f"{name}: {value:.3f} (mean interval {low:.3f} to {high:.3f}; each: {each})")


if __name__ == "__main__":
    main()
