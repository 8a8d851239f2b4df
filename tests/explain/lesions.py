"""Heads with a planted lesion, and where the saved maps of a model peak in them.

Heads are the template, randomly stretched, posed, shaded and noised. The lesion is a dark ball on the right.
"""

import shutil

import nibabel as nib
import numpy as np
import pandas as pd
import torch
from nibabel import orientations
from nibabel.affines import apply_affine, from_matvec
from scipy.spatial.transform import Rotation

import alzoo
from alzoo.explain import TITLES
from alzoo.imaging.reslice import reslice
from alzoo.imaging.scan import Grid, Scan
from alzoo.imaging.template import load_head
from alzoo.scoring import Predictor

LESION_MM, RADIUS_MM = np.array([24, -2, 26]), 13
GRID = Grid((96, 128, 128), from_matvec(2 * np.eye(3), (-95, -145, -125)))


def write_study(folder, *, n_training, orders):
    """A cohort with the column `group`, and a new head with the lesion in each axis order. Returns their poses."""
    rng = np.random.default_rng(0)
    rows = [(f"{n}.nii", f"p{n}", "lesion" if n % 2 else "intact") for n in range(n_training)]
    for image, _, group in rows:
        write_head(folder / image, rng, lesion=group == "lesion")
    table = pd.DataFrame(rows, columns=["image", "participant_id", "group"])
    table.to_csv(folder / "cohort.tsv", sep="\t", index=False)
    return {folder / f"{o}.nii": write_head(folder / f"{o}.nii", rng, lesion=True, order=o) for o in orders}


def write_head(path, rng, *, lesion, order="RAS"):
    """Returns the transform from the template's mm to the head's."""
    head = load_head()
    mni_mm = apply_affine(head.affine, np.moveaxis(np.indices(head.voxels.shape), 0, -1))
    voxels = head.voxels * (1 + mni_mm @ rng.normal(0, 0.0005, 3))
    if lesion:
        voxels[np.linalg.norm(mni_mm - LESION_MM, axis=-1) < RADIUS_MM] *= 0.15
    turn = Rotation.from_rotvec(rng.normal(0, 3, 3), degrees=True).as_matrix()
    pose = from_matvec(turn * rng.uniform(0.88, 0.96, 3), rng.normal(0, 2, 3))
    voxels = reslice(Scan(voxels.astype(np.float32), pose @ head.affine), GRID)
    image = nib.Nifti1Image(np.abs(voxels + rng.normal(0, 3, GRID.shape)).astype(np.int16), GRID.affine)
    image.as_reoriented(orientations.ornt_transform(*map(orientations.axcodes2ornt, ("RAS", order)))).to_filename(path)
    return pose


def randomise(run, copy, seed=0):
    shutil.copytree(run, copy, dirs_exist_ok=True)
    network = Predictor.load(run).network
    torch.manual_seed(seed)
    for module in network.modules():
        if hasattr(module, "reset_parameters"):
            module.reset_parameters()
    torch.save(network.state_dict(), copy / "models" / "model.pt")
    return copy


def peaks(run, poses, out):
    """For each head and map, the peak's distance from the ball's centre, and whether it is right of the midline."""
    table = alzoo.predict(*poses, model=run, out=out, explain=True, target="lesion", overwrite=True).table
    for page, score, pose in zip(table["explanation"], table["p_lesion"], poses.values(), strict=True):
        for name in TITLES:
            image = nib.load((out / page).with_name(f"{name}.nii.gz"))
            values = image.get_fdata()
            peak_mm = apply_affine(image.affine, np.unravel_index(values.argmax(), values.shape))
            distance_mm = np.linalg.norm(peak_mm - apply_affine(pose, LESION_MM)) if values.any() else np.nan
            right = values.any() and apply_affine(np.linalg.inv(pose), peak_mm)[0] > 0
            yield {"map": name, "p_lesion": score, "mm": distance_mm, "right": right}
