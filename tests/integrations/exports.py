"""Fixtures for comparing the ways to score: two scans, and exported bundles that tell them far apart."""

import functools
import shutil
from collections import defaultdict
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
    """A barely trained network gives all scans nearly one score, so any two ways of running it would agree.

    Each member's last layer is pointed along the difference of the two scans' features, which magnifies rounding least.
    """
    predictor, features = Predictor.load(run), defaultdict(list)
    heads = [
        [part for part in member.modules() if isinstance(part, torch.nn.Linear)][-1]
        for member in predictor.network.members
    ]
    for head in heads:
        head.register_forward_pre_hook(lambda head, inputs: features[head].append(inputs[0].flatten(0, -2).mean(0)))
    for scan in scans:
        predictor.predict(scan)
    low, high = torch.tensor(SCORES).logit()
    for head in heads:
        first, second = features[head]
        weight = (second - first) * (high - low) / (second - first).square().sum()
        head.weight.data = torch.stack([0 * weight, weight])
        head.bias.data = torch.stack([0 * low, low - weight @ first])
    torch.save(predictor.network.state_dict(), run / "models" / "model.pt")
