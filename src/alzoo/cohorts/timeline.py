"""The time order of one participant's scans and visits, whichever way the sources date them."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from alzoo.cohorts.inventory import Event, Who
from alzoo.cohorts.subgroups import DAYS_PER_YEAR
from alzoo.tables.numbers import to_number

Clock = Callable[[Event], float | None]

_ENTRY = dict.fromkeys(("sc", "scmri", "screen", "screening"), -1.0) | dict.fromkeys(("bl", "baseline"), 0.0)
_MONTH = DAYS_PER_YEAR / 12
_DAYS_IN = {"d": 1, "day": 1, "w": 7, "week": 7, "m": _MONTH, "mo": _MONTH, "month": _MONTH, "year": DAYS_PER_YEAR}


class Timeline(NamedTuple):
    """A place for each visit: in days from any origin, or else a number that only gives the order."""

    times: list[float]
    in_days: bool


def timeline(rows: Sequence[Mapping[str, str]]) -> Timeline | None:
    """The place in time of each of one participant's rows, or None if their order is unknown.

    It uses the ``date``, ``session_id`` and ``age`` of each row, by the rule of ``choose_clock``.

    >>> timeline([{"session_id": "V10"}, {"session_id": "baseline"}, {"session_id": "V2"}])
    Timeline(times=[10.0, -1.0, 2.0], in_days=False)
    >>> timeline([{"date": "2020-03-01"}, {"date": ""}]) is None
    True
    """
    events = [
        Event(
            who=Who(""),
            dataset="",
            source="",
            session=row.get("session_id", ""),
            date=row.get("date", ""),
            offset_days=session_offset_days(row.get("session_id", "")),
            columns={"age": row.get("age", "")},
        )
        for row in rows
    ]
    names = {(session_key(event.session), event.date) for event in events}
    if len(events) < 2 or (len(names) == 1 and names != {("", "")}):
        return Timeline([0.0] * len(events), in_days=True)  # one visit, whatever it is called
    clock, in_days = choose_clock(events, [])
    times = [time for time in map(clock, events) if time is not None]
    return (
        None if len(times) < len(events) or (clock is _age and not _ages_differ(events)) else Timeline(times, in_days)
    )


def choose_clock(visits: Sequence[Event], others: Sequence[Event]) -> tuple[Clock, bool]:
    """The best way to order a participant's ``visits``, and whether it counts in days.

    Dates come first, then days since entry, ages and session numbers. If none of these covers every visit, the one
    that covers most is used. ``others`` are the participant's other events, which may tie days since entry to dates.
    """
    events = (*others, *visits)
    anchors = {e.offset_days: calendar_day(e.date) for e in events if e.date and e.offset_days is not None}

    def calendar(event: Event) -> float | None:
        if event.date:
            return calendar_day(event.date)
        offset = event.offset_days
        if offset is None or not anchors:
            return None
        nearest = min(anchors, key=lambda anchor: abs(anchor - offset))
        return anchors[nearest] + offset - nearest

    rough: list[tuple[Clock, bool]] = [(_age, True), (lambda event: _session_number(event.session), False)]
    if not _ages_differ(visits):
        rough.reverse()
    if any(event.date for event in visits):  # a rough clock may stand in for dates only if it loses and bends none
        dated = sorted((event for event in events if event.date), key=lambda event: event.date)
        rough = [clock for clock in rough if _rises([clock[0](event) for event in dated])]
    elif sum(event.offset_days is not None for event in visits) > sum(session_key(e.session) in _ENTRY for e in visits):
        rough = [clock for clock in rough if all(clock[0](e) is not None for e in events if e.offset_days is not None)]
    clocks: list[tuple[Clock, bool]] = [(calendar, True), (lambda event: event.offset_days, True), *rough]
    return max(clocks, key=lambda clock: sum(clock[0](visit) is not None for visit in visits))


def calendar_day(iso_date: str) -> int:
    return date.fromisoformat(iso_date).toordinal()


def session_key(session: str) -> str:
    """The form in which sessions are compared: ``ses-M48``, ``ses-M048`` and ``m48`` are equal."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", session.lower().removeprefix("ses-"))


def session_offset_days(session: str) -> float | None:
    """Days since entry, for sessions such as ``sc``, ``bl``, ``m12``, ``6 months`` and ``ses-d0129``."""
    key = re.sub(r"[ _]", "", session_key(session))
    match = re.fullmatch(r"(?P<unit>[a-z]+)(?P<count>-?\d+)", key)
    match = match or re.fullmatch(r"(?P<count>\d+)-?(?P<unit>[a-z]+?)s?", key)
    if not match or match["unit"] not in _DAYS_IN:
        return _ENTRY.get(key)
    count = int(match["count"])
    return float((count if match["unit"] == "d" else abs(count)) * _DAYS_IN[match["unit"]])


def _session_number(session: str) -> float | None:
    """The position of a numbered session (``ses-02``, ``V2``, ``MR2``), which gives an order but no time."""
    key = re.sub(r"[\W_]", "", session_key(session))
    if key in _ENTRY:
        return _ENTRY[key] - 1
    match = re.fullmatch(r"(?:v|visit|mr|t|tp|wave|ses|session|y|fu|followup)?(\d+)|fu|followup", key)
    return float(match[1] or 0) if match else None


def _age(event: Event) -> float | None:
    years = to_number(event.columns.get("age", ""))
    return None if years is None else years * DAYS_PER_YEAR


def _ages_differ(events: Sequence[Event]) -> bool:
    """Whether no two visits share an age, as they do where it is in whole years, or is the age at entry."""
    visits = {(session_key(event.session) or number, _age(event)) for number, event in enumerate(events)}
    return len({age for _, age in visits}) == len(visits)


def _rises(times: Sequence[float | None]) -> bool:
    known = [time for time in times if time is not None]
    return len(known) == len(times) and known == sorted(known)
