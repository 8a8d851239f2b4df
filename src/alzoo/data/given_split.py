"""The user's own split, from a column of the cohort: names of roles, or fold numbers."""

from dataclasses import dataclass, replace

import pandas as pd

from alzoo.data.splits import TEST, TRAIN, VALIDATION, SplitPlan
from alzoo.errors import AlzooError

_ROLES = {"train": TRAIN, "training": TRAIN, "test": TEST, "testing": TEST, "": ""}
_ROLES |= dict.fromkeys(("validation", "val", "valid"), VALIDATION)


@dataclass(frozen=True)
class GivenSplit:
    """A split as the cohort gives it.

    Attributes:
        source: The cohort's name, for messages.
        column: The name of its column.
        parts: By line, a role or a fold's number counted from 0, or empty.
        plan: The plan that describes it, in place of the one that was asked for.
    """

    source: str
    column: str
    parts: pd.Series
    plan: SplitPlan

    @classmethod
    def read(cls, source: str, column: str, cells: pd.Series, asked: SplitPlan) -> "GivenSplit | None":
        """None if the column is empty, or if the settings call for a split that it cannot give."""
        cells = cells.str.lower().str.replace(r"^(?:fold\W?_?)?0*(\d+)(?:\.0)?$", r"\1", regex=True)
        numbers = sorted({int(cell) for cell in cells if cell.isdecimal()})
        if cells.eq("").all() or asked.unit != "participant" or (numbers and not asked.test_fraction):
            return None
        by_number = len(numbers) > 1
        parts = cells.map({str(number): str(k) for k, number in enumerate(numbers)} | {"": ""} if by_number else _ROLES)
        for line in parts.index[parts.isna()]:
            raise AlzooError(
                f"{source}, line {line}: {column} is {cells[line]!r}. Write train, validation or test in every row, or"
                " else two or more fold numbers. To ignore the column, pass --split_column None."
            )
        if by_number:
            return cls(source, column, parts, replace(asked, folds=len(numbers)))
        parts = parts if asked.test_fraction else parts.replace(TEST, TRAIN)
        n_train, n_validation, n_test = (int(parts.eq(role).sum()) for role in (TRAIN, VALIDATION, TEST))
        if not n_train:
            raise AlzooError(f"{source}: no row has {column} train. Correct it, or pass --split_column None.")
        plan = replace(
            asked,
            folds=1,
            test_fraction=n_test / (n_train + n_validation + n_test),
            validation_fraction=n_validation / (n_train + n_validation) or asked.validation_fraction,
        )
        return cls(source, column, parts, plan)

    def refuse_dividing(self, rows: pd.DataFrame) -> None:
        """``rows`` are indexed by line, and have ``participant_id`` and ``person``."""
        rows = rows.assign(part=self.parts, line=rows.index).drop_duplicates(["person", "part"])
        divided = rows[rows.duplicated("person", keep=False)]
        for _, group in divided.groupby("person", sort=False):
            one, other = group.iloc[0], group.iloc[1]
            ids = {one["participant_id"], other["participant_id"]}
            who = " and ".join(sorted(ids)) + ", whose ids look alike or who share a scan" * (len(ids) > 1)
            raise AlzooError(
                f"{self.source}, lines {one['line']} and {other['line']}: the column {self.column} divides the scans of"
                f" {who}, so the results would leak. Participants divided: {divided['person'].nunique()}. Keep each in"
                " one part, or pass --split_column None for a new split."
            )

    def roles(self, people: pd.Series, targets: pd.Series, classes: list[str]) -> list[pd.Series]:
        """For each fold, the role of each line. Where the plan validates and the column does not, some are drawn."""
        parts, plan, folds = self.parts.loc[people.index], self.plan, []
        for fold in range(plan.folds):
            named = {str(fold): TEST}
            if plan.validation_fraction and plan.folds >= 3:
                named[str((fold + 1) % plan.folds)] = VALIDATION
            roles = parts.copy() if plan.folds == 1 else parts.map(named).fillna(TRAIN)
            train = roles == TRAIN
            if absent := [name for name in classes if not (targets[train] == name).any()]:
                raise AlzooError(
                    f"{self.source}: the column {self.column} leaves no usable scan of the class {absent[0]} to train"
                    f" fold {fold} on. Correct it, or pass --split_column None."
                )
            if plan.validation_fraction and not (roles == VALIDATION).any():
                drawn = replace(plan, test_fraction=0)
                drawn.check_counts(people[train], targets[train], classes)
                roles[train] = drawn.roles(people[train], targets[train])[0]
            folds.append(roles)
        return folds
