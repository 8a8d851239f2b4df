"""Join each of one participant's scans to a diagnosis, and place it in their history."""

from dataclasses import dataclass

from alzoo.cohorts.inventory import Assessment, Image, Person
from alzoo.cohorts.subgroups import CENSORED, DAYS_PER_YEAR, OTHER_DEMENTIA, STAGES, FollowUp, History, Visit
from alzoo.cohorts.timeline import calendar_day, choose_clock, session_key
from alzoo.tables.numbers import to_number

_WHERE_DATES_ARE = "Add the table that dates the scans or visits, such as ADNI's collection CSV or aibl_mrimeta."


@dataclass(frozen=True)
class Unlabelled:
    """Why a scan has no diagnosis."""

    reason: str
    detail: str = ""


class Participant:
    """One person's visits, ready to label their scans.

    Attributes:
        undated: Diagnoses that cannot be placed among the others, and so are not part of the history.
        unordered: The diagnoses differ and nothing says which came first, so there are no subgroups.
    """

    def __init__(self, person: Person, images: list[Image], assessments: list[Assessment], window_days: float) -> None:
        self._person, self._window_days = person, window_days
        diagnosed = [visit for visit in assessments if visit.diagnosis]
        self._visits = [visit for visit in diagnosed if not visit.fallback] or diagnosed
        self._sessions: dict[str, list[Assessment]] = {}
        for visit in assessments:
            if visit.session and not visit.history_only:
                self._sessions.setdefault(session_key(visit.session), []).append(visit)
        self._counted = {id(visit) for visit in self._visits}

        own = [image.assessment for image in images if image.assessment]
        staged = [visit for visit in self._visits + own if visit.diagnosis in (*STAGES, OTHER_DEMENTIA)]
        self._clock, self._in_days = choose_clock(staged, [*images, *assessments])
        self._by_day: dict[float, list[Assessment]] = {}
        self.undated: list[Assessment] = []
        for visit in staged:
            day = self._clock(visit)
            (self.undated if day is None else self._by_day.setdefault(day, [])).append(visit)
        dated = [Visit(day, visit.diagnosis) for day, visits in self._by_day.items() for visit in visits]
        stages = {visit.diagnosis for visit in staged}
        if len(stages) == 1:  # the order cannot matter
            self.undated = []
        self.unordered = len(stages) > 1 and (not dated or any(self._clock(visit) is None for visit in own))
        self._history = History(dated or [Visit(0, stage) for stage in stages])

    def row(self, image: Image, follow_up: FollowUp) -> tuple[dict[str, str], Unlabelled | None]:
        """The scan's row of the cohort table and, if it has no diagnosis, the reason."""
        session = self.visits_in(image.session)
        dated = next((event for event in (image, *session) if self._clock(event) is not None), image)
        day = self._clock(dated)
        visit = image.assessment or self._visit(session, day)
        row = dict(self._person.columns)
        if isinstance(visit, Assessment) and visit is not image.assessment:
            # The age at another day is not the age at the scan.
            row |= {name: cell for name, cell in visit.columns.items() if cell and name != "age"}
        for event in (*session, image):
            row |= {name: cell for name, cell in event.columns.items() if cell}
        row |= {"image": image.source, "participant_id": image.who.id, "dataset": image.dataset}
        row["session_id"] = image.session or row.get("session_id", "")
        row["date"] = next((event.date for event in (image, *session) if event.date), "")
        row["age"] = row.get("age") or self._age(row["date"], image.offset_days)
        if isinstance(visit, Unlabelled):
            return row, visit
        row["diagnosis"] = "" if visit.diagnosis == OTHER_DEMENTIA else visit.diagnosis
        visit_day = self._clock(visit)
        if visit is not image.assessment and day is not None and visit_day is not None and self._in_days:
            row["diagnosis_gap_days"] = str(round(visit_day - day))
        has_history = bool(image.who.id) and not self.unordered
        if has_history and not row.get("subgroup") and visit.diagnosis in (*STAGES, OTHER_DEMENTIA):
            row["subgroup"] = self._history.subgroup(visit.diagnosis)
            if row["subgroup"] in ("pNC", "pMCI") and day is not None and self._in_days:
                row["years_to_conversion"] = f"{max(self._history.years_to_conversion(day), 0):.2f}"
        followed = None
        if has_history and day is not None and self._in_days and self._by_day:
            followed = max(self._history.visits[-1].day - day, 0) / DAYS_PER_YEAR
        if follow_up.censors(row.get("subgroup", ""), followed, to_number(row.get("years_to_conversion", ""))):
            row["subgroup"] = CENSORED
        return row, None

    def visits_in(self, session: str) -> list[Assessment]:
        """The visits of a session, by its exact name or else by any other spelling of it."""
        spellings = self._sessions.get(session_key(session), [])
        return [visit for visit in spellings if visit.session == session] or spellings

    def _visit(self, session: list[Assessment], day: float | None) -> Assessment | Unlabelled:
        visits = [visit for visit in session if id(visit) in self._counted]
        if not visits:
            if not self._visits:
                return Unlabelled("no diagnosis for the participant")
            if day is None or not self._by_day or not self._in_days:
                return Unlabelled("no diagnosis for the session, and no date to find one by", _WHERE_DATES_ARE)
            nearest = self._history.nearest(day).day
            if abs(nearest - day) > self._window_days:
                return Unlabelled(
                    f"no diagnosis within {self._window_days:g} days",
                    f"The nearest is {abs(nearest - day):.0f} days away. --window_days sets the limit.",
                )
            visits = self._by_day[nearest]
        if len({visit.diagnosis for visit in visits}) > 1:
            return Unlabelled("the diagnoses disagree", "; ".join(f"{v.diagnosis} in {v.source}" for v in visits))
        return visits[0]

    def _age(self, date: str, offset_days: float | None) -> str:
        if date and self._person.birth_day is not None:
            return f"{(calendar_day(date) - self._person.birth_day) / DAYS_PER_YEAR:.1f}"
        if offset_days is not None and self._person.entry_age is not None:
            return f"{self._person.entry_age + offset_days / DAYS_PER_YEAR:.1f}"
        return ""
