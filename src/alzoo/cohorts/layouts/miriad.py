"""MIRIAD, whose names give the diagnosis and the sex. A rescan is an acquisition of its own, and is kept."""

import re

from alzoo.cohorts.inventory import Image, Inventory, Who
from alzoo.cohorts.sources import Sources

_SESSION = re.compile(r".*miriad_(\d+)(?:_(?:AD|HC)_[MF])?_(\d+)_MR_(\d+)", re.IGNORECASE)
_PERSON = re.compile(r"miriad_(\d+)_(AD|HC)_([MF])(?![a-z])", re.IGNORECASE)


def read(sources: Sources, inventory: Inventory) -> None:
    ages = {}
    for sheet in sources.take_tables("label", "subject", "age", where=lambda a: sources.mentions(a, "miriad")):
        for label, subject, age in zip(sheet.text("label"), sheet.text("subject"), sheet.figures("age"), strict=True):
            _describe(f"{label} {subject}", inventory)
            if match := _SESSION.match(label):
                ages[int(match[1]), int(match[2])] = age
    for scan, match in sources.take_scans(_SESSION):
        _describe(scan.file, inventory)
        inventory.images.append(
            Image(
                who=Who(f"miriad_{match[1]}"),
                dataset="MIRIAD",
                source=scan.address,
                session=match[2],
                acquisition=f"{match[2]}_{match[3]}",
                columns={"age": ages.get((int(match[1]), int(match[2])), "")},
            )
        )


def _describe(name: str, inventory: Inventory) -> None:
    for number, group, sex in _PERSON.findall(name):
        person = inventory.people[Who(f"miriad_{number}")]
        person.diagnosis = "DAT" if group.upper() == "AD" else "NC"
        person.describe(sex=sex.upper())
