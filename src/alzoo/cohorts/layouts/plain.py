"""The user's own table with a row for each scan, and cohort tables written earlier."""

from alzoo.cohorts.ids import IdRule, study_id
from alzoo.cohorts.inventory import Image, Inventory, Omission, Who
from alzoo.cohorts.layouts.own_columns import OTHER_NAMES, canonical, records
from alzoo.cohorts.sources import Sources
from alzoo.cohorts.study_table import StudyTable
from alzoo.cohorts.table import require_filled
from alzoo.cohorts.timeline import session_offset_days
from alzoo.errors import ScanRefused
from alzoo.imaging.addresses import exists
from alzoo.imaging.sources import split_series


def read_named(sources: Sources, inventory: Inventory, ids: IdRule) -> None:
    """Read the tables that the user named, and each ``cohort.tsv``, which speaks for its whole folder."""
    folders = tuple(a.removesuffix("cohort.tsv") for a, named in sources.tables.items() if _speaks(a) and not named)
    seen: set[Who] = set()
    shared: set[Who] = set()
    for sheet in sources.take_tables(OTHER_NAMES["image"], where=lambda a: sources.tables[a] or _speaks(a)):
        people = _add(sheet, sources, inventory, ids, only_found=False)
        shared |= {who for who in people & seen if not study_id(who.id)[0]}
        seen |= people
    if shared:
        inventory.note(
            f"Ids that several tables share, taken to mean the same people: {len(shared)}. If they do not, give each "
            "table a dataset column."
        )
    for address in [address for address in sources.scans if address.startswith(folders)]:
        inventory.left_out.append(Omission(sources.scans.pop(address).address, "", "not in its folder's cohort.tsv"))
    for address in [a for a, named in sources.tables.items() if a.startswith(folders) and not named]:
        del sources.tables[address]


def read_found(sources: Sources, inventory: Inventory, ids: IdRule) -> None:
    """Read tables found inside the sources, for the scans that no layout has explained."""
    if sources.scans:
        for sheet in sources.take_tables(
            OTHER_NAMES["image"], f"{OTHER_NAMES['participant_id']} {OTHER_NAMES['diagnosis']}"
        ):
            _add(sheet, sources, inventory, ids, only_found=True)


def _speaks(address: str) -> bool:
    return address.endswith("/cohort.tsv")


def _add(sheet: StudyTable, sources: Sources, inventory: Inventory, ids: IdRule, *, only_found: bool) -> set[Who]:
    table = canonical(sheet, inventory)
    if "image" not in table:
        require_filled(table, "image", sheet.address)
    if only_found and not table["image"].isin(list(sources.scans)).any():
        return set()
    if "participant_id" not in table:
        written = sheet.text(*OTHER_NAMES["image"].split())
        table["participant_id"] = [path and ids.participant(path.replace("\\", "/")) for path in written]
    if ids.required:
        require_filled(table, "participant_id", sheet.address)
    inventory.has_images |= bool(table["image"].ne("").any())
    people: dict[str, Who] = {}
    for line, row in zip(sheet.lines, records(table), strict=True):
        study, name = study_id(row.pop("participant_id"))
        dataset = row.pop("dataset", "") or study
        # Within one table an id is one person, whatever the dataset column says.
        who = people.setdefault(name, Who(name, "" if study else dataset))
        address, diagnosis, session = row.pop("image"), row.pop("diagnosis", ""), row.pop("session_id", "")
        image = Image(who=who, dataset=dataset, source=address, session=session, date=row.pop("date", ""), columns=row)
        image.offset_days = session_offset_days(session)
        image.always_kept = True
        visit = image.diagnose(diagnosis)
        if "diagnosis" not in table:  # so a study's table may give it, whereas an empty cell stays empty
            image.assessment = None
        if sources.scans.pop(address, None) or (address and _exists(address)):
            inventory.images.append(image)
            continue
        visit.source, visit.history_only = line, True
        inventory.assessments.append(visit)
        remarks = [address and f"{address} was not found.", diagnosis and "Its diagnosis still counts in the history."]
        inventory.leave_out(visit, "a row without a scan", " ".join(remarks).strip())
    return set(people.values())


def _exists(address: str) -> bool:
    try:
        return exists(split_series(address)[0])
    except (ScanRefused, OSError):
        return False
