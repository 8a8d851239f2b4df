"""Turn one DICOM series into a volume with dcm2niix, once it is known to be whole."""

import re
import subprocess
from pathlib import Path

import nibabel as nib
import numpy as np

from alzoo.errors import ScanRefused
from alzoo.imaging.addresses import local_copies
from alzoo.imaging.formats.dicom_headers import Header, frame_positions_mm
from alzoo.imaging.formats.dicom_series import Series
from alzoo.imaging.formats.limits import check_shape
from alzoo.imaging.formats.nifti import read_nifti

MAX_SERIES_BYTES = 2**32
TIMEOUT_SECONDS = 300

_SAME_PLACE_MM = 0.01
_NO_ORIENTATION = "its slices have no position or orientation, so left and right are unknown. Give the original series."
_RESEND = "Export or copy the whole series again."


def read_series(address: str, series: Series) -> tuple[np.ndarray, np.ndarray]:
    """Return the voxels (i, j, k) and the affine from voxel indices to RAS mm."""
    headers = _main_stack(address, series.headers)
    first = headers[0]
    slices = sum(header.frames for header in headers)
    check_shape(address, (first.columns, first.rows, slices))
    if sum(header.size_bytes for header in headers) > MAX_SERIES_BYTES:
        raise ScanRefused(address, f"the series is over the limit of {MAX_SERIES_BYTES // 2**30} GiB. Give one volume.")
    if first.frames == 1:
        if not first.has_pixel_spacing:
            raise ScanRefused(address, "its slices do not give their pixel size. Give the original series.")
        normal = np.cross(first.orientation[:3], first.orientation[3:])
        depths_mm = np.array([header.position_mm for header in headers]) @ normal
        _check_spacing(address, depths_mm, first.slice_spacing_mm)
    elif len(headers) == 1 and len(positions_mm := np.array(frame_positions_mm(first.address))) > 1:
        # Enhanced files may also hold phase or real images, which dcm2niix sets apart.
        positions_mm = np.unique(positions_mm.round(3), axis=0)
        end_mm = positions_mm[np.linalg.norm(positions_mm - positions_mm[0], axis=1).argmax()]
        slices = len(positions_mm)
        check_shape(address, (first.columns, first.rows, slices))
        _check_spacing(address, np.linalg.norm(positions_mm - end_mm, axis=1), 0)

    with local_copies({f"{count:06d}.dcm": header.address for count, header in enumerate(headers)}) as folder:
        if (
            first.frames == 1
            and len({(header.series_number, header.is_reformat, header.other_kind) for header in headers}) > 1
        ):
            _describe_alike(sorted(folder.iterdir()))
        voxel_count = first.rows * first.columns * slices
        try:
            return read_nifti(address, [str(_convert(address, folder, voxel_count, merge=first.frames == 1))])
        except ScanRefused:
            # dcm2niix does not say when the disk is full. Writing as much ourselves raises the true error.
            (folder / "probe").write_bytes(bytes(4 * voxel_count))
            raise


def _main_stack(address: str, headers: list[Header]) -> list[Header]:
    """Leave out the one reference picture that some scanners put inside a series."""
    if headers[0].frames > 1:
        return headers
    placed = [header for header in headers if len(header.position_mm) == 3 and len(header.orientation) == 6]
    if not placed:
        raise ScanRefused(address, _NO_ORIENTATION)
    orientations = np.array([header.orientation for header in placed])
    parallel = np.abs(orientations - np.median(orientations, axis=0)).max(axis=1) < 0.01
    stack = [header for header, keep in zip(placed, parallel, strict=True) if keep]
    if len(stack) < len(headers) - 1:
        raise ScanRefused(address, "its slices lie in several planes, as in a localiser. Give the 3D T1 series.")
    return stack


def _check_spacing(address: str, depths_mm: np.ndarray, stated_mm: float) -> None:
    """Refuse gaps, over which dcm2niix would interpolate, and repeats."""
    gaps_mm = np.diff(np.sort(depths_mm))
    places = 1 + np.count_nonzero(gaps_mm > _SAME_PLACE_MM)
    if places < len(depths_mm):
        raise ScanRefused(
            address,
            f"{len(depths_mm)} slices lie at only {places} positions, as in a 4D series. Give one 3D T1 volume.",
        )
    step_mm = np.percentile(gaps_mm, 25, method="lower")
    if 0 < stated_mm < step_mm / 1.9:
        step_mm = stated_mm
    missing = int(np.maximum(np.rint(gaps_mm / step_mm) - 1, 0).sum())
    if missing:
        raise ScanRefused(
            address,
            f"{missing} of {missing + places} slices missing: there is a gap of {gaps_mm.max():.1f} mm between "
            f"slices that should be {step_mm:.1f} mm apart. {_RESEND}",
        )
    if np.abs(gaps_mm - step_mm).max() > 0.2 * step_mm:
        raise ScanRefused(
            address, f"the slices are unevenly spaced, from {gaps_mm.min():.1f} to {gaps_mm.max():.1f} mm. {_RESEND}"
        )


def _describe_alike(copies: list[Path]) -> None:
    """Overwrite the tags by which dcm2niix parts a series even when it is told to merge."""
    import pydicom

    for path in copies:
        dataset = pydicom.dcmread(path, force=True)
        dataset.SeriesNumber, dataset.ImageType = 1, ["ORIGINAL", "PRIMARY", "M"]
        dataset.save_as(path)


def _convert(address: str, folder: Path, voxel_count: int, *, merge: bool) -> Path:
    """Convert the files in ``folder`` and return the NIfTI file that holds all their voxels."""
    import dcm2niix

    # "-g i" ignores the user's own defaults file; "-b n" writes no sidecar, which would hold dates and places.
    options = ["-g", "i", "-b", "n", "-z", "n", "-d", "0", "-f", "scan"]
    if merge:  # the slices are known to be one volume, even if their descriptive tags vary
        options += ["-m", "y"]
    command = [dcm2niix.bin, *options, "-o", str(folder), str(folder)]
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise ScanRefused(address, f"converting it took over {TIMEOUT_SECONDS} s. {_RESEND}") from error
    log = done.stdout + done.stderr
    if re.search(r"Unable to determine (spatial|slice) (orientation|direction)|Bogus spatial matrix", log):
        raise ScanRefused(address, _NO_ORIENTATION)
    if re.search(r"Unsupported transfer syntax", log, re.IGNORECASE):
        raise ScanRefused(address, "its compression is not one that dcm2niix reads. Export it uncompressed.")
    # An "_Eq" file is dcm2niix's own filling of gaps, which here can only be rounding in the positions.
    # An "_ROI" file is an overlay plane.
    volumes = [path for path in folder.glob("*.nii") if not re.search(r"_(ph|real|imaginary|Eq|Tilt|ROI)", path.stem)]
    if len(volumes) > 1:
        raise ScanRefused(address, f"the series holds {len(volumes)} volumes or fragments. Export one whole volume.")
    if done.returncode or not volumes or np.prod(nib.Nifti1Image.from_filename(volumes[0]).shape) < voxel_count:
        raise ScanRefused(address, f"a file of the series is truncated or damaged. {_RESEND}")
    return volumes[0]
