"""The scans and tables in a user's sources, listed once and handed to the reader that recognises each."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from alzoo.cohorts.datalist import parse_datalist
from alzoo.cohorts.inventory import Inventory, Omission
from alzoo.cohorts.study_table import StudyTable
from alzoo.errors import AlzooError, ScanRefused
from alzoo.files import PathLike
from alzoo.imaging.addresses import refusing
from alzoo.imaging.sources import is_volume, open_address, walk
from alzoo.tables import TABLE_SUFFIXES, DateOrder, column_key, parse_table

LEFT_OUT_SUFFIX = "left_out.tsv"
_MAYBE_DICOM = re.compile(r"[^.]*|.*\.\d+")
# Our own list of what was left out, Excel's lock files, and the logs of Clinica's converters.
_NO_INPUT = re.compile(rf"{LEFT_OUT_SUFFIX}$|/~\$[^/]*$|/conversion_info/")
_HEAD_BYTES, _HEAD_LINES = 16_384, 12


class Candidate(NamedTuple):
    """A volume, or a folder of DICOM files.

    Attributes:
        file: The volume itself, or the folder's first file, whose name may hold ids.
        root: The source that it was found in.
    """

    address: str
    file: str
    root: str

    @property
    def relative(self) -> str:
        """The path below the source."""
        return self.address[len(self.root) + 1 :] or self.address.rpartition("/")[2]


class Sources:
    """All sources as one pool, because a study's images and tables come in separate folders and zips.

    A reader takes what it recognises, so later readers see only the rest. No pixels are read.

    Attributes:
        listed: Every scan, by address.
        scans: Those that no reader has taken.
        tables: The tables that no reader has taken, and whether the user named each.
        descriptions: The folders that hold a BIDS ``dataset_description.json``.
    """

    def __init__(
        self,
        sources: Iterable[PathLike],
        inventory: Inventory,
        *,
        date_order: DateOrder | None,
        ignore: Collection[Path],
    ) -> None:
        self.scans: dict[str, Candidate] = {}
        self.tables: dict[str, bool] = {}
        self.descriptions: set[str] = set()
        self.date_order = date_order
        self._inventory = inventory
        self._keys: dict[str, set[str]] = {}
        for source in sources:
            self._list(Path(os.path.abspath(Path(source).expanduser())).as_posix())  # noqa: PTH100 (keep links)
        self.listed = dict(self.scans)
        inventory.has_images = bool(self.scans)
        ignored = {path.resolve() for path in ignore}
        for address in [a for a, named in self.tables.items() if not named and Path(a).resolve() in ignored]:
            del self.tables[address]

    def take_scans(self, pattern: re.Pattern[str]) -> Iterator[tuple[Candidate, re.Match[str]]]:
        """Take each scan whose ``file`` matches the pattern from its start."""
        for scan in list(self.scans.values()):
            if match := pattern.match(scan.file):
                yield self.scans.pop(scan.address), match

    def take_tables(self, *columns: str, where: Callable[[str], object] = bool) -> Iterator[StudyTable]:
        """Take each table that has all the ``columns``, each given as its possible keys with spaces between.

        ``where`` is a further condition on the table's address.
        """
        for address in list(self.tables):
            if where(address) and self.has_columns(address, *columns):
                table = read_source_table(address)
                if _covers({column_key(name) for name in table.columns}, columns):
                    del self.tables[address]
                    yield StudyTable(address, table, self.date_order, self._inventory.note)

    def has_columns(self, address: str, *columns: str) -> bool:
        """Whether a table's first lines hold these names, which is known without reading the whole table."""
        return not columns or _covers(self._header_keys(address), columns)

    def mentions(self, address: str, pattern: str) -> bool:
        """Whether the ``column_key`` of any cell in a table's first lines matches."""
        return any(re.search(pattern, key) for key in self._header_keys(address))

    def _list(self, root: str) -> None:
        def report(refusal: ScanRefused) -> None:
            if refusal.image == root:
                raise refusal
            self._inventory.left_out.append(Omission(refusal.image, "", "cannot be opened", refusal.reason))

        for found in walk(root, on_error=report):
            file = found.replace(os.sep, "/")
            folder, _, name = file.rpartition("/")
            name = name.lower()
            if name.endswith((".dcm", ".ima")):
                self.scans.setdefault(folder, Candidate(folder, file, root))
            elif is_volume(name):
                self.scans.setdefault(file, Candidate(file, file, root))
            elif file == root:
                self.tables[file] = True
            elif name.endswith(TABLE_SUFFIXES):
                if not _NO_INPUT.search(file[len(root) :]):
                    self.tables.setdefault(file, False)
            elif name == "dataset_description.json":
                self.descriptions.add(folder)
            elif name.endswith((".zip", ".tar", ".tar.gz", ".tgz")):
                self._inventory.left_out.append(Omission(file, "", "cannot be opened", "Unpack this archive first."))
            elif folder not in self.scans and name != "dicomdir" and _is_dicom(file, name):
                self.scans[folder] = Candidate(folder, file, root)

    def _header_keys(self, address: str) -> set[str]:
        """The keys of the cells in a table's first lines. A download holds many large tables that we do not need."""
        if address not in self._keys:
            try:
                if address.lower().endswith((".xlsx", ".json")):
                    table = read_source_table(address)
                    cells = [*table.columns, *table.head(_HEAD_LINES).to_numpy().flat]
                else:
                    lines = read_bytes(address, _HEAD_BYTES).decode(errors="replace").splitlines()
                    cells = re.split("[\t;,|]", ",".join([line for line in lines if line][:_HEAD_LINES]))
            except AlzooError as error:
                if self.tables[address]:
                    raise
                self._inventory.left_out.append(Omission(address, "", "cannot be opened", str(error)))
                cells = []
            self._keys[address] = {column_key(cell) for cell in cells}
        return self._keys[address]


def read_source_table(address: str) -> pd.DataFrame:
    return (parse_datalist if address.lower().endswith(".json") else parse_table)(read_bytes(address), address)


def read_bytes(address: str, size: int = -1) -> bytes:
    with refusing(address), open_address(address) as stream:
        return stream.read(size)


def _covers(keys: set[str], columns: tuple[str, ...]) -> bool:
    return all(keys.intersection(spellings.split()) for spellings in columns)


def _is_dicom(file: str, name: str) -> bool:
    try:
        return bool(_MAYBE_DICOM.fullmatch(name)) and read_bytes(file, 132)[128:] == b"DICM"
    except ScanRefused:
        return False
