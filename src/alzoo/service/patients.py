"""Scans as a doctor picks them: by patient, in time order, each with a label of its own and a number that lasts."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import pandas as pd

from alzoo.cohorts.identity import certain_people
from alzoo.cohorts.timeline import timeline
from alzoo.imaging.formats.dicom_headers import Header

Row = dict[str, str]
_LISTED = ("image", "session_id", "date", "age", "diagnosis")
_NAMING = ("image", "participant_id", "dataset", "session_id", "date")


def scan_number(row: Row) -> int:
    """It stays as other scans come and go, and changes if the file is given to another patient or visit."""
    digest = hashlib.sha256(json.dumps([row.get(name, "") for name in _NAMING]).encode()).digest()
    return int.from_bytes(digest[:8]) >> 11  # JavaScript's integers have 53 bits


def header_columns(header: Header) -> Row:
    """What a DICOM header says of whose scan it is, and which."""
    return {"participant_id": header.patient_id, "date": header.date, "series": header.label.replace("_", " ")}


def list_patients(rows: Sequence[Row]) -> list[dict[str, Any]]:
    """Each patient's id and scans, oldest first. A scan with no participant is listed under its own name."""
    scans = defaultdict(list)
    for row, name in zip(rows, certain_people(pd.DataFrame(rows)), strict=True):
        scans[name or row["image"], bool(name)].append(row)
    return [{"participant_id": name, "scans": _list_scans(rows)} for (name, _), rows in sorted(scans.items())]


def _list_scans(rows: list[Row]) -> list[dict[str, Any]]:
    order = timeline(rows)
    times: Sequence[float | None] = order.times if order else [None] * len(rows)
    visits = [row.get("date") or row.get("session_id") or (row.get("age") and f"age {row['age']}") for row in rows]
    series = [row.get("series", "") for row in rows]
    counts = Counter(zip(visits, series, strict=True))
    scans = []
    for row, time, visit, name, file in zip(rows, times, visits, series, _shortest_names(rows), strict=True):
        if counts[visit, name] > 1 or not (visit or name):
            name = f"{name} {file}".lstrip()
        label = ", ".join(filter(None, (visit, name)))
        listed = {column: row.get(column, "") for column in _LISTED}
        listed |= {"visit": visit or "", "series": name, "label": label}
        scans.append({"number": scan_number(row), **listed, "time": time})
    return sorted(scans, key=lambda scan: (scan["time"] or 0, not scan["visit"], scan["label"]))


def _shortest_names(rows: list[Row]) -> list[str]:
    """For each scan, as little of the end of its path as tells it from the others."""
    paths = [row["image"].split("/") for row in rows]
    endings = [["/".join(parts[-depth:]) for depth in range(1, len(parts) + 1)] for parts in paths]
    counts = Counter(ending for choices in endings for ending in choices)
    return [next((ending for ending in choices if counts[ending] == 1), choices[-1]) for choices in endings]
