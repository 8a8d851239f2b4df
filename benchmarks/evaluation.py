"""Time the evaluation of Yee et al.'s 7,902 test rows, and measure the intervals' coverage and the baseline's bias.

Run from the repository's root: python -m benchmarks.evaluation [--studies N]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from alzoo.evaluation import point_metrics
from alzoo.evaluation.baseline import Baseline
from alzoo.evaluation.scored import Scored
from alzoo.tables import write_table
from tests.evaluation.samples import coverage, yee_table

# A fresh process, so that the time includes starting Python and importing the libraries.
EVALUATE = """
import sys, time
from pathlib import Path
from alzoo.evaluation import read_predictions
from alzoo.reports.evaluation import write_evaluation
write_evaluation(read_predictions(sys.argv[1]), Path(sys.argv[1]).parent)
print(f"{time.process_time():.1f} s of CPU; torch imported: {'torch' in sys.modules}")
"""


def time_yee_table() -> None:
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "predictions.tsv"
        write_table(yee_table(), table)
        start = time.perf_counter()
        child = subprocess.run([sys.executable, "-c", EVALUATE, table], check=True, stdout=subprocess.PIPE, text=True)
        seconds = time.perf_counter() - start
        metrics = json.loads((Path(folder) / "metrics.json").read_text())
    print(f"{metrics['n_scans']:,} rows with intervals and report: {seconds:.1f} s ({child.stdout.strip()})")
    for name, result in metrics["by_dataset"].items():
        print(f"  {name} balanced accuracy {result['balanced_accuracy']['value']:.1%}")
    for name in ("specificity", "sensitivity"):
        print(f"  pooled {name} {metrics[name]['value']:.1%}")


def baseline_auc(n_people: int, years_older: float, n_studies: int) -> float:
    """The mean AUC of age and sex where patients are so much older, age has an SD of 7 years, and sex tells nothing."""
    generator, aucs, ill = np.random.default_rng(0), [], np.arange(n_people) % 2
    for _ in range(n_studies):
        table = pd.DataFrame({"participant_id": range(n_people), "target": ill, "p_1": 0.5})
        table["age"], table["sex"] = generator.normal(72 + years_older * ill, 7), generator.choice(["F", "M"], n_people)
        aucs.append(point_metrics(ill, Baseline(Scored.of(table)).scores.ranking)["auc"])
    return float(np.mean(aucs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000, help="simulated studies of each size")
    studies = parser.parse_args().studies
    time_yee_table()
    print(f"Coverage of the 95% intervals in {studies:,} studies with one to seven scans a participant:")
    for n_people in (30, 80, 300):
        shares = coverage(n_people=n_people, n_studies=studies)
        print(f"  {n_people} participants: " + ", ".join(f"{name} {share:.1%}" for name, share in shares.items()))
    print(f"Mean AUC of the baseline in {studies // 20:,} studies, where the truth is 0.500 and 0.693:")
    for n_people in (30, 80, 300):
        aucs = (f"{baseline_auc(n_people, years, studies // 20):.3f}" for years in (0, 5))
        print(f"  {n_people} participants: {', '.join(aucs)}")


if __name__ == "__main__":
    main()
