"""One spelling for each diagnosis, enrolment group, subgroup and sex. Labels we do not know are left alone."""

from functools import lru_cache

import pandas as pd

from alzoo.cohorts.subgroups import SUBGROUPS
from alzoo.tables import column_key

ENROLMENT_GROUPS = ("CN", "SMC", "EMCI", "MCI", "LMCI", "AD")


def _spellings(**names: str) -> dict[str, str]:
    return {key: name for name, keys in names.items() for key in keys.split()}


_DIAGNOSES = _spellings(
    NC="nc cn nl hc cu smc cognitivelynormal cognitivelyunimpaired normalcontrol healthycontrol nondemented",
    MCI="mci emci lmci mildcognitiveimpairment",
    DAT="dat ad dementia demented addementia alzheimer alzheimers alzheimerdisease alzheimersdisease",
)
_CONTROLS = frozenset({"control", "controls", "normal", "healthy"})
_GROUPS = {group.lower(): group for group in ENROLMENT_GROUPS} | _spellings(CN="nc nl", AD="dat dementia")
_SUBGROUPS = {column_key(name): name for name in SUBGROUPS}
_SEXES = _spellings(F="f female woman", M="m male man")
# The labels of dementia studies, from health to dementia.
BY_SEVERITY = tuple("NC CN sNC SMC uNC EMCI MCI sMCI LMCI pNC pMCI eDAT DAT AD sDAT".split())  # noqa: SIM905
_WELL = _CONTROLS | {"0", "false", "no", "negative", "neg", "stable", "nonconverter", "unaffected", "unimpaired"}
_ILL = {"1", "true", "yes", "positive", "pos", "progressive", "converter", "affected", "impaired", "disease", "ill"}
_PATIENTS = frozenset({"patient", "patients", "case", "cases"})


def _key(label: str) -> str:
    """Signs are meaning, not spelling: ``AD+`` and ``AD-`` are two labels, and ``AD?`` is no diagnosis."""
    return column_key(label) if label.rstrip(".,; ")[-1:].isalnum() else label


def _respell(column: pd.Series, spellings: dict[str, str]) -> pd.Series:
    known = {cell: spellings.get(_key(cell), cell) for cell in column.unique()}
    return pd.Series([known[cell] for cell in column.tolist()], index=column.index, dtype=str)


def stage(label: str) -> str:
    """NC, MCI or DAT for any spelling of these, such as ``CN`` or ``Dementia``. Empty for any other label."""
    return _DIAGNOSES.get(_key(label), "")


def severity(label: str) -> float:
    """Sorts the well before the ill, so that the second of two classes is the positive one. Unknown words get 0.

    >>> sorted(["case", "control"], key=severity), sorted(["AD", "FTD"], key=severity)
    (['control', 'case'], ['FTD', 'AD'])
    """
    if (name := label if label in BY_SEVERITY else stage(label)) in BY_SEVERITY:
        return BY_SEVERITY.index(name) - BY_SEVERITY.index("EMCI") + 0.5
    if _key(label) in _WELL or label.endswith("-"):
        return -len(BY_SEVERITY)
    return len(BY_SEVERITY) if _key(label) in _ILL | _PATIENTS or label.endswith("+") else 0


@lru_cache(maxsize=4096)
def is_class_name(name: str) -> bool:
    """Whether a folder of this name plainly holds one class."""
    key = column_key(name)
    return key in _DIAGNOSES or key in _CONTROLS or key in _SUBGROUPS or key in _PATIENTS


def diagnoses(column: pd.Series) -> pd.Series:
    """NC, MCI or DAT. ``control`` becomes NC beside those, but stays as it is beside a label such as ``patient``."""
    others = {column_key(cell) for cell in column.unique()} - _CONTROLS - {""}
    about_dementia = bool(others) and others <= _DIAGNOSES.keys()
    return _respell(column, _DIAGNOSES | dict.fromkeys(_CONTROLS if about_dementia else (), "NC"))


def enrolment_groups(column: pd.Series) -> pd.Series:
    return _respell(column, _GROUPS)


def subgroups(column: pd.Series) -> pd.Series:
    return _respell(column, _SUBGROUPS)


def sexes(column: pd.Series) -> pd.Series:
    """F or M. Numeric codes are left alone, because studies disagree on them."""
    return _respell(column, _SEXES)
