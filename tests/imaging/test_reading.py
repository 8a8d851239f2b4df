import gzip
import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import nibabel as nib
import numpy as np
import pytest
from scipy.io import savemat

from alzoo.errors import AlzooError, ScanRefused
from alzoo.imaging.reading import read_scan
from alzoo.imaging.scan import Scan
from alzoo.imaging.sources import find_scans
from alzoo.imaging.writing import write_scan
from tests.imaging.volume_files import assert_same_image, random_scan, reason, save, zipped

SINGLE_FILES = ["scan.nii", "scan.nii.gz", "two.nii", "scan.mgz", "scan.nrrd", "scan.mha"]
FORMATS = [*SINGLE_FILES, "pair.hdr", "spm.hdr", "scan.nhdr", "scan.mhd", "dicom"]
ORIENTATIONS = list(itertools.product(itertools.permutations(range(3)), itertools.product((1, -1), repeat=3)))
SCAN = random_scan()


def nifti(path, voxels=SCAN.voxels, **fields):
    """Write a header's fields as given, which nibabel's own saving would tidy."""
    header = nib.Nifti1Image(voxels, SCAN.affine).header
    header["vox_offset"] = 352
    for name, value in fields.items():
        header[name] = value
    path.write_bytes(header.binaryblock + bytes(4) + voxels.tobytes("F"))
    return path


@pytest.mark.parametrize("name", FORMATS)
def test_all_48_axis_orders_give_the_same_image(tmp_path, name):
    for seed, (order, flips) in enumerate(ORIENTATIONS):
        scan = random_scan(seed)
        stored = nib.Nifti1Image(scan.voxels, scan.affine).as_reoriented(np.column_stack([order, flips]))
        path = save(Scan(np.asarray(stored.dataobj), stored.affine), tmp_path / str(seed), name)
        assert_same_image(read_scan(path), scan)


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_is_found_and_read_inside_a_zip_from_many_threads(tmp_path, name):
    save(SCAN, tmp_path / "Études de tête" / "n° 1", name)
    (address,) = find_scans(zipped(tmp_path / "Études de tête"))
    with ThreadPoolExecutor(4) as pool:
        for scan in pool.map(read_scan, [address] * 4):
            assert_same_image(scan, SCAN)
            assert scan.voxels.dtype == np.float32


def test_a_sheared_sform_wins_over_the_qform(tmp_path):
    sheared = SCAN.affine + np.diag([0.02, 0, 0], 1)
    image = nib.Nifti1Image(SCAN.voxels, sheared)
    image.set_qform(np.diag([-2, 2, 2, 1]), 1)
    image.to_filename(tmp_path / "both.nii")
    np.testing.assert_allclose(read_scan(tmp_path / "both.nii").affine, sheared, atol=1e-4)


@pytest.mark.parametrize("qfac", [0, 1])
def test_the_qform_is_used_when_the_sform_is_unset(tmp_path, qfac):
    pixdim = [qfac, *SCAN.spacing_mm, 1, 1, 1, 1]
    path = nifti(tmp_path / "q.nii", sform_code=0, qform_code=1, srow_x=[9, 9, 9, 9], pixdim=pixdim)
    assert_same_image(read_scan(path), SCAN)


def test_slope_intercept_and_metres(tmp_path):
    scan = read_scan(nifti(tmp_path / "a.nii", SCAN.voxels.astype(np.int16), scl_slope=0.5, scl_inter=7, xyzt_units=1))
    np.testing.assert_array_equal(scan.voxels, SCAN.voxels / 2 + 7)
    np.testing.assert_allclose(scan.spacing_mm, SCAN.spacing_mm * 1000, rtol=1e-5)


def test_a_slope_of_zero_means_no_scaling(tmp_path):
    assert_same_image(read_scan(nifti(tmp_path / "a.nii", scl_slope=0, scl_inter=7)), SCAN)


def test_big_endian(tmp_path):
    nib.Nifti1Image(SCAN.voxels, SCAN.affine, nib.Nifti1Header(endianness=">")).to_filename(tmp_path / "big.nii")
    assert (tmp_path / "big.nii").read_bytes()[:4] == (348).to_bytes(4, "big")
    assert_same_image(read_scan(tmp_path / "big.nii"), SCAN)


