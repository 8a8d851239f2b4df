"""Put one participant's scans and visits on one axis of time, whichever way the sources date them."""

from collections.abc import Callable, Sequence
from datetime import date

from alzoo.cohorts.findings import Event
from alzoo.cohorts.naming import session_number
from alzoo.cohorts.subgroups import DAYS_PER_YEAR

Clock = Callable[[Event], float | None]


def calendar_day(iso_date: str) -> int:
    return date.fromisoformat(iso_date).toordinal()


def choose_clock(visits: Sequence[Event], others: Sequence[Event]) -> tuple[Clock, bool]:
    """The best way to order a participant's ``visits``, and whether it counts in days.

    Dates come first, then days since entry, ages and session numbers. If none of these covers every visit, the one
    that covers most is used. ``others`` are the participant's other events, which may tie days since entry to dates.
    """
    anchors = {e.offset_days: calendar_day(e.date) for e in (*others, *visits) if e.date and e.offset_days is not None}

    def calendar(event: Event) -> float | None:
        if event.date:
            return calendar_day(event.date)
        offset = event.offset_days
        if offset is None or not anchors:
            return None
        nearest = min(anchors, key=lambda anchor: abs(anchor - offset))
        return anchors[nearest] + offset - nearest

    def age(event: Event) -> float | None:
        years = event.columns.get("age", "")
        return float(years) * DAYS_PER_YEAR if years.replace(".", "", 1).isdecimal() else None

    clocks: list[tuple[Clock, bool]] = [(calendar, True), (lambda event: event.offset_days, True)]
    if not any(event.date or event.offset_days is not None for event in visits):
        numbers: tuple[Clock, bool] = (lambda event: session_number(event.session), False)
        ages_differ = len({age(visit) for visit in visits}) == len(visits)
        clocks = [(age, True), numbers] if ages_differ else [numbers, (age, True)]
    return max(clocks, key=lambda clock: sum(clock[0](visit) is not None for visit in visits))
