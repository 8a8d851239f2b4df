"""Whether the model that scored a row had seen that person before."""

import numpy as np
import pandas as pd

from alzoo.cohorts.identity import match_people
from alzoo.evaluation.scored import Scored


def count_leaks(scored: Scored, splits: pd.DataFrame | None) -> dict[str, int | None] | None:
    """Scored participants whom the scoring fold had in training, and in validation. None is unknown.

    A row that names no fold of the splits was scored by the ensemble, so every fold counts against it.
    """
    if splits is None:
        return None
    people, listed = match_people(scored.rows, splits)
    folds = scored.column("fold")
    by_ensemble = ~np.isin(folds, splits["fold"].unique())
    leaks: dict[str, int | None] = {}
    for role in ("train", "validation"):
        seen = (splits["role"] == role).to_numpy()
        by_own_fold = pd.MultiIndex.from_arrays([folds, people]).isin(
            list(zip(splits["fold"][seen], listed[seen], strict=True))
        )
        leaked = by_own_fold | (by_ensemble & np.isin(people, listed[seen]))
        leaks[f"n_participants_in_{role}"] = len(set(scored.participants[leaked]))
    if scored.record is None or scored.record.overlap_known:
        return leaks
    return {name: count or None for name, count in leaks.items()} if any(leaks.values()) else None


def other_participants(scored: Scored, splits: pd.DataFrame) -> pd.DataFrame:
    """The run's training and validation scans, once each; or no rows if any scored participant is among them."""
    seen = splits[splits["role"] != "test"]
    people, listed = match_people(scored.rows, seen)
    if np.isin(people, listed).any():
        return seen.iloc[:0]
    return seen.drop(columns=["fold", "role"]).drop_duplicates()
