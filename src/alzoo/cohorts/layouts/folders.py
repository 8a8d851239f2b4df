"""One folder for each class, and scans that no layout explains."""

import re
from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from alzoo.cohorts import vocabulary
from alzoo.cohorts.ids import IdRule, study_id
from alzoo.cohorts.inventory import Image, Inventory, Omission, Who
from alzoo.cohorts.sources import Candidate, Sources
from alzoo.cohorts.subgroups import SUBGROUP_STAGES, SUBGROUP_TARGETS

_SPLIT = re.compile(r"train(ing)?|val(id(ation)?)?|test(ing)?", re.IGNORECASE)


def read(sources: Sources, inventory: Inventory, ids: IdRule) -> dict[str, str]:
    """Take every scan that is left, and return the class folder of each address that lies in one.

    In a source where other scans were recognised, those outside class folders are strays.
    """
    classes = _known_classes(sources.listed.values())
    recognised = {scan.root for scan in sources.listed.values() if scan.address not in sources.scans}
    for root, scans in _by_root(sources.scans.values()).items():
        if root in recognised:
            strays = [scan for scan in scans if scan.address not in classes]
            inventory.left_out += [Omission(scan.address, "", "in no table and no known layout") for scan in strays]
            scans = [scan for scan in scans if scan.address in classes]
        people = [ids.participant(scan.relative) for scan in scans]
        # Without ids, a folder for each person cannot be told from a folder for each class.
        if all(people) and any(scan.address not in classes for scan in scans):
            classes |= _any_classes(scans, people)
        for scan, (dataset, participant) in zip(scans, map(study_id, people), strict=True):
            inventory.images.append(Image(who=Who(participant), dataset=dataset, source=scan.address))
    sources.scans.clear()
    return classes


def label(classes: dict[str, str], inventory: Inventory) -> None:
    """Give images their folder's class, in datasets for which no table has a diagnosis."""
    diagnosed = inventory.diagnosed_datasets()
    images = [i for i in inventory.images if i.source in classes and i.dataset not in diagnosed and not i.assessment]
    if not images:
        return
    names = pd.Series([classes[image.source] for image in images], dtype=str)
    inventory.note(f"The classes are the folders' names: {', '.join(sorted(set(names))[:10])}.")
    subgroups = vocabulary.subgroups(names)
    diagnoses = vocabulary.diagnoses(subgroups.replace(SUBGROUP_STAGES))
    groups = vocabulary.enrolment_groups(names)
    are_groups = groups.isin(vocabulary.ENROLMENT_GROUPS).all()
    for image, subgroup, diagnosis, group in zip(images, subgroups, diagnoses, groups, strict=True):
        if subgroup in SUBGROUP_TARGETS:
            image.columns["subgroup"] = subgroup
        if are_groups:
            image.columns["enrolment_group"] = group
        image.diagnose(diagnosis)


def _by_root(scans: Iterable[Candidate]) -> dict[str, list[Candidate]]:
    groups = defaultdict(list)
    for scan in scans:
        groups[scan.root].append(scan)
    return groups


def _known_classes(all_scans: Iterable[Candidate]) -> dict[str, str]:
    """Folders named after a diagnosis, into which even a study's files are often sorted.

    A name that all scans of a source share is no class: a project's folder may well be called ``Alzheimers``.
    """
    by_root = _by_root(all_scans)
    root_names = {root: root.rpartition("/")[2].removesuffix(".zip") for root in by_root}
    if len(set(root_names.values())) > 1 and all(map(vocabulary.is_class_name, root_names.values())):
        return {scan.address: root_names[root] for root, scans in by_root.items() for scan in scans}
    classes: dict[str, str] = {}
    for scans in by_root.values():
        paths = {scan.address: list(filter(vocabulary.is_class_name, scan.relative.split("/"))) for scan in scans}
        shared = set.intersection(*map(set, paths.values()))
        classes |= {address: name for address, path in paths.items() for name in path if name not in shared}
    return classes if len(set(classes.values())) > 1 else {}


def _any_classes(scans: list[Candidate], people: list[str]) -> dict[str, str]:
    """The first level of folders that tells the scans apart, unless it names people or the parts of a split."""
    paths = [[name for name in scan.relative.split("/")[:-1] if not _SPLIT.fullmatch(name)] for scan in scans]
    for depth in range(max(map(len, paths))):
        rows = zip(scans, people, paths, strict=True)
        placed = [(scan, person, path[depth]) for scan, person, path in rows if depth < len(path)]
        if all(person in name for _, person, name in placed):
            break
        if len({name for _, _, name in placed}) > 1:
            return {scan.address: name for scan, _, name in placed}
    return {}
