"""MONAI dictionary transforms from a raw scan to a network's input, and batch augmentation."""

from alzoo.transforms.augmentation import RandomFlip, RandomShift
from alzoo.transforms.extraction import ExtractBraind
from alzoo.transforms.intensity import NormaliseBraind, StandardiseBraind
from alzoo.transforms.loading import CheckHeadd, LoadImageScand
from alzoo.transforms.reslicing import CropCubed, ResliceToMNId, ResliceUnalignedd, TakeSlicesd

__all__ = [
    "CheckHeadd",
    "CropCubed",
    "ExtractBraind",
    "LoadImageScand",
    "NormaliseBraind",
    "RandomFlip",
    "RandomShift",
    "ResliceToMNId",
    "ResliceUnalignedd",
    "StandardiseBraind",
    "TakeSlicesd",
]