def test_a_fourth_axis_of_one_is_dropped(tmp_path):
    assert_same_image(read_scan(nifti(tmp_path / "a.nii", SCAN.voxels[..., None])), SCAN)


def test_nan_is_background(tmp_path):
    inside = SCAN.voxels > 500
    scan = read_scan(nifti(tmp_path / "spm.nii", np.where(inside, SCAN.voxels, np.nan)))
    np.testing.assert_array_equal(scan.voxels, SCAN.voxels * inside)


def test_a_thin_slab_is_read(tmp_path):
    path = nifti(tmp_path / "slab.nii", SCAN.voxels[:, :3])
    assert read_scan(path).voxels.shape == (17, 3, 20)


@pytest.mark.parametrize(
    ("voxels", "fields", "words"),
    [
        (np.stack([SCAN.voxels] * 3, -1), {}, "4D series of 3"),
        (SCAN.voxels[:, :1], {}, "single slice"),
        (SCAN.voxels[0], {}, "single slice"),
        (SCAN.voxels * 0, {}, "blank"),
        (SCAN.voxels * np.nan, {}, "blank"),
        (SCAN.voxels.astype(np.complex64), {}, "complex"),
        (SCAN.voxels, {"sform_code": 0, "qform_code": 0}, "left and right are unknown"),
        (SCAN.voxels, {"srow_x": [0, 0, 0, 0]}, "damaged"),
        (SCAN.voxels, {"datatype": 999}, "damaged"),
        (SCAN.voxels, {"dim": [3, -5, 18, 20, 1, 1, 1, 1]}, "damaged"),
        (SCAN.voxels, {"dim": [3, 1024, 512, 513, 1, 1, 1, 1]}, "2^28"),
    ],
)
def test_unusable_images_are_refused_with_the_cause(tmp_path, voxels, fields, words):
    assert words in reason(nifti(tmp_path / "bad.nii", voxels, **fields))


@pytest.mark.parametrize("name", SINGLE_FILES)
def test_missing_empty_truncated_and_unknown_files_each_have_their_error(tmp_path, name):
    assert "no such file" in reason(tmp_path / name)
    path = save(SCAN, tmp_path, name)
    whole = path.read_bytes()
    for content, words in (
        (b"", "empty"),
        (whole[:-900], "truncated"),
        (b"<html>Log in</html>" * 50, "content is not"),
    ):
        path.write_bytes(content)
        assert words in reason(path)


@pytest.mark.parametrize("name", ["scan.nii", "two.nii", "scan.mgz"])
def test_a_damaged_header_is_read_or_refused_but_never_crashes(tmp_path, name):
    path = save(SCAN, tmp_path, name)
    whole = gzip.decompress(path.read_bytes()) if name == "scan.mgz" else path.read_bytes()
    rng = np.random.default_rng(0)
    refused = 0
    for _ in range(300):
        content = np.frombuffer(whole, np.uint8).copy()
        content[rng.integers(4, 344, 8)] = rng.integers(0, 256, 8)
        path.write_bytes(content.tobytes())
        try:
            assert np.isfinite(read_scan(path).voxels).all()
        except ScanRefused:
            refused += 1
    assert 0 < refused < 300


def test_a_flipped_bit_fails_the_gzip_checksum(tmp_path):
    content = bytearray(gzip.compress(save(SCAN, tmp_path, "a.nii").read_bytes(), compresslevel=0))
    content[2000] ^= 1
    (tmp_path / "a.nii.gz").write_bytes(content)
    assert "damaged" in reason(tmp_path / "a.nii.gz")


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("scan.nrrd", b"space: right-anterior-superior", b"space dimension: 3", "left and right are unknown"),
        ("scan.mha", b"TransformMatrix", b"Comment", "left and right are unknown"),
        ("scan.nrrd", b"sizes: 17 18 20", b"sizes: 900 900 900", "2^28"),
        ("scan.mha", b"DimSize = 17 18 20", b"DimSize = 17 18 10 2", "4D"),
        ("scan.nhdr", b"voxels.raw", b"../inner/voxels.raw", "same folder"),
        ("scan.mhd", b"voxels.raw", b"lost.raw", "same folder"),
    ],
)
def test_text_headers_are_vetted(tmp_path, name, old, new, words):
    path = save(SCAN, tmp_path / "inner", name)
    path.write_bytes(path.read_bytes().replace(old, new))
    assert words in reason(path)


