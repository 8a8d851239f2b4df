"""Which members of a run's ensemble have seen a participant, in training, validation, calibration or an earlier run."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from alzoo.cohorts.identity import IDENTITY, match_people
from alzoo.cohorts.table import tidy
from alzoo.data.parallel import map_scans
from alzoo.data.splits import TEST, check_no_overlap
from alzoo.errors import AlzooError, ScanRefused
from alzoo.files import read_json
from alzoo.imaging import sources
from alzoo.record import CALIBRATION_FILE, INHERITED_FILE, SPLITS_FILE, TrainingRecord
from alzoo.tables import read_table

SEEN = (
    "The model was trained, validated or calibrated on this participant, so this score would flatter it. If this is"
    " another person with a similar id, give them an id or a dataset that the training cohort does not use."
)
# Stands in ``seen`` for the participants of weights that came without a list.
UNLISTED = pd.DataFrame({"participant_id": [""], "unlisted": ["yes"]})


class SeenParticipants:
    """The participants that shaped a run's weights, recognised by the rules of ``alzoo.cohorts.identity``.

    Example::

        run = SeenParticipants(root, record)
        members = run.unseen_by(run.with_digests(scans))

    Args:
        calibration: Count those whom the run was calibrated on as seen by every member.

    Attributes:
        folds: The fold of each member.
        splits: None for an export or published weights.
        seen: A row for each scan that shaped the weights. A run fine-tuned from this one stores it as inherited.
        complete: False if others, who are not listed, shaped them too. Overlap is then unknown, never zero.
    """

    def __init__(self, root: Path, record: TrainingRecord, *, calibration: bool = True) -> None:
        self.folds = record.trained_folds
        self.splits: pd.DataFrame | None = None
        own = inherited = UNLISTED
        if (root / SPLITS_FILE).is_file():
            self.splits = tidy(read_table(root / SPLITS_FILE), root / SPLITS_FILE)
            if record.split == "participant":
                check_no_overlap(self.splits)
            own = self.splits[(self.splits["role"] != TEST) & self.splits["fold"].isin(list(map(str, self.folds)))]
        if (root / INHERITED_FILE).is_file():
            inherited = read_table(root / INHERITED_FILE)
        elif not _was_fine_tuned(root):
            inherited = UNLISTED[:0]
        parts = [own, inherited]
        if calibration and (root / CALIBRATION_FILE).is_file():
            parts.append(read_table(root / CALIBRATION_FILE).assign(fold=""))
        columns = [*IDENTITY, "unlisted", "fold"]
        self._rows = pd.concat([part.reindex(columns=columns, fill_value="") for part in parts])
        self.seen = self._rows.drop(columns="fold").drop_duplicates()
        self.complete = not self.seen["unlisted"].any()

    def with_digests(self, scans: pd.DataFrame) -> pd.DataFrame:
        """Add the digests that the run can recognise. Only files whose bytes are new to it are decoded."""
        files = _digests(sources.content_digest, scans["image"].tolist())
        known = set(self.seen["digest"]) | set(() if self.splits is None else self.splits["digest"])
        new = [image for image, digest in files.items() if digest and digest not in known]
        voxels = _digests(sources.scan_digest, new) if self.seen["scan_digest"].any() else {}
        return scans.assign(digest=scans["image"].map(files), scan_digest=[voxels.get(i, "") for i in scans["image"]])

    def unseen_by(self, scans: pd.DataFrame) -> list[list[int]]:
        """For each row, the members that have not seen its participant.

        Give the whole table at once: a participant who is recognised by one row is recognised in all of theirs.
        """
        return self._unseen_by(scans, cautious=False)

    def caveats(self, scans: pd.DataFrame) -> list[str]:
        """Say which rows ``unseen_by`` passes although their ids resemble those of seen participants."""
        pairs = zip(self.unseen_by(scans), self._unseen_by(scans, cautious=True), strict=True)
        doubtful = np.array([usual != cautious for usual, cautious in pairs], bool)
        if not doubtful.any():
            return []
        return [
            "Participants whose ids resemble those of training participants were taken for other people, because their"
            f" dataset or prefix differs ({scans.loc[doubtful, 'participant_id'].nunique()} in all)."
        ]

    def refuse_testing(self, splits: pd.DataFrame, name: object) -> None:
        """Refuse to fine-tune the run called ``name`` with ``splits`` that test a participant whom it has seen."""
        seen = np.array([len(members) < len(self.folds) for members in self.unseen_by(splits)], bool)
        if len(ids := splits.loc[seen & (splits["role"] == TEST), "participant_id"].unique()):
            raise AlzooError(
                f"Participants seen by the earlier run cannot be in the test set, and --init {name} has seen {len(ids)}"
                f" of them, such as {ids[0]}. Remove them from the cohort, or put them in training with a split column."
            )

    def _unseen_by(self, scans: pd.DataFrame, *, cautious: bool) -> list[list[int]]:
        # The run's test rows take part too: one of them may be all that ties a new id to a person.
        links = self._rows[:0] if self.splits is None else self.splits
        ours, theirs, _ = match_people(self._rows, scans, links, cautious=cautious)
        folds = defaultdict(set)
        for person, fold in zip(ours, self._rows["fold"], strict=True):
            folds[person].update([int(fold)] if fold else self.folds)
        return [[member for member, fold in enumerate(self.folds) if fold not in folds[person]] for person in theirs]


def _was_fine_tuned(root: Path) -> bool:
    config = root / "configs" / "train.json"
    return config.is_file() and bool(read_json(config).get("init"))


def _digests(digest: Callable[[str], str], images: list[str]) -> dict[str, str]:
    found = zip(images, map_scans(digest, images), strict=True)
    return {image: "" if isinstance(value, ScanRefused) else value for image, value in found}
