"""Kill a training at random moments, resume it each time, and compare the result with an unbroken run's.

Run from the repository's root: python -m benchmarks.kills [--kills N] [--bundle NAME]

Each kill is a SIGKILL, at a random time after the imports. A run that gets to its end is compared, and the next
starts from an empty folder and an empty cache.
"""

import argparse
import multiprocessing
import random
import tempfile
import time
from pathlib import Path

import torch

import alzoo
from alzoo.tables import read_table


def train(bundle: str, cohort: Path, out: Path) -> None:
    alzoo.train(bundle, cohort=cohort, out=out / "run", cache_dir=str(out / "cache"), folds=3, epochs=3, device="cpu")


def is_same(run: Path, expected: Path) -> bool:
    ours, theirs = (torch.load(root / "run/models/model.pt") for root in (run, expected))
    tables = [
        [read_table(root / "run" / name).drop(columns="seconds", errors="ignore") for root in (run, expected)]
        for name in ("predictions.tsv", "history.tsv", "splits.tsv")
    ]
    return all(torch.equal(ours[key], theirs[key]) for key in theirs) and all(a.equals(b) for a, b in tables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--bundle", default="yee2021")
    options, moments = parser.parse_args(), random.Random(0)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["alzoo.training.launch", "alzoo.reports.evaluation"])

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        cohort = alzoo.simulate(out=folder / "cohort", subjects=8).path

        def finishes(name: str, seconds: float | None) -> bool:
            process = context.Process(target=train, args=(options.bundle, cohort, folder / name))
            process.start()
            process.join(seconds)
            process.kill()
            process.join()
            if process.exitcode > 0:
                raise SystemExit("A resumed run failed.")
            return process.exitcode == 0

        finishes("unbroken", None)
        seconds = time.time() - min(path.stat().st_mtime for path in folder.glob("unbroken/cache/*/*.safetensors"))
        kills, same = 0, []
        while kills < options.kills:
            name = f"run{len(same)}"
            while not finishes(name, moments.uniform(0, seconds / 3) if kills < options.kills else None):
                kills += 1
            same.append(is_same(folder / name, folder / "unbroken"))
    print(f"{kills} kills over {len(same)} runs; {sum(same)} ended identical to the unbroken run.")
    raise SystemExit(not all(same))


if __name__ == "__main__":
    main()
