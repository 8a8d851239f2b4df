"""Whether two rows are, or may be, the same person, and whether two files are the same scan.

Every function takes tables of text and uses whichever of ``IDENTITY`` they have. Rows are certainly one person if they
share a scan, or an id as a study's own rule reads it. They may be one person if their ids look alike (see ``Reading``),
unless the rows name different datasets.
"""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from alzoo.cohorts.ids import plain, read_id, study_id

# Of a scan's files, of its voxels in any container, and of the network's input.
DIGESTS = ("digest", "scan_digest", "input_digest")
ALIASES = "aliases"  # as JSON, the ids and datasets of this person in rows that were left out
IDENTITY = ("participant_id", "dataset", *DIGESTS, ALIASES)

_Links = list[list[Hashable]]  # for each row, marks; rows that share one are joined


def people(table: pd.DataFrame) -> pd.Series:
    """A name for each row, equal for rows that may be one person: what a split or a bootstrap must keep together.

    The name is the first of their ids in the alphabet. Keeping two strangers together costs little, so within one
    table an id is one person whatever its dataset, and ``P007`` stays with ``007``.

    >>> people(pd.DataFrame({"participant_id": ["007", "sub-7_ses-2", "8"]})).tolist()
    ['007', '007', '8']
    """
    return _named(table, _components(_links(table, cautious=True)), _column(table, "participant_id"))


def certain_people(table: pd.DataFrame) -> pd.Series:
    """A name for each row, equal only for rows that are certainly one person: for showing someone's history.

    The name is the id in its study's spelling, after the dataset if several use it. It is empty without an id.
    """
    ids = [study_id(name) for name in _column(table, "participant_id")]
    datasets = ["" if study else name for (study, _), name in zip(ids, _column(table, "dataset"), strict=True)]
    users: dict[str, set[str]] = defaultdict(set)
    for (_, name), dataset in zip(ids, datasets, strict=True):
        users[name] |= {plain(dataset)} - {""}
    names = [f"{d}_{n}" if n and d and len(users[n]) > 1 else n for (_, n), d in zip(ids, datasets, strict=True)]
    return pd.Series(names, index=table.index, dtype=str)


def match_people(*tables: pd.DataFrame, cautious: bool = False) -> list[np.ndarray]:
    """For each table a number for each row, equal for rows that may be one person, within the tables and across them.

    Unlike ``people`` it tells one clinic's ``sub-001`` from another's, unless ``cautious``.

    >>> ours = pd.DataFrame({"participant_id": ["sub-001"], "dataset": ["A"]})
    >>> new = pd.DataFrame({"participant_id": ["A_sub-001", "sub-001"], "dataset": ["A", "B"]})
    >>> match_people(ours, new)
    [array([0]), array([0, 1])]
    """
    rows = pd.DataFrame({name: [cell for table in tables for cell in _column(table, name)] for name in IDENTITY})
    return np.split(_components(_links(rows, cautious=cautious)), np.cumsum([len(table) for table in tables])[:-1])


def same_scans(table: pd.DataFrame) -> np.ndarray:
    """A number for each row, equal for rows that share any of the ``DIGESTS``."""
    return _components(_digest_links(table))


def look_alike_note(table: pd.DataFrame, names: pd.Series) -> str:
    """Say which different ids got one name from ``people``. Empty if none did."""
    pairs = pd.DataFrame({"name": names, "id": table["participant_id"]}).drop_duplicates()
    groups = pairs[pairs.duplicated("name", keep=False)].groupby("name")["id"]
    if not len(groups):
        return ""
    examples = "; ".join(" and ".join(sorted(ids)[:3]) for _, (_, ids) in zip(range(3), groups, strict=False))
    return (
        f"Different ids that look alike or share a scan are kept together in splits ({len(groups)} in all): {examples}."
    )


def _links(table: pd.DataFrame, *, cautious: bool) -> _Links:
    spellings = [
        [(name, dataset), *map(tuple, json.loads(aliases or "[]"))] if name else []
        for name, dataset, aliases in zip(
            *(_column(table, column) for column in ("participant_id", "dataset", ALIASES)), strict=True
        )
    ]
    distinct = {pair for pairs in spellings for pair in pairs}
    datasets = frozenset(plain(dataset) for _, dataset in distinct) - {""}
    readings = {pair: read_id(pair[0], pair[1], datasets) for pair in distinct}
    owners = defaultdict(set)
    for reading in readings.values():
        owners[reading.key].add(reading.dataset)
    numbers = {reading.key for (name, _), reading in readings.items() if cautious and name.isdecimal()}
    marks: dict[tuple[str, str], list[Hashable]] = {}
    for pair, reading in readings.items():
        keys = (reading.key, reading.unspaced, reading.number if reading.number in numbers else "")
        # An id without a dataset may belong to any of those that use it.
        marks[pair] = [
            ("id", key, owner)
            for key in keys
            for owner in owners.get(key, ())
            if not reading.dataset or owner in ("", reading.dataset)
        ] + [("spelling", pair[0])] * cautious
    rows = zip(_digest_links(table), spellings, strict=True)
    return [digests + [mark for pair in pairs for mark in marks[pair]] for digests, pairs in rows]


def _digest_links(table: pd.DataFrame) -> _Links:
    rows = zip(*(_column(table, name) for name in DIGESTS), strict=True)
    return [[(name, cell) for name, cell in zip(DIGESTS, row, strict=True) if cell] for row in rows]


def _components(links: _Links) -> np.ndarray:
    nodes: dict[Hashable, int] = {}
    rows = [row for row, marks in enumerate(links) for _ in marks]
    columns = [nodes.setdefault(mark, len(links) + len(nodes)) for marks in links for mark in marks]
    size = len(links) + len(nodes) + 1
    graph = coo_array((np.ones(len(rows)), (np.array(rows, np.int32), np.array(columns, np.int32))), (size, size))
    return connected_components(graph, directed=False)[1][: len(links)].astype(int)


def _named(table: pd.DataFrame, groups: Iterable[int], ids: Sequence[str]) -> pd.Series:
    first: dict[int, str] = {}
    for name, group in sorted(zip(ids, groups, strict=True)):
        if name:
            first.setdefault(group, name)
    return pd.Series([first.get(group, f"(no id, {group})") for group in groups], index=table.index, dtype=str)


def _column(table: pd.DataFrame, name: str) -> list[str]:
    if name not in table:
        return [""] * len(table)
    return ["" if pd.isna(cell) else str(cell) for cell in table[name].tolist()]
