"""Samples from the cache, and the order in which an epoch takes them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from torch.utils.data import Dataset, DistributedSampler, Sampler

from alzoo.data.cache import InputCache
from alzoo.errors import AlzooError
from alzoo.jobs.ranks import rank, world_size


class CachedDataset(Dataset):
    """Yields ``image``, ``label`` and the row's ``index``.

    Args:
        data: Rows with ``image``, ``label`` and ``participant_id``, and ``slice`` to take one slice.
    """

    def __init__(self, *, data: list[dict[str, Any]], cache: InputCache) -> None:
        if not all("participant_id" in row for row in data):
            raise AlzooError(
                "The data names no participants, so one person could be both trained and tested on. MONAI Label's"
                " monaibundle app cannot name them: train with the app in alzoo.integrations.label, or `alzoo train`."
            )
        self.data = data
        self.cache = cache

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, index: int) -> dict[str, Any]:
        row = self.data[index]
        return {"image": self.cache.load(row["image"], row.get("slice")), "label": row["label"], "index": index}


class EpochSampler(DistributedSampler):
    """Shuffles the samples, the same way on every rank, and takes this rank's share.

    The order depends only on ``seed`` and the epoch, which MONAI's engines set. All ranks must take the same
    number of steps, so the last few samples may be drawn twice.

    Args:
        one_per_participant: Draw one sample of each participant, so that people scanned often count no more.
    """

    dataset: CachedDataset

    def __init__(self, dataset: CachedDataset, *, one_per_participant: bool = False, seed: int = 0) -> None:
        super().__init__(dataset, num_replicas=world_size(), rank=rank(), seed=seed)
        self.one_per_participant = one_per_participant

    def _groups(self) -> list[list[int]]:
        groups = defaultdict(list)
        for index, row in enumerate(self.dataset.data):
            groups[row["participant_id"] if self.one_per_participant else index].append(index)
        return list(groups.values())

    def __len__(self) -> int:
        return -(-len(self._groups()) // self.num_replicas)

    def __iter__(self) -> Iterator[int]:
        random = np.random.default_rng([self.seed, self.epoch])
        order = random.permutation([group[random.integers(len(group))] for group in self._groups()])
        return iter(np.resize(order, len(self) * self.num_replicas)[self.rank :: self.num_replicas].tolist())


class ShardSampler(Sampler[int]):
    """This rank's share of the samples, in order.

    Each is taken once, unless there are fewer samples than ranks: none may sit out, for all meet to gather rows.
    """

    def __init__(self, dataset: CachedDataset) -> None:
        self.dataset = dataset

    def _share(self) -> range:
        return range(rank(), len(self.dataset), world_size()) or range(min(len(self.dataset), 1))

    def __len__(self) -> int:
        return len(self._share())

    def __iter__(self) -> Iterator[int]:
        return iter(self._share())
