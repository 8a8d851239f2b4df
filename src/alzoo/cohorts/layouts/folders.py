"""One folder for each class, and scans that no layout explains."""

import re
from collections import defaultdict

import pandas as pd

from alzoo.cohorts import vocabulary
from alzoo.cohorts.download import Candidate, Download
from alzoo.cohorts.findings import Findings, Image, Omission, Who
from alzoo.cohorts.layouts.plain import IdRule
from alzoo.cohorts.naming import study_id
from alzoo.cohorts.subgroups import STAGES, SUBGROUP_TARGETS

_SPLIT = re.compile(r"train(ing)?|val(id(ation)?)?|test(ing)?", re.IGNORECASE)
_STAGE_OF_SUBGROUP = {name: name[1:] for name in SUBGROUP_TARGETS}


def read(download: Download, findings: Findings, ids: IdRule) -> None:
    """Take every scan that is left. In a source where other scans were recognised, the rest are strays."""
    recognised = {scan.root for scan in download.listed.values() if scan.address not in download.scans}
    by_root = defaultdict(list)
    for scan in download.scans.values():
        if scan.root in recognised and not _known_class(scan):
            findings.left_out.append(Omission(scan.address, "", "in no table and no known layout"))
        else:
            by_root[scan.root].append(scan)
    download.scans.clear()

    # A study's files are often sorted into AD/ and CN/ by hand, and passed on without the study's tables.
    assessed = {visit.dataset for visit in findings.assessments if visit.diagnosis}
    classed = [
        (image, _known_class(download.listed[image.source]))
        for image in findings.images
        if image.dataset not in assessed and not image.always_kept and not findings.people[image.who].diagnosis
    ]
    for scans in by_root.values():
        people = [ids.participant(scan.relative) for scan in scans]
        for scan, participant, name in zip(scans, people, _classes(scans, people, len(by_root) > 1), strict=True):
            dataset, participant = study_id(participant)
            findings.images.append(Image(who=Who(participant), dataset=dataset, source=scan.address))
            classed.append((findings.images[-1], name))
    _label([(image, name) for image, name in classed if name])


def _known_class(scan: Candidate) -> str:
    """The first folder, from the source itself down, that is named after a diagnosis."""
    names = [scan.root.rpartition("/")[2].removesuffix(".zip"), *scan.relative.split("/")[:-1]]
    return next(filter(vocabulary.is_class_name, names), "")


def _classes(scans: list[Candidate], people: list[str], several_sources: bool) -> list[str]:
    """The first level of folders that tells the scans apart, unless it names people or the parts of a split."""
    if all(known := [_known_class(scan) for scan in scans]) and len(set(known)) > 1:
        return known
    paths = [[name for name in scan.relative.split("/")[:-1] if not _SPLIT.fullmatch(name)] for scan in scans]
    for depth in range(max(map(len, paths))):
        names = [path[depth] if depth < len(path) else "" for path in paths]
        if all(person and person in name for person, name in zip(people, names, strict=True) if name):
            break
        if len(set(names) - {""}) > 1:
            return names
    return known if all(known) or not several_sources else [scans[0].root.rpartition("/")[2]] * len(scans)


def _label(classed: list[tuple[Image, str]]) -> None:
    names = pd.Series([name for _, name in classed], dtype=str)
    subgroups = vocabulary.subgroups(names)
    diagnoses = vocabulary.diagnoses(subgroups.replace(_STAGE_OF_SUBGROUP))
    groups = vocabulary.enrolment_groups(names)
    are_groups = groups.isin(vocabulary.ENROLMENT_GROUPS).all()
    for (image, _), subgroup, diagnosis, group in zip(classed, subgroups, diagnoses, groups, strict=True):
        if subgroup in SUBGROUP_TARGETS and diagnosis in STAGES:
            image.columns["subgroup"] = subgroup
        if are_groups:
            image.columns["enrolment_group"] = group
        image.diagnose(diagnosis)
