"""Invent people: their diagnoses over the years, the days they were scanned, and their true atrophy."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from alzoo.cohorts.subgroups import DAYS_PER_YEAR, History, Visit
from alzoo.simulation.scanner import SITES, Anatomy, Site


class Course(NamedTuple):
    """The enrolment group, the diagnosis at each yearly visit, and the atrophy at the first and last of them."""

    enrolment_group: str
    diagnoses: tuple[str, ...]
    atrophy: tuple[float, float]


def _course(enrolment_group: str, diagnoses: str, first: float, last: float) -> Course:
    return Course(enrolment_group, tuple(diagnoses.split()), (first, last))


_STABLE = (_course("CN", "NC NC NC", 0.06, 0.09), _course("AD", "DAT DAT DAT", 0.83, 0.95))
_EARLY_MCI = _course("EMCI", "MCI MCI MCI", 0.24, 0.30)

# People take these in turn, so a small cohort is balanced sNC and sDAT and a large one is 60% those two.
COURSES = (
    *_STABLE * 4,
    _course("CN", "NC NC MCI MCI DAT", 0.40, 0.80),
    _EARLY_MCI,
    *_STABLE,
    _course("SMC", "NC NC MCI", 0.15, 0.28),
    _course("LMCI", "MCI MCI DAT", 0.60, 0.78),
    *_STABLE,
    _course("MCI", "MCI MCI MCI", 0.36, 0.42),
    _course("LMCI", "MCI MCI MCI", 0.46, 0.52),
    _EARLY_MCI,
    _course("MCI", "MCI MCI MCI DAT", 0.54, 0.78),
)


@dataclass(frozen=True)
class Person:
    """``rows`` has one row of the cohort table for each scan, without its ``image``."""

    anatomy: Anatomy
    site: Site
    rows: list[dict[str, str]]


def invent_person(number: int, seed: int) -> Person:
    """Person ``number``, from 0, who is the same in a cohort of any size."""
    course = COURSES[number % len(COURSES)]
    # Neighbours are matched for age, sex and site, so that only the brain tells sNC from sDAT.
    pair = number // 2
    pair_rng = np.random.default_rng([seed, 0, pair])
    entry_age, sex, site = pair_rng.uniform(62, 84), "FM"[pair_rng.integers(2)], SITES[pair % len(SITES)]
    stable_years = [[0, 1], [0, 2], [0], [0, 1, 2]][pair % 4]

    rng = np.random.default_rng([seed, 1, number])
    entry = date(2012, 1, 1) + timedelta(days=int(rng.integers(1500)))
    entry_age += rng.uniform(-1, 1)
    atrophy = np.linspace(*course.atrophy, len(course.diagnoses)) + rng.uniform(-0.05, 0.05)
    days = [0, *(round(year * DAYS_PER_YEAR + rng.uniform(-20, 20)) for year in range(1, len(course.diagnoses)))]
    history = History(map(Visit, days, course.diagnoses))

    rows = []
    for year in stable_years if course in _STABLE else sorted({0, 2, len(days) - 1}):
        subgroup = history.subgroup(course.diagnoses[year])
        converts = subgroup in ("pNC", "pMCI")
        rows.append(
            {
                # The seed is in the id, so that a second cohort can test a model trained on the first.
                "participant_id": f"SIM{seed}-{number + 1:03d}",
                "session_id": f"M{12 * year:03d}",
                "diagnosis": course.diagnoses[year],
                "date": (entry + timedelta(days=days[year])).isoformat(),
                "age": f"{entry_age + days[year] / DAYS_PER_YEAR:.1f}",
                "sex": sex,
                "site": site.name,
                "dataset": "synthetic",
                "enrolment_group": course.enrolment_group,
                "subgroup": subgroup,
                "years_to_conversion": f"{history.years_to_conversion(days[year]):.2f}" if converts else "",
                "synthetic": "yes",
                "atrophy": f"{atrophy[year]:.3f}",
            }
        )
    return Person(Anatomy.draw(rng, sex), site, rows)
