"""Which members of a run's ensemble have met a person."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from alzoo.cohorts import read_cohort
from alzoo.data.splits import TEST, check_no_overlap
from alzoo.record import INHERITED_FILE, SPLITS_FILE, TrainingRecord
from alzoo.tables import read_table

IDENTITY = ["participant_id", "digest"]


class Membership:
    """People are known by their id and by their scans' content, so a renamed copy is recognised too.

    Attributes:
        splits: None for an exported bundle, which does not know whom it was trained on.
        met: The ``participant_id`` and ``digest`` of each scan that shaped the weights, also before fine-tuning.
    """

    def __init__(self, root: Path, record: TrainingRecord) -> None:
        self.folds = record.trained_folds
        self.splits: pd.DataFrame | None = None
        seen = [pd.DataFrame(columns=[*IDENTITY, "fold"])]
        if (root / SPLITS_FILE).is_file():
            self.splits = read_cohort(root / SPLITS_FILE)
            if record.split == "participant":
                check_no_overlap(self.splits)
            seen.append(self.splits[self.splits["role"] != TEST])
        if (root / INHERITED_FILE).is_file():
            seen += [read_table(root / INHERITED_FILE).assign(fold=fold) for fold in self.folds]
        rows = pd.concat(seen)
        self.met = rows[IDENTITY].drop_duplicates()
        self._met: dict[tuple[str, str], set[int]] = defaultdict(set)
        for column in IDENTITY:
            for name, fold in zip(rows[column], rows["fold"], strict=True):
                self._met[column, name].add(int(fold))

    def strangers(self, participant_id: str, digest: str) -> list[int]:
        """The members that neither trained nor validated on this person."""
        met = self._met.get(("participant_id", participant_id), set()) | self._met.get(("digest", digest), set())
        return [member for member, fold in enumerate(self.folds) if fold not in met]