@pytest.mark.parametrize("name", ["scan.nhdr", "scan.mhd", "pair.hdr"])
def test_a_truncated_file_of_voxels_is_refused(tmp_path, name):
    path = save(SCAN, tmp_path, name)
    (voxels,) = set(tmp_path.iterdir()) - {path}
    voxels.write_bytes(voxels.read_bytes()[:-100])
    assert "truncated" in reason(path)


def test_an_mgh_without_orientation_is_refused(tmp_path):
    content = bytearray(nib.MGHImage(SCAN.voxels, SCAN.affine).to_bytes())
    content[28:30] = bytes(2)
    (tmp_path / "a.mgh").write_bytes(content)
    assert "left and right are unknown" in reason(tmp_path / "a.mgh")


def test_analyze_needs_both_halves_and_an_orientation(tmp_path):
    path = save(SCAN, tmp_path, "spm.hdr")
    assert_same_image(read_scan(tmp_path / "spm.img"), SCAN)
    savemat(tmp_path / "spm.mat", {"M": SCAN.affine})
    assert "left and right are unknown" in reason(path)
    (tmp_path / "spm.mat").unlink()
    assert "left and right are unknown" in reason(path)
    (tmp_path / "spm.img").unlink()
    assert ".img file is missing" in reason(path)


@pytest.mark.parametrize(
    ("ending", "shape", "spacing_mm", "axes"),
    [
        ("mpr_n3_anon_sbj_111", (256, 256, 160), (1, 1, 1), "ASL"),
        ("mpr-2_anon", (256, 256, 128), (1, 1, 1.25), "ASL"),
        ("mpr_n4_anon_111_t88_masked_gfc", (176, 208, 176), (1, 1, 1), "LAS"),
    ],
)
def test_oasis1_layouts_are_known_by_name_and_shape(tmp_path, ending, shape, spacing_mm, axes):
    path = tmp_path / f"OAS1_9999_MR1_{ending}.hdr"
    voxels = np.zeros((*shape, 1), np.uint8)
    voxels[5] = 1
    nib.AnalyzeImage(voxels, np.diag([*spacing_mm, 1])).to_filename(path)
    scan = read_scan(path)
    assert "".join(nib.aff2axcodes(scan.affine)) == axes
    np.testing.assert_allclose(scan.spacing_mm, spacing_mm)
    nib.AnalyzeImage(voxels[:20], None).to_filename(path)
    assert "left and right are unknown" in reason(path)


def test_nifti_and_dicom_load_neither_itk_nor_torch(tmp_path):
    code = (
        "import sys; from alzoo.imaging.reading import read_scan; [read_scan(path) for path in sys.argv[1:]];"
        "sys.exit(bool({'itk', 'torch'} & set(sys.modules)))"
    )
    paths = [save(SCAN, tmp_path, name) for name in ("scan.nii.gz", "dicom")]
    assert subprocess.run([sys.executable, "-c", code, *paths]).returncode == 0


def test_written_scans_carry_both_forms_and_repeat_exactly(tmp_path):
    for name in ("a.nii.gz", "b.nii.gz"):
        write_scan(SCAN, tmp_path / name, dtype=np.uint8)
    image = nib.load(tmp_path / "a.nii.gz")
    for affine, code in (image.get_qform(coded=True), image.get_sform(coded=True)):
        assert code == 1
        np.testing.assert_allclose(affine, SCAN.affine, atol=1e-4)
    np.testing.assert_array_equal(image.dataobj, SCAN.voxels.clip(0, 255))
    assert (tmp_path / "a.nii.gz").read_bytes() == (tmp_path / "b.nii.gz").read_bytes()
    with pytest.raises(AlzooError, match="NIfTI"):
        write_scan(SCAN, tmp_path / "a.mgz")
