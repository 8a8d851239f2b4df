"""New people with simulated atrophy, and how much of a map lies on it."""

import copy
import functools

import numpy as np
import pandas as pd
import torch

from alzoo.explain import LogOdds, healthy_reference, integrated_gradients
from alzoo.explain.atlases import default_atlas
from alzoo.explain.attribution import density_in_mni
from alzoo.imaging.reslice import Interpolator
from alzoo.imaging.template import load_brain_mask
from alzoo.imaging.writing import write_scan
from alzoo.simulation.atrophy import Atrophy
from alzoo.simulation.scanner import SITES, Anatomy, acquire, healthy_head
from alzoo.transforms.tensors import alignment_of


@functools.cache
def _head(severity):
    return Atrophy(healthy_head()).at(severity) if severity else healthy_head()


def patient(seed, severity=0.9):
    rng = np.random.default_rng([99, seed])
    return acquire(_head(severity), Anatomy.draw(rng, "F"), SITES[seed % len(SITES)], rng, spacing_mm=2.4)


def write_cohort(folder, n_people):
    """Twins with and without atrophy, which is then all that tells the classes apart. Seed 0 is left new."""
    rows = []
    for seed in range(1, n_people + 1):
        for group, severity in (("NC", 0), ("DAT", 0.9)):
            write_scan(patient(seed, severity), folder / f"{seed}_{group}.nii", dtype=np.int16)
            rows.append(
                {"image": f"{seed}_{group}.nii", "participant_id": f"{group}{seed}", "group": group, "split": seed % 3}
            )
    pd.DataFrame(rows).assign(synthetic="yes").to_csv(folder / "cohort.tsv", sep="\t", index=False)
    return folder


def with_random_weights(network, seed):
    network = copy.deepcopy(network)
    torch.manual_seed(seed)
    for module in network.modules():
        if hasattr(module, "reset_parameters"):
            module.reset_parameters()
    return network


def attribute(predictor, prediction, network=None):
    """For DAT, by the predictor's network or another. Returns the attribution, and its map in MNI space."""
    log_odds = LogOdds(network or predictor.network, prediction.image, prediction.classes.index("DAT"))
    found = integrated_gradients(
        log_odds, healthy_reference(predictor.preprocessing, prediction.scan, prediction.image)
    )
    return found, density_in_mni(found.density, alignment_of(prediction.image).affine)


def values_in(in_mni, *structures):
    atlas = default_atlas()
    labels = [atlas.names.index(f"{side} {name}") for name in structures for side in ("Left", "Right")]
    points_mm = atlas.points_mm[np.isin(atlas.labels, labels)]
    return Interpolator(in_mni).at_points(points_mm, np.eye(4)[None])[0]


def enrichment(in_mni):
    """The signed mean over the structures that the simulation changes most, over the brain's mean magnitude."""
    brain = np.abs(in_mni.voxels[load_brain_mask().voxels > 0.5]).mean()
    return float(values_in(in_mni, "hippocampus", "lateral ventricle").mean() / brain)
