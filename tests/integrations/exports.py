"""Fixtures for comparing the ways to score: two scans, and exported bundles that tell them far apart."""

import functools
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import torch

import alzoo
from alzoo.cohorts import read_cohort
from alzoo.imaging.reading import read_scan
from alzoo.imaging.reslice import reslice
from alzoo.imaging.scan import Grid, Scan
from alzoo.imaging.writing import write_scan
from alzoo.scoring import Predictor

MODELS = ("yee2021", "solano2021", "odusami2022", "frozen")
# The dementia score that every model gives to each of the two scans.
SCORES = (0.25, 0.75)
TOLERANCE = 1e-3


@dataclass(frozen=True)
class Exported:
    run: Path
    bundle: Path


@pytest.fixture(scope="session")
def two_scans(cohort_dir, tmp_path_factory):
    """A control and a patient, oblique, with non-square pixels and whole-number voxels, which DICOM holds exactly."""
    folder, cohort = tmp_path_factory.mktemp("scans"), read_cohort(cohort_dir / "cohort.tsv")
    paths = []
    for subgroup in ("sNC", "sDAT"):
        scan = read_scan(cohort.loc[cohort["subgroup"] == subgroup, "image"].iloc[0])
        scale = np.array([0.8, 0.9, 1.0])
        grid = Grid(tuple(np.rint(scan.voxels.shape / scale).astype(int)), scan.affine @ np.diag([*scale, 1]))
        paths.append(folder / f"{subgroup}.nii.gz")
        write_scan(Scan(reslice(scan, grid), grid.affine), paths[-1], dtype=np.int16)
    return paths


@pytest.fixture(scope="session")
def exported(trained, cohort_dir, two_scans, tmp_path_factory):
    """`exported(name)` is a run that gives `two_scans` the `SCORES`, and its export. Do not change them."""

    @functools.cache
    def make(name):
        folder = tmp_path_factory.mktemp("export")
        if name == "frozen":
            alzoo.train("odusami2022", cohort=cohort_dir, out=folder / "run", recipe="demo,frozen", slices=1)
        else:
            shutil.copytree(trained(name), folder / "run", ignore=shutil.ignore_patterns("folds"))
        _spread_scores(folder / "run", two_scans)
        return Exported(folder / "run", alzoo.export(model=folder / "run", out=folder / f"{name}_classification").path)

    return make


def _spread_scores(run, scans):
    """A barely trained network gives all scans nearly one score, so any two ways of running it would agree."""
    predictor = Predictor.load(run)
    logits = torch.stack([predictor.predict(scan).logits.mean(-1) for scan in scans])
    low, high = torch.tensor(SCORES).logit()
    for member, (first, second) in zip(predictor.network.members, (logits[..., 1] - logits[..., 0]).T, strict=True):
        last = [layer for layer in member.modules() if isinstance(layer, torch.nn.Linear)][-1]
        gain = (high - low) / (second - first)
        with torch.no_grad():
            last.weight *= gain
            last.bias *= gain
            last.bias[1] += low - gain * first
    torch.save(predictor.network.state_dict(), run / "models" / "model.pt")
