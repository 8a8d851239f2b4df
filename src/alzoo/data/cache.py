"""Network inputs on disk, keyed by the scan's content and the pipeline, shared by folds, runs and processes."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from monai.data import MetaTensor
from monai.transforms import Compose
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from alzoo.data.eviction import Lease, cache_root
from alzoo.data.fingerprint import digest, preprocessing_code
from alzoo.files import PathLike, atomic
from alzoo.imaging.sources import content_digest
from alzoo.networks import PrecisionInferer
from alzoo.transforms.steps import deterministic_steps
from alzoo.transforms.tensors import SCAN_DIGEST, SOURCE_GRID

_LAYOUT = 2  # of an entry's file


@dataclass(frozen=True)
class Entry:
    """One cached scan.

    Attributes:
        file_digest: Of the scan's files.
        scan_digest: Of its voxels.
        input_digest: Of the network's input.
        input_shape: Of the network's input.
        source_grid: The scan's own size.
    """

    path: Path
    file_digest: str
    scan_digest: str
    input_digest: str
    input_shape: list[int]
    source_grid: str

    def load(self, slice_index: int | None = None) -> torch.Tensor:
        """The whole input in float32, or one slice of it with its axis kept."""
        with safe_open(self.path, "pt") as file:
            if slice_index is None:
                return file.get_tensor("input").float()
            return file.get_slice("input")[:, slice_index : slice_index + 1].float()

    def load_with_metadata(self) -> MetaTensor:
        """With the affine and the alignment, for transforms that go on from here."""
        with safe_open(self.path, "pt") as file:
            names = set(file.keys()) - {"input", "affine"}
            meta = json.loads(file.metadata()["meta"]) | {name: file.get_tensor(name).numpy() for name in names}
            return MetaTensor(file.get_tensor("input").float(), meta=meta | {"affine": file.get_tensor("affine")})


class InputCache:
    """Stores what the trained part of a network sees, in float16 where that can hold it.

    Its entries are safe from eviction for as long as it lives.

    Args:
        preprocessing: A dictionary transform from an image address to a tensor. Its random steps are left out.
        trunk: A frozen network to apply after it.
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
        steps = deterministic_steps(preprocessing)
        self.preprocessing = Compose(steps)
        self.trunk = trunk
        self.device = device
        self.root = cache_root(folder)
        self.folder = self.root / digest(_LAYOUT, preprocessing_code(), steps, trunk)
        self._lease = Lease(self.folder)
        self._entries: dict[str, Entry] = {}
        self._key = digest(steps)
        self._by_steps: dict[str, InputCache] = {}

    def of(self, steps: Sequence[Callable]) -> "InputCache":
        """The cache of these deterministic steps: this one, or another in the same place."""
        if (key := digest(steps)) == self._key:
            return self
        if key not in self._by_steps:
            self._by_steps[key] = InputCache(
                preprocessing=Compose(steps), trunk=self.trunk, device=self.device, folder=self.root
            )
        return self._by_steps[key]

    def entry(self, image: str) -> Entry:
        """Preprocess the scan, unless that has been done."""
        if image not in self._entries:
            file_digest = content_digest(image)
            path = self.folder / f"{file_digest}.safetensors"
            self._lease.use(path)
            try:
                facts = _read_facts(path)
            except (FileNotFoundError, SafetensorError):  # absent, or cut short by a power failure
                self._store(image, path)
                self._lease.added(path)
                facts = _read_facts(path)
            self._entries[image] = Entry(path, file_digest, **facts)
        return self._entries[image]

    def _store(self, image: str, path: Path) -> None:
        prepared = MetaTensor(self.preprocessing({"image": image})["image"])
        tensor, meta = prepared.as_tensor().float(), prepared.meta
        facts = {
            "scan_digest": meta.get(SCAN_DIGEST, ""),
            "input_digest": digest(_compact(tensor)),
            "input_shape": list(tensor.shape),
            "source_grid": meta.get(SOURCE_GRID, ""),
        }
        if self.trunk is not None:
            with torch.no_grad():
                tensor = PrecisionInferer("float32")(tensor[None].to(self.device), self.trunk.eval().to(self.device))[0]
        matrices = {name: torch.tensor(np.asarray(value)) for name, value in meta.items() if np.shape(value) == (4, 4)}
        plain = {name: value for name, value in meta.items() if isinstance(value, str | int | float)}
        content = save({"input": _compact(tensor), **matrices}, {"facts": json.dumps(facts), "meta": json.dumps(plain)})
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # the inputs are pictures of people's heads
        with atomic(path, result=False) as partial:
            partial.write_bytes(content)


def _compact(tensor: torch.Tensor) -> torch.Tensor:
    fits = 1e-2 < tensor.abs().max() < torch.finfo(torch.float16).max
    return (tensor.half() if fits else tensor).cpu().contiguous()


def _read_facts(path: Path) -> dict:
    with safe_open(path, "pt") as file:
        return json.loads(file.metadata()["facts"])
