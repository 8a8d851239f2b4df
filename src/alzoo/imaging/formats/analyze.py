"""Where an Analyze image lies. Its header does not say which side is left, so that must come from elsewhere."""

import io
import re
from typing import Any

import numpy as np

from alzoo.errors import ScanRefused
from alzoo.imaging.addresses import open_address

_ANTERIOR_SUPERIOR_LEFT = np.array([[0, 0, -1], [1, 0, 0], [0, 1, 0]])
_LEFT_ANTERIOR_SUPERIOR = np.diag([-1, 1, 1])

# The name and the shape must both match. The columns are the directions of the voxel axes.
_OASIS1_LAYOUTS = [
    (r"mpr_n\d+_anon_sbj_111", (256, 256, 160), _ANTERIOR_SUPERIOR_LEFT),
    (r"mpr-\d+_anon", (256, 256, 128), _ANTERIOR_SUPERIOR_LEFT),
    (r"mpr_n\d+_anon_111_t88_(masked_)?gfc", (176, 208, 176), _LEFT_ANTERIOR_SUPERIOR),
]


def analyze_affine(address: str, header: Any, mat_file: str | None) -> np.ndarray:
    """The affine from voxel indices to RAS mm, from SPM's ``.mat`` file or a known OASIS-1 layout."""
    if mat_file is not None:
        return _spm_affine(address, mat_file)
    shape = header.get_data_shape()[:3]
    for pattern, known_shape, directions in _OASIS1_LAYOUTS:
        if shape == known_shape and re.search(rf"OAS1_\d{{4}}_MR\d_{pattern}\.(hdr|img)(\.gz)?$", address, re.I):
            affine = np.eye(4)
            affine[:3, :3] = directions * np.abs(header.get_zooms()[:3])
            affine[:3, 3] = -affine[:3, :3] @ (np.array(shape) - 1) / 2
            return affine
    raise ScanRefused(
        address,
        "an Analyze header gives no orientation, so left and right are unknown. "
        "Give the DICOM series or a NIfTI made from it, or put SPM's .mat file beside the image.",
    )


def _spm_affine(address: str, mat_file: str) -> np.ndarray:
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    with open_address(mat_file) as stream:
        content = io.BytesIO(stream.read())
    try:
        # The older variable "M" leaves the flip to a setting of each site's SPM, so it will not do.
        matrix = loadmat(content, variable_names=["mat"])["mat"].reshape(4, 4).astype(float)
    except (KeyError, ValueError, IndexError, NotImplementedError, MatReadError) as error:
        raise ScanRefused(
            address,
            "its .mat file holds no SPM orientation (a 4x4 'mat'), so left and right are unknown. "
            "Save the image as NIfTI from SPM.",
        ) from error
    matrix[:3, 3] += matrix[:3, :3].sum(axis=1)  # MATLAB counts voxels from 1
    return matrix
