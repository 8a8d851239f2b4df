"""A cohort from whatever the user points at."""

from pathlib import Path

import pandas as pd

from alzoo.cohorts.table import read_cohort
from alzoo.files import PathLike


def load_cohort(source: PathLike, *, require_participants: bool = True) -> pd.DataFrame:
    """Read a cohort table, or the ``cohort.tsv`` in a folder."""
    path = Path(source)
    return read_cohort(path / "cohort.tsv" if path.is_dir() else path, require_participants=require_participants)
