"""ADNI's images, and the tables that list them."""

import re
from typing import NamedTuple

from alzoo.cohorts.inventory import Image, Inventory, Omission, Who
from alzoo.cohorts.layouts import adni_visits, ida
from alzoo.cohorts.sources import Sources
from alzoo.cohorts.study_table import StudyTable

_PTID = re.compile(r".*(?<!\d)(\d{3}_S_\d{4,5})(?!\d)", re.IGNORECASE)
# The collection CSV, the search export, All_Images, Key_MRI, MRILIST and MPRAGEMETA.
_IMAGE_ID = ("imagedataid", "imageid", "imageuid")
_SUBJECT = ("subject", "subjectid")
_DATE = ("acqdate", "studydate", "imagedate", "scandate")
_DESCRIPTION = ("description", "imagedescription", "seriesdescription", "sequence")


class _Listed(NamedTuple):
    line: str
    ptid: str
    series: ida.Series
    columns: dict[str, str]


def read(sources: Sources, inventory: Inventory) -> None:
    def is_ours(address: str) -> bool:  # a user's own table may have the same columns
        return sources.mentions(address, r"^\d{3}[sp]\d{4,5}$|^imagedataid$")

    listed: dict[str, _Listed] = {}
    for sheet in sources.take_tables(" ".join(_IMAGE_ID), " ".join(_SUBJECT), " ".join(_DATE), where=is_ours):
        _read_image_list(sheet, listed, inventory)
    found, present = [], set()
    for scan, match in sources.take_scans(_PTID):
        who, series = Who(match[1].upper()), ida.series_of(scan)
        image = Image(who=who, dataset="ADNI", source=scan.address, columns={"site": who.id[:3]})
        present.add(series.image_id)
        if row := listed.get(series.image_id):
            if row.ptid != who.id:
                inventory.leave_out(image, "listed under another participant", f"{row.ptid} in {row.line}")
                continue
            _complete(series, row.series)
            image.columns |= row.columns
        found.append((image, series))
    ida.add_images(found, inventory)

    for image_id, row in listed.items():
        if image_id not in present and row.series.is_t1:
            inventory.left_out.append(Omission(row.line, row.ptid, "a row without a scan", f"Image I{image_id}"))
    adni_visits.read(sources, inventory, {image.who.id for image, _ in found})


def _read_image_list(sheet: StudyTable, listed: dict[str, _Listed], inventory: Inventory) -> None:
    rows = zip(
        sheet.lines,
        sheet.digits(*_IMAGE_ID),
        sheet.text(*_SUBJECT),
        sheet.dates(*_DATE, usual="mdy"),
        sheet.text(*_DESCRIPTION),
        sheet.digits("seriesid"),
        sheet.text("seriestype"),
        sheet.text("imagevisit", "visit"),
        sheet.figures("age"),
        sheet.sexes("sex"),
        sheet.enrolment_groups("group", "researchgroup"),
        strict=True,
    )
    for line, image_id, ptid, date, description, series_id, kind, visit, age, sex, group in rows:
        if not _PTID.match(ptid):  # a phantom, or another study of the same archive
            continue
        ptid = ptid.upper()
        series = ida.Series(image_id, series_id, description, date, listed_as_t1=kind.lower() == "t1w")
        # A bare number is the archive's own counter, and an age of 0 its way to say unknown.
        cells = {"session_id": "" if visit.isdecimal() else visit, "age": "" if age == "0" else age}
        if image_id:
            row = listed.setdefault(image_id, _Listed(line, ptid, series, {}))
            _complete(row.series, series)
            row.columns.update({name: cell for name, cell in cells.items() if cell})
        inventory.people[Who(ptid)].describe(sex=sex, enrolment_group=group)


def _complete(series: ida.Series, other: ida.Series) -> None:
    series.date = series.date or other.date
    series.description = series.description or other.description
    series.series_id = series.series_id or other.series_id
    series.listed_as_t1 |= other.listed_as_t1
