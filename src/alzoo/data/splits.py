"""Stratified splits of participants, or of images or slices where a paper's own protocol is wanted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from alzoo.errors import AlzooError

UNITS = ("participant", "image", "slice")
TRAIN, VALIDATION, TEST = "train", "validation", "test"


@dataclass(frozen=True, kw_only=True)
class SplitPlan:
    """How to split.

    Attributes:
        unit: What is kept whole: ``participant``, ``image`` or ``slice``.
        folds: Each of so many partitions is tested once. 1 is a single split.
        test_fraction: The share that a single split tests. 0 makes one fold without a test set, whatever ``folds`` is.
        validation_fraction: The share of the rest that validates; 0 for none. With three folds or more, the
            partition after the tested one validates instead.
    """

    unit: str = "participant"
    folds: int = 1
    test_fraction: float = 0.25
    validation_fraction: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        if self.unit not in UNITS:
            raise AlzooError(f"--split {self.unit} is unknown. Use one of {', '.join(UNITS)}.")
        if self.folds < 1 or self.seed < 0:
            raise AlzooError("--folds must be 1 or more, and --seed 0 or more.")
        if not (0 <= self.test_fraction < 1 and 0 <= self.validation_fraction < 1):
            raise AlzooError("--test_fraction and --validation_fraction must be at least 0 and less than 1.")
        if not self.test_fraction:
            object.__setattr__(self, "folds", 1)

    def check_counts(self, units: pd.Series, targets: pd.Series, classes: list[str]) -> None:
        """Refuse a class too small to appear in every part of every fold."""
        needed, counts = self._needed, units.groupby(targets).nunique()
        for name in classes:
            if (count := counts.get(name, 0)) < needed:
                raise AlzooError(
                    f"The class {name} has {count} usable {self.unit}{'' if count == 1 else 's'}, and this split"
                    f" ({self.folds} fold{'' if self.folds == 1 else 's'}) needs {needed}."
                    " Add scans, lower --folds, or leave the class out with --classes."
                )

    def roles(self, units: pd.Series, targets: pd.Series) -> list[pd.Series]:
        """For each fold, the role of each row. The order of the rows does not matter.

        Args:
            units: Rows with the same value stay together.
            targets: The class of each row.
        """
        random = np.random.default_rng(self.seed)
        classes = self._strata(units, targets)
        folds: list[dict[str, str]] = [{} for _ in range(self.folds)]
        dealt = 0
        for _, members in classes.groupby(classes):
            shuffled = random.permutation(members.index.to_numpy())
            for fold, roles in enumerate(folds):
                roles.update(zip(shuffled, self._deal(len(shuffled), dealt, fold), strict=True))
            dealt += len(shuffled)
        return [units.map(roles) for roles in folds]

    @property
    def _needed(self) -> int:
        n_roles = 1 + bool(self.test_fraction) + bool(self.validation_fraction)
        return 4 if (self.folds, n_roles) == (2, 3) else max(self.folds, n_roles)

    def _strata(self, units: pd.Series, targets: pd.Series) -> pd.Series:
        """The class of each unit, sorted by unit.

        A participant whose label changes goes by their commonest one or, if that starves a class, by the rarest.
        """
        pairs = pd.DataFrame({"unit": units, "target": targets}).groupby(["unit", "target"]).size()
        ranked = pairs.sort_values(kind="stable").reset_index()
        sizes = ranked["target"].value_counts()
        commonest = ranked.drop_duplicates("unit", keep="last")["target"]
        if commonest.value_counts().reindex(sizes.index, fill_value=0).min() < self._needed:
            ranked = ranked.assign(size=ranked["target"].map(sizes)).sort_values(["size", "target"], ascending=False)
        return ranked.drop_duplicates("unit", keep="last").set_index("unit")["target"].sort_index()

    def _deal(self, count: int, dealt: int, fold: int) -> list[str]:
        """Roles for one class. Dealing on from the last class keeps the partitions' sizes within one."""
        partition = (np.arange(count) + dealt) % self.folds
        roles = np.full(count, TRAIN, dtype=object)
        if self.folds > 1:
            roles[partition == fold] = TEST
        elif self.test_fraction:
            roles[: _share(count, self.test_fraction, keep=2 if self.validation_fraction else 1)] = TEST
        if self.validation_fraction and self.folds >= 3:
            roles[partition == (fold + 1) % self.folds] = VALIDATION
        elif self.validation_fraction:
            rest = np.flatnonzero(roles == TRAIN)
            roles[rest[: _share(len(rest), self.validation_fraction, keep=1)]] = VALIDATION
        return roles.tolist()


def check_no_overlap(splits: pd.DataFrame) -> None:
    """Refuse splits in which a participant or an image has two roles in one fold."""
    for column, what in (("participant_id", "The participant"), ("digest", "The image with digest")):
        roles = splits.groupby(["fold", column])["role"].nunique()
        if (roles > 1).any():
            fold, name = roles.idxmax()
            raise AlzooError(
                f"{what} {name} is on two sides of fold {fold}, so its results would leak."
                " Train again without editing the splits."
            )


def _share(count: int, fraction: float, *, keep: int) -> int:
    return min(max(round(count * fraction), 1), count - keep)
