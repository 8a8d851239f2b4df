"""A Decathlon datalist, MONAI's format for a list of images with their split, as a table."""

import json
from typing import Any

import pandas as pd

from alzoo.errors import AlzooError
from alzoo.tables import as_text, column_key

_SECTIONS = {"training": "train", "validation": "validation", "test": "test", "testing": "test"}
_PARTICIPANT_KEYS = ("participantid", "participant", "subjectid", "subject", "patientid", "patient")


def parse_datalist(content: bytes, name: str) -> pd.DataFrame:
    """A row for each entry, numbered from 1, with a column for each key and the section under ``split``.

    ``label`` is the diagnosis, by the name that the datalist's ``labels`` gives it. A datalist with only a training
    section is split by its entries' ``fold``, if they have one.
    """
    try:
        datalist = json.loads(content)
        rows = [_row(entry, role) for key, role in _SECTIONS.items() for entry in datalist.get(key) or []]
        names = {str(code): str(label) for code, label in (datalist.get("labels") or {}).items()}
    except (ValueError, AttributeError, TypeError, KeyError) as error:
        raise _not_a_datalist(name, repr(error)) from error
    if not rows:
        raise _not_a_datalist(name, "it lists no image")
    table = as_text(pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=object))
    if table["split"].eq("train").all():
        table = table.drop(columns="split").rename(columns={"fold": "split"})
    if "label" in table and "diagnosis" not in table:
        table["diagnosis"] = [names.get(label, label) for label in table["label"]]
    keys = {column_key(column): column for column in table}
    person = next((keys[key] for key in _PARTICIPANT_KEYS if key in keys), "participant_id")
    return table.rename(columns={person: "participant_id"})


def _row(entry: Any, role: str) -> dict[str, Any]:
    row = {"image": entry} if isinstance(entry, str) else {**entry}
    [image] = [row["image"]] if isinstance(row["image"], str) else row["image"]  # a list of channels
    return {key: value for key, value in row.items() if not isinstance(value, list | dict)} | {
        "image": image,
        "split": role,
    }


def _not_a_datalist(name: str, cause: str) -> AlzooError:
    return AlzooError(
        f"{name}: not a Decathlon datalist ({cause}). Expected lists under training, validation and test, with one"
        ' image in each entry, as in {"training": [{"image": "a.nii.gz", "label": "NC", "participant_id": "P01"}]}.'
    )
