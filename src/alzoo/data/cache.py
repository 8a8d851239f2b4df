"""Network inputs on disk, keyed by the image's content and the pipeline, shared by folds, runs and processes."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import platformdirs
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from alzoo.data.fingerprint import digest, preprocessing_code
from alzoo.files import PathLike, atomic
from alzoo.imaging.sources import content_digest
from alzoo.networks.hardware import keep_freed_memory
from alzoo.transforms.tensors import SCAN_DIGEST, SOURCE_GRID


@dataclass(frozen=True)
class Entry:
    """One cached scan.

    Attributes:
        file_digest: Of the scan's files.
        input_digest: Of the network's input, so the same for a copy saved in another format.
        input_shape: Of the network's input.
        source_grid: The scan's own size.
    """

    path: Path
    file_digest: str
    input_digest: str
    input_shape: list[int]
    source_grid: str
    scan_digest: str


class InputCache:
    """Stores in float16 what the trained part of a network sees.

    Args:
        preprocessing: A deterministic dictionary transform, from an image address to a tensor under ``image``.
        trunk: A fixed network to apply after it.
        folder: By default ``ALZOO_CACHE_DIR``, or else the user's cache folder.
    """

    def __init__(
        self,
        *,
        preprocessing: Callable[[dict], dict],
        trunk: torch.nn.Module | None = None,
        device: torch.device | str = "cpu",
        folder: PathLike | None = None,
    ) -> None:
        self.preprocessing = preprocessing
        self.trunk = trunk
        self.device = device
        self.key = digest(preprocessing_code(), "scan_digest", preprocessing, trunk)
        root = folder or os.environ.get("ALZOO_CACHE_DIR") or platformdirs.user_cache_path("alzoo")
        self.folder = Path(root, self.key)
        self._entries: dict[str, Entry] = {}
        keep_freed_memory()

    def entry(self, image: str) -> Entry:
        """Preprocess the scan, unless that has been done."""
        if image not in self._entries:
            file_digest = content_digest(image)
            path = self.folder / f"{file_digest}.safetensors"
            try:
                facts = _read_facts(path)
            except (FileNotFoundError, SafetensorError):  # absent, or cut short by a power failure
                self._store(image, path)
                facts = _read_facts(path)
            self._entries[image] = Entry(path, file_digest, **facts)
        return self._entries[image]

    def load(self, image: str, slice_index: int | None = None) -> torch.Tensor:
        """The whole input, or one slice of it with its axis kept."""
        with safe_open(self.entry(image).path, "pt") as file:
            if slice_index is None:
                return file.get_tensor("input")
            return file.get_slice("input")[:, slice_index : slice_index + 1]

    def _store(self, image: str, path: Path) -> None:
        prepared = self.preprocessing({"image": image})["image"]
        tensor = prepared.as_subclass(torch.Tensor)
        facts = {
            "input_digest": digest(tensor.half()),
            "input_shape": list(tensor.shape),
            "source_grid": prepared.meta.get(SOURCE_GRID, ""),
            "scan_digest": prepared.meta.get(SCAN_DIGEST, ""),
        }
        if self.trunk is not None:
            with torch.no_grad():
                tensor = self.trunk.eval().to(self.device)(tensor[None].to(self.device))[0]
        # The inputs are pictures of people's heads.
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with atomic(path) as partial:
            partial.write_bytes(save({"input": tensor.half().cpu().contiguous()}, {"facts": json.dumps(facts)}))


def _read_facts(path: Path) -> dict:
    with safe_open(path, "pt") as file:
        return json.loads(file.metadata()["facts"])
