"""Each feature of each bundle through each interface, on one scan and on many, with peak memory.

Run from the repository's root: python -m benchmarks.interfaces DATA [--scans N] [--parts PART...]

DATA holds heads/ and dicom/. A command's time includes starting Python. The models are trained for one epoch on
synthetic people, which is enough for timing. Batches repeat DATA's 1 mm heads; scoring has no cache to gain from that.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

from benchmarks.processes import apart

ALZOO = [sys.executable, "-m", "alzoo"]
MONAI = [sys.executable, "-m", "monai.bundle", "run", "--config_file"]
TRAINING = {
    "yee2021": [],
    "solano2021": ["--recipe", "demo"],
    "odusami2022": ["--label", "diagnosis", "--classes", "NC,DAT", "--test_fraction", "0.6"],
}
_outputs = itertools.count()


def command(bundle: str, work: str, interface: str, words: list, *, scans: int = 1, cwd: Path | None = None) -> float:
    """Run it, print its row and return its seconds."""
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = subprocess.Popen([str(word) for word in words], cwd=cwd, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            log.seek(0)
            raise SystemExit(f"{words} failed:\n{log.read()[-2000:]}")
    each = f"{seconds / scans:.3f}" if scans > 1 else ""
    print(f"| {bundle} | {work} | {interface} | {seconds:.2f} | {each} | {usage.ru_maxrss / 2**20:.1f} |", flush=True)
    return seconds


def out() -> str:
    return str(Path(f"out{next(_outputs)}").absolute())


def make_inputs(data: Path, count: int) -> dict[str, Path]:
    import numpy as np

    import alzoo
    from alzoo.imaging.reading import read_scan
    from alzoo.imaging.reslice import reslice
    from alzoo.imaging.scan import Grid, Scan
    from alzoo.imaging.writing import write_scan

    alzoo.simulate(out="cohort", subjects=12)
    heads = [data / "heads" / "t1_1mm.nii.gz", data / "heads" / "t1_conformed_256.nii.gz"]
    scan = read_scan(str(heads[0]))
    fine = Grid(tuple(2 * size for size in scan.voxels.shape), scan.affine @ np.diag([0.5, 0.5, 0.5, 1]))
    write_scan(Scan(reslice(scan, fine), fine.affine), "fine.nii.gz", dtype=np.int16)
    for folder, size in (("many", count), ("some", count // 10)):
        Path(folder).mkdir()
        for number in range(size):
            Path(folder, f"{number}.nii.gz").symlink_to(heads[number % 2])
    return {
        "2 mm": min(Path("cohort").absolute().rglob("*.nii.gz")),
        "1 mm": heads[0],
        "0.5 mm": Path("fine.nii.gz").absolute(),
        "DICOM zip": data / "dicom" / "mprage_classic.zip",
    }


def warm(name: str, inputs: dict[str, Path]) -> None:
    from alzoo.scoring import Predictor

    predictor = Predictor.load(name + "-run")
    for kind, path in inputs.items():
        seconds = min(timeit.repeat(lambda path=path: predictor.predict(path), number=1, repeat=3))
        print(f"| {name} | predict, {kind} | Python, warm | {seconds:.2f} | | |", flush=True)


def peer(heads: list[Path]) -> None:
    """ANTsPy's QuickRigid, then five eager networks."""
    import torch

    from benchmarks import alignment, plain

    networks, image = [plain.network("yee2021").eval() for _ in range(5)], torch.rand(1, 1, 121, 145, 121)
    alignment.ants_template()
    started = time.perf_counter()
    for head in heads:
        alignment.with_ants(head, quick=True)
        with torch.no_grad():
            [network(image) for network in networks]
    seconds, work = time.perf_counter() - started, f"QuickRigid and eager torch, {len(heads)} of 1 mm"
    print(f"| peer | {work} | Python, warm | {seconds:.2f} | {seconds / len(heads):.3f} | |")


