"""Time the evaluation of Yee et al.'s 7,902 test rows, and measure the coverage of the intervals.

Run from the repository's root: python -m benchmarks.evaluation [--studies N]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000, help="simulated studies of each size")
    studies = parser.parse_args().studies
    time_yee_table()
    print(f"Coverage of the 95% intervals in {studies:,} studies with one to seven scans a participant:")
    for n_people in (30, 80, 300):
        shares = coverage(n_people=n_people, n_studies=studies)
        print(f"  {n_people} participants: " + ", ".join(f"{name} {share:.1%}" for name, share in shares.items()))


if __name__ == "__main__":
    main()
