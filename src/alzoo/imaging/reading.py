"""The one reader behind every command and bundle."""

import os

import numpy as np

from alzoo.errors import ScanRefused
from alzoo.files import PathLike
from alzoo.imaging.addresses import refusing
from alzoo.imaging.formats.dicom import read_series
from alzoo.imaging.formats.dicom_series import Series
from alzoo.imaging.formats.itk_images import ITK_SUFFIXES, read_itk
from alzoo.imaging.formats.nifti import read_nifti
from alzoo.imaging.resolving import resolve
from alzoo.imaging.scan import Scan


def read_scan(address: PathLike) -> Scan:
    """Read one 3D image, in the file's own axis order.

    Args:
        address: A file or a DICOM series, on disk or inside a zip.

    Raises:
        ScanRefused: The address holds no single, whole, oriented 3D image.
    """
    address = os.fspath(address)
    with refusing(address), np.errstate(over="ignore", invalid="ignore"):
        source = resolve(address)
        if isinstance(source, Series):
            voxels, affine = read_series(address, source)
        elif source[0].lower().endswith(ITK_SUFFIXES):
            voxels, affine = read_itk(address, source)
        else:
            voxels, affine = read_nifti(address, source)
    affine = affine.astype(float)
    _check_affine(address, affine)
    return Scan(_finite(address, voxels), affine, address)


def _check_affine(address: str, affine: np.ndarray) -> None:
    axes = affine[:3, :3]
    if not np.isfinite(affine).all() or abs(np.linalg.det(axes)) <= 0.01 * np.linalg.norm(axes, axis=0).prod():
        raise ScanRefused(address, "the header's orientation or voxel size is damaged. Export the scan again.")


def _finite(address: str, voxels: np.ndarray) -> np.ndarray:
    """Convert to float32 with NaN and infinite voxels at zero, and refuse a blank image."""
    if voxels.dtype.kind == "f":
        with np.errstate(over="ignore"):
            voxels = voxels.astype(np.float32, copy=False)
    low, high = voxels.min(), voxels.max()  # integers are small, and so quicker to check than to convert first
    if not (np.isfinite(low) and np.isfinite(high)):
        np.nan_to_num(voxels, copy=False, nan=0, posinf=0, neginf=0)
        low, high = voxels.min(), voxels.max()
    if low == high:
        raise ScanRefused(address, f"the image is blank: every voxel is {low:g}. Export the scan again.")
    return voxels.astype(np.float32, copy=False)
