"""Tables of participants or sessions without images: those of BIDS, ClinicaDL's lists, and the user's own."""

from collections import defaultdict

import pandas as pd

from alzoo.cohorts.identity import match_people
from alzoo.cohorts.ids import study_id
from alzoo.cohorts.inventory import Assessment, Image, Inventory, Who
from alzoo.cohorts.layouts import oasis, oasis3
from alzoo.cohorts.layouts.own_columns import OTHER_NAMES, canonical, records
from alzoo.cohorts.sources import Sources
from alzoo.cohorts.study_table import StudyTable
from alzoo.cohorts.table import require_filled
from alzoo.cohorts.timeline import session_offset_days
from alzoo.cohorts.vocabulary import diagnoses, enrolment_groups
from alzoo.errors import AlzooError


def read(sources: Sources, inventory: Inventory) -> None:
    """Read the tables that the user named, and any other that has the columns participant_id and diagnosis."""

    def is_named(address: str) -> bool:  # and not one of ADNI's hundreds of other tables
        return sources.tables[address] and not sources.has_columns(address, "rid", "viscode")

    named = sources.take_tables(OTHER_NAMES["participant_id"], where=is_named)
    for sheet in [*named, *sources.take_tables("participantid", "diagnosis")]:
        add(sheet, inventory, dataset=None)


def add(
    sheet: StudyTable, inventory: Inventory, *, dataset: str | None, participant: str | None = None, scope: str = ""
) -> None:
    """Add a table's rows: as visits if they have a session or a date, otherwise as facts about a person.

    Args:
        sheet: The table.
        inventory: Where the rows go.
        dataset: The dataset, for ids of no known study; None to take it from the participant's images.
        participant: Whose table it is, if it has no column to say so.
        scope: See ``Who``.
    """
    table = canonical(sheet, inventory)
    if participant:
        table["participant_id"] = participant
    require_filled(table, "participant_id", sheet.address)
    if "diagnosis_sc" in table:  # Clinica's names, like the others here
        table["enrolment_group"] = enrolment_groups(table.pop("diagnosis_sc"))
    if "diagnosis_bl" in table:
        table["diagnosis_bl"] = diagnoses(table["diagnosis_bl"])
    scanned = [None] * len(table) if participant else _images_of(table, inventory, scope)
    ids = [study_id(name) for name in table.pop("participant_id").tolist()]
    is_oasis = any(study.startswith("OASIS") for study, _ in ids)
    ratings = sheet.numbers("cdrglobal", "cdr") if is_oasis else [None] * len(ids)
    rows = zip(sheet.lines, ids, records(table), ratings, sheet.numbers("agebl"), scanned, strict=True)
    for line, (study, name), row, cdr, entry_age, image in rows:
        who = Who(name, "" if study else scope)
        who, source_dataset = (image.who, image.dataset) if image else (who, study or dataset or "")
        diagnosis = _diagnosis(row, study, cdr)
        session, date = row.pop("session_id", ""), row.pop("date", "")
        person = inventory.people[who]
        visit = Assessment(who=who, dataset=source_dataset, source=line, diagnosis=diagnosis, fallback=bool(study))
        if session or date:
            visit.session, visit.date, visit.offset_days, visit.columns = (
                session,
                date,
                session_offset_days(session),
                row,
            )
            visit.expects_image = bool(session) and not participant
            inventory.assessments.append(visit)
            continue
        if diagnosis and person.diagnosis not in ("", diagnosis):
            raise AlzooError(
                f"{line}: {name} is {diagnosis} here and {person.diagnosis} elsewhere. Add a session_id or a date "
                "column that says which scans each is for."
            )
        person.describe(**row)
        person.diagnosis = diagnosis or person.diagnosis
        person.entry_age = person.entry_age if entry_age is None else entry_age
        visit.diagnosis = ""  # it holds for every scan; this visit only lets a row without any scan be reported
        if row.get("diagnosis_bl") and study == "OASIS-1":  # which has one assessment for each person
            person.diagnosis = row["diagnosis_bl"]
        inventory.assessments.append(visit)


def _images_of(table: pd.DataFrame, inventory: Inventory, scope: str) -> list[Image | None]:
    """For each row, an image of its participant: the one with its id, or else the only one whose id looks like it."""
    images = list({image.who: image for image in inventory.images if not scope or image.who.scope == scope}.values())
    owners = pd.DataFrame([image.who for image in images], columns=["participant_id", "dataset"])
    numbers, wanted = match_people(owners, table)
    alike = defaultdict(list)
    for number, image in zip(numbers, images, strict=True):
        alike[number].append(image)
    names = [study_id(name)[1] for name in table["participant_id"]]
    listed, found, respelt = set(names), list[Image | None](), {}
    for name, number in zip(names, wanted, strict=True):
        matches = [image for image in alike[number] if image.who.id in (name, f"sub-{name}")]
        if not matches and len(alike[number]) == 1:
            other = alike[number][0].who.id
            if listed.isdisjoint((other, other.removeprefix("sub-"))):  # or else it has a row of its own
                matches, respelt[name] = alike[number], other
        found.append(matches[0] if len(matches) == 1 else None)
    if respelt:
        example = " to ".join(next(iter(respelt.items())))
        inventory.note(
            f"Rows were joined to scans whose ids only look like theirs, as {example} ({len(respelt)} in all)."
        )
    return found


def _diagnosis(row: dict[str, str], study: str, cdr: float | None) -> str:
    """Clinica gives OASIS-3 no diagnosis, and OASIS-1 none at a rating of 0.5, so those come from the rating."""
    diagnosis = row.pop("diagnosis", "")
    if study == "OASIS-3":
        return diagnosis or oasis3.diagnosis_of(row.get("dx1", ""), cdr)
    return diagnosis or (oasis.stage_of_rating(cdr) if study.startswith("OASIS") else "")
