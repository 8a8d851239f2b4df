"""A small asymmetric volume, a way to save it in each format, and a test that two scans are the same image."""

import zipfile

import nibabel as nib
import numpy as np
import pytest
from scipy.io import savemat
from scipy.spatial.transform import Rotation

from alzoo.errors import ScanRefused
from alzoo.imaging.reading import read_scan
from alzoo.imaging.scan import Scan
from tests.imaging.dicom_writer import write_series


def random_scan(seed=0, shape=(17, 18, 20)):
    """Oblique, with three different voxel edges, so that any flip or swap shows."""
    rng = np.random.default_rng(seed)
    axes = Rotation.from_euler("xyz", rng.uniform(-20, 20, 3), degrees=True).as_matrix() * (1.2, 1.0, 0.5)
    return Scan(rng.integers(1, 1000, shape).astype(np.float32), nib.affines.from_matvec(axes, rng.uniform(-90, 90, 3)))


def assert_same_image(found, expected):
    found, expected = (nib.as_closest_canonical(nib.Nifti1Image(s.voxels, s.affine)) for s in (found, expected))
    np.testing.assert_array_equal(found.dataobj, expected.dataobj)
    np.testing.assert_allclose(found.affine, expected.affine, atol=2e-3)


def reason(address):
    with pytest.raises(ScanRefused) as refusal:
        read_scan(address)
    return refusal.value.reason


def zipped(folder):
    path = folder.with_suffix(".zip")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(folder.rglob("*")):
            archive.write(file, file.relative_to(folder))
    return path


def save(scan, folder, name):
    """Save in the format that ``name`` implies, without the product's own writer, and return the path."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / name
    voxels = scan.voxels.astype(np.int16)
    if name == "dicom":
        write_series(scan, path)
    elif name == "spm.hdr":
        nib.AnalyzeImage(voxels, None).to_filename(path)
        savemat(path.with_suffix(".mat"), {"mat": scan.affine @ nib.affines.from_matvec(np.eye(3), [-1, -1, -1])})
    elif path.suffix in (".nrrd", ".nhdr", ".mha", ".mhd"):
        _save_with_text_header(scan, path)
    else:
        kinds = {"two.nii": nib.Nifti2Image, "pair.hdr": nib.Nifti1Pair, "scan.mgz": nib.MGHImage}
        kinds.get(name, nib.Nifti1Image)(voxels, scan.affine).to_filename(path)
    return path


def _save_with_text_header(scan, path):
    def words(values, separator=" "):
        return separator.join(map(str, values))

    detached = path.suffix in (".nhdr", ".mhd")
    if path.suffix in (".nrrd", ".nhdr"):
        *axes, origin = (f"({words(column, ',')})" for column in scan.affine[:3].T)
        header = (
            f"NRRD0004\ntype: short\ndimension: 3\nspace: right-anterior-superior\nsizes: {words(scan.voxels.shape)}\n"
            f"space directions: {words(axes)}\nendian: little\nencoding: raw\nspace origin: {origin}\n"
            + ("data file: voxels.raw\n" if detached else "\n")
        )
    else:
        lps = np.diag([-1, -1, 1]) @ scan.affine[:3]
        header = (
            f"ObjectType = Image\nNDims = 3\nTransformMatrix = {words((lps[:, :3] / scan.spacing_mm).T.ravel())}\n"
            f"Offset = {words(lps[:, 3])}\nElementSpacing = {words(scan.spacing_mm)}\n"
            f"DimSize = {words(scan.voxels.shape)}\nElementType = MET_SHORT\nBinaryDataByteOrderMSB = False\n"
            f"ElementDataFile = {'voxels.raw' if detached else 'LOCAL'}\n"
        )
    content = scan.voxels.astype("<i2").tobytes("F")
    path.write_bytes(header.encode() + (b"" if detached else content))
    if detached:
        path.with_name("voxels.raw").write_bytes(content)
