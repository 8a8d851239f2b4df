"""What ADNI and AIBL share: the folders of the LONI Image and Data Archive, and its names for series."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date

from alzoo.cohorts.inventory import Image, Inventory
from alzoo.cohorts.sources import Candidate

# <participant>/<description>/<date and time>/<I image id or S series id>/
TREE = r"/(?P<description>[^/]+)/(?P<date>\d{4}-\d\d-\d\d)_(?P<time>\d\d_\d\d_\d\d)(?:\.\d+)?/"
_TREE = re.compile(TREE)
_IDS = re.compile(r"(?<=[_/])(I|S(?=\d+(?:_I\d|[./])))(\d+)(?=[_./])")  # but not the S2 of MPRAGE_S2_DIS3D
_NAME = re.compile(r"_(?:MR|PT)_(.+?)_+br_", re.IGNORECASE)
_T1 = re.compile(r"mp.?rage|spgr|(?<![a-z])(mpr|m?t1)", re.IGNORECASE)
_NOT_A_HEAD = re.compile(r"locali[sz]er|scout|calibration|flair|mask|harp|hippo|seg|(?<![a-z])(t2|pd)", re.IGNORECASE)
# The scanner's own copies: without correction for distortion or for intensity, and reformatted into another plane.
_SCANNER_COPY = re.compile(r"^ORIG[ _]|(?:[ _]?ND|[ _]MPR[ _](?i:tra|cor|sag|ax)\w*)+$")
_PROCESSED = re.compile(r"^(mpr|mt1)(?![a-z])|gradwarp|b1.correction|n3|scaled", re.IGNORECASE)
_REPEAT = re.compile(r"repeat|rpt|mpr-r", re.IGNORECASE)


@dataclass(slots=True)
class Series:
    """An image as the archive knows it. Its processed copies have ids of their own, but share ``series_id``."""

    image_id: str = ""
    series_id: str = ""
    description: str = ""
    date: str = ""
    time: str = ""
    listed_as_t1: bool = False

    @property
    def is_t1(self) -> bool:
        """Without a description it is taken on trust; the checks before scoring look at the pixels."""
        named_t1 = self.listed_as_t1 or not self.description or bool(_T1.search(self.description))
        return named_t1 and not _NOT_A_HEAD.search(self.description)


def series_of(scan: Candidate) -> Series:
    """What a scan's path says. The timestamp in a file's name is the day of processing, so it is not used."""
    tree = _TREE.search(scan.file)
    tail = scan.file[tree.end() - 1 :] if tree else "/" + "/".join(scan.file.rsplit("/", 2)[1:])
    ids = dict(_IDS.findall(tail))
    series = Series(image_id=ids.get("I", ""), series_id=ids.get("S", ""))
    if tree and _is_date(tree["date"]):
        series.description, series.date, series.time = tree["description"], tree["date"], tree["time"]
    elif name := _NAME.search(tail):
        series.description = name[1]
    return series


def add_images(found: list[tuple[Image, Series]], inventory: Inventory) -> None:
    """Add the T1 heads among ``found``, marking the copies of each acquisition and the one to prefer."""
    heads = []
    for image, series in found:
        if series.is_t1:
            heads.append((image, series))
        else:
            inventory.leave_out(image, "not a T1 head, by its name", series.description)
    names = {(image.who, series.date, series.description) for image, series in heads}
    for (image, series), acquisition in zip(heads, _acquisitions(heads), strict=True):
        original = _SCANNER_COPY.sub("", series.description)
        if original != series.description and (image.who, series.date, original) in names:
            inventory.leave_out(image, "another copy of an acquisition", f"Kept {original}.")
            continue
        image.acquisition = acquisition
        image.date, image.rank = series.date, _rank(series.description)
        image.columns |= {"image_id": series.image_id and f"I{series.image_id}", "description": series.description}
        inventory.images.append(image)


def _acquisitions(heads: list[tuple[Image, Series]]) -> list[str]:
    """A name for each image that its processed copies share: the series id, where the names or tables give one.

    Newer names lack it. A processed image then goes with the original of its time, and if a whole visit has one time,
    with the most plainly named one, or with the repeat if it is a repeat's.
    """
    names = [series.series_id or (series.image_id and f"I{series.image_id}") for _, series in heads]
    numbered = {(image.who, series.date, series.time) for image, series in heads if series.series_id}
    moments = defaultdict(list)
    for number, (image, series) in enumerate(heads):
        if series.time not in ("", "00_00_00"):
            moment = image.who, series.date, series.time
            moments[moment, moment not in numbered and bool(_REPEAT.search(series.description))].append(number)
    for numbers in moments.values():
        found = {number: heads[number][1] for number in numbers}
        copies = [number for number in numbers if _PROCESSED.search(found[number].description)]
        copies += sorted(set(numbers) - set(copies), key=lambda n: (len(found[n].description), names[n]))[:1]
        shared = next(filter(None, (found[number].series_id for number in copies)), names[copies[0]])
        for number in copies:
            names[number] = found[number].series_id or shared
    return names


def _rank(description: str) -> int:
    """Clinica's choice: bias-corrected with N3 but not scaled to the phantom; then the most corrected there is."""
    text = description.lower()
    if "n3" in text:
        return 1 if "scaled" in text else 0
    return 2 if "b1" in text else 3 if "gradwarp" in text else 4


def _is_date(text: str) -> bool:
    try:
        return bool(date.fromisoformat(text))
    except ValueError:
        return False
