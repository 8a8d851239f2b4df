"""What a DICOM file says about itself, read without its pixels."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from alzoo.imaging.addresses import fingerprint, open_address

if TYPE_CHECKING:
    from pydicom import Dataset

_PER_FRAME_GROUPS = 0x52009230  # slow to parse, and the last thing before the pixels
# Old scanners wrote no preamble: the file opens with a short element of group 2 or 8.
_BARE_DATASET = re.compile(rb"[\x02\x08]\0[\0\x01\x05\x08\x12\x16]\0([A-Z]{2}|[\x02-\x40]\0\0\0)")
_MR_IMAGE_CLASSES = {"1.2.840.10008.5.1.4.1.1.4", "1.2.840.10008.5.1.4.1.1.4.1"}
_OTHER_CONTRASTS = {"T2", "T2_STAR", "PROTON_DENSITY", "FLUID_ATTENUATED", "DIFFUSION", "PERFUSION", "STIR", "TOF"}
_LOCALISER_NAME = re.compile(r"locali[sz]er|scout|survey|calibration|3.?plane", re.IGNORECASE)
_T1_NAME = re.compile(r"t1|mp.?rage|spgr|bravo", re.IGNORECASE)
_OTHER_NAME = re.compile(r"t2|flair|dwi|dti|diff|bold|fmri|swi|(?<![a-z])(pd|asl)", re.IGNORECASE)


@dataclass(frozen=True, slots=True, kw_only=True)
class Header:
    """One image file. ``other_kind`` says in words what it is if it cannot be T1; a damaged file has no ``rows``."""

    address: str
    size_bytes: int
    study_uid: str = ""
    series_uid: str = ""
    instance_uid: str = ""
    patient_id: str = ""
    date: str = ""
    description: str = ""
    label: str = "unreadable"
    other_kind: str = ""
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
    with open_address(address) as stream:
        start = stream.read(132)
        marked = start[128:] == b"DICM"
        if not marked and not _BARE_DATASET.match(start):
            return None
        from pydicom.filereader import read_partial

        stream.seek(0)
        try:
            dataset = read_partial(stream, lambda tag, *_: tag >= _PER_FRAME_GROUPS, force=True)  # type: ignore[arg-type]
            if dataset.get("Rows") and dataset.get("Columns"):
                return _summarise(address, version[0], dataset)
            damaged = dataset.file_meta.get("MediaStorageSOPClassUID", "") in {"", *_MR_IMAGE_CLASSES}
        except Exception:  # pydicom meets broken bytes with errors of every type
            damaged = True
    return Header(address=address, size_bytes=version[0], series_uid=address) if marked and damaged else None


def frame_positions_mm(address: str) -> list[tuple[float, ...]]:
    """Where each frame of a multi-frame file lies, or nothing if it does not say."""
    import pydicom

    with open_address(address) as stream:
        try:
            frames = pydicom.dcmread(stream, stop_before_pixels=True).get("PerFrameFunctionalGroupsSequence", [])
            return [_numbers(frame.PlanePositionSequence[0].ImagePositionPatient) for frame in frames]
        except Exception:  # dcm2niix then has the last word
            return []


def _summarise(address: str, size_bytes: int, dataset: Dataset) -> Header:
    # The slices of a 3D acquisition have no gaps between them.
    thickness_mm = dataset.get("SliceThickness") if dataset.get("MRAcquisitionType") == "3D" else 0
    return Header(
        address=address,
        size_bytes=size_bytes,
        study_uid=str(dataset.get("StudyInstanceUID", "")),
        series_uid=f"{dataset.get('SeriesInstanceUID', '')}/{dataset.get('SeriesNumber', '')}",
        instance_uid=str(dataset.get("SOPInstanceUID", "")),
        patient_id=str(dataset.get("PatientID") or "").strip(),
        date=_date(dataset),
        description=" ".join(_public_words(dataset)),
        label="_".join([str(int(dataset.get("SeriesNumber") or 0)), *_public_words(dataset)]),
        other_kind=_other_kind(dataset),
        echo_ms=round(float(dataset.get("EchoTime") or 0), 1),
        instance=int(dataset.get("InstanceNumber") or 0),
        rows=int(dataset.Rows),
        columns=int(dataset.Columns),
        frames=int(dataset.get("NumberOfFrames") or 1),
        position_mm=_numbers(dataset.get("ImagePositionPatient")),
        orientation=_numbers(dataset.get("ImageOrientationPatient")),
        slice_spacing_mm=abs(float(dataset.get("SpacingBetweenSlices") or thickness_mm or 0)),
        has_pixel_spacing=bool(dataset.get("PixelSpacing")),
    )


def _public_words(dataset: Dataset) -> list[str]:
    """The words of the series description, less any of the patient's name or id."""
    private = set(re.findall(r"[^\W_]{3,}", f"{dataset.get('PatientName', '')} {dataset.get('PatientID', '')}".lower()))
    return [word for word in re.findall(r"[^\W_]+", _description(dataset)) if word.lower() not in private]


