import random
import re
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alzoo.cohorts.subgroups import STAGES, SUBGROUP_TARGETS, SUBGROUPS, History, Visit
from tests.cohorts.downloads import adni_file, write, zipped

histories = st.dictionaries(st.integers(-100, 5000), st.sampled_from(STAGES), min_size=1, max_size=6).map(
    lambda days: [Visit(*item) for item in days.items()]
)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def by_the_paper(course, position):
    """The definitions again, as patterns over a course such as ``NNMD`` with the scan's visit in lower case."""
    if not re.fullmatch("N*M*D*", course):
        return "reverter"
    marked = course[:position] + course[position].lower() + course[position + 1 :]
    patterns = ["N*nN*", "N*nN*M+", "N*M*mM*", "N*nN*M*D+", "N*M*mM*D+", "[NM]+D*dD*", "D*dD*"]
    (name,) = (name for name, pattern in zip(SUBGROUP_TARGETS, patterns, strict=True) if re.fullmatch(pattern, marked))
    return name


@seeded
@given(histories)
def test_every_visit_has_the_papers_subgroup_in_whatever_order_the_rows_come(visits):
    history, ordered = History(visits), sorted(visits)
    course = "".join(visit.diagnosis[0] for visit in ordered)
    for position, visit in enumerate(ordered):
        subgroup = history.subgroup(visit.diagnosis)
        assert subgroup == by_the_paper(course, position)
        if subgroup != "reverter":
            assert (SUBGROUP_TARGETS[subgroup] == "DAT") == ("D" in course)
        if subgroup in ("pNC", "pMCI"):
            days = ordered[course.index("D")].day - visit.day
            assert history.years_to_conversion(visit.day) == pytest.approx(days / 365.25)


@seeded
@given(histories, st.integers(-200, 5200))
def test_the_nearest_visit_is_the_earliest_of_the_closest(visits, day):
    assert History(visits).nearest(day) == min(visits, key=lambda visit: (abs(visit.day - day), visit.day))


@seeded
@given(histories)
def test_another_dementia_marks_the_whole_history(visits):
    history = History([*visits, Visit(6000, "other_dementia")])
    assert {history.subgroup(visit.diagnosis) for visit in visits} == {"other_dementia"}


def test_random_histories_survive_a_download_with_shuffled_rows_and_unscanned_visits(root, run):
    rng = random.Random(0)
    rows, files, expected = [], [], {}
    for rid in range(1000, 1200):
        course = "".join(rng.choices("NMD", k=rng.randint(1, 4)))
        for position, letter in enumerate(course):
            day = date(2008, 1, 1) + timedelta(400 * position + rng.randrange(30))
            rows.append(f"{rid},{day:%d-%b-%Y},{'NMD'.index(letter) + 1}")
            if rng.random() < 0.7:
                files.append(adni_file(f"901_S_{rid}", day + timedelta(rng.randint(-180, 180)), len(rows)))
                expected[f"I{len(rows)}"] = by_the_paper(course, position)
    rng.shuffle(rows)
    result = run(zipped(root / "a.zip", *files), write(root / "DXSUM.csv", "RID,EXAMDATE,DIAGNOSIS", *rows))
    assert dict(result.rows("image_id", "subgroup")) == expected
    assert set(expected.values()) == set(SUBGROUPS) - {"other_dementia", "censored"}
