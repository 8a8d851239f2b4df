"""Read and check a predictions table, ours or another model's."""

from collections.abc import Sequence

import pandas as pd

from alzoo.cohorts.subgroups import STAGES
from alzoo.cohorts.table import tidy
from alzoo.cohorts.vocabulary import ENROLMENT_GROUPS
from alzoo.errors import AlzooError
from alzoo.evaluation.classes import PREFIX, class_probabilities, match_targets
from alzoo.files import PathLike
from alzoo.tables import as_text, column_key, read_table

OWN_COLUMNS = ("target", "prediction", "status", "reason", "fold", "caveat", "date", "threshold", "trained_on")
DIAGNOSES = frozenset({*STAGES, *ENROLMENT_GROUPS})


def read_predictions(path: PathLike | pd.DataFrame) -> pd.DataFrame:
    """Read a table with ``participant_id``, ``target`` (or ``subgroup``) and a ``p_<class>`` column for each class.

    Of two classes, one probability is enough. The result has a ``target`` column spelt as the classes are, float
    ``p_`` columns in class order (NaN for a row without a score), an absolute ``image``, and text everywhere else.
    """
    if isinstance(path, pd.DataFrame):
        table, path = as_text(path.set_axis(range(2, len(path) + 2))), "The predictions"
    else:
        table = read_table(path, line_index=True)
    table = table.rename(columns=_own_name)
    if table.columns.has_duplicates:
        raise AlzooError(f"{path}: two columns mean {table.columns[table.columns.duplicated()][0]!r}. Remove one.")
    # Dates are only compared with each other here, so an ambiguous spelling is no reason to refuse.
    table = tidy(table.drop(columns="date", errors="ignore"), path).join(table.filter(["date"]))
    return check_predictions(table, path)[0].reset_index(drop=True)


def check_predictions(
    table: pd.DataFrame, source: object, classes: Sequence[str] | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """The table in the form that ``read_predictions`` describes, and its classes; of two, the positive one last.

    Args:
        table: Cells of text or numbers, indexed by the line that an error should name.
        source: What to call the table in an error.
        classes: The model's classes, if known; otherwise the ``p_`` columns give them.
    """
    scores = [name for name in table.columns if str(name).startswith(PREFIX)]
    table = pd.concat([as_text(table.drop(columns=scores)), table[scores]], axis=1)
    if "participant_id" not in table:
        raise AlzooError(
            f"{source}: no column 'participant_id' among {', '.join(table.columns[:15])}. Add one: intervals are"
            " computed over people, not scans."
        )
    if table.empty:
        raise AlzooError(f"{source}: the table has a header but no rows. Add a row for each scan.")
    if "target" not in table and "subgroup" not in table:
        raise AlzooError(f"{source}: no column 'target' or 'subgroup'. Add 'target', with each scan's true class.")
    probabilities = class_probabilities(table, source, classes)
    classes = list(probabilities.columns)
    anonymous = table.index[(table["participant_id"] == "") & probabilities.notna().all(axis=1)]
    if len(anonymous):
        raise AlzooError(f"{source}, line {anonymous[0]}: participant_id is empty. Fill it in or remove the row.")
    probabilities = probabilities.add_prefix(PREFIX)
    biomarkers = as_text(table[[name for name in scores if name not in probabilities]])
    others = table.drop(columns=scores).assign(target=match_targets(table, classes, source))
    return pd.concat([others, biomarkers, probabilities], axis=1), classes


def _own_name(name: str) -> str:
    if name[:2].lower() in (PREFIX, "p ", "p-"):
        return PREFIX + (name[2:].upper() if name[2:].upper() in DIAGNOSES else name[2:])
    return next((own for own in OWN_COLUMNS if column_key(own) == column_key(name)), name)
