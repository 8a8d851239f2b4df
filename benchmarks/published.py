"""How the published weights of qiu2022 behave on real heads, with alzoo's preprocessing.

Run from the repository's root: python -m benchmarks.published DATA [--timing | --contrast]

DATA holds qiu2022 (the authors' files), ixi, heads and oasis1_heads. docs/concepts/published-weights.md has the method.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from nibabel.affines import from_matvec
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from alzoo import ScanRefused, download
from alzoo.imaging.reading import read_scan
from alzoo.imaging.reslice import reslice
from alzoo.imaging.scan import Grid, Scan
from alzoo.jobs.allocator import keep_freed_memory
from alzoo.scoring import Predictor
from alzoo.simulation.atrophy import Atrophy
from alzoo.transforms.tensors import alignment_of
from benchmarks.robustness import bias_field, noise
from tests.imaging import heads

SEVERITIES = (0.25, 0.5, 0.75, 1.0)
CONTRASTS = (1.43, 1.5, 1.55, 1.6, 1.7, np.inf)


def cohort(folder: Path) -> pd.DataFrame:
    table = pd.read_csv(folder / "cohort.tsv", sep="\t")
    return table.assign(image=[folder / name for name in table["image"]])


def scored(predictor: Predictor, table: pd.DataFrame) -> pd.DataFrame:
    predictions = map(predictor.predict, table["image"])
    scores = [{"p": found.probabilities["DAT"], **found.extras} for found in predictions]
    return table.join(pd.DataFrame(scores, table.index))


def show(title: str, table: pd.DataFrame | pd.Series) -> None:
    print(f"\n{title}\n{table.round(3).to_string()}", flush=True)


def ixi(predictor: Predictor, data: Path) -> None:
    features = []  # what the first fold's dense layers take
    hook = predictor.network.members[0].hidden.register_forward_pre_hook(lambda _, x: features.append(x[0][0].numpy()))
    table = scored(predictor, cohort(data / "ixi"))
    hook.remove()
    ages = pd.cut(table["age"], [0, 40, 50, 60, 70, 100], right=False)
    show("IXI: p(DAT) by age", table.groupby(ages, observed=True)["p"].agg(["size", "mean", "max"]))
    show("IXI: the highest", table.nlargest(5, "p")[["participant_id", "age", "p"]])
    known = table["age_group"].notna().to_numpy()
    aucs = cross_val_score(
        make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
        np.array(features)[known],
        table.loc[known, "age_group"] == "older",
        scoring="roc_auc",
        cv=RepeatedStratifiedKFold(n_splits=5, n_repeats=5, random_state=0),
    )
    print(f"\nIXI: older against younger from frozen features, {known.sum()} people: AUC {aucs.mean():.3f}", flush=True)


def changed_scans(scan: Scan, random: np.random.Generator) -> Iterator[tuple[str, Scan]]:
    yield "gain", heads.with_voxels(scan, 7.3 * scan.voxels)
    yield "bias field", heads.with_voxels(scan, bias_field(scan.voxels, random))
    yield "noise", heads.with_voxels(scan, noise(scan.voxels, random))
    centre_mm = scan.affine[:3] @ [*(np.array(scan.voxels.shape) - 1) / 2, 1]
    for name, spacing_mm, degrees in (("pose", 1.0, 15), ("1.5 mm", 1.5, 0), ("2 mm", 2.0, 0)):
        size = round(280 / spacing_mm)
        grid = Grid((size, size, size), from_matvec(spacing_mm * np.eye(3), centre_mm - spacing_mm * (size - 1) / 2))
        motion = heads.random_motion(random, degrees=degrees, distance_mm=degrees)
        yield name, Scan(reslice(heads.moved(scan, motion), grid), grid.affine)


def changes(predictor: Predictor, images: list[Path]) -> None:
    rows, random = {}, np.random.default_rng(0)
    for image in images:
        before = predictor.predict(image)
        p = before.probabilities["DAT"]
        scans = changed_scans(before.scan, random)
        rows[image.name] = {"p": p} | {name: predictor.predict(scan).probabilities["DAT"] - p for name, scan in scans}
    show("Change in p(DAT)", pd.DataFrame(rows).T)


def atrophy(predictor: Predictor, images: list[Path]) -> None:
    rows = {}
    for image in images:
        before = predictor.predict(image)
        head = Atrophy(before.scan, alignment_of(before.image).affine)
        rows[image.name] = row = {0.0: before.probabilities["DAT"]}
        for severity in SEVERITIES:
            with suppress(ScanRefused):
                row[severity] = predictor.predict(head.at(severity)).probabilities["DAT"]
    show("p(DAT) by the severity of simulated atrophy; NaN if the scan was refused", pd.DataFrame(rows).T)


def contrast(predictor: Predictor, images: list[Path]) -> None:
    """The root mean square gap between each channel's mean and deviation and the stored ones, in stored deviations."""
    gaps, scans = {}, [read_scan(str(image)) for image in images]
    [step] = [step for step in predictor.preprocessing.transforms if hasattr(step, "max_contrast")]
    for step.max_contrast in CONTRASTS:
        batch = torch.stack([predictor.prepare(scan).as_tensor() for scan in scans])
        gaps[step.max_contrast] = []
        for block in (member.features[0] for member in predictor.network.members):
            with torch.no_grad():
                deviation, mean = torch.std_mean(block[1](block[0](batch)), dim=(0, 2, 3, 4))
            stored = block[2].running_var.sqrt()
            gap = torch.hypot(mean - block[2].running_mean, deviation - stored) / stored
            gaps[step.max_contrast].append(float(gap.square().mean().sqrt()))
    show("Gap from the first batch norm's statistics, by limit on contrast and fold", pd.DataFrame(gaps).T)


