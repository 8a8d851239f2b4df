"""The seven subgroups of Yee et al. (2021), which place a scan in its owner's history of diagnoses.

=========  ===========  ====================  ======
Subgroup   At the scan  History               Target
=========  ===========  ====================  ======
sNC        NC           always NC             NC
uNC        NC           later MCI, never DAT  NC
sMCI       MCI          never DAT             NC
pNC        NC           later DAT             DAT
pMCI       MCI          later DAT             DAT
eDAT       DAT          earlier NC or MCI     DAT
sDAT       DAT          DAT on entry          DAT
=========  ===========  ====================  ======

The paper has no rule for two kinds of history. Every scan of a person whose diagnosis steps back a stage is a
``reverter``, and every scan of a person who gets a dementia of another cause is ``other_dementia``. A scan that
misses the user's limits on ``FollowUp`` is ``censored``.
"""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

STAGES = ("NC", "MCI", "DAT")
SUBGROUP_TARGETS = {"sNC": "NC", "uNC": "NC", "sMCI": "NC", "pNC": "DAT", "pMCI": "DAT", "eDAT": "DAT", "sDAT": "DAT"}
SUBGROUP_STAGES = {name: name[1:] for name in SUBGROUP_TARGETS}
REVERTER = "reverter"
OTHER_DEMENTIA = "other_dementia"
CENSORED = "censored"
WITHOUT_TARGET = (REVERTER, OTHER_DEMENTIA, CENSORED)
SUBGROUPS = (*SUBGROUP_TARGETS, *WITHOUT_TARGET)
DAYS_PER_YEAR = 365.25

_RANK = {"NC": 0, "MCI": 1, "DAT": 2, OTHER_DEMENTIA: 3}


class Visit(NamedTuple):
    """A diagnosis (one of ``STAGES``, or ``OTHER_DEMENTIA``) on a day counted from any fixed origin."""

    day: float
    diagnosis: str


class FollowUp(NamedTuple):
    """Limits, in years from the scan, on who counts as stable and as progressive. The paper sets none."""

    min_years: float = 0
    conversion_window_years: float | None = None

    def censors(self, subgroup: str, years_followed: float | None, years_to_conversion: float | None) -> bool:
        """Whether a scan misses its subgroup's limit. One whose time is unknown (None) cannot meet it."""
        if subgroup in ("sNC", "sMCI"):
            return round(years_followed or 0, 2) < self.min_years
        if subgroup in ("pNC", "pMCI") and self.conversion_window_years is not None:
            return years_to_conversion is None or years_to_conversion > self.conversion_window_years
        return False


class History:
    """All of one person's diagnoses, including those at visits without a scan.

    >>> history = History([Visit(0, "MCI"), Visit(730.5, "DAT")])
    >>> history.subgroup("MCI"), history.years_to_conversion(0)
    ('pMCI', 2.0)
    """

    def __init__(self, visits: Iterable[Visit]) -> None:
        self.visits = sorted(visits, key=lambda visit: (visit.day, _RANK[visit.diagnosis]))
        ranks = [_RANK[visit.diagnosis] for visit in self.visits]
        self._seen = {visit.diagnosis for visit in self.visits}
        self._steps_back = any(later < earlier for earlier, later in pairwise(ranks))

    def nearest(self, day: float) -> Visit:
        """The visit closest to ``day``; the earlier of two that are equally close."""
        after = bisect_left(self.visits, day, key=lambda visit: visit.day)
        return min(self.visits[max(after - 1, 0) : after + 1], key=lambda visit: abs(visit.day - day))

    def subgroup(self, diagnosis: str) -> str:
        """The subgroup of a scan taken while the person had ``diagnosis``."""
        if OTHER_DEMENTIA in self._seen:
            return OTHER_DEMENTIA
        if self._steps_back:
            return REVERTER
        if diagnosis == "DAT":
            return "sDAT" if self._seen == {"DAT"} else "eDAT"
        if "DAT" in self._seen:
            return f"p{diagnosis}"
        return "uNC" if diagnosis == "NC" and "MCI" in self._seen else f"s{diagnosis}"

    def years_to_conversion(self, day: float) -> float:
        """Years from a pNC or pMCI scan on ``day`` to the first diagnosis of DAT."""
        return (next(visit.day for visit in self.visits if visit.diagnosis == "DAT") - day) / DAYS_PER_YEAR
