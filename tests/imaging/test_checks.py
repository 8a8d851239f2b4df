import numpy as np
import pytest
from nibabel.affines import from_matvec

from alzoo.errors import ScanRefused
from alzoo.imaging.checks import check_head
from alzoo.imaging.reading import read_scan
from alzoo.imaging.reslice import reslice
from alzoo.imaging.scan import Grid, Scan
from alzoo.imaging.template import load_head
from tests.imaging import heads
from tests.imaging.heads import MNI, error_mm, template_head

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def reason(scan, **options):
    with pytest.raises(ScanRefused) as refusal:
        check_head(scan, **options)
    assert refusal.value.image == scan.name
    return refusal.value.reason


def with_slices(scan, thickness_mm):
    grid = Grid((96, 116, int(200 / thickness_mm)), scan.affine @ np.diag([1, 1, thickness_mm / 2, 1]))
    return Scan(reslice(scan, grid), grid.affine)


def test_the_template_itself_is_accepted():
    assert error_mm(check_head(load_head()).rigid, MNI) < 0.01


@pytest.mark.parametrize("change", heads.HARMLESS)
def test_patients_are_accepted(change):
    assert error_mm(check_head(change(template_head(), MNI)).rigid, MNI) < 1.5


@pytest.mark.parametrize("skull", [True, False])
@pytest.mark.parametrize(
    ("change", "seen"), [(heads.like_t2, "T2"), (heads.like_flair, "FLAIR"), (heads.like_ct, "Hounsfield")]
)
def test_other_contrasts_are_refused_with_what_was_seen(change, seen, skull):
    text = reason(change(template_head(), MNI), skull=skull)
    assert "not a T1-weighted head" in text and seen in text


def test_a_stripped_flair_is_called_flair_and_not_stripped():
    assert "FLAIR" in reason(heads.stripped(heads.like_flair(template_head(), MNI), MNI))


def test_a_phantom_is_refused():
    ball = np.linalg.norm(np.indices((100, 100, 100)) - 49.5, axis=0) < 42
    noise = np.random.default_rng(0).normal(0, 0.01, ball.shape)
    assert "phantom" in reason(Scan((ball + noise).astype(np.float32), np.diag([2.0, 2, 2, 1])))


def test_the_skull_must_be_as_the_model_expects():
    brain = heads.stripped(template_head(), MNI)
    assert "--skull False" in reason(brain) and "is skull-stripped" in reason(brain)
    assert error_mm(check_head(brain, skull=False).rigid, MNI) < 1
    assert "shows skull" in reason(template_head(), skull=False)


@pytest.mark.parametrize("blank", [False, True])
@pytest.mark.parametrize(
    ("axis", "end", "side"),
    [(0, 0, "left"), (0, 1, "right"), (1, 0, "back"), (1, 1, "front"), (2, 0, "bottom"), (2, 1, "top")],
)
def test_a_head_that_is_cut_off_is_refused(axis, end, side, blank):
    def cut(share):
        return heads.cut(template_head(), MNI, axis=axis, end=end, share=share, blank=blank)

    assert reason(cut(0.5)).startswith("the head is cut off")
    assert f"at the {side}" in reason(cut(0.15))


@pytest.mark.parametrize("axis", range(3))
def test_a_field_of_view_that_grazes_the_brain_is_accepted(axis):
    tight = heads.cut(template_head(), MNI, axis=axis, share=0.005)
    assert error_mm(check_head(heads.cut(tight, MNI, axis=axis, end=1, share=0.005)).rigid, MNI) < 1


def test_slices_may_be_up_to_two_and_a_half_millimetres():
    assert error_mm(check_head(with_slices(template_head(), 2.5 + 1e-6)).rigid, MNI) < 0.5
    assert reason(with_slices(template_head(), 2.6)).startswith("the scan is too coarse: its voxels are 2 x 2 x 2.6")


def test_a_coarse_t2_is_called_both():
    text = reason(with_slices(heads.like_t2(template_head(), MNI), 5))
    assert "T2" in text and "too coarse" in text


@pytest.mark.parametrize("axes", [np.diag([1, 1, -1]), np.diag([1, -1, 1]), np.eye(3)[[2, 1, 0]], np.eye(3)[[1, 2, 0]]])
def test_a_header_with_flipped_or_swapped_axes_is_named(axes):
    assert "orientation is wrong" in reason(heads.moved(template_head(), from_matvec(axes * 1.0)))


@pytest.mark.parametrize(("factor", "words"), [(0.5, "2 times"), (2, "0.5 times"), (1e-3, "header"), (1e3, "header")])
def test_a_header_with_the_wrong_voxel_size_is_named(factor, words):
    assert words in reason(heads.moved(template_head(), from_matvec(factor * np.eye(3))))


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 2, 2), (200, 200, 2), (90, 90, 90)])
@pytest.mark.parametrize("fill", [np.zeros, np.ones, np.random.default_rng(0).random])
def test_images_of_nothing_are_refused(shape, fill):
    assert "brain was found" in reason(Scan(fill(shape).astype(np.float32), np.diag([2.0, 2, 2, 1])))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("not_t1/t2.nii.gz", ["not a T1", "T2"]),
        ("not_t1/fmri.nii.gz", ["not a T1", "fMRI"]),
        ("not_t1/dwi.nii.gz", ["not a T1", "DWI", "too coarse"]),
        ("not_t1/flair_stripped.nii.gz", ["not a T1", "FLAIR"]),
        ("not_t1/phantom.nii.gz", ["not a T1", "phantom"]),
        ("not_t1/t1_stripped.nii.gz", ["--skull False"]),
        ("dicom/philips_phantom.zip", ["phantom", "too coarse"]),
        ("dicom/thick_slices.zip", ["too coarse"]),
    ],
)
def test_real_images_are_refused_for_the_right_reason(real_data, name, words):
    text = reason(read_scan(real_data / name))
    assert all(word in text for word in words), text
    assert ("T1-weighted" in text) == ("not a T1" in words or "phantom" in words)


def test_of_real_stripped_scans_only_the_t1_is_accepted(real_data):
    assert check_head(read_scan(real_data / "not_t1/t1_stripped.nii.gz"), skull=False).correlation > 0.6
    assert "FLAIR" in reason(read_scan(real_data / "not_t1/flair_stripped.nii.gz"), skull=False)


def test_a_child_is_accepted(real_data):
    name = "dicom/mprage_classic.zip"
    assert error_mm(check_head(read_scan(real_data / name)).rigid, heads.reference_poses(real_data)[name]) < 6


def test_real_heads_with_severe_atrophy_are_accepted_in_the_same_pose(real_data):
    paths = sorted((real_data / "ixi").glob("*.nii.gz"))[::15]
    assert paths
    for path in paths:
        scan = read_scan(path)
        healthy = check_head(scan)
        assert error_mm(check_head(heads.atrophic(scan, healthy.affine)).rigid, healthy.rigid) < 2


@pytest.mark.parametrize("name", ["ixi/IXI338.nii.gz", "heads/t1_with_neck.nii.gz"])
def test_swapped_axes_are_refused_even_where_the_alignment_finds_the_brain(real_data, name):
    swapped = heads.moved(read_scan(real_data / name), from_matvec(np.eye(3)[[1, 0, 2]]))
    assert "orientation is wrong" in reason(swapped)
