"""The folder of a reproduction, and its list of the steps that are finished."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from alzoo.errors import AlzooError
from alzoo.files import read_json, refuse_existing, write_json


class Workspace:
    """Each step has a folder of its own, and a key that changes whenever its result could.

    Args:
        overwrite: Discard the folders of an earlier reproduction, when the first step begins.
    """

    def __init__(self, out: Path, paper: str, *, overwrite: bool) -> None:
        self.out = out
        self.paper = paper
        self.overwrite = overwrite
        self._file = out / "reproduction.json"
        earlier: dict[str, Any] = read_json(self._file) if self._file.is_file() else {"paper": paper, "steps": {}}
        if not self._file.is_file():
            refuse_existing(out / "report.html", overwrite=overwrite)
        if earlier["paper"] != paper and not overwrite:
            raise AlzooError(
                f"{out} holds the experiments of {earlier['paper']}. Choose another --out, or pass --overwrite."
            )
        self._steps: dict[str, str | None] = {} if overwrite else earlier["steps"]
        self._stale: list[str] = list(earlier["steps"]) if overwrite else []

    def step(self, name: str, key: str, work: Callable[[Path], object]) -> Path:
        """Call ``work`` with the step's folder, unless it has finished there with the same key."""
        while self._stale:
            if (stale := (self.out / self._stale.pop()).resolve()).parent.parent == self.out.resolve():
                shutil.rmtree(stale, ignore_errors=True)
        folder = self.out / name
        if self._steps.get(name) != key or not folder.is_dir():
            if name not in self._steps:
                refuse_existing(folder, overwrite=self.overwrite)
            self._note(name, None)
            work(folder)
            self._note(name, key)
        return folder

    def _note(self, name: str, key: str | None) -> None:
        self._steps[name] = key
        write_json(self._file, {"paper": self.paper, "steps": self._steps})
