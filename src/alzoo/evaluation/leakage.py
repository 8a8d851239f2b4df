"""Whether the model that scored a row had met that person before."""

import numpy as np
import pandas as pd

from alzoo.evaluation.scored import Scored


def count_leaks(scored: Scored, splits: pd.DataFrame) -> dict[str, int]:
    """Scored participants whom the scoring fold had in training, and in validation.

    A row that names no fold of the splits was scored by the ensemble, so every fold counts against it.
    """
    people, folds = scored.column("participant_id"), scored.column("fold")
    by_ensemble = ~np.isin(folds, splits["fold"].unique())
    leaks = {}
    for role in ("train", "validation"):
        met = splits[splits["role"] == role]
        by_own_fold = pd.MultiIndex.from_arrays([folds, people]).isin(
            list(zip(met["fold"], met["participant_id"], strict=True))
        )
        by_any_fold = pd.Series(people).isin(met["participant_id"]).to_numpy()
        leaks[f"n_participants_in_{role}"] = len(set(people[by_own_fold | (by_ensemble & by_any_fold)]))
    return leaks
