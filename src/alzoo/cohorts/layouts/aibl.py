"""AIBL. Its ids are plain numbers that ADNI also uses, so we write them as ``AIBL_<number>``."""

import re

from alzoo.cohorts.ids import study_id
from alzoo.cohorts.inventory import Assessment, Image, Inventory, Omission, Who
from alzoo.cohorts.layouts import ida
from alzoo.cohorts.layouts.adni_visits import STAGE_CODES, add_demographics
from alzoo.cohorts.sources import Sources
from alzoo.cohorts.study_table import StudyTable
from alzoo.cohorts.timeline import session_offset_days

_TREE = rf".*/(?P<rid>\d+){ida.TREE}"


def read(sources: Sources, inventory: Inventory) -> None:
    has_tables = any(map(_is_aibl, sources.tables))
    # Other studies in the same archive also number their participants, so something must say AIBL.
    pattern = re.compile(_TREE if has_tables else rf"(?i:(?=.*aibl)){_TREE}")
    found = [
        (Image(who=_who(match["rid"]), dataset="AIBL", source=scan.address), ida.series_of(scan))
        for scan, match in sources.take_scans(pattern)
    ]
    ida.add_images(found, inventory)
    _read_visits(sources, inventory)
    for sheet in sources.take_tables("rid", "ptgender", where=_is_aibl):
        add_demographics(sheet, [who for who, _ in _visit_keys(sheet)], inventory)


def _read_visits(sources: Sources, inventory: Inventory) -> None:
    """The table of diagnoses has no dates. They come from the MRI tables or, failing those, from any other."""
    diagnoses = list(sources.take_tables("rid", "viscode", "dxcurren", where=_is_aibl))
    others = sources.take_tables("rid", "viscode", "examdate cdglobal mmscore", where=_is_aibl)
    dates: dict[tuple[Who, str], str] = {}
    scores: dict[tuple[Who, str], dict[str, str]] = {}
    for sheet in [*sorted(others, key=lambda sheet: "mri" not in _name(sheet.address)), *diagnoses]:
        columns = sheet.dates("examdate", usual="mdy"), sheet.figures("cdglobal"), sheet.figures("mmscore")
        for key, date, cdr, mmse in zip(_visit_keys(sheet), *columns, strict=True):
            dates[key] = dates.get(key) or date
            scores.setdefault(key, {}).update({name: cell for name, cell in (("CDR", cdr), ("MMSE", mmse)) if cell})
    for sheet in diagnoses:
        rows = zip(sheet.lines, _visit_keys(sheet), sheet.codes("dxcurren"), sheet.codes("siteid"), strict=True)
        for line, (who, visit), code, site in rows:
            inventory.people[who].describe(site=site and f"AIBL_{site}")
            if code and code not in STAGE_CODES:
                inventory.left_out.append(Omission(line, who.id, "a diagnosis that is not understood", code))
            inventory.assessments.append(
                Assessment(
                    who=who,
                    dataset="AIBL",
                    source=line,
                    date=dates[who, visit],
                    offset_days=session_offset_days(visit),
                    diagnosis=STAGE_CODES.get(code, ""),
                    columns={"session_id": visit} | scores[who, visit],
                )
            )


def _name(address: str) -> str:
    return address.rpartition("/")[2].lower()


def _is_aibl(address: str) -> bool:
    return "aibl" in _name(address)


def _who(rid: str) -> Who:
    return Who(study_id(f"AIBL_{rid}")[1])


def _visit_keys(sheet: StudyTable) -> list[tuple[Who, str]]:
    return [(_who(rid), code.lower()) for rid, code in zip(sheet.digits("rid"), sheet.text("viscode"), strict=True)]
