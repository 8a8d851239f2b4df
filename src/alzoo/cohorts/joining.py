"""Turn what the readers found into the rows of a cohort table."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TypeVar

import pandas as pd

from alzoo.cohorts.inventory import Assessment, Event, Image, Inventory, Omission, Who
from alzoo.cohorts.labelling import Participant
from alzoo.cohorts.subgroups import OTHER_DEMENTIA, STAGES, FollowUp
from alzoo.cohorts.table import COLUMNS
from alzoo.errors import AlzooError

_NOT_IN_HISTORY = "is not part of the history."
_E = TypeVar("_E", bound=Event)


def join(inventory: Inventory, *, window_days: float, follow_up: FollowUp, keep_unlabelled: bool) -> pd.DataFrame:
    """One row for each acquisition. What gets no row is added to ``inventory.left_out``.

    A scan without a diagnosis is left out if its dataset has diagnoses. If there is no scan at all, each visit gets a
    row with an empty ``image``.
    """
    visits_of = _by_participant(inventory.assessments)
    images_of = _by_participant(_best_copies(inventory) or _imageless_rows(inventory))
    diagnosed = inventory.diagnosed_datasets()
    ids = _distinct_ids(images_of, inventory)
    rows, unordered = [], 0
    for who, images in images_of.items():
        person, visits = inventory.people[who], visits_of.pop(who, [])
        if person.diagnosis and not any(visit.diagnosis for visit in visits):
            for image in images:
                if image.assessment is None:
                    image.diagnose(person.diagnosis)
        participant = Participant(person, images, visits if inventory.images else [], window_days)
        for image in images:
            row, unlabelled = participant.row(image, follow_up)
            if unlabelled and image.dataset in diagnosed and not (keep_unlabelled or image.always_kept):
                inventory.leave_out(image, unlabelled.reason, unlabelled.detail)
            else:
                rows.append(row | {"participant_id": ids[who]})
        if inventory.images:
            _report_visits(participant, images, visits, inventory)
        diagnoses = [*visits, *filter(None, (image.assessment for image in images))]
        if who.id and any(visit.diagnosis in STAGES for visit in diagnoses):
            for visit in [visit for visit in diagnoses if visit.diagnosis not in ("", *STAGES, OTHER_DEMENTIA)]:
                inventory.leave_out(visit, "a diagnosis that is not understood", f"{visit.diagnosis} {_NOT_IN_HISTORY}")
        unordered += bool(who.id) and participant.unordered
    for who, visits in visits_of.items():
        for visit in [visit for visit in visits if visit.expects_image]:
            inventory.leave_out(visit, "a row without a scan")
        if not any(visit.expects_image or visit.history_only for visit in visits):
            inventory.left_out.append(Omission(visits[0].source, who.id, "a participant without a usable scan"))
    if unordered:
        inventory.note(
            f"Participants with no subgroup, because their diagnosis changes and nothing gives the order: {unordered}."
        )
    return _table(rows)


def _by_participant(events: Iterable[_E]) -> dict[Who, list[_E]]:
    groups = defaultdict(list)
    for event in events:
        groups[event.who].append(event)
    return dict(groups)


def _best_copies(inventory: Inventory) -> list[Image]:
    by_address: dict[str, Image] = {}
    by_acquisition: dict[tuple[Who, str], Image] = {}
    for image in sorted(inventory.images, key=lambda image: (image.rank, image.source)):
        if (first := by_address.setdefault(image.source, image)) is not image:
            _check_repeat(first, image, inventory)
        elif (best := by_acquisition.setdefault((image.who, image.acquisition or image.source), image)) is not image:
            inventory.leave_out(image, "another copy of an acquisition", f"Kept {best.source}")
    return list(by_acquisition.values())


def _check_repeat(first: Image, again: Image, inventory: Inventory) -> None:
    claims = [(i.who.id, i.assessment.diagnosis if i.assessment else "") for i in (first, again)]
    if claims[0] != claims[1]:
        one, other = (" ".join(claim).strip() for claim in claims)
        raise AlzooError(f"{first.source} is listed twice, as {one} and as {other}. Remove the wrong row.")
    inventory.leave_out(again, "listed twice")


def _imageless_rows(inventory: Inventory) -> list[Image]:
    """The visits, if the sources are tables alone. Images that were all left out are an error instead."""
    if inventory.has_images:
        return []
    rows: list[Image] = []
    for visits in _by_participant(inventory.assessments).values():
        best = [visit for visit in visits if not visit.fallback] or visits
        rows += map(_imageless, [visit for visit in best if visit.session or visit.diagnosis] or best[:1])
    return rows


def _imageless(visit: Assessment) -> Image:
    return Image(
        who=visit.who,
        dataset=visit.dataset,
        source="",
        session=visit.session,
        date=visit.date,
        offset_days=visit.offset_days,
        columns=visit.columns,
        assessment=visit if visit.diagnosis else None,
        always_kept=True,
    )


def _distinct_ids(people: Iterable[Who], inventory: Inventory) -> dict[Who, str]:
    """Put the dataset before an id that two named datasets use, since they mean different people by it."""
    uses = Counter(who.id for who in people if who.scope)
    if clashes := sum(count > 1 for count in uses.values()):
        inventory.note(f"Ids that several datasets use, now prefixed with the dataset: {clashes}.")
    return {who: f"{who.scope}_{who.id}" if who.scope and uses[who.id] > 1 else who.id for who in people}


def _report_visits(
    participant: Participant, images: list[Image], visits: list[Assessment], inventory: Inventory
) -> None:
    scanned = {id(visit) for image in images for visit in participant.visits_in(image.session)}
    for visit in visits:
        if visit.expects_image and id(visit) not in scanned:
            inventory.leave_out(visit, "a row without a scan", "Its diagnosis still counts in the history.")
    if not participant.unordered:
        for visit in participant.undated:
            inventory.leave_out(visit, "a diagnosis without a date", f"{visit.diagnosis} {_NOT_IN_HISTORY}")


def _table(rows: list[dict[str, str]]) -> pd.DataFrame:
    rows.sort(key=lambda row: [row[name] for name in ("dataset", "participant_id", "date", "session_id", "image")])
    filled = dict.fromkeys(name for row in rows for name, cell in row.items() if cell)
    names = [name for name in COLUMNS if name in filled or name in ("image", "participant_id")]
    names += [name for name in filled if name not in COLUMNS]
    return pd.DataFrame({name: [row.get(name, "") for row in rows] for name in names}, dtype=str)
