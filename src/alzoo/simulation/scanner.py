"""Turn the template into one person's head, as one scanner saw it on one day."""

from dataclasses import dataclass

import numpy as np
from nibabel.affines import from_matvec
from scipy import ndimage
from scipy.spatial.transform import Rotation

from alzoo.imaging.scan import Scan
from alzoo.imaging.template import load_head

_FIELD_OF_VIEW_MM = np.array([184, 216, 184])
_HEAD_CENTRE_MM = np.array([0, -18, 12])
_ANATOMY_KNOTS = 9


@dataclass(frozen=True)
class Site:
    """A scanner. ``contrast`` is an exponent; ``bias`` and ``noise`` are fractions of the signal."""

    name: str
    gain: float
    contrast: float
    bias: float
    noise: float


SITES = (
    Site("site-A", gain=400, contrast=1.0, bias=0.04, noise=0.015),
    Site("site-B", gain=900, contrast=1.15, bias=0.07, noise=0.02),
    Site("site-C", gain=250, contrast=0.9, bias=0.05, noise=0.025),
)


@dataclass(frozen=True)
class Anatomy:
    """What a person keeps between visits: size along each axis (3,) and a smooth warp (3, knots, knots, knots)."""

    size: np.ndarray
    warp_mm: np.ndarray

    @classmethod
    def draw(cls, rng: np.random.Generator, sex: str) -> "Anatomy":
        # The template is larger than most real heads.
        size = (0.94 if sex == "M" else 0.91) + rng.uniform(-0.02, 0.02) + rng.uniform(-0.02, 0.02, 3)
        return cls(size, rng.normal(0, 2.2, (3, *[_ANATOMY_KNOTS] * 3)))


def healthy_head() -> Scan:
    """The template from 0 to 1, with the black air and the tissue contrast that averaging took from it."""
    template = load_head()
    return Scan(np.clip((template.voxels - 15) / 225, 0, None) ** 1.4, template.affine, "a synthetic head")


def acquire(head: Scan, anatomy: Anatomy, site: Site, rng: np.random.Generator, *, spacing_mm: float) -> Scan:
    """Image a head in MNI space with values from 0 to 1, in a random pose, with a bias field and Rician noise."""
    shape = tuple(np.ceil(_FIELD_OF_VIEW_MM / spacing_mm).astype(int))
    grid = from_matvec(np.eye(3) * spacing_mm, -spacing_mm * (np.array(shape) - 1) / 2)
    # The slices are planned on the head to within a few degrees; the rest of the pose is in the header.
    to_mni = np.diag([*1 / anatomy.size, 1]) @ _pose(rng, degrees=(4, 3, 3), shift_mm=2)
    to_mni[:3, 3] += _HEAD_CENTRE_MM
    to_head = np.linalg.solve(head.affine, to_mni @ grid)
    knots = np.stack(np.meshgrid(*(np.linspace(0, size - 1, _ANATOMY_KNOTS) for size in shape), indexing="ij"))
    straight = np.tensordot(to_head[:3, :3], knots, 1) + to_head[:3, 3].reshape(3, 1, 1, 1)
    warp = anatomy.warp_mm / head.spacing_mm.reshape(3, 1, 1, 1)
    coordinates = np.stack([_spline(axis, shape) for axis in straight + warp])

    signal = ndimage.map_coordinates(head.voxels, coordinates, order=1, mode="nearest") ** np.float32(site.contrast)
    signal *= np.exp(_spline(rng.normal(0, 2 * site.bias, (3, 3, 3)), shape))
    real, imaginary = rng.standard_normal((2, *shape), dtype=np.float32) * site.noise
    voxels = np.rint(site.gain * np.sqrt((signal + real) ** 2 + imaginary**2))
    return Scan(voxels, _pose(rng, degrees=(10, 4, 4), shift_mm=15) @ grid, head.name)


def _pose(rng: np.random.Generator, *, degrees: tuple[float, float, float], shift_mm: float) -> np.ndarray:
    rotation = Rotation.from_euler("xyz", rng.uniform(-1, 1, 3) * degrees, degrees=True)
    return from_matvec(rotation.as_matrix(), rng.uniform(-shift_mm, shift_mm, 3))


def _spline(knots: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Spread knots smoothly over a volume, one axis at a time. A linear function of the knots stays linear."""
    values = knots.astype(np.float32)
    for size in shape:
        count = values.shape[0]
        distance = np.abs(np.linspace(0, count - 1, size)[:, None] - np.arange(-1, count + 1))
        basis = (np.clip(2 - distance, 0, None) ** 3 - 4 * np.clip(1 - distance, 0, None) ** 3) / 6
        extended = np.pad(np.eye(count), ((1, 1), (0, 0)), mode="reflect", reflect_type="odd")
        values = np.tensordot(values, (basis @ extended).astype(np.float32), (0, 1))
    return values
