"""Read NRRD and MetaImage through ITK.

ITK takes seconds to load, assumes an orientation where there is none, and follows a header to any file on the
machine. So the text header is vetted here first.
"""

import re
import threading

import numpy as np
from nibabel.affines import from_matvec

from alzoo.errors import ScanRefused
from alzoo.imaging.addresses import EMPTY, TRUNCATED, is_file, local_copies, open_address
from alzoo.imaging.formats.limits import NO_ORIENTATION, NOT_GREYSCALE, check_shape

_NRRD_SUFFIXES = (".nrrd", ".nhdr")
ITK_SUFFIXES = (*_NRRD_SUFFIXES, ".mha", ".mhd")
_ANATOMICAL_SPACES = {
    *("right-anterior-superior", "left-anterior-superior", "left-posterior-superior"),
    *("ras", "las", "lps"),
}
_MAX_HEADER_BYTES = 2**20
_LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
_itk_lock = threading.Lock()  # ITK loads its modules lazily, and MetaIO keeps global state


def itk_files(address: str) -> list[str]:
    """The header, then the file of voxels if that is separate."""
    name = _data_file(_fields(address))
    if name is None:
        return [address]
    data_file = re.sub(r"[^/\\]*$", "", address) + name
    if re.search(r"[/\\%]|^LIST", name) or not is_file(data_file):
        raise ScanRefused(address, f"its voxels ({name!r}) must be one file in the same folder as the header.")
    return [address, data_file]


def read_itk(address: str, files: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return float32 voxels (i, j, k) and the affine from voxel indices to RAS mm."""
    fields = _fields(files[0])
    sizes = fields.get("sizes", fields.get("dimsize", "")).split()
    if not all(size.isdecimal() for size in sizes):
        raise ScanRefused(address, TRUNCATED)
    check_shape(address, [int(size) for size in sizes])
    if fields.get("elementnumberofchannels", "1") != "1":
        raise ScanRefused(address, NOT_GREYSCALE)
    if _is_nrrd(files[0]):
        oriented = fields.get("space", "").lower() in _ANATOMICAL_SPACES and "spacedirections" in fields
    else:
        oriented = bool(fields.keys() & {"transformmatrix", "rotation", "orientation"})
    if not oriented:
        raise ScanRefused(address, NO_ORIENTATION)

    header_name = "alzoo-header.nrrd" if _is_nrrd(files[0]) else "alzoo-header.mha"
    with local_copies(dict(zip((header_name, _data_file(fields) or ""), files, strict=False))) as folder, _itk_lock:
        try:
            return _load(str(folder / header_name))
        except RuntimeError as error:
            raise ScanRefused(address, TRUNCATED) from error


def _load(path: str) -> tuple[np.ndarray, np.ndarray]:
    import itk

    reader = itk.ImageFileReader[itk.Image[itk.F, 3]].New(FileName=path)
    reader.SetImageIO(itk.NrrdImageIO.New() if _is_nrrd(path) else itk.MetaImageIO.New())
    reader.Update()
    image = reader.GetOutput()
    axes = itk.array_from_matrix(image.GetDirection()) * np.array(image.GetSpacing())
    return itk.array_from_image(image).T, _LPS_TO_RAS @ from_matvec(axes, np.array(image.GetOrigin()))


def _is_nrrd(address: str) -> bool:
    return address.lower().endswith(_NRRD_SUFFIXES)


def _data_file(fields: dict[str, str]) -> str | None:
    name = fields.get("datafile", fields.get("elementdatafile", "LOCAL"))
    return None if name in ("LOCAL", "Local", "local") else name.removeprefix("./")


def _fields(address: str) -> dict[str, str]:
    """The header's fields, with their names in lower case and without spaces."""
    with open_address(address) as stream:
        block = stream.read(_MAX_HEADER_BYTES)
    if not block:
        raise ScanRefused(address, EMPTY)
    nrrd = _is_nrrd(address)
    if not (block.startswith(b"NRRD") if nrrd else b"NDims" in block):
        raise ScanRefused(address, "the content is not NRRD or MetaImage, whatever its name says. Export it again.")
    fields: dict[str, str] = {}
    for line in block.splitlines():
        field = re.match(r"\s*(\w[\w ]*?)\s*" + (":(?!=)" if nrrd else "[=:]") + "(.*)", line.decode(errors="replace"))
        if field:
            name = field[1].lower().replace(" ", "")
            if name in fields:
                raise ScanRefused(address, f"the header is damaged: it gives {field[1]} twice. Export it again.")
            fields[name] = field[2].strip()
        if (not line) if nrrd else "elementdatafile" in fields:
            return fields
    if not nrrd or len(block) == _MAX_HEADER_BYTES:
        raise ScanRefused(address, TRUNCATED)
    return fields
