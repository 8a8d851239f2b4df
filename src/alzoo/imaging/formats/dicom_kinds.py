"""What kind of image a DICOM header describes. In doubt an image passes, and its voxels decide."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydicom import Dataset

_OTHER_CONTRASTS = {"T2", "T2_STAR", "PROTON_DENSITY", "FLUID_ATTENUATED", "DIFFUSION", "PERFUSION", "STIR", "TOF"}
_LOCALISER_NAME = re.compile(r"locali[sz]er|scout|survey|calibration|3.?plane", re.IGNORECASE)
_T1_NAME = re.compile(r"t1|mp.?rage|spgr|bravo", re.IGNORECASE)
_OTHER_NAME = re.compile(r"t2|flair|dwi|dti|diff|bold|fmri|swi|(?<![a-z])(pd|asl)", re.IGNORECASE)
_NO_AGENT = re.compile(r"\W*(n|no|none|nil|0|n/?a|no\W.*|without.*|native?)?\W*", re.IGNORECASE)
_ENHANCED_NAME = re.compile(
    r"\+ ?(c|gd|gad[a-z]*|km)(?![a-z])|(?<![a-z])(c|gd)\+|post.?(contrast|gd|gad)", re.IGNORECASE
)
_MAP_NAME = re.compile(r"(?<![a-z])[tr]1.?map", re.IGNORECASE)


def unfit_t1(dataset: Dataset) -> str:
    """What the image is, if it would pass for a T1 volume but no model was trained on its like."""
    if _MAP_NAME.search(f"{dataset.get('ImageType')} {description(dataset)}"):
        return "a T1 map, whose values are relaxation times"
    if (
        not _NO_AGENT.fullmatch(str(dataset.get("ContrastBolusAgent") or ""))
        or any(numbers(dataset.get("ContrastBolusVolume")))
        or dataset.get("ContrastBolusAgentSequence")
        or _ENHANCED_NAME.search(description(dataset))
    ):
        return "taken with a contrast agent"
    return ""


def is_reformat(dataset: Dataset) -> bool:
    """Whether the image was computed from another series, such as axial slices from a sagittal volume."""
    image_type = set(_words(dataset.get("ImageType")))
    return "DERIVED" in image_type and bool(image_type & {"MPR", "REFORMATTED", "RESAMPLED", "SECONDARY"})


def other_kind(dataset: Dataset) -> str:
    """What the image is, if its header rules out a T1 volume."""
    modality = dataset.get("Modality") or "MR"
    if modality != "MR":
        return f"{modality}, not MRI"
    image_type = set(_words(dataset.get("ImageType")))
    if "LOCALIZER" in image_type or _LOCALISER_NAME.search(description(dataset)):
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
    name = description(dataset)
    if not echo_ms and _OTHER_NAME.search(name) and not _T1_NAME.search(name):
        return "another contrast, by its name"
    return ""


def _time_ms(dataset: Dataset, classic: str, group: str, enhanced: str) -> float:
    """A sequence time from its classic tag or an enhanced file's shared group; 0 if neither has it."""
    shared = (dataset.get("SharedFunctionalGroupsSequence") or [{}])[0]
    value = dataset.get(classic) or (shared.get(group) or [{}])[0].get(enhanced)
    return max(numbers(value), default=0)


def description(dataset: Dataset) -> str:
    return str(dataset.get("SeriesDescription") or dataset.get("ProtocolName") or "")


def _words(value: Any) -> list[str]:
    return re.findall(r"\w+", str(value or ""))


def numbers(value: Any) -> tuple[float, ...]:
    if not value:
        return ()
    return (float(value),) if isinstance(value, float | str) else tuple(map(float, value))
