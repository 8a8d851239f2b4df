"""What the readers of the layouts find in a download, before images are joined to diagnoses."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple


class Who(NamedTuple):
    """A participant. ``scope`` names the dataset whose ids these are, and is empty for ids that stand alone."""

    id: str
    scope: str = ""


@dataclass(kw_only=True, slots=True)
class Event:
    """Something that happened to a participant, with whatever the source says about when.

    Attributes:
        source: The image's address, or the table and line.
        session: Images and assessments of the same session belong together, whatever their dates.
        date: YYYY-MM-DD, or empty.
        offset_days: Days since the participant entered the study.
        columns: Cells for the cohort table.
    """

    who: Who
    dataset: str
    source: str
    session: str = ""
    date: str = ""
    offset_days: float | None = None
    columns: dict[str, str] = field(default_factory=dict)


@dataclass(kw_only=True, slots=True)
class Assessment(Event):
    """A visit. Its diagnosis may be empty.

    Attributes:
        fallback: Its diagnosis counts only for people who have none from a better table.
        history_only: It belongs to one missing image, so it is not joined to another or reported again.
        expects_image: The table has a row for each scan, so a row without one is reported.
    """

    diagnosis: str
    fallback: bool = False
    history_only: bool = False
    expects_image: bool = False


@dataclass(kw_only=True, slots=True)
class Image(Event):
    """A scan.

    Attributes:
        acquisition: Equal for all copies of one acquisition of this participant. Empty if it has no copies.
        rank: Of such copies, the lowest is kept.
        always_kept: It gets a row even without a diagnosis.
        assessment: The visit, where the source ties the diagnosis to the image itself.
    """

    acquisition: str = ""
    rank: int = 0
    always_kept: bool = False
    assessment: Assessment | None = None

    def diagnose(self, diagnosis: str) -> Assessment:
        """Record a diagnosis that the image's own name, folder or row gives."""
        self.assessment = Assessment(
            who=self.who,
            dataset=self.dataset,
            source=self.source,
            session=self.session,
            date=self.date,
            offset_days=self.offset_days,
            columns=self.columns,
            diagnosis=diagnosis,
        )
        return self.assessment


@dataclass(slots=True)
class Person:
    """What holds for all of a participant's scans. ``birth_day`` is a ``date.toordinal()``."""

    columns: dict[str, str] = field(default_factory=dict)
    diagnosis: str = ""
    birth_day: float | None = None
    entry_age: float | None = None

    def describe(self, **columns: str) -> None:
        """Keep the first value given for each column."""
        self.columns = {name: cell for name, cell in columns.items() if cell} | self.columns


class Omission(NamedTuple):
    """A row of the left-out list. ``reason`` is one of a few fixed phrases; ``detail`` is particular to the item."""

    item: str
    participant_id: str
    reason: str
    detail: str = ""


@dataclass
class Inventory:
    """``has_images`` says whether the sources hold or name any image, usable or not."""

    has_images: bool = False
    images: list[Image] = field(default_factory=list)
    assessments: list[Assessment] = field(default_factory=list)
    people: defaultdict[Who, Person] = field(default_factory=lambda: defaultdict(Person))
    left_out: list[Omission] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def diagnosed_datasets(self) -> set[str]:
        """The datasets in which a table or a name gives anyone a diagnosis."""
        datasets = {visit.dataset for visit in self.assessments if visit.diagnosis}
        return datasets | {image.dataset for image in self.images if self.people[image.who].diagnosis}

    def leave_out(self, event: Event, reason: str, detail: str = "") -> None:
        self.left_out.append(Omission(event.source, event.who.id, reason, detail))

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
