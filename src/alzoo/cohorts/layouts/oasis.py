"""OASIS-1 and OASIS-2. They give a Clinical Dementia Rating and no MCI: 0 is NC, and 0.5 or more is DAT."""

import re

from alzoo.cohorts.inventory import Assessment, Image, Inventory, Omission, Who
from alzoo.cohorts.sources import Sources
from alzoo.cohorts.study_table import StudyTable

_SESSION = re.compile(r".*(?P<id>OAS(?P<study>[12])_\d{4})_(?P<session>MR\d+)", re.IGNORECASE)
# The images of one session, best first: the average of its repeats, a repeat, the user's own file, atlas space.
_KINDS = [re.compile(kind, re.IGNORECASE) for kind in ("sbj_111", r"mpr-\d", r"^(?!.*t88)OAS", "t88_gfc", "t88_masked")]
_ATLAS_RANK = 3


def read(sources: Sources, inventory: Inventory) -> None:
    best: dict[tuple[Who, str], int] = {}
    for scan, match in sources.take_scans(_SESSION):
        name, session = scan.file.rpartition("/")[2], match["session"].upper()
        image = Image(who=Who(match["id"].upper()), dataset=f"OASIS-{match['study']}", source=scan.address)
        rank = next((rank for rank, kind in enumerate(_KINDS) if kind.search(name)), None)
        if rank is None or "seg" in name.lower():
            inventory.leave_out(image, "not a T1 head, by its name", name)
            continue
        image.session, image.acquisition, image.rank = session, session, rank
        inventory.images.append(image)
        best[image.who, session] = min(rank, best.get((image.who, session), rank))
    if in_atlas_space := sum(rank >= _ATLAS_RANK for rank in best.values()):
        inventory.note(f"OASIS-1 images that are in atlas space (T88) and need --prepared: {in_atlas_space}.")
    for sheet in sources.take_tables("id mriid", "cdr", "mf"):
        _read_table(sheet, inventory)


def stage_of_rating(cdr: float | None) -> str:
    return "" if cdr is None else "DAT" if cdr > 0 else "NC"


def _read_table(sheet: StudyTable, inventory: Inventory) -> None:
    kept = {name: sheet.figures(name.lower()) for name in ("age", "CDR", "MMSE", "nWBV")}
    kept["eTIV"] = sheet.text("etiv")
    columns = sheet.text("mriid", "id"), sheet.numbers("cdr"), sheet.digits("mrdelay", "delay"), sheet.sexes("mf")
    for row, (line, label, cdr, delay_days, sex) in enumerate(zip(sheet.lines, *columns, strict=True)):
        if not (match := _SESSION.match(label)):
            inventory.left_out.append(Omission(line, "", "not a session of OASIS", label))
            continue
        who, session = Who(match["id"].upper()), match["session"].upper()
        inventory.people[who].describe(sex=sex)
        inventory.assessments.append(
            Assessment(
                who=who,
                dataset=f"OASIS-{match['study']}",
                source=line,
                session=session,
                offset_days=0.0 if session == "MR1" else float(delay_days) if delay_days else None,
                diagnosis=stage_of_rating(cdr),
                columns={name: cells[row] for name, cells in kept.items()},
                expects_image=True,
            )
        )
