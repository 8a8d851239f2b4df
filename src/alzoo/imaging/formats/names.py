"""Which file names are volumes, and which other files belong to them."""

import os
import re

from alzoo.errors import ScanRefused
from alzoo.files import PathLike
from alzoo.imaging.addresses import is_file
from alzoo.imaging.formats.itk_images import ITK_SUFFIXES, itk_files

_SUFFIXES = (".nii", ".nii.gz", ".mgz", ".mgh", ".hdr", ".hdr.gz", *ITK_SUFFIXES)
_PAIR = re.compile(r"\.(hdr|img)(\.gz)?$", re.IGNORECASE)


def is_volume(name: PathLike) -> bool:
    """Whether a file's name marks a volume. A pair counts once, by its ``.hdr``."""
    return os.fspath(name).lower().endswith(_SUFFIXES)


def is_pair(address: str) -> bool:
    """Whether this is either half of an Analyze or NIfTI pair."""
    return _PAIR.search(address) is not None


def volume_files(address: str) -> list[str]:
    """The files that make up a volume: itself, or its header, its voxels and any SPM ``.mat``, in that order."""
    if not is_file(address):
        raise FileNotFoundError(address)
    if address.lower().endswith(ITK_SUFFIXES):
        return itk_files(address)
    if not is_pair(address):
        return [address]
    stem = _PAIR.sub("", address)
    files = []
    for suffix in (".hdr", ".img", ".mat"):
        spellings = (stem + case + packed for case in (suffix, suffix.upper()) for packed in ("", ".gz"))
        found = next(filter(is_file, spellings), None)
        if found:
            files.append(found)
        elif suffix != ".mat":
            raise ScanRefused(address, f"its {suffix} file is missing. Keep the .hdr and .img files together.")
    return files
