"""Find our columns in a table that the user or a converter wrote under other names."""

import pandas as pd

from alzoo.cohorts.inventory import Inventory
from alzoo.cohorts.study_table import StudyTable
from alzoo.cohorts.table import refuse_contradictions, tidy
from alzoo.tables import column_key

# A bare "id" is not among them: it may number the scans, and each scan would then pass for a person.
OTHER_NAMES = {
    "image": "image imagepath imagefile path filepath file filename",
    "participant_id": "participantid participant subjectid subject patientid ptid",
    "session_id": "sessionid session visit viscode",
    "diagnosis": "diagnosis dx label class group",
    "date": "date examinationdate scandate examdate acqdate acqtime",
    "sex": "sex gender",
}


def canonical(sheet: StudyTable, inventory: Inventory) -> pd.DataFrame:
    """The table with the cohort's names and values. A column under another name is copied, and the user is told."""
    table = sheet.table.copy()
    names = {column_key(name): name for name in table.columns}
    for ours, keys in OTHER_NAMES.items():
        theirs = next((names[key] for key in keys.split() if key in names), None)
        if theirs and column_key(theirs) != column_key(ours):
            table[ours] = table.pop(theirs) if ours in ("image", "date") else table[theirs]
            inventory.note(f"The column {theirs!r} was read as {ours}.")
    table = tidy(table, sheet.address, date_order=sheet.date_order)
    refuse_contradictions(table, sheet.address)
    return table


def records(table: pd.DataFrame) -> list[dict[str, str]]:
    names = table.columns.tolist()
    return [dict(zip(names, cells, strict=True)) for cells in table.to_numpy().tolist()]
