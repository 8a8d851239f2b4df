"""Heads with known poses, and the changes that disease, scanners and people make to them.

A change takes a scan and its affine from MNI mm, and returns a new scan.
"""

import csv
from functools import cache

import numpy as np
from nibabel.affines import apply_affine, from_matvec
from scipy import ndimage
from scipy.spatial.transform import Rotation

from alzoo.imaging.reslice import reslice
from alzoo.imaging.scan import Grid, Scan
from alzoo.imaging.template import MNI_GRID, brain_centre_mm, load_brain_mask, load_head

MNI = np.eye(4)


@cache
def template_head():
    """The template on a 2 mm grid with air around it. Its pose is ``MNI``."""
    grid = Grid((96, 116, 100), from_matvec(2 * np.eye(3), (-95, -133, -82)))
    return Scan(reslice(load_head(), grid), grid.affine, "head.nii")


def reference_poses(folder):
    with (folder / "reference_poses.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    return {row["image"]: np.array([*row["pose"].split(), 0, 0, 0, 1], dtype=float).reshape(4, 4) for row in rows}


@cache
def _brain_mm():
    return apply_affine(MNI_GRID.affine, np.argwhere(load_brain_mask().voxels)[::37])


def error_mm(pose, reference):
    """The mean distance between two poses, over the template's brain."""
    return float(np.linalg.norm(apply_affine(pose - reference, _brain_mm()), axis=1).mean())


def random_motion(rng, *, degrees=30, distance_mm=100):
    axis, direction = (vector / np.linalg.norm(vector) for vector in rng.normal(size=(2, 3)))
    return from_matvec(Rotation.from_rotvec(degrees * axis, degrees=True).as_matrix(), distance_mm * direction)


def moved(scan, motion):
    return Scan(scan.voxels, motion @ scan.affine, scan.name)


def with_voxels(scan, voxels):
    return Scan(voxels.astype(np.float32), scan.affine, scan.name)


def _from_template(voxels, scan, affine):
    return reslice(with_voxels(load_head(), voxels), scan.grid, np.linalg.inv(affine), resolution_mm=1.5)


def _brain(scan, affine):
    return _from_template(load_brain_mask().voxels, scan, affine) > 0.5


def _from_centre_mm(scan, affine):
    indices = np.moveaxis(np.indices(scan.voxels.shape), 0, -1)
    return apply_affine(np.linalg.inv(affine) @ scan.affine, indices) - brain_centre_mm()


@cache
def _large_ventricles():
    """The template's lateral ventricles and a line for each temporal horn, grown by 9 mm."""
    x, y, z = np.moveaxis(_from_centre_mm(load_head(), MNI) + brain_centre_mm(), -1, 0)
    around = (abs(x) > 2) & (abs(x) < 33) & (y > -56) & (y < 30) & (z > 2) & (z < 32)
    parts, _ = ndimage.label(around & (load_head().voxels < 115))
    bodies = np.isin(parts, np.argsort(np.bincount(parts.ravel()))[-3:-1])
    horns = (abs(abs(x) - 30) < 1) & (y > -40) & (y < -8) & (abs(z + 0.75 * y + 28) < 1)
    return ndimage.distance_transform_edt(~(bodies | horns), sampling=1.5) < 9


def atrophic(scan, affine):
    """Very large ventricles and widened sulci."""
    brain, ventricles = _brain(scan, affine), _from_template(_large_ventricles(), scan, affine)
    eroded = ndimage.grey_erosion(scan.voxels, footprint=ndimage.generate_binary_structure(3, 1))
    voxels = scan.voxels + 0.6 * brain * (eroded - scan.voxels)
    return with_voxels(scan, voxels + ventricles * (0.15 * np.median(scan.voxels[brain]) - voxels))


def shaded(scan, affine):
    """Six times as bright on one side of the brain as on the other."""
    along_mm = np.clip(_from_centre_mm(scan, affine) @ (0.48, 0.64, 0.6), -110, 110)
    return with_voxels(scan, scan.voxels * 2.5 ** (along_mm / 90))


def dark_centred(scan, affine):
    """Three times as bright at the surface as in the middle, as from an array of small coils."""
    squared_radius = (_from_centre_mm(scan, affine) ** 2).sum(axis=-1) / 90**2
    return with_voxels(scan, scan.voxels * 3 ** np.minimum(squared_radius, 1.5))


def bright_scalp(scan, affine):
    return with_voxels(scan, scan.voxels * np.where(ndimage.maximum_filter(_brain(scan, affine), 5), 1, 2.5))


def defaced(scan, affine):
    face = _from_centre_mm(scan, affine) @ (0, 1, -1) > 95
    return with_voxels(scan, scan.voxels * (~face | ndimage.maximum_filter(_brain(scan, affine), 3)))


def noisy(scan, affine):
    """Rician noise, which lifts the background."""
    sigma = 0.12 * np.median(scan.voxels[_brain(scan, affine)])
    real, imaginary = np.random.default_rng(0).normal(0, sigma, (2, *scan.voxels.shape))
    return with_voxels(scan, np.hypot(scan.voxels + real, imaginary))


def bright_noisy_air(scan, affine=None):
    """As in an MP2RAGE uniform image, where air is noise over the whole range."""
    bright = np.percentile(scan.voxels, 99.5)
    head = ndimage.binary_fill_holes(ndimage.binary_closing(np.pad(scan.voxels > 0.1 * bright, 3), iterations=3))
    noise = np.random.default_rng(0).uniform(0, bright, scan.voxels.shape)
    return with_voxels(scan, np.where(head[3:-3, 3:-3, 3:-3], scan.voxels, noise))


def padded(scan, widths=((3, 14), (20, 1), (25, 6))):
    shift = from_matvec(np.eye(3), [-before for before, _ in widths])
    return Scan(np.pad(scan.voxels, widths), scan.affine @ shift, scan.name)


def without_neck(scan, affine):
    """A field of view that ends 10 mm below the brain."""
    axis = int(np.abs(scan.affine[2, :3] / scan.spacing_mm).argmax())
    brain, margin = np.nonzero(_brain(scan, affine))[axis], int(10 / scan.spacing_mm[axis])
    first, last = (max(brain.min() - margin, 0), None) if scan.affine[2, axis] > 0 else (0, brain.max() + margin + 1)
    kept = (slice(None),) * axis + (slice(first, last),)
    return Scan(scan.voxels[kept], scan.affine @ from_matvec(np.eye(3), np.eye(3)[axis] * first), scan.name)


def stripped(scan, affine):
    return with_voxels(scan, scan.voxels * _brain(scan, affine))


def _with_tissue_levels(scan, affine, fluid, grey, white):
    brain = _brain(scan, affine)
    peaks = ndimage.maximum_filter(scan.voxels * brain, 5) * brain
    white_level = ndimage.gaussian_filter(peaks, 5) / (ndimage.gaussian_filter(brain * 1.0, 5) + 1e-6)
    relative = scan.voxels / (white_level + 1e-6)
    was_grey, was_white = np.percentile(relative[brain], (35, 80))
    levels = np.interp(relative, (0.45 * was_grey, was_grey, was_white), (fluid, grey, white))
    return with_voxels(scan, np.where(brain, levels * np.median(white_level[brain]), 0.7 * scan.voxels))


def like_t2(scan, affine):
    return _with_tissue_levels(scan, affine, fluid=2.0, grey=1.0, white=0.7)


def like_flair(scan, affine):
    return _with_tissue_levels(scan, affine, fluid=0.1, grey=1.0, white=0.8)


def like_ct(scan, affine):
    brain = _brain(scan, affine)
    layers = [brain, ndimage.binary_dilation(brain, iterations=3), ndimage.binary_dilation(brain, iterations=7)]
    noise = np.random.default_rng(0).normal(0, 4, brain.shape)
    return with_voxels(scan, np.select(layers, (35, 1200, 40), -1000) + noise)


def cut(scan, affine, *, axis=0, end=0, share=0.5, blank=False):
    """Lose a share of the brain at one end of an axis: from the field of view, or by blanking it."""
    edge = int(np.quantile(np.nonzero(_brain(scan, affine))[axis], 1 - share if end else share))
    kept = (slice(None),) * axis + (slice(None, edge) if end else slice(edge, None),)
    if blank:
        voxels = np.zeros_like(scan.voxels)
        voxels[kept] = scan.voxels[kept]
        return with_voxels(scan, voxels)
    shift = from_matvec(np.eye(3), np.eye(3)[axis] * (0 if end else edge))
    return Scan(scan.voxels[kept], scan.affine @ shift, scan.name)


HARMLESS = (atrophic, shaded, dark_centred, bright_scalp, defaced, noisy)
