"""Save a scan as NIfTI."""

from pathlib import Path

import nibabel as nib
import numpy as np
import numpy.typing as npt
from isal import igzip

from alzoo.errors import AlzooError
from alzoo.files import PathLike, atomic
from alzoo.imaging.scan import Scan


def write_scan(
    scan: Scan,
    path: PathLike,
    *,
    dtype: npt.DTypeLike = np.float32,
    space: str = "scanner",
    description: str = "",
    comment: str = "",
) -> None:
    """Write ``.nii`` or ``.nii.gz`` atomically, with both qform and sform. The same scan gives the same bytes.

    Args:
        scan: The voxels and where they lie.
        path: The file to write or replace.
        dtype: The stored type. For an integer type, voxels are rounded and clipped to its range.
        space: NIfTI's name for the space of the affine: ``scanner``, ``aligned`` or ``mni``.
        description: For the header, which holds 79 ASCII characters.
        comment: Text of any length, stored as a header extension.
    """
    path = Path(path)
    if not path.name.lower().endswith((".nii", ".nii.gz")):
        raise AlzooError(f"{path}: scans are written as NIfTI. End the name in .nii or .nii.gz.")
    voxels = scan.voxels
    if np.issubdtype(dtype, np.integer):
        limits = np.iinfo(np.dtype(dtype).name)
        voxels = np.rint(voxels).clip(limits.min, limits.max)
    image = nib.Nifti1Image(voxels.astype(dtype, copy=False), scan.affine)
    image.set_qform(scan.affine, space)
    image.set_sform(scan.affine, space)
    image.header.set_xyzt_units("mm")
    image.header["descrip"] = description.encode("ascii", "replace")[:79]
    if comment:
        image.header.extensions.append(nib.nifti1.Nifti1Extension("comment", comment.encode()))
    content = image.to_bytes()
    if path.suffix.lower() == ".gz":
        content = igzip.compress(content, compresslevel=1, mtime=0)
    with atomic(path) as partial:
        partial.write_bytes(content)