def features(name: str, inputs: dict[str, Path], count: int) -> None:
    run, one = Path(f"{name}-run").absolute(), inputs["1 mm"]
    batch, count = (Path("many").absolute(), count) if name == "yee2021" else (Path("some").absolute(), count // 10)
    cli, bundle = "command", "`monai.bundle`"
    train = ["train", name, "--cohort", "cohort", "--epochs", "1", *TRAINING[name]]
    command(name, "train, 12 people, 1 epoch", cli, [*ALZOO, *train, "--out", run])
    command(name, "prepare, 1 mm", cli, [*ALZOO, "prepare", one, "--bundle", name, "--out", out()])
    command(
        name,
        f"prepare, {count} of 1 mm",
        cli,
        [*ALZOO, "prepare", batch, "--bundle", name, "--out", out()],
        scans=count,
    )
    predict = [*ALZOO, "predict", "--model", run]
    for kind in inputs if name == "yee2021" else ["1 mm"]:
        command(name, f"predict, {kind}", cli, [*predict, inputs[kind], "--out", out()])
    infer = [*MONAI, "configs/inference.json", "--dataset_dir"]
    command(name, "predict, 1 mm", bundle, [*infer, one, "--output_dir", out()], cwd=run)
    apart(warm, name, inputs)
    command(name, f"predict, {count} of 1 mm", cli, [*predict, batch, "--out", out()], scans=count)
    command(name, "explain, 1 mm", cli, [*predict, one, "--explain", "--out", out()])
    command(
        name, "evaluate, 12 people", cli, [*ALZOO, "evaluate", "--predictions", run / "predictions.tsv", "--out", out()]
    )
    if name == "yee2021":
        command(
            name,
            "train, 12 people, 1 epoch, cached",
            bundle,
            [*MONAI, "configs/train.json", "--bundle_root", out(), "--dataset_dir", Path("cohort").absolute()],
            cwd=run,
        )
        command(
            name,
            "evaluate a model, 12 people",
            bundle,
            [*MONAI, "configs/evaluate.json", "--dataset_dir", Path("cohort").absolute(), "--output_dir", out()],
            cwd=run,
        )


def serve(name: str, inputs: dict[str, Path]) -> None:
    """Prints lines of its own. The run is that of ``features``."""
    scans, requests = [inputs["1 mm"], inputs["2 mm"]], "200" if name == "yee2021" else "20"
    words = [
        "-m",
        "benchmarks.service",
        Path(f"{name}-run").absolute(),
        *scans,
        "--requests",
        requests,
        "--repeats",
        "4",
    ]
    print(f"\n{name} over HTTP:", flush=True)
    subprocess.run([sys.executable, *words], cwd=Path(__file__).parents[1], check=True)


def memory() -> None:
    """One fold of yee2021, on about 100 and about 1,000 synthetic scans of 2 mm."""
    for subjects in (48, 480):
        cohort, run = out(), out()
        subprocess.run(
            [*ALZOO, "simulate", "--out", cohort, "--subjects", str(subjects)], check=True, capture_output=True
        )
        count = len(list(Path(cohort).rglob("*.nii.gz")))
        train = ["train", "yee2021", "--cohort", cohort, "--epochs", "1", "--fold", "0", "--out", run]
        for words in (train, ["prepare", cohort, "--out", out()], ["predict", cohort, "--model", run, "--out", out()]):
            command("yee2021", f"{words[0]}, {count} of 2 mm, one fold", "command", [*ALZOO, *words], scans=count)


def main() -> None:
    parts = [*TRAINING, "peer", "memory"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--scans", type=int, default=300, help="in yee2021's batch; the others get a tenth")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    data = options.data.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["ALZOO_CACHE_DIR"] = str(Path("cache").absolute())
        inputs = apart(make_inputs, data, options.scans)
        print("| Bundle | Work | Interface | Seconds | A scan | Peak GB |\n|---|---|---|---|---|---|")
        command("", "`import monai`", "command", [sys.executable, "-c", "import monai"])
        command("", "`alzoo --help`", "command", [*ALZOO, "--help"])
        for part in options.parts:
            if part == "peer":
                apart(peer, sorted(Path("many").iterdir())[:6])
            elif part == "memory":
                memory()
            else:
                features(part, inputs, options.scans)
        for name in TRAINING:
            if name in options.parts:
                serve(name, inputs)


if __name__ == "__main__":
    main()
