"""OASIS-3, which counts days from each participant's entry and has no calendar dates."""

import re
from collections.abc import Iterator

from alzoo.cohorts.inventory import Assessment, Image, Inventory, Omission, Who
from alzoo.cohorts.sources import Sources
from alzoo.cohorts.study_table import StudyTable
from alzoo.cohorts.subgroups import DAYS_PER_YEAR, OTHER_DEMENTIA
from alzoo.cohorts.timeline import session_key

_SCAN = re.compile(r".*(OAS3\d{4})_(?:MR_|sess?-)d(-?\d+)")
_LABEL = re.compile(r"(OAS3\d{4})_\w+_d(-?\d+)", re.IGNORECASE)
_LABEL_KEYS = ("oasissessionlabel", "adrcadrcclinicaldataid")
# The clinician's text; the first match counts. OASIS-3 has no MCI, and its uncertain impairment is the nearest thing.
_WORDINGS = [
    (re.compile(pattern, re.IGNORECASE), diagnosis)
    for pattern, diagnosis in [
        (r"^(cognitively normal|no dementia)", "NC"),
        (r"^(unc|0[.,]5 in memory|incipient|mci)", "MCI"),
        (r"cannot be primary|^(non.?ad|dlbd|vascular|frontotemporal|dementia/pd)", OTHER_DEMENTIA),
        (r"^(ad dem|dat\b)", "DAT"),
    ]
]


def read(sources: Sources, inventory: Inventory) -> None:
    for scan, match in sources.take_scans(_SCAN):
        session, name = f"d{match[2]}", scan.file.rpartition("/")[2]
        image = Image(who=Who(match[1]), dataset="OASIS-3", source=scan.address, session=session)
        image.offset_days, image.acquisition = float(match[2]), session_key(session)
        if "t1w." in name.lower():
            inventory.images.append(image)
        else:
            inventory.leave_out(image, "not a T1 head, by its name", name)
    for sheet in sources.take_tables(" ".join(_LABEL_KEYS), "dx1 cdrtot cdr"):
        diagnoses = map(diagnosis_of, sheet.text("dx1"), sheet.numbers("cdrtot", "cdr"))
        _add_visits(sheet, diagnoses, inventory, fallback=False)
    for sheet in sources.take_tables(" ".join(_LABEL_KEYS), "normcog", "demented"):
        _add_visits(sheet, _form_d1_diagnoses(sheet), inventory, fallback=True)
    for sheet in sources.take_tables("oasisid", "ageatentry"):
        for name, age, sex in zip(
            sheet.text("oasisid"), sheet.numbers("ageatentry"), sheet.sexes("gender"), strict=True
        ):
            person = inventory.people[Who(name.upper())]
            person.describe(sex=sex)
            person.entry_age = age
    for sheet in sources.take_tables("label", "manufacturersmodelname"):
        scanners = dict(zip(sheet.text("label"), sheet.text("manufacturersmodelname"), strict=True))
        for image in inventory.images:
            if scanner := scanners.get(f"{image.who.id}_MR_{image.session.removeprefix('ses-')}"):
                image.columns["scanner"] = scanner


def diagnosis_of(wording: str, cdr: float | None) -> str:
    """From the clinician's wording or, where there is none, from the Clinical Dementia Rating."""
    if wording:
        return next((diagnosis for pattern, diagnosis in _WORDINGS if pattern.search(wording)), "")
    return "" if cdr is None else "NC" if cdr == 0 else "MCI" if cdr < 1 else "DAT"


def _form_d1_diagnoses(sheet: StudyTable) -> Iterator[str]:
    def ticked(*keys: str) -> list[bool]:
        return ["1" in cells for cells in zip(*map(sheet.codes, keys), strict=True)]

    impaired, alzheimers = ticked("mciamem", "mciaplus", "mcinon1", "mcinon2"), ticked("probad", "possad", "alzdis")
    for normal, demented, mci, ad in zip(ticked("normcog"), ticked("demented"), impaired, alzheimers, strict=True):
        yield "NC" if normal else ("DAT" if ad else OTHER_DEMENTIA) if demented else "MCI" if mci else ""


def _add_visits(sheet: StudyTable, diagnoses: Iterator[str], inventory: Inventory, *, fallback: bool) -> None:
    columns = sheet.text("dx1"), sheet.figures("cdrtot", "cdr"), sheet.figures("mmse"), sheet.numbers("ageatvisit")
    for line, label, diagnosis, wording, cdr, mmse, age in zip(
        sheet.lines, sheet.text(*_LABEL_KEYS), diagnoses, *columns, strict=True
    ):
        if not (match := _LABEL.fullmatch(label)):
            inventory.left_out.append(Omission(line, "", "not a session of OASIS", label))
            continue
        visit = Assessment(who=Who(match[1].upper()), dataset="OASIS-3", source=line, diagnosis=diagnosis)
        visit.offset_days, visit.fallback = float(match[2]), fallback
        visit.columns = {"session_id": f"d{match[2]}", "CDR": cdr, "MMSE": mmse}
        if age is not None:
            inventory.people[visit.who].entry_age = age - visit.offset_days / DAYS_PER_YEAR
        if wording and not diagnosis:
            inventory.leave_out(visit, "a diagnosis that is not understood", wording)
        else:
            inventory.assessments.append(visit)
