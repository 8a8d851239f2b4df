"""Score an upload as it comes: its one usable scan, or the one that the user names."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alzoo.errors import ScanRefused
from alzoo.imaging.formats.dicom_choice import t1_series
from alzoo.imaging.reading import read_scan
from alzoo.imaging.survey import survey
from alzoo.reports.captions import scan_title
from alzoo.service.models import Model
from alzoo.service.patients import Row, header_columns

MAX_SCANS = 64
REFORMAT = "it is a reformat of another series."


@dataclass
class _Found:
    """A series or volume of the upload. ``name`` is its address below the upload, and ``reason`` why it is unusable."""

    address: str
    name: str
    row: Row
    reason: str = ""


def score_upload(model: Model, folder: Path, files: list[Path], wanted: str, *, explain: bool) -> dict[str, Any]:
    """The answer for the one usable scan among ``files``, or the one named ``wanted``, with a list of all of them."""
    place = files[0] if len(files) == 1 else folder
    scans = _find(place, folder)
    candidates = [scan for scan in scans if not scan.reason]
    if len(candidates) > MAX_SCANS:
        reason = f"It holds {len(candidates):,} scans, and the limit is {MAX_SCANS}. Send one study, or use --archive."
        return model.refusal({"image": place.name}, reason) | {"scans": []}
    if len(candidates) > 1:
        _rule_out_by_voxels(model, candidates, folder)

    chosen = [scan for scan in candidates if not scan.reason and wanted in ("", scan.name)]
    answer = _score(model, chosen[0], folder, explain) if len(chosen) == 1 else None
    answer = answer or model.refusal({"image": place.name}, _why_none(scans))
    return answer | {"scans": [{"scan": s.name, "label": scan_title(s.row), "reason": s.reason} for s in scans]}


def _find(place: Path, folder: Path) -> list[_Found]:
    def found(address: str, columns: Row, reason: str = "") -> _Found:
        name = _below(folder, address).replace(os.sep, "/")
        if place == folder:
            return _Found(address, name, {"image": name} | columns, reason)
        inside_zip = {"series": name.removeprefix(f"{place.name}/")} if name != place.name else {}
        return _Found(address, name, {"image": place.name} | inside_zip | columns, reason)

    content = survey(str(place))
    scans = []
    t1 = {series.address for series in t1_series(content.series)}
    for series in content.series:
        ruled_out = "" if series.address in t1 else f"it is {series.unfit}." if series.unfit else REFORMAT
        # Reading a lone series gives a fuller reason, with the fix.
        scans.append(found(series.address, header_columns(series.typical), ruled_out if content.series[1:] else ""))
    scans += [found(address, {}) for address in (*content.volumes, *content.unreadable)]
    titles = Counter(scan_title(scan.row) for scan in scans)
    for scan in scans:
        if titles[scan_title(scan.row)] > 1:
            scan.row["series"] = scan.name
    return scans or [found(str(place), {})]


def _rule_out_by_voxels(model: Model, candidates: list[_Found], folder: Path) -> None:
    """Only the voxels tell a T2 NIfTI file, a cut-off head, or a converted copy of a series."""
    first: dict[str, _Found] = {}
    for scan in candidates:
        try:
            image = read_scan(scan.address)
            model.predictor.prepare(image)
        except ScanRefused as refusal:
            scan.reason = _below(folder, refusal.reason)
        else:
            if (original := first.setdefault(image.digest, scan)) is not scan:
                scan.reason = f"it is a copy of {scan_title(original.row)}."


def _score(model: Model, scan: _Found, folder: Path, explain: bool) -> dict[str, Any] | None:
    try:
        return model.answer(scan.address, scan.row, explain=explain) | {"scan": scan.name}
    except ScanRefused as refusal:
        scan.reason = _below(folder, refusal.reason)
        return None


def _why_none(scans: list[_Found]) -> str:
    if usable := [scan.name for scan in scans if not scan.reason]:
        return f"Choose a scan: send the upload again with the parameter `scan` set to one of {', '.join(usable)}"
    if len(scans) == 1:
        return scans[0].reason
    return f"None of its {len(scans)} scans can be scored, for the reasons listed. Send a whole 3D T1 series."


def _below(folder: Path, text: str) -> str:
    """An address, or a message with one, without the upload's place on the server."""
    return text.replace(f"{folder}{os.sep}", "").replace(str(folder), folder.name)
