"""Read NIfTI-1, NIfTI-2, Analyze and MGH from a stream, so that a zip member is never unpacked to disk.

nibabel parses the headers. Its ``load`` is not used because it invents an orientation where a file has none.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

import nibabel as nib
import numpy as np
from isal import igzip
from nibabel.freesurfer.mghformat import MGHError, MGHHeader
from nibabel.spatialimages import HeaderDataError
from nibabel.volumeutils import array_from_file

from alzoo.errors import ScanRefused
from alzoo.imaging.addresses import EMPTY, open_address
from alzoo.imaging.formats.analyze import analyze_affine
from alzoo.imaging.formats.limits import NO_ORIENTATION, NOT_GREYSCALE, check_shape

_MM_PER_UNIT = {1: 1000.0, 3: 0.001}  # NIfTI's codes for metres and microns
_MGH_GOOD_RAS_FLAG = slice(28, 30)


def read_nifti(address: str, files: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the voxels (i, j, k) and the affine to RAS mm. ``files`` is one file, or header, voxels and .mat."""
    header_file, *others = files
    with _open(header_file) as stream:
        block = stream.read(nib.Nifti2Header.sizeof_hdr)
    try:
        header = _parse_header(address, block)
        shape = check_shape(address, header.get_data_shape())
        dtype = header.get_data_dtype()
        slope, intercept = header.get_slope_inter()
        offset = header.get_data_offset()
        if not 0 <= offset < 2**31:
            raise HeaderDataError(f"the voxels start at byte {offset}")
        affine = _affine(address, header, others[1:])
    except (HeaderDataError, MGHError, KeyError, ValueError, OverflowError) as error:
        raise ScanRefused(address, f"the header is damaged ({error}). Export the scan again.") from error
    if dtype.kind not in "iuf":
        raise ScanRefused(address, NOT_GREYSCALE)
    if not others and not isinstance(header, MGHHeader):
        offset = max(offset, header.sizeof_hdr + 4)
    with _open(others[0] if others else header_file) as stream:
        stored = array_from_file(shape, dtype, cast(Any, stream), offset, mmap=False)
        stream.read(2**16)  # gzip and zip test their checksums only at the end
    if slope in (None, 1) and not intercept:
        return stored, affine
    voxels = stored.astype(np.float32, copy=False)
    if slope not in (None, 1):
        voxels *= slope
    if intercept:
        voxels += intercept
    return voxels, affine


def holds_volume(address: str) -> bool:
    """Whether a file is NIfTI or MGH, whatever has become of its name."""
    with _open(address) as stream:
        block = stream.read(nib.Nifti1Header.sizeof_hdr)
    return block[344:] == b"n+1\0" or block[4:8] == b"n+2\0" or _is_mgh(address, block)


def _is_mgh(address: str, block: bytes) -> bool:
    return bool(re.search(r"\.mg[hz][^/\\]*$", address, re.IGNORECASE)) and block.startswith(b"\0\0\0\1")


@contextmanager
def _open(address: str) -> Iterator[IO[bytes]]:
    with open_address(address) as stream:
        packed = stream.read(2) == b"\x1f\x8b"
        stream.seek(0)
        if packed:
            with igzip.IGzipFile(fileobj=stream) as unpacked:
                yield cast(IO[bytes], unpacked)
        else:
            yield stream


def _parse_header(address: str, block: bytes) -> Any:
    if not block:
        raise ScanRefused(address, EMPTY)
    if _is_mgh(address, block):
        if len(block) < 284:
            raise EOFError
        if not any(block[_MGH_GOOD_RAS_FLAG]):
            raise ScanRefused(address, NO_ORIENTATION)
        return MGHHeader(block)
    for kind in (nib.Nifti2Header, nib.Nifti1Header, nib.Spm2AnalyzeHeader):
        if kind.sizeof_hdr in (int.from_bytes(block[:4], "little"), int.from_bytes(block[:4], "big")):
            if len(block) < kind.sizeof_hdr:
                raise EOFError
            if kind.may_contain_header(block):
                return kind(block[: kind.sizeof_hdr], check=False)
    raise ScanRefused(address, "the content is not NIfTI, Analyze or MGZ, whatever its name says. Export it again.")


def _affine(address: str, header: Any, mat_files: list[str]) -> np.ndarray:
    if isinstance(header, MGHHeader):
        return header.get_affine()
    if not isinstance(header, nib.Nifti1Header):
        return analyze_affine(address, header, mat_files[0] if mat_files else None)
    if header["sform_code"] > 0:
        affine = header.get_sform()
    elif header["qform_code"] > 0:
        # The standard reads any qfac but a negative one as 1; nibabel would raise.
        header["pixdim"][0] = -1 if header["pixdim"][0] < 0 else 1
        affine = header.get_qform()
    else:
        raise ScanRefused(address, NO_ORIENTATION)
    affine[:3] *= _MM_PER_UNIT.get(int(header["xyzt_units"]) % 8, 1.0)
    return affine