def timing(run: Path, images: list[Path]) -> None:
    """The difference between a batch of all the scans and a batch of two leaves out the program's start."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    seconds = []
    for batch in (images[:2], images):
        command = [sys.executable, "-m", "alzoo", "predict", *batch, "--model", run, "--out", f"{run}{len(batch)}"]
        start, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([*command, "--device", "cpu"], check=True, capture_output=True)
        seconds.append([time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used])
    wall, cpu = np.diff(seconds, axis=0)[0] / (len(images) - 2)
    print(f"Each further scan in a batch of {len(images)}, on 2 cores: {wall:.2f} s, and {cpu:.2f} s of CPU time")
    print(f"The whole command for two scans: {seconds[0][0]:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--timing", action="store_true", help="time a batch instead; needs a quiet machine")
    parser.add_argument("--contrast", action="store_true", help="compare limits on contrast instead")
    options = parser.parse_args()
    keep_freed_memory()
    oasis, others = cohort(options.data / "oasis1_heads"), sorted(options.data.glob("heads/*.nii.gz"))
    first = oasis[oasis["run"] == 1]
    with tempfile.TemporaryDirectory() as folder:
        run = download("qiu2022", out=Path(folder, "run"), source=options.data / "qiu2022").path
        if options.timing:
            return timing(run, [*oasis["image"], *others])
        predictor = Predictor.load(run, device="cpu")
        if options.contrast:
            return contrast(predictor, first.loc[first["diagnosis"] == "NC", "image"].tolist())
        columns = ["participant_id", "run", "age", "CDR", "MMSE", "p", "cognition_score"]
        show("OASIS-1", scored(predictor, oasis)[columns])
        show("Other heads", scored(predictor, pd.DataFrame({"image": others}, [path.name for path in others]))["p"])
        changes(predictor, [others[0], *first.loc[first["CDR"].notna(), "image"]])
        atrophy(predictor, [*others, *first.loc[first["diagnosis"] != "DAT", "image"]])
        ixi(predictor, options.data)


if __name__ == "__main__":
    main()
