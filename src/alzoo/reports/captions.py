"""What a scan's page, the service and the PDF call the scan, the model, the classes and the decision."""

from collections.abc import Mapping
from pathlib import Path

from alzoo.record import TrainingRecord

_CLASSES = {
    "NC": "normal cognition",
    "CN": "normal cognition",
    "SMC": "subjective memory concern",
    "MCI": "mild cognitive impairment",
    "EMCI": "early mild cognitive impairment",
    "LMCI": "late mild cognitive impairment",
    "sMCI": "stable mild cognitive impairment",
    "pMCI": "progressive mild cognitive impairment",
    "DAT": "dementia of the Alzheimer's type",
    "AD": "Alzheimer's disease",
}


def class_in_words(name: str) -> str:
    """Such as ``normal cognition (NC)``. A user's own class keeps its name."""
    return f"{_CLASSES[name]} ({name})" if name in _CLASSES else name


def scan_title(row: Mapping[str, str]) -> str:
    """The patient, date, session and series, as far as the row has them. The file's name stands in for the patient."""
    patient = f"Patient {row['participant_id']}" if row.get("participant_id") else Path(row["image"]).name
    forms = {"date": "{}", "session_id": "session {}", "series": "series {}"}
    return ", ".join([patient, *(form.format(row[key]) for key, form in forms.items() if row.get(key))])


def model_title(record: TrainingRecord, name: str, weights_digest: str) -> str:
    """Such as ``run (yee2021), weights 1a2b3c4d``."""
    return f"{name if name == record.bundle else f'{name} ({record.bundle})'}, weights {weights_digest[:8]}"


def decision_rule(record: TrainingRecord) -> str:
    """How a class is chosen, and what that choice cannot say."""
    if len(record.classes) == 2:
        threshold = 0.5 if record.threshold is None else record.threshold
        rule = f"The model chooses {record.classes[1]} when its probability reaches the threshold of {threshold:.3g}."
    else:
        rule = "The model chooses the likeliest class."
    return (
        f"{rule} It knows only these classes, so any other condition is put in one of them. The probability depends on"
        " the people and scanners that the model was fitted to, and is not this patient's risk."
    )
