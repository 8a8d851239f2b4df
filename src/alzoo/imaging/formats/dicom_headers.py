"""What a DICOM file says about itself, read without its pixels."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING

from alzoo.imaging.addresses import fingerprint, open_address
from alzoo.imaging.formats.dicom_kinds import description, is_reformat, numbers, other_kind, unfit_t1

if TYPE_CHECKING:
    from pydicom import Dataset

_PER_FRAME_GROUPS = 0x52009230  # slow to parse, and the last thing before the pixels
# Old scanners wrote no preamble: the file opens with a short element of group 2 or 8.
_BARE_DATASET = re.compile(rb"[\x02\x08]\0[\0\x01\x05\x08\x12\x16]\0([A-Z]{2}|[\x02-\x40]\0\0\0)")
_MR_IMAGE_CLASSES = {"1.2.840.10008.5.1.4.1.1.4", "1.2.840.10008.5.1.4.1.1.4.1"}
# What anonymisers write for every patient alike.
_NOBODY = re.compile(
    r"[\W_]*(anon[a-z]*|de.?identified|removed|unknown|none|null|n/?a|no.?id|(patient)?.?(id)?|0*|x*)[\W_]*",
    re.IGNORECASE,
)
_DICOM_SUFFIX = re.compile(r"\.(dcm|dicom|ima)(\.gz)?$", re.IGNORECASE)
_NUMBERED_NAME = re.compile(r"[^.]*\d|.*\.\d+")


@dataclass(frozen=True, slots=True, kw_only=True)
class Header:
    """One image file. A damaged file has no ``rows``.

    Attributes:
        patient_id: Empty if it is missing or an anonymiser's placeholder.
        other_kind: What it is, in words, if it cannot be T1.
        unfit_t1: What it is, if it looks like a T1 and still must not be scored.
    """

    address: str
    size_bytes: int
    study_uid: str = ""
    series_uid: str = ""
    instance_uid: str = ""
    patient_id: str = ""
    date: str = ""
    description: str = ""
    label: str = "unreadable"
    series_number: int = 0
    other_kind: str = ""
    unfit_t1: str = ""
    is_reformat: bool = False
    echo_ms: float = 0
    instance: int = 0
    rows: int = 0
    columns: int = 0
    frames: int = 1
    position_mm: tuple[float, ...] = ()
    orientation: tuple[float, ...] = ()
    slice_spacing_mm: float = 0
    has_pixel_spacing: bool = False


def read_header(address: str) -> Header | None:
    """The header of a DICOM image, or ``None`` for any other file, such as a DICOMDIR or a report."""
    return _read_header(address, fingerprint(address))


# Finding, hashing and reading a series each need its headers.
@functools.lru_cache(maxsize=2**15)
def _read_header(address: str, version: tuple[int, int]) -> Header | None:
    path = PurePath(address)
    damaged = Header(address=address, size_bytes=version[0], series_uid=str(path.parent), instance_uid=address)
    with open_address(address) as stream:
        start = stream.read(132)
        marked = start[128:] == b"DICM"
        if not marked and not _BARE_DATASET.match(start):
            # A file that was cut short or never filled shows what it was only by its name.
            hollow = not any(start) and _NUMBERED_NAME.fullmatch(path.name)
            return damaged if hollow or _DICOM_SUFFIX.search(path.name) else None
        from pydicom.filereader import read_partial

        stream.seek(0)
        try:
            dataset = read_partial(stream, lambda tag, *_: tag >= _PER_FRAME_GROUPS, force=True)  # type: ignore[arg-type]
            if dataset.get("Rows") and dataset.get("Columns"):
                return _summarise(address, version[0], dataset)
            is_image = dataset.file_meta.get("MediaStorageSOPClassUID", "") in {"", *_MR_IMAGE_CLASSES}
        except Exception:  # pydicom meets broken bytes with errors of every type
            is_image = True
    return damaged if marked and is_image else None


def frame_positions_mm(address: str) -> list[tuple[float, ...]]:
    """Where each frame of a multi-frame file lies, or nothing if it does not say."""
    import pydicom

    with open_address(address) as stream:
        try:
            frames = pydicom.dcmread(stream, stop_before_pixels=True).get("PerFrameFunctionalGroupsSequence", [])
            return [numbers(frame.PlanePositionSequence[0].ImagePositionPatient) for frame in frames]
        except Exception:  # dcm2niix then has the last word
            return []


def _summarise(address: str, size_bytes: int, dataset: Dataset) -> Header:
    # The slices of a 3D acquisition have no gaps between them.
    thickness_mm = dataset.get("SliceThickness") if dataset.get("MRAcquisitionType") == "3D" else 0
    patient_id = str(dataset.get("PatientID") or "").strip()
    number, words = int(dataset.get("SeriesNumber") or 0), _public_words(dataset)
    return Header(
        address=address,
        size_bytes=size_bytes,
        study_uid=str(dataset.get("StudyInstanceUID", "")),
        series_uid=str(dataset.get("SeriesInstanceUID") or number),
        series_number=number,
        instance_uid=str(dataset.get("SOPInstanceUID", "")),
        patient_id="" if _NOBODY.fullmatch(patient_id) else patient_id,
        date=_date(dataset),
        description=" ".join(words),
        label="_".join([str(number), *words]),
        unfit_t1=unfit_t1(dataset),
        is_reformat=is_reformat(dataset),
        other_kind=other_kind(dataset),
        echo_ms=round(float(dataset.get("EchoTime") or 0), 1),
        instance=int(dataset.get("InstanceNumber") or 0),
        rows=int(dataset.Rows),
        columns=int(dataset.Columns),
        frames=int(dataset.get("NumberOfFrames") or 1),
        position_mm=numbers(dataset.get("ImagePositionPatient")),
        orientation=numbers(dataset.get("ImageOrientationPatient")),
        slice_spacing_mm=abs(float(dataset.get("SpacingBetweenSlices") or thickness_mm or 0)),
        has_pixel_spacing=bool(dataset.get("PixelSpacing")),
    )


def _public_words(dataset: Dataset) -> list[str]:
    """The words of the series description, less any of the patient's name or id."""
    private = set(re.findall(r"[^\W_]{3,}", f"{dataset.get('PatientName', '')} {dataset.get('PatientID', '')}".lower()))
    return [word for word in re.findall(r"[^\W_]+", description(dataset)) if word.lower() not in private]


def _date(dataset: Dataset) -> str:
    """The day of the scan as YYYY-MM-DD, or nothing."""
    stated = dataset.get("StudyDate") or dataset.get("SeriesDate") or dataset.get("AcquisitionDate")
    parts = re.fullmatch(r"(\d{4})\.?(0[1-9]|1[0-2])\.?([0-3]\d)", str(stated))
    return "-".join(parts.groups()) if parts else ""
