"""Which samples each process takes, and in what order."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from torch.utils.data import DistributedSampler

from alzoo.jobs.ranks import rank, world_size

Rows = Sequence[Mapping[str, Any]]


class EpochSampler(DistributedSampler):
    """Shuffles the samples, the same way in every process, and takes this process's share.

    The order depends only on ``seed`` and the epoch, which MONAI's engines set. All processes must take the same
    number of steps, so the last few samples may be drawn twice.

    Args:
        one_per_participant: Draw one sample of each participant, so that people scanned often count no more.
    """

    def __init__(self, rows: Rows, *, one_per_participant: bool = False, seed: int = 0) -> None:
        groups = defaultdict(list)
        for index, row in enumerate(rows):
            groups[row["participant_id"] if one_per_participant else index].append(index)
        self.groups = list(groups.values())
        super().__init__(self.groups, num_replicas=world_size(), rank=rank(), seed=seed)  # type: ignore[arg-type]

    def __iter__(self) -> Iterator[int]:
        random = np.random.default_rng([self.seed, self.epoch])
        order = random.permutation([group[random.integers(len(group))] for group in self.groups])
        return iter(np.resize(order, self.total_size)[self.rank :: self.num_replicas].tolist())


def shard(rows: Rows) -> range:
    """This process's samples, in order. Each is taken once, but no process is left with none, for all must meet."""
    return range(rank(), len(rows), world_size()) or range(min(len(rows), 1))
