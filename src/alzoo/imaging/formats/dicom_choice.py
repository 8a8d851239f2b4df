"""Choose the T1 volumes among DICOM series, or say why there is none."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath

from alzoo.errors import ScanRefused
from alzoo.imaging.formats.dicom_headers import Header
from alzoo.imaging.formats.dicom_series import Series, common_home, grouped

_MAX_LISTED = 12
_MAX_SOURCE_SPACING_MM = 2.5


def t1_series(found: list[Series]) -> list[Series]:
    """The series that may be T1 volumes, less the reformats of a study whose original is there."""
    kept = []
    for study in _studies([series for series in found if not series.other_kind]):
        originals = [series for series in study if not series.typical.is_reformat]
        has_source = any(series.typical.slice_spacing_mm <= _MAX_SOURCE_SPACING_MM for series in originals)
        kept += originals if has_source else study
    return kept


def t1_addresses(found: list[Series]) -> Iterator[str]:
    """An address for each T1 series, and for each study without one an address that reading will refuse."""
    if len(found) == 1:
        yield found[0].home
        return
    series_under = Counter(str(parent) for series in found for parent in _lineage(series.home))
    for study in _studies(found):
        if candidates := t1_series(study):
            yield from (series.address for series in candidates)
            continue
        home = common_home([header for series in study for header in series.headers])
        # A folder shared with another study would be read as that study's T1.
        yield home if series_under[home] == len(study) else max(study, key=lambda series: series.slices).address


def named_series(place: str, label: str, found: list[Series]) -> list[Series]:
    """The series that ``place#label`` may mean, by its label or only its number."""
    exact = [series for series in found if series.label == label and PurePath(series.home) == PurePath(place)]
    return exact or [series for series in found if label in (series.label, series.label.split("_")[0])]


def choose_series(address: str, place: str, label: str, found: list[Series]) -> Series:
    """The series that ``place#label`` names, or the one T1 series there."""
    chosen = named_series(place, label, found) if label else found
    if not chosen:
        raise ScanRefused(address, f"there is no series {label!r}. It holds: {describe_series(found) or 'no DICOM'}.")
    candidates = [series for series in t1_series(chosen) if not series.unfit]
    if not candidates:
        raise ScanRefused(
            address,
            f"no T1-weighted volume to score, only: {describe_series(chosen)}. "
            "Give the whole 3D T1 series (such as MPRAGE), taken without a contrast agent.",
        )
    for series in candidates:
        if series.damaged:
            raise ScanRefused(address, _damage(series.headers))
    if len(candidates) > 1:
        raise ScanRefused(
            address,
            f"{len(candidates)} T1 series where one is expected: {describe_series(candidates)}. "
            f"Name one, as in {candidates[0].address}",
        )
    return candidates[0]


def _damage(files: list[Header]) -> str:
    name = PurePath(files[0].address).name
    more = f" ({len(files)} files in its folder cannot be read)" if len(files) > 1 else ""
    if name.lower().endswith(".gz"):
        return f"{name}{more}: a gzipped DICOM file is not opened. Unpack the series and give the folder."
    state = "truncated or damaged" if files[0].size_bytes else "empty, so the copy was truncated"
    return f"{name}{more}: the file is {state}. Download or copy it again."


def _studies(found: list[Series]) -> list[list[Series]]:
    return grouped(found, lambda series: (series.typical.patient_id, series.typical.study_uid))


def describe_series(found: list[Series]) -> str:
    names = [f"{series.label} ({series.unfit})" if series.unfit else series.label for series in found]
    more = f" and {len(names) - _MAX_LISTED} more" if len(names) > _MAX_LISTED else ""
    return "; ".join(names[:_MAX_LISTED]) + more


def _lineage(address: str) -> list[PurePath]:
    return [PurePath(address), *PurePath(address).parents]
