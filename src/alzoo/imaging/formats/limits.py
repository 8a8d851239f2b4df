"""What a header must promise before any voxel is read."""

import math
from collections.abc import Sequence

from alzoo.errors import ScanRefused

MAX_VOXELS = 2**28

NO_ORIENTATION = (
    "the header gives no orientation, so left and right are unknown. "
    "Give the DICOM series, or convert it again with dcm2niix."
)
NOT_GREYSCALE = "it holds colours or complex numbers. Give the greyscale magnitude image."


def check_shape(address: str, shape: Sequence[int]) -> tuple[int, int, int]:
    """Return the three spatial sizes of a shape such as (x, y, z, 1), or refuse it."""
    sizes = [int(size) for size in shape]
    text = " x ".join(map(str, sizes))
    if not sizes or min(sizes) < 1:
        raise ScanRefused(address, f"the header is damaged: it gives the size as {text or 0}. Export the scan again.")
    if math.prod(sizes[3:]) > 1:
        raise ScanRefused(
            address,
            f"a 4D series of {math.prod(sizes[3:])} volumes ({text}), as in fMRI or diffusion imaging. "
            "Give one 3D T1-weighted volume.",
        )
    if math.prod(sizes) > MAX_VOXELS:
        raise ScanRefused(
            address, f"{text} voxels is over the limit of {MAX_VOXELS:,} (2^28). Resample it to about 1 mm."
        )
    if len(sizes) < 3 or min(sizes[:3]) == 1:
        raise ScanRefused(address, f"a single slice ({text}). Give the whole 3D volume.")
    return sizes[0], sizes[1], sizes[2]
