"""Each feature of each bundle through each interface, on one scan and on many, with peak memory.

Run from the repository's root: python -m benchmarks.interfaces DATA [--scans N] [--parts PART...]

DATA holds heads/, dicom/ and qiu2022/. A command's time includes starting Python. The models are trained for one epoch
on synthetic people, which is enough for timing. Batches repeat DATA's 1 mm heads; scoring has no cache to gain from
that. MONAI Label and Deploy are timed if ALZOO_LABEL_ENV and ALZOO_DEPLOY_ENV name their environments, as in
integrations.mk. The part ``memory`` takes minutes, and runs only when it is named.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
import uuid
import zipfile
from functools import partial
from pathlib import Path

from benchmarks.processes import apart, carrying_on

ROOT = Path(__file__).parents[1]
# As ``python -m alzoo``, but it also times the work between the import of MONAI and Python's exit.
LAUNCH = """
import runpy, time
import monai
started = time.perf_counter()
try:
    runpy.run_module("alzoo", run_name="__main__")
finally:
    print("Beyond MONAI:", time.perf_counter() - started)
"""
ALZOO = [sys.executable, "-c", LAUNCH]
MONAI = [sys.executable, "-m", "monai.bundle", "run", "--config_file"]
TRAINING = {
    "yee2021": [],
    "solano2021": ["--recipe", "demo"],
    "odusami2022": ["--label", "diagnosis", "--classes", "NC,DAT", "--test_fraction", "0.6"],
}
BUNDLES = [*TRAINING, "qiu2022"]


def row(bundle: str, work: str, seconds: float, *rest: str) -> None:
    print(f"| {bundle and f'`{bundle}`'} | {work} | {seconds:.2f} | {' | '.join(rest)} |", flush=True)


def command(bundle: str, work: str, words: list, *, scans: int = 1, **options) -> None:
    with carrying_on(f"{bundle} {work}"), tempfile.TemporaryFile("w+") as log:
        started = time.time()
        process = subprocess.Popen([str(word) for word in words], stdout=log, stderr=log, **options)
        _, status, usage = os.wait4(process.pid, 0)
        ended = time.time()
        log.seek(0)
        if status:
            raise RuntimeError(log.read()[-2000:])
        own = re.search(r"Beyond MONAI: (\S+)", log.read())
        beyond = f"{float(own[1]):.2f}" if own else ""
        each = f"{float(beyond) / scans:.3f}" if scans > 1 else ""
        row(bundle, work, ended - started, beyond, each, f"{usage.ru_maxrss / 2**20:.1f}")


def out() -> str:
    return str(Path(uuid.uuid4().hex).absolute())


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


def warm(names: list[str], inputs: dict[str, Path]) -> None:
    from alzoo.jobs.allocator import keep_freed_memory
    from alzoo.scoring import Predictor

    keep_freed_memory()
    for name in names:
        with carrying_on(f"{name} Predictor"):
            predictor = Predictor.load(f"{name}-run")
            for kind in inputs if name == "yee2021" else ["1 mm"]:
                seconds = timeit.repeat(partial(predictor.predict, inputs[kind]), number=1, repeat=3)
                row(name, f"A loaded `Predictor`, {kind}", statistics.median(seconds), "", "", "")


def commands(name: str, data: Path, one: Path, count: int) -> None:
    run, many = Path(f"{name}-run").absolute(), Path("many").absolute()
    if name in TRAINING:
        train = ["train", name, "--cohort", "cohort", "--epochs", "1", *TRAINING[name]]
        command(name, "`train`, 12 people, 1 epoch", [*ALZOO, *train, "--out", run])
    else:
        command(name, "`download`, from a folder", [*ALZOO, "download", name, "--source", data / name, "--out", run])
    predict = [*ALZOO, "predict", "--model", run]
    command(name, "`predict`", [*predict, one, "--out", out()])
    command(name, "`predict --explain`", [*predict, one, "--explain", "--out", out()])
    if name == "yee2021":
        command(name, f"`predict`, {count} scans", [*predict, many, "--out", out()], scans=count)
        explain = [*predict, "some", "--explain", "--out", out()]
        command(name, f"`predict --explain`, {count // 10} scans", explain, scans=count // 10)
        command(name, f"`prepare`, {count} scans", [*ALZOO, "prepare", many, "--out", out()], scans=count)
        infer = [*MONAI, "configs/inference.json", "--dataset_dir", one, "--output_dir", out()]
        command(name, "`monai.bundle run`, inference", infer, cwd=run)


def stable_cohort(count: int) -> str:
    """A table of this many synthetic scans that yee2021 trains on, so that each is held out by one fold."""
    import alzoo
    from alzoo.cohorts import write_cohort

    simulated = alzoo.simulate(out=out(), subjects=count * 4 // 5)
    write_cohort(simulated.table.query("subgroup in ('sNC', 'sDAT')").head(count), table := Path(f"{out()}.tsv"))
    return str(table)


def study(count: int) -> None:
    """From a cohort to the comparison of three tables."""
    cohort, run, calibrated, evaluated = apart(stable_cohort, count), out(), out(), out()
    steps = {
        "`train`, 1 epoch": ["train", "yee2021", "--cohort", cohort, "--epochs", "1", "--out", run],
        "`calibrate`": ["calibrate", "--model", run, "--out", calibrated],
        "`evaluate`": ["evaluate", "--model", run, "--cohort", cohort, "--out", evaluated],
        "`evaluate --explain`": ["evaluate", "--model", run, "--cohort", cohort, "--explain", "--out", out()],
        "`compare` of three": ["compare", run, calibrated, evaluated, "--out", out()],
    }
    for work, words in steps.items():
        command("yee2021", f"{work}, {count} of 2 mm", [*ALZOO, *words], scans=count)


def hosts(inputs: dict[str, Path], count: int) -> None:
    """MONAI Label and MONAI Deploy, with our apps."""
    from tests.integrations.conftest import activated, with_cuda_runtime
    from tests.integrations.label_server import infer, scores, serving

    run, app, studies, dicom = Path("yee2021-run").absolute(), Path(out()), Path(out()), out()
    if os.environ.get("ALZOO_LABEL_ENV"):
        for folder in (app, studies):
            folder.mkdir()
        (app / "main.py").write_text("from alzoo.integrations.label import AlzooApp\n")
        with carrying_on("Label"), serving(activated("ALZOO_LABEL_ENV"), app, studies, models=run) as client:
            first, *rest = timeit.repeat(
                lambda: scores(infer(client, run.name, inputs["1 mm"])), number=1, repeat=count
            )
            row("yee2021", "MONAI Label, the first upload", first, "", "", "")
            row("yee2021", f"MONAI Label, {len(rest)} more", sum(rest), "", f"{statistics.mean(rest):.3f}", "")
    if os.environ.get("ALZOO_DEPLOY_ENV"):
        zipfile.ZipFile(inputs["DICOM zip"]).extractall(dicom)
        words = ["python", "-m", "alzoo.integrations.deploy", "-i", dicom, "-o", out(), "-m", run]
        env = with_cuda_runtime(activated("ALZOO_DEPLOY_ENV"))
        command("yee2021", "MONAI Deploy, a DICOM study to its report and map", words, env=env)


def serve(inputs: dict[str, Path], count: int) -> None:
    print("\n`yee2021` in the warm service, over HTTP:\n\n```text", flush=True)
    words = [Path("yee2021-run").absolute(), inputs["1 mm"], inputs["2 mm"], "--requests", str(count), "--repeats", "5"]
    with carrying_on("service"):
        subprocess.run([sys.executable, "-m", "benchmarks.service", *words], cwd=ROOT, check=True)
    print("```")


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
            command("yee2021", f"`{words[0]}`, {count} of 2 mm, one fold", [*ALZOO, *words], scans=count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--scans", type=int, default=200, help="in a batch")
    parser.add_argument("--parts", nargs="+", choices=[*BUNDLES, "study", "memory"], default=[*BUNDLES, "study"])
    options = parser.parse_args()
    data, names = options.data.resolve(), [name for name in BUNDLES if name in options.parts]
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["ALZOO_CACHE_DIR"] = str(Path("cache").absolute())
        inputs = apart(make_inputs, data, options.scans)
        print(
            "| Bundle | Work | Seconds | Without MONAI's import, s | A scan, s | Peak memory, GB |\n" + "|---" * 6 + "|"
        )
        command("", "`alzoo --help`", [sys.executable, "-m", "alzoo", "--help"])
        command("", "`import monai`", [sys.executable, "-c", "import monai"])
        for name in names:
            commands(name, data, inputs["1 mm"], options.scans)
        apart(warm, names, inputs)
        if "study" in options.parts:
            study(options.scans)
        if "memory" in options.parts:
            memory()
        if "yee2021" in names:
            apart(hosts, inputs, options.scans // 2)
            serve(inputs, options.scans // 2)


if __name__ == "__main__":
    main()
