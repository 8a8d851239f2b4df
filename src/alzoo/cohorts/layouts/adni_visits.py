"""ADNI's diagnoses and demographics: DXSUM, ADNIMERGE, PTDEMOG and Study_Entry, of any phase."""

import re

import pandas as pd

from alzoo.cohorts import vocabulary
from alzoo.cohorts.inventory import Assessment, Inventory, Omission, Who
from alzoo.cohorts.sources import Sources
from alzoo.cohorts.study_table import StudyTable
from alzoo.cohorts.subgroups import DAYS_PER_YEAR, OTHER_DEMENTIA, STAGES
from alzoo.cohorts.timeline import calendar_day, session_offset_days

STAGE_CODES = {"1": "NC", "2": "MCI", "3": "DAT"}
_DIAGNOSIS_KEYS = ("dx", "diagnosis", "dxchange", "dxcurren")
_CHANGE_CODES = STAGE_CODES | {"4": "MCI", "5": "DAT", "6": "DAT", "7": "NC", "8": "MCI", "9": "NC"}


def read(sources: Sources, inventory: Inventory, ptids: set[str]) -> None:
    """``ptids`` are the participants with images, by which a table that has only RIDs is matched."""
    by_rid = {int(ptid.rpartition("_")[2]): ptid for ptid in ptids}
    for sheet in sources.take_tables("rid ptid", "examdate", "dx"):
        people = _participants(sheet, by_rid)
        _add_visits(sheet, people, _stages(sheet.text("dx"), {}), inventory, fallback=True)
        _read_baselines(sheet, people, inventory)
    for sheet in sources.take_tables("rid ptid", "examdate", "diagnosis dxcurren dxchange"):
        _add_visits(sheet, _participants(sheet, by_rid), _dxsum_diagnoses(sheet), inventory, fallback=False)
    for sheet in sources.take_tables("rid ptid", "ptgender", "ptdob ptdobyy"):
        add_demographics(sheet, _participants(sheet, by_rid), inventory)
    for sheet in sources.take_tables("subjectid", "entryresearchgroup"):
        for ptid, group in zip(sheet.text("subjectid"), sheet.enrolment_groups("entryresearchgroup"), strict=True):
            inventory.people[Who(ptid.upper())].describe(enrolment_group=group)


def add_demographics(sheet: StudyTable, people: list[Who], inventory: Inventory) -> None:
    """Sex and birth from a PTDEMOG table. Only the year of birth is used, so ages are good to half a year."""
    for who, sex, birth in zip(people, sheet.sexes("ptgender"), sheet.text("ptdobyy", "ptdob"), strict=True):
        person = inventory.people[who]
        person.describe(sex=sex)
        if person.birth_day is None and (year := re.search(r"(?<!\d)(19|20)\d\d(?!\d)", birth)):
            person.birth_day = calendar_day(f"{year[0]}-07-01")


def _participants(sheet: StudyTable, by_rid: dict[int, str]) -> list[Who]:
    return [
        Who(ptid.upper() or (by_rid.get(int(rid), f"RID {rid}") if rid else ""))
        for ptid, rid in zip(sheet.text("ptid"), sheet.digits("rid"), strict=True)
    ]


def _stages(cells: list[str], codes: dict[str, str]) -> list[str]:
    """Stages from codes or from text. Of a change, such as ``Conversion: MCI to Dementia``, the end counts."""
    ends = {cell: codes.get(cell) or re.split(r"(?i) to |:", cell)[-1].strip() for cell in set(cells)}
    stages = vocabulary.diagnoses(pd.Series([ends[cell] for cell in cells], dtype=str))
    return stages.where(stages.isin(STAGES), "").tolist()


def _dxsum_diagnoses(sheet: StudyTable) -> list[str]:
    rows = zip(
        _stages(sheet.codes("diagnosis"), STAGE_CODES),
        _stages(sheet.codes("dxchange"), _CHANGE_CODES),
        _stages(sheet.codes("dxcurren"), STAGE_CODES),
        sheet.codes("dxddue"),
        sheet.codes("dxothdem"),  # ADNI1's mark for the same
        strict=True,
    )
    diagnoses = []
    for *stages, cause, other in rows:
        stage = next(filter(None, stages), "")
        is_other = cause == "2" or "other" in cause.lower() or other.lower() in ("1", "yes")
        diagnoses.append(OTHER_DEMENTIA if stage == "DAT" and is_other else stage)
    return diagnoses


def _add_visits(
    sheet: StudyTable, people: list[Who], diagnoses: list[str], inventory: Inventory, *, fallback: bool
) -> None:
    rows = zip(sheet.lines, people, diagnoses, sheet.dates("examdate"), sheet.text("viscode2", "viscode"), strict=True)
    for (line, who, diagnosis, date, code), written in zip(rows, sheet.text(*_DIAGNOSIS_KEYS), strict=True):
        if written and not diagnosis:
            inventory.left_out.append(Omission(line, who.id, "a diagnosis that is not understood", written))
        elif who.id and diagnosis:
            # The code is not the visit's `session`: phases reuse codes, so scans are joined by date.
            visit = Assessment(who=who, dataset="ADNI", source=line, date=date, diagnosis=diagnosis, fallback=fallback)
            visit.offset_days = session_offset_days(code)
            visit.columns["session_id"] = code
            inventory.assessments.append(visit)


def _read_baselines(sheet: StudyTable, people: list[Who], inventory: Inventory) -> None:
    """ADNIMERGE repeats the age at baseline on every row, so it gives a birthday rather than the age at a visit."""
    groups = [  # ADNI1 enrolled people as MCI, and ADNIMERGE renames them
        "MCI" if (group, phase.upper()) == ("LMCI", "ADNI1") else group
        for group, phase in zip(sheet.enrolment_groups("dxbl"), sheet.text("origprot"), strict=True)
    ]
    dates = [
        baseline or (date if code.lower() == "bl" else "")
        for baseline, date, code in zip(
            sheet.dates("examdatebl"), sheet.dates("examdate"), sheet.text("viscode"), strict=True
        )
    ]
    for who, group, sex, age, date in zip(
        people, groups, sheet.sexes("ptgender"), sheet.numbers("age"), dates, strict=True
    ):
        person = inventory.people[who]
        person.describe(sex=sex, enrolment_group=group)
        if age is not None and date:
            person.birth_day = calendar_day(date) - age * DAYS_PER_YEAR
