"""Training epochs and forward passes beside a plain MONAI pipeline, on the CPU, in one run.

Run from the repository's root: python -m benchmarks.networks [BUNDLE...]

Each side runs in its own process, so that the plain one does not inherit our allocator settings. Our epochs are
those of ``alzoo train`` on a synthetic cohort. The first epoch and the first pass of each side are left out.
"""

import statistics
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

import alzoo
from alzoo.cohorts import write_cohort
from alzoo.networks import PrecisionInferer
from alzoo.scoring import Predictor
from alzoo.tables import read_table
from benchmarks import plain
from benchmarks.processes import apart

EPOCHS, SLICES = 3, 20
SETTINGS = {
    "yee2021": {"test_fraction": 0.01},
    "solano2021": {"test_fraction": 0.75, "learning_rate": 1e-4},
    "odusami2022": {"test_fraction": 0.95, "slices": SLICES},
}


def pass_seconds(forward: Callable[[], Any]) -> float:
    with torch.no_grad():
        return statistics.median(timeit.repeat(forward, number=1, repeat=6)[1:])


def ours(name: str, folder: Path) -> tuple[int, float, dict[str, float]]:
    settings = {"epochs": EPOCHS, "folds": 1, "validation_fraction": 0, "device": "cpu", **SETTINGS[name]}
    options = {"cohort": folder / "scans.tsv", "label": "diagnosis", "cache_dir": str(folder / "cache")}
    run = alzoo.train(name, out=folder / name, **options, **settings).path
    samples = (read_table(run / "splits.tsv")["role"] == "train").sum() * settings.get("slices", 1)
    epoch = read_table(run / "history.tsv")["seconds"].astype(float)[1:].mean()
    predictor = Predictor.load(run, device="cpu")
    image = torch.rand(1, *predictor.record.input_shape)
    inferers = {"default": predictor.inferer, "bfloat16": PrecisionInferer("bfloat16")}
    return samples, epoch, {key: pass_seconds(lambda f=f: f(image, predictor.network)) for key, f in inferers.items()}


def theirs(name: str, samples: int) -> tuple[float, float]:
    network = plain.network(name).eval()
    image = torch.rand(SLICES if name == "odusami2022" else 1, *plain.SAMPLE_SHAPES[name])
    return statistics.mean(plain.epoch_seconds(name, samples, EPOCHS)[1:]), pass_seconds(lambda: network(image))


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        cohort = alzoo.simulate(out=folder, subjects=56).table.query("diagnosis != 'MCI'")
        write_cohort(cohort.drop_duplicates("participant_id").groupby("diagnosis").head(20), folder / "scans.tsv")
        print("| Bundle | Work | Plain, ms | alzoo, ms | Speed-up |\n|---|---|---|---|---|")
        for name in names or SETTINGS:
            samples, epoch, passes = apart(ours, name, folder)
            plain_epoch, plain_pass = apart(theirs, name, samples)
            rows = [(f"Training, a sample (epochs of {samples})", plain_epoch / samples, epoch / samples)]
            rows += [(f"Forward, a scan, {key}", plain_pass, seconds) for key, seconds in passes.items()]
            for work, slow, fast in rows:
                print(f"| `{name}` | {work} | {1000 * slow:.0f} | {1000 * fast:.0f} | {slow / fast:.1f}x |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
