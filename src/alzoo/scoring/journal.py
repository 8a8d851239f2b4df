"""The finished rows of a job over many scans, so that it can be resumed and shared among processes."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from alzoo.data.fingerprint import digest
from alzoo.data.parallel import attempt
from alzoo.errors import AlzooError
from alzoo.files import refuse_existing
from alzoo.imaging.sources import content_digest
from alzoo.jobs.ranks import rank, world_size


def file_digest(image: str) -> str:
    """Empty for a scan that cannot be read."""
    found = attempt(content_digest, image)
    return found if isinstance(found, str) else ""


class Journal:
    """Each rank appends to its own file in a hidden folder beside the result. Whoever finishes last merges them.

    Args:
        result: The table that the job ends by writing.
        images: The job's scans.
        job: All else that the rows depend on. Rows of another job are never mixed in.
    """

    def __init__(self, result: Path, images: Sequence[str], *, job: Any, overwrite: bool) -> None:
        refuse_existing(result, overwrite=overwrite)
        self.images = images
        self._root = result.with_name(f".{result.stem}-progress")
        self._folder = self._root / digest(list(images), job)
        for other in set(self._root.glob("*/")) - {self._folder}:
            if not overwrite:
                raise AlzooError(
                    f"{result.parent} holds unfinished work with other inputs or settings. Repeat that command to"
                    " resume it, choose another --out, or pass --overwrite."
                )
            shutil.rmtree(other, ignore_errors=True)

    def pending(self) -> list[int]:
        """This rank's rows that are not done, or whose scan has changed since."""
        done = self._read()
        return [
            index
            for index in range(rank(), len(self.images), world_size())
            if index not in done or done[index]["digest"] != file_digest(self.images[index])
        ]

    def add(self, index: int, fields: dict[str, Any]) -> None:
        """Record a row. ``fields`` is plain data, and includes the scan's ``digest``."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / f"{rank()}.jsonl").open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps([index, fields]))  # starts a line, in case a kill cut the last one short

    @contextmanager
    def finishing(self) -> Iterator[list[dict[str, Any]] | None]:
        """Yield every row in order, or None if that is left to another rank. The journal goes when the block ends."""
        self._root.mkdir(parents=True, exist_ok=True)
        with FileLock(self._root / "lock"):
            done = self._read()
            complete = len(done) == len(self.images)
            yield [done[index] for index in range(len(self.images))] if complete else None
            if complete:
                shutil.rmtree(self._folder)
        if not self._folder.exists():
            shutil.rmtree(self._root, ignore_errors=True)

    def _read(self) -> dict[int, dict[str, Any]]:
        done = {}
        for path in sorted(self._folder.glob("*.jsonl"), key=lambda path: path.stat().st_mtime):
            for line in path.read_text(encoding="utf-8").splitlines():
                try:
                    index, fields = json.loads(line)
                except ValueError:
                    continue
                done[index] = fields
        return done
