"""The finished rows of a job over many scans, so that it can be resumed and shared among processes."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from alzoo.data.fingerprint import digest
from alzoo.data.parallel import attempt, map_scans
from alzoo.imaging.sources import content_digest
from alzoo.jobs import Job
from alzoo.jobs.ranks import rank, world_size

Fields = dict[str, Any]
Result = TypeVar("Result")


def file_digest(image: str) -> str:
    """Empty for a scan that cannot be read."""
    found = attempt(content_digest, image)
    return found if isinstance(found, str) else ""


class Journal(Job):
    """A job with a row for each image. Each process appends to its own file, and the last to finish merges them."""

    def __init__(
        self, folder: Path, kind: str, images: Sequence[str], *, settings: Mapping[str, Any], **options: Any
    ) -> None:
        inside = tuple(str(place) for place in (folder.absolute(), folder.resolve()))
        super().__init__(
            folder,
            kind,
            settings={"the scans": digest(list(images)), **settings},
            inputs=[image for image in images if image.startswith(inside)],
            part=f"rank{rank()}" if world_size() > 1 else None,
            **options,
        )
        self.images = images

    def work_through(
        self, title: str, work: Callable[[int], tuple[Fields, Result]], *, digests: Sequence[str] | None = None
    ) -> Iterator[tuple[int, Fields, Result | None]]:
        """Yield this process's rows in order. One that is done, and whose file is unchanged, has no result.

        Args:
            work: Gives a row's fields, which are plain data, and anything else. Several run at once.
            digests: Of the files, if the caller has them.
        """
        done, share = self._read(), range(rank(), len(self.images), world_size())

        def step(index: int) -> tuple[Fields, Result | None, bool]:
            found = file_digest(self.images[index]) if digests is None else digests[index]
            if index in done and done[index]["digest"] == found:
                return done[index], None, False
            fields, result = work(index)
            return {"digest": found, **fields}, result, True

        hidden = rank() > 0 or len(share) == 1 or None
        with tqdm(map_scans(step, share), title, len(share), unit="scan", disable=hidden) as results:
            for (fields, result, is_new), index in zip(results, share, strict=True):
                if is_new:
                    self.add(index, fields)
                yield index, fields, result

    def add(self, index: int, fields: Fields) -> None:
        with (self.work / f"{rank()}.jsonl").open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps([index, fields]))  # starts a line, in case a kill cut the last one short

    @contextmanager
    def finishing(self) -> Iterator[list[Fields] | None]:
        """Yield every row in order, or None if that is left to another process."""
        with self.exclusive():
            done = self._read()
            self.complete = len(done) == len(self.images)
            yield [done[index] for index in range(len(self.images))] if self.complete else None

    def _read(self) -> dict[int, Fields]:
        done = {}
        for path in sorted(self.work.glob("*.jsonl"), key=lambda path: path.stat().st_mtime):
            for line in path.read_text(encoding="utf-8").splitlines():
                try:
                    index, fields = json.loads(line)
                except ValueError:
                    continue
                done[index] = fields
        return done
