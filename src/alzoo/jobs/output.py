"""The one rule for output folders: who may write there, what may be replaced, and when work is resumed."""

import json
import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, unquote_to_bytes

from filelock import FileLock, Timeout

from alzoo import files
from alzoo.errors import AlzooError
from alzoo.files import PathLike, read_json, write_json

STATE = ".alzoo"
_WHOLE = "whole"


class Job:
    """Owns an output folder for the length of a ``with`` block.

    Each file that ``alzoo.files.atomic`` writes below the folder is recorded as this kind of job's own, and a file
    that is not so recorded is never replaced. When the block ends without an error, the files of the job that was
    overwritten are gone. An unfinished job is resumed by the same ``settings``, with or without ``overwrite``.

    Example::

        with Job(out, "comparison", overwrite=overwrite, outputs=["report.html"]):
            write_text(out / "report.html", page)

    Args:
        kind: What the folder gets, as a noun for messages. Kinds may share a folder, but never a file.
        settings: All that the result depends on, as plain data, by the name to show when it has changed.
            A job with none cannot be told from another, and is not resumed.
        outputs: Patterns of the files that will be written, so that a clash is refused before any work.
        inputs: Files that the job reads. They are neither replaced nor removed.
        edits: The user's files that the job brings up to date. They are never recorded or removed.
        part: Names this process's share, such as a rank or a fold. Other parts of the job may run beside it.
        repeatable: A finished job may be entered again with the same settings, and finds its ``work`` as it left it.

    Attributes:
        work: A hidden folder for progress. It is empty unless the job is resumed.
        resumed: Whether this continues earlier work.
        complete: Set it to False to leave the job unfinished, for another part to finish.
    """

    def __init__(
        self,
        folder: PathLike,
        kind: str,
        *,
        overwrite: bool,
        settings: Mapping[str, Any] | None = None,
        outputs: Iterable[str] = (),
        inputs: Iterable[PathLike] = (),
        edits: Iterable[Path] = (),
        part: str | None = None,
        repeatable: bool = False,
    ) -> None:
        self.folder = Path(folder).resolve()
        self.kind = kind
        self.overwrite = overwrite
        self.settings = json.loads(json.dumps(settings or {}, default=str))
        self.outputs = list(outputs)
        self.inputs = {Path(path).resolve() for path in inputs}
        self.edits = {path.resolve() for path in edits}
        self.part = part or _WHOLE
        self.repeatable = repeatable
        self.resumed = False
        self.complete = True
        self._state = self.folder / STATE / quote(kind, safe=" ")
        self.work = self._state / "work"
        self._own: set[Path] = set()
        self._adopted: set[Path] = set()

    def __enter__(self) -> Self:
        self._created = [path for path in (self.folder, *self.folder.parents) if not path.exists()]
        if not (self.folder / STATE).is_dir():
            self.check()  # so that a refusal leaves no trace
            (self.folder / STATE).mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack, self.exclusive():
            alone = self._refuse_rivals(self.changes())
            self.resumed = self._decide(self.changes())
            stack.enter_context(FileLock(self.folder / STATE / f"{self.part}.running"))
            self._begin(alone=alone)
            stack.enter_context(files.guarded(self.folder, self._claim))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        with self._stack, self.exclusive():
            if error is None and self.complete:
                self.remove_stale()
                self._save(finished=True)
                if not self.repeatable:
                    shutil.rmtree(self.work, ignore_errors=True)
        if error and self.part == _WHOLE and not (self._own or any(self.work.glob("*"))):  # leave no trace
            shutil.rmtree(self._state)
            if not any(path.is_dir() for path in (self.folder / STATE).iterdir()):
                shutil.rmtree(self.folder / STATE, ignore_errors=True)
            with suppress(OSError):
                for path in self._created:
                    path.rmdir()

    def check(self) -> None:
        """Refuse now what entering would refuse. Settings that are slow to find may still be added after this."""
        if self.folder.is_file():
            raise AlzooError(f"{self.folder} is a file. Give --out a folder.")
        if (self.folder / STATE).is_dir():
            with self.exclusive():
                self._refuse_rivals(self.changes(self.settings))
        self._decide(self.changes(self.settings))

    def exclusive(self) -> FileLock:
        """A lock that keeps the job's other parts waiting."""
        return FileLock(self.folder / STATE / "lock", is_singleton=True)

    def changes(self, names: Iterable[str] | None = None) -> list[str] | None:
        """How the settings differ from those of the folder's last job of this kind, or None if there was none."""
        if not (self._state / "job.json").is_file():
            return None
        before, now = read_json(self._state / "job.json")["settings"], self.settings
        changed = [name for name in (before | now if names is None else names) if before.get(name) != now.get(name)]
        return [_change(name, before.get(name), now.get(name)) for name in changed]

    def remove_stale(self) -> None:
        """Remove what the overwritten job wrote and this one has not."""
        stale, kept = self._listed("earlier") - self._listed("files"), self.inputs | self.edits
        self._append("files", stale & kept)
        for path in stale - kept:
            path.unlink(missing_ok=True)
            with suppress(OSError):
                os.removedirs(path.parent)  # as far up as they are empty
        (self._state / "earlier").unlink(missing_ok=True)

    def adopt(self, paths: Iterable[Path]) -> None:
        """Before entering: take files that an alzoo without this record is known to have written as our own."""
        self._adopted = {path.resolve() for path in paths}

    def owns(self, path: Path) -> bool:
        return path.resolve() in self._own

    def _decide(self, changes: list[str] | None) -> bool:
        """Whether to resume. Raises if the job may not start at all."""
        self._own = self._listed("files") | self._listed("earlier") | self._adopted
        finished = changes is not None and read_json(self._state / "job.json")["finished"]
        whole_again = self.overwrite and self.part == _WHOLE
        same = changes == [] and bool(self.settings or self.repeatable)
        resume = same and (not finished or (self.repeatable and not whole_again))
        present, in_progress = [path for path in self._own if path.exists()], any(self.work.glob("*"))
        if not resume and not self.overwrite and (present or in_progress):
            if changes and (self.repeatable or not finished):
                raise AlzooError(
                    f"{self.folder} holds another {self.kind}: {'; '.join(changes[:5])}. Repeat its command to resume"
                    " it, choose another --out, or pass --overwrite to start again."
                )
            found = min(present or [self.folder], key=lambda path: (len(path.parts), path))
            raise AlzooError(f"{found} already exists. Choose another --out, or pass --overwrite to replace it.")
        for path in (path for pattern in self.outputs for path in self.folder.glob(pattern) if path.is_file()):
            self._check(path)
        return resume

    def _begin(self, *, alone: bool) -> None:
        self._state.mkdir(exist_ok=True)
        if not self.resumed:
            shutil.rmtree(self.work, ignore_errors=True)
            self._append("earlier", self._own)
            (self._state / "files").unlink(missing_ok=True)
        if alone:  # what a killed process was writing
            for folder in {path.parent for path in self._own} | {self.work}:
                files.remove_partial_files(folder)
        self.work.mkdir(exist_ok=True)
        self._save(finished=False)

    def _claim(self, path: Path) -> None:
        if self.folder / STATE not in path.parents and path not in self.edits:
            self._check(path)
            self._append("files", [path])
            self._own.add(path)

    def _check(self, path: Path) -> None:
        if path in self.inputs:
            raise AlzooError(f"{path} is an input of this command, and would be replaced. Choose another --out.")
        if path.exists() and path not in self._own and path not in self.edits and path not in self._listed("files"):
            raise AlzooError(
                f"{path} is in the way, and alzoo has no record of writing it for this kind of job ({self.kind})."
                " Only such files are replaced, even with --overwrite. Move it, or choose another --out."
            )

    def _refuse_rivals(self, changes: list[str] | None) -> bool:
        """Only other parts of this very job may be running. Returns whether none is."""
        running = []
        for path in (self.folder / STATE).glob("*.running"):
            try:
                with FileLock(path, timeout=0):
                    pass
            except Timeout:
                running.append(path.stem)
        if running and (self.part in running or _WHOLE in (self.part, *running) or changes != []):
            raise AlzooError(f"Another job is writing to {self.folder}. Wait for it, or choose another --out.")
        return not running

    def _save(self, *, finished: bool) -> None:
        write_json(self._state / "job.json", {"settings": self.settings, "finished": finished})

    def _append(self, name: str, paths: Iterable[Path]) -> None:
        with (self._state / name).open("a", encoding="ascii") as file:
            file.writelines(f"\n{quote(os.fsencode(path.relative_to(self.folder).as_posix()))}" for path in paths)

    def _listed(self, name: str) -> set[Path]:
        lines = (self._state / name).read_text(encoding="ascii").split() if (self._state / name).is_file() else []
        paths = (self.folder / os.fsdecode(unquote_to_bytes(line)) for line in lines)
        return {path for path in paths if ".." not in path.parts and self.folder in path.parents and not path.is_dir()}


def _change(name: str, before: Any, now: Any) -> str:
    brief = all(not isinstance(value, dict) and len(str(value)) < 30 for value in (before, now))
    return f"{name} was {before}, now {now}" if brief else f"{name} changed"
