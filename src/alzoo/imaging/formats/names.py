"""Which file names are volumes, and which other files belong to them."""

import os
import re
from pathlib import PurePath

from alzoo.errors import ScanRefused
from alzoo.files import PathLike
from alzoo.imaging.addresses import is_file
from alzoo.imaging.formats.itk_images import ITK_SUFFIXES, itk_files

FORMATS = "NIfTI, Analyze, MGZ, NRRD, MetaImage or DICOM, loose or in a zip"

_SUFFIXES = (".nii", ".mgz", ".mgh", ".hdr", ".hdr.gz", *ITK_SUFFIXES)
# A browser numbers a second download before the last dot: "t1.nii (1).gz".
_PACKED_NIFTI = re.compile(r"\.nii[^./\\]*\.gz$")
_PAIR = re.compile(r"\.(hdr|img)(\.gz)?$", re.IGNORECASE)
_UNOPENED = {
    r"\.zip$": "a zip inside a zip is not opened. Unpack the outer one and give the folder.",
    r"\.(tar([^.]*\.\w+)?|tgz|tbz2?|txz|7z|rar|iso|(nii|dcm)\.(bz2|xz|zst))$": (
        "of archives, only zips are opened. Unpack it and give the folder."
    ),
    r"\.(mnc|mif|par|brik)(\.gz)?$": f"a scan in a format that is not read. Give {FORMATS}.",
    r"\.(zip|nrrd|mha)([ ;(].*|\.(\d+|part|crdownload))$": (
        "the end of its name was altered, or its download is unfinished. Rename it, or download it again."
    ),
}


def is_volume(name: PathLike) -> bool:
    """Whether a file's name marks a volume. A pair counts once, by its ``.hdr``."""
    name = os.fspath(name).lower()
    return name.endswith(_SUFFIXES) or _PACKED_NIFTI.search(name) is not None


def why_unopened(address: str) -> str:
    """The reason, if a file's name marks a scan or an archive of a kind that is not read."""
    name = PurePath(address).name.lower()
    return next((reason for pattern, reason in _UNOPENED.items() if re.search(pattern, name)), "")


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
