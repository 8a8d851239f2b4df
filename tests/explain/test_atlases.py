import nibabel as nib
import numpy as np
import pytest
from nibabel.affines import apply_affine, from_matvec
from scipy.spatial import KDTree

from alzoo import AlzooError
from alzoo.explain.atlases import default_atlas, load_atlas
from alzoo.explain.regions import rank_regions, shares_outside_brain
from alzoo.imaging.alignment import Alignment
from alzoo.imaging.scan import Scan
from alzoo.imaging.template import MNI_GRID, load_brain_mask

POSE = from_matvec(np.array([[0, -0.9, 0], [0.9, 0, 0], [0, 0, 0.9]]), (30, -40, 10))
ALIGNMENT = Alignment(np.eye(4), POSE, 1.0)


def blob_at(mni_mm):
    points_mm = apply_affine(MNI_GRID.affine, np.moveaxis(np.indices(MNI_GRID.shape), 0, -1))
    heat = Scan((np.linalg.norm(points_mm - mni_mm, axis=-1) < 6).astype(np.float32), POSE @ MNI_GRID.affine)
    return {"attribution": heat, "saliency": heat}


def save_atlas(path, *, scale=1, shift_mm=0):
    """Two hemispheres, stored from right to left in 3 mm voxels."""
    labels = (load_brain_mask().voxels[::-2, ::2, ::2] > 0.5) * np.where(np.arange(61) < 30, 7, 12)[:, None, None]
    affine = from_matvec(np.diag([-3, 3, 3]), (90 + shift_mm, -126, -72))
    nib.Nifti1Image((labels * scale).astype(np.float32), affine).to_filename(path)
    return path


@pytest.mark.parametrize(
    ("mni_mm", "region"),
    [
        ((-27, -16, -19), "Left hippocampus"),
        ((12, -18, 6), "Right thalamus"),
        ((-12, -10, 24), "Left lateral ventricle"),
        ((23, -4, -19), "Right amygdala"),
        ((-6, -60, 42), "Left precuneus"),
    ],
)
def test_the_region_under_a_blob_ranks_first(mni_mm, region):
    assert rank_regions(blob_at(mni_mm), ALIGNMENT, default_atlas())["region"][0] == region


def test_a_regions_sum_is_the_log_odds_that_lie_in_it():
    maps = blob_at((30, -62, -38))
    table = rank_regions(
        {"attribution": Scan(-maps["attribution"].voxels, maps["attribution"].affine)}, ALIGNMENT, default_atlas()
    )
    total = -maps["attribution"].voxels.sum() * abs(np.linalg.det(maps["attribution"].affine))
    assert table.iloc[-1][["region", "attribution_sum"]].tolist() == [
        "Right cerebellum",
        pytest.approx(total, rel=0.01),
    ]


def test_each_default_region_is_on_its_side_and_large_enough_for_an_affine_fit():
    atlas = default_atlas()
    for label, name in enumerate(atlas.names):
        x_mm = atlas.points_mm[atlas.labels == label, 0]
        assert len(x_mm) * 1.5**3 > 2000, name
        assert not (name.startswith("Left") and x_mm.max() > 0) and not (name.startswith("Right") and x_mm.min() < 0)


def test_the_default_regions_lie_on_those_of_the_allen_atlas(real_data):
    ours, allen = default_atlas(), nib.load(real_data / "regions" / "regions.nii.gz")
    names = [
        f"{side} {kind}"
        for kind in ("hippocampus", "amygdala", "lateral ventricle", "thalamus")
        for side in ("Left", "Right")
    ]
    for label, name in enumerate(names, start=1):
        theirs = KDTree(apply_affine(allen.affine, np.argwhere(np.asarray(allen.dataobj) == label)))
        assert np.median(theirs.query(ours.points_mm[ours.labels == ours.names.index(name)])[0]) < 1, name


def test_the_share_outside_the_brain_tells_scalp_from_brain():
    assert shares_outside_brain(blob_at((0, -20, 20)), ALIGNMENT)["saliency"] == pytest.approx(0, abs=1e-3)
    assert shares_outside_brain(blob_at((82, -20, 20)), ALIGNMENT)["saliency"] == pytest.approx(1, abs=1e-3)
    assert shares_outside_brain(blob_at((900, 0, 0)), ALIGNMENT)["saliency"] is None


def test_a_users_atlas_is_named_by_its_table_and_keeps_its_sides(tmp_path):
    (tmp_path / "sides.csv").write_text("Index;Name\n7;Right half\n")
    atlas = load_atlas(save_atlas(tmp_path / "sides.nii.gz"))
    assert rank_regions(blob_at((30, 0, 10)), ALIGNMENT, atlas)["region"].tolist() == ["Right half", "Label 12"]


@pytest.mark.parametrize(("fault", "message"), [({"scale": 0.1}, "whole number"), ({"shift_mm": 70}, "MNI152 brain")])
def test_what_is_not_a_label_image_in_mni_space_is_refused(tmp_path, fault, message):
    with pytest.raises(AlzooError, match=message):
        load_atlas(save_atlas(tmp_path / "atlas.nii", **fault))
