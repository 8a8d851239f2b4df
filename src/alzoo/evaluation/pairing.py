"""Find the scans that several predictions tables have in common."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path, PurePath

import numpy as np
import pandas as pd

from alzoo.cohorts.identity import match_people, people, same_scans
from alzoo.cohorts.timeline import session_key
from alzoo.errors import AlzooError, ScanRefused
from alzoo.evaluation.classes import is_dementia_score
from alzoo.evaluation.metrics import Scores
from alzoo.evaluation.scored import Scored

# What identifies a scan, the surest first. Each key is tried on the rows that the earlier ones left.
KEYS: tuple[tuple[str, ...], ...] = (
    ("participant_id", "image"),
    ("digest",),
    ("participant_id", "session_id"),
    ("participant_id", "date"),
    ("participant_id", "file name"),
    ("participant_id", "session_id", "file name"),
    ("participant_id", "folder name", "file name"),
    ("participant_id",),
)


@dataclass(frozen=True)
class Paired:
    """The same scans in the same order, as each model scored them.

    Attributes:
        shared: Those scans, with the columns of all the tables, so that the tables' order makes no difference.
        matched_on: The columns that identified them.
        unmatched: Each model's other scored rows.
    """

    models: dict[str, Scored]
    shared: Scored
    matched_on: list[str]
    unmatched: dict[str, Scored]


def pair_up(models: Mapping[str, Scored]) -> Paired:
    """Match the rows of two or more tables, and refuse tables that contradict each other."""
    (first_name, first), *others = models.items()
    models = {name: _in_order_of(first, scored, f"{first_name} and {name}") for name, scored in models.items()}
    positions, used = {first_name: np.arange(len(first))}, set()
    for name, scored in others:
        positions[name], keys = _match(first, scored)
        used |= keys
    everywhere = np.all([found >= 0 for found in positions.values()], axis=0)
    if not everywhere.any():
        raise AlzooError(
            f"{', '.join(models)}: these tables have no scan in common. They need the same participant_id and, for"
            " people with several scans, the same image, session_id or date. Different images are different scans:"
            " if one table's were made from the other's, remove its column 'image'."
        )
    kept = {name: scored[positions[name][everywhere]] for name, scored in models.items()}
    for name, _ in others:
        _refuse_contradictions(kept[first_name], kept[name], first_name, name)
    rows = _merged([scored.rows.reset_index(drop=True) for scored in kept.values()])
    return Paired(
        kept,
        replace(kept[first_name], rows=rows, people=people(rows).to_numpy(dtype=object), record=None),
        list(dict.fromkeys(column for key in KEYS if key in used for column in key)),
        {name: s[np.setdiff1d(np.arange(len(s)), positions[name][everywhere])] for name, s in models.items()},
    )


def _in_order_of(first: Scored, scored: Scored, names: str) -> Scored:
    if is_dementia_score(first.classes) and is_dementia_score(scored.classes):
        return replace(scored, classes=first.classes)
    if set(first.classes) != set(scored.classes):
        raise AlzooError(
            f"{names} have different classes: {', '.join(first.classes)}, and {', '.join(scored.classes)}."
            " Compare models of one task."
        )
    order = np.array([scored.classes.index(name) for name in first.classes])
    probabilities, renumbered = scored.probabilities[:, order], order.argsort()
    scores = Scores(probabilities, renumbered[scored.predicted], probabilities)
    return replace(scored, classes=first.classes, targets=renumbered[scored.targets], scores=scores)


def _match(a: Scored, b: Scored) -> tuple[np.ndarray, set[tuple[str, ...]]]:
    """For each row of ``a`` its position in ``b``, or -1; and the keys that found any."""
    scans = np.split(same_scans(pd.concat([a.rows, b.rows])), [len(a)])
    ours, theirs = map(_marks, (a, b), match_people(a.rows, b.rows), scans)
    same_image = cache(_same_image)
    positions, taken, used = np.full(len(a), -1), set(), set()
    for key in KEYS:
        candidates = _unique(theirs, key)
        for value, row in _unique(ours, key).items():
            other = candidates.get(value)
            if other is None or positions[row] >= 0 or other in taken:
                continue
            # A weaker key does not overrule a surer one. Dates count only then, as tables spell them in many ways.
            surer = () if key in KEYS[:3] else ("session_id",) if "date" in key else ("session_id", "date")
            if any(ours[row][n] and theirs[other][n] and ours[row][n] != theirs[other][n] for n in surer):
                continue
            if key in KEYS[:2] or same_image(ours[row]["image"], theirs[other]["image"]):
                positions[row] = other
                taken.add(other)
                used.add(key)
    return positions, used


def _marks(scored: Scored, persons: np.ndarray, scans: np.ndarray) -> list[dict[str, str]]:
    sources = scored.column("source_image")
    images = np.where(sources == "", scored.column("image"), sources)
    return [
        {"participant_id": str(person), "digest": str(scan), "image": image, "date": date}
        | {"session_id": session_key(session), "file name": _stem(image), "folder name": PurePath(image).parent.name}
        for person, scan, image, session, date in zip(
            persons, scans, images, scored.column("session_id"), scored.column("date"), strict=True
        )
    ]


def _unique(marks: list[dict[str, str]], key: tuple[str, ...]) -> dict[Hashable, int]:
    """The row of each value of the key that is filled in and occurs once."""
    values = [tuple(row[name] for name in key) for row in marks]
    counts = Counter(values)
    return {value: row for row, value in enumerate(values) if counts[value] == 1 and all(value)}


def _stem(image: str) -> str:
    return PurePath(image).name.removesuffix(".gz")


def _same_image(a: str, b: str) -> bool:
    """By content where both files are at hand, and otherwise by name. A table without images contradicts none."""
    named_alike = not a or not b or _stem(a) == _stem(b)
    if a and b and Path(a).is_file() and Path(b).is_file():
        from alzoo.imaging.sources import content_digest, scan_digest

        with suppress(ScanRefused):
            return content_digest(a) == content_digest(b) or (named_alike and scan_digest(a) == scan_digest(b))
    return named_alike


def _refuse_contradictions(a: Scored, b: Scored, a_name: str, b_name: str) -> None:
    classes = np.array(a.classes)
    sexes = [np.where(np.isin(s.column("sex"), ["F", "M"]), s.column("sex"), "") for s in (a, b)]
    for what, (first, second) in {"true class": (classes[a.targets], classes[b.targets]), "sex": sexes}.items():
        if len(differing := np.flatnonzero((first != second) & (first != "") & (second != ""))):
            row = differing[0]
            raise AlzooError(
                f"{a_name} and {b_name} disagree on the {what} of {len(differing):,} scans:"
                f" {a.column('participant_id')[row]} is {first[row]} in {a_name} and {second[row]} in {b_name}."
                " Make both tables from one cohort."
            )


def _merged(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Every column of text. Of differing cells the last in the alphabet is kept, so a filled one beats a blank."""
    columns: dict[str, list[list[str]]] = {}
    for table in tables:
        for name in table.select_dtypes(exclude="float"):
            columns.setdefault(name, []).append(table[name].tolist())
    folds = columns.get("fold", [])
    if any(cells != folds[0] for cells in folds):
        del columns["fold"]
    return pd.DataFrame({name: list(map(max, zip(*cells, strict=True))) for name, cells in columns.items()}, dtype=str)