def _date(dataset: Dataset) -> str:
    """The day of the scan as YYYY-MM-DD, or nothing."""
    stated = dataset.get("StudyDate") or dataset.get("SeriesDate") or dataset.get("AcquisitionDate")
    parts = re.fullmatch(r"(\d{4})\.?(0[1-9]|1[0-2])\.?([0-3]\d)", str(stated))
    return "-".join(parts.groups()) if parts else ""


def _other_kind(dataset: Dataset) -> str:
    """What the image is, if its header rules out a T1 volume. In doubt it passes, and the voxels decide."""
    modality = dataset.get("Modality") or "MR"
    if modality != "MR":
        return f"{modality}, not MRI"
    image_type = set(_words(dataset.get("ImageType")))
    if "LOCALIZER" in image_type or _LOCALISER_NAME.search(_description(dataset)):
        return "a localiser"
    if (dataset.get("SamplesPerPixel") or 1) > 1 or image_type & {"SCREEN", "PROJECTION", "MIP"}:
        return "a screenshot or projection"
    if image_type & {"P", "PHASE"}:
        return "a phase image"
    sequence = set(_words(dataset.get("ScanningSequence")))
    if "EP" in sequence or image_type & {"DIFFUSION", "MOSAIC"} or dataset.get("EchoPlanarPulseSequence") == "YES":
        return "echo-planar, as in fMRI or diffusion imaging"
    return _other_contrast(dataset, sequence)


def _other_contrast(dataset: Dataset, sequence: set[str]) -> str:
    if dataset.get("AcquisitionContrast") in _OTHER_CONTRASTS:
        return f"{dataset.AcquisitionContrast.replace('_', ' ')} contrast"
    echo_ms = _time_ms(dataset, "EchoTime", "MREchoSequence", "EffectiveEchoTime")
    repetition_ms = _time_ms(dataset, "RepetitionTime", "MRTimingAndRelatedParametersSequence", "RepetitionTime")
    inversion_ms = _time_ms(dataset, "InversionTime", "MRModifierSequence", "InversionTimes")
    if echo_ms > 40:
        return f"{'FLAIR' if inversion_ms > 1400 else 'T2-weighted'}, echo time {echo_ms:g} ms"
    if "GR" in sequence and echo_ms > 15:
        return f"T2*-weighted, echo time {echo_ms:g} ms"
    spin_echo = ("SE" in sequence and "GR" not in sequence) or dataset.get("EchoPulseSequence") == "SPIN"
    if spin_echo and repetition_ms > (4000 if inversion_ms or "IR" in sequence else 1500):
        return f"proton density, T2 or FLAIR, repetition time {repetition_ms:g} ms"
    description = _description(dataset)
    if not echo_ms and _OTHER_NAME.search(description) and not _T1_NAME.search(description):
        return "another contrast, by its name"
    return ""


def _time_ms(dataset: Dataset, classic: str, group: str, enhanced: str) -> float:
    """A sequence time from its classic tag or an enhanced file's shared group; 0 if neither has it."""
    shared = (dataset.get("SharedFunctionalGroupsSequence") or [{}])[0]
    value = dataset.get(classic) or (shared.get(group) or [{}])[0].get(enhanced)
    return max(_numbers(value), default=0)


def _description(dataset: Dataset) -> str:
    return str(dataset.get("SeriesDescription") or dataset.get("ProtocolName") or "")


def _words(value: Any) -> list[str]:
    return re.findall(r"\w+", str(value or ""))


def _numbers(value: Any) -> tuple[float, ...]:
    if not value:
        return ()
    return (float(value),) if isinstance(value, float | str) else tuple(map(float, value))
