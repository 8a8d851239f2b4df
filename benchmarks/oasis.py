"""Dementia against controls on OASIS-1 slabs, and how well a score repeats on a rescan.

Run from the repository's root: python -m benchmarks.oasis FOLDER OUT [--recipe R] [--seeds S...]

FOLDER holds cohort.tsv and rescans.tsv, of prepared coronal slabs. Each seed is a five-fold run of odusami2022,
which is kept in OUT, so that the same command resumes.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

import alzoo
from alzoo.evaluation import evaluate_predictions

SETTINGS = {"prepared": True, "plane": "coronal", "folds": 5, "baseline": "nWBV,age,sex"}
RESULTS = ("baseline", "gain_over_baseline", "combined", "combined_gain_over_baseline")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--recipe", default="improved")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    cohort, found = options.folder / "cohort.tsv", defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for seed in options.seeds:
            out = options.out / str(seed)
            run = alzoo.train("odusami2022", cohort=cohort, out=out, recipe=options.recipe, seed=seed, **SETTINGS)
            calibrated = alzoo.calibrate(model=out, out=Path(scratch, f"{seed}c"), sensitivity=0.9).metrics
            results = {"model": run.metrics} | {name: run.metrics[name] for name in RESULTS}
            results["age and sex"] = evaluate_predictions(run.table)["baseline"]
            for name, result in results.items():
                for metric in ("auc", "balanced_accuracy"):
                    found[f"{name}, {metric}"].append(result[metric])
            found["model, brier"].append(run.metrics["brier"])
            for metric in ("auc", "brier", "sensitivity", "specificity"):
                found[f"calibrated for a sensitivity of 0.9, {metric}"].append(calibrated[metric])
        rescans = alzoo.predict(options.folder / "rescans.tsv", model=out, out=Path(scratch, "rescans"), prepared=True)
        found["rescans, icc"].append(evaluate_predictions(rescans.table.assign(target="NC"))["repeat_scans"]["icc"])
    for name, results in found.items():
        value, low, high = (np.mean([result[key] for result in results]) for key in ("value", "low", "high"))
        each = ", ".join(f"{result['value']:.3f}" for result in results)
        print(f"{name}: {value:.3f} (mean interval {low:.3f} to {high:.3f}; each: {each})")


if __name__ == "__main__":
    main()
