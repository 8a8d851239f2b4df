"""A MONAI Label datastore as a cohort table."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from alzoo.cohorts import load_cohort, without_results
from alzoo.cohorts.added_columns import own_name
from alzoo.cohorts.ids import study_id
from alzoo.cohorts.table import COLUMNS
from alzoo.errors import AlzooError
from alzoo.files import read_json
from alzoo.record import TrainingRecord

if TYPE_CHECKING:
    from monailabel.interfaces.datastore import Datastore

FINAL = "final"
_HOW = 'Save a label such as {"participant_id": "P01", "label": "CLASS"} for each, or start with --conf cohort FILE.'


def class_column(record: TrainingRecord) -> str:
    """The column that holds each image's class, named after the one that the model learnt."""
    return record.label.removesuffix("_class") + "_class"


def labelled_cohort(datastore: Datastore, record: TrainingRecord, *, cohort: str | None) -> pd.DataFrame:
    """A row for each image of the datastore that has one of the model's classes.

    An image's columns come from its row in ``cohort``, then its own info, then its final label. The label's class
    replaces the table's. No participant is guessed: an image with a class and none, or with two, is an error.
    """
    listed = [] if cohort is None else without_results(load_cohort(cohort)).to_dict("records")
    by_path = {Path(row["image"]).resolve(): row for row in listed}
    rows, anonymous = [], []
    for image_id in datastore.list_images():
        path = Path(datastore.get_image_uri(image_id))
        label = _final_label(datastore, image_id, record)
        sources = [by_path.get(path, {}), _columns(datastore.get_image_info(image_id)), _columns(label)]
        row = {name: value for source in sources for name, value in source.items() if value}
        if not (target := label.get("label") or record.label_map.get(row.get(own_name(record.label), ""))):
            continue
        people = {study_id(source["participant_id"])[1] for source in sources if source.get("participant_id")}
        if len(people) > 1:
            raise AlzooError(f"The image {image_id} is given to {' and to '.join(sorted(people))}. Correct one.")
        if not people:
            anonymous.append(image_id)
        rows.append({**row, "image": str(path), class_column(record): target})
    if not rows:
        raise AlzooError(f"No image in the datastore is labelled {' or '.join(record.classes)}. {_HOW}")
    if anonymous:
        raise AlzooError(
            f"{len(anonymous)} of {len(rows)} labelled images have no participant_id, such as {anonymous[0]}."
            f" Without it one person could be both trained and tested on. {_HOW}"
        )
    return pd.DataFrame(rows).fillna("")


def _final_label(datastore: Datastore, image_id: str, record: TrainingRecord) -> dict[str, Any]:
    """The content of the image's label, if it has a JSON one. Masks belong to other apps."""
    path = Path(datastore.get_label_uri(image_id, FINAL))
    if path.suffix.lower() != ".json":
        return {}
    label = read_json(path)
    if not isinstance(label, dict) or str(label.get("label")) not in record.classes:
        raise AlzooError(f'{path}: "label" must be one of {", ".join(record.classes)}. Save the label again.')
    return {**label, "label": str(label["label"])}


def _columns(fields: dict[str, Any]) -> dict[str, str]:
    return {name: str(value).strip() for name, value in fields.items() if name in COLUMNS and value is not None}
