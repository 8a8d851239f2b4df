"""What the spelling of a participant's id says. ``identity`` decides from it who is who."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from alzoo.errors import AlzooError

# For each study: its ids as the study and as Clinica spell them, and the one spelling that we write.
_STUDY_IDS = [
    (dataset, re.compile(rf"(?<![a-z0-9])(?:{pattern})(?!\d)", re.IGNORECASE), spelling)
    for dataset, pattern, spelling in [
        ("ADNI", r"(\d{3})_S_(\d{4,5})", "{}_S_{}"),
        ("ADNI", r"ADNI(\d{3})S(\d{4,5})", "{}_S_{}"),
        ("AIBL", r"AIBL_?0*(\d+)", "AIBL_{}"),
        ("OASIS-1", r"(?:OAS1_?|OASIS1)(\d{4})", "OAS1_{}"),
        ("OASIS-2", r"(?:OAS2_?|OASIS2)(\d{4})", "OAS2_{}"),
        ("OASIS-3", r"(?:OAS3|OASIS3)(\d{4})", "OAS3{}"),
        ("MIRIAD", r"miriad_?(\d+)", "miriad_{}"),
    ]
]
_OTHER_IDS = re.compile(r"(?<![A-Za-z0-9])(sub-[A-Za-z0-9]+|IXI\d{3})")
_PREFIX = re.compile(r"^(?:(?:subject|subj|sub|participant|patient|pat|pt|id)(?:[\W_]+|(?=\d)))+(?=[^\W_])")
_NUMBERED = r"(?:ses|session|visit|scan|run|wave|month|fu|followup|mri?|tp)[\W_]?\d+|[vt]0?\d|m\d{1,3}|d\d{4}"
_SESSION = re.compile(rf"[\W_]ses-.*|(?:[\W_](?:{_NUMBERED}|bl|baseline|sc|screening|fu|follow[\W_]?up))+$")


class Reading(NamedTuple):
    """An id without what people vary when they type it.

    Attributes:
        key: Equal for ids that differ only in case, spacing, padding, a prefix such as ``sub-`` or a session suffix.
        dataset: Whose id it is, in comparable form. Empty if nothing says, or if a study's ids are unique anywhere.
        unspaced: The key that it would have without its separators, as in BIDS, where ``12-034`` is ``sub-12034``.
        number: The key that it would have without the letters before its number.
    """

    key: str
    dataset: str
    unspaced: str
    number: str


def study_id(participant: str) -> tuple[str, str]:
    """The study that an id belongs to and our spelling of it, so that one person has one id in every source.

    Any other id comes back as it is, with an empty study.

    >>> study_id("sub-ADNI901S0002")
    ('ADNI', '901_S_0002')
    """
    bare = participant[4:] if participant[:4].lower() == "sub-" else participant
    for dataset, pattern, spelling in _STUDY_IDS:
        if match := pattern.fullmatch(bare):
            return dataset, spelling.format(*match.groups())
    return "", participant


def read_id(participant: str, dataset: str, datasets: frozenset[str]) -> Reading:
    """Read the id of a row of ``dataset``. ``datasets`` holds the ``plain`` names that may stand before an id."""
    text = unicodedata.normalize("NFKC", participant).casefold().strip()
    # Inside a longer id, AIBL_2019 or MIRIAD2 may name a batch; the other studies' ids are unmistakable.
    for study, pattern, spelling in _STUDY_IDS:
        if study not in ("AIBL", "MIRIAD") and (match := pattern.search(text)):
            return Reading(_key(spelling.format(*match.groups())), "", "", "")
    dataset = plain(dataset)
    for cut in reversed(list(re.finditer(r"[\W_]+(?=[^\W_])", text))):
        if (start := plain(text[: cut.start()])) in datasets or text.startswith("sub-", cut.end()):
            if not dataset or dataset == start or start in datasets:
                text, dataset = text[cut.end() :], start
            break
    text = _PREFIX.sub("", re.sub(r"^(\d+)\.0$", r"\1", text))  # a spreadsheet may have made 7.0 of 7
    if (stem := _SESSION.sub("", text)) and ("ses-" in text or re.search(r"\d", stem)):  # AD_M01 is no session of AD
        text = stem
    study, spelt = study_id(f"{dataset}_{text}" if text.isdecimal() else text)
    if study:
        return Reading(_key(spelt), dataset * text.isdecimal(), _key(text), "")
    number = re.fullmatch(r"[^\W\d_]+[\W_]?(\d+)", text)
    return Reading(_key(text) or text, dataset, _key(plain(text)), _key(number[1]) if number else "")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


@dataclass(frozen=True)
class IdRule:
    """How to tell whose scan a path is, where no table says."""

    pattern: str | None
    required: bool

    def participant(self, path: str) -> str:
        participant = _participant_in(path, self.pattern)
        if participant or not self.required:
            return participant
        cause = (
            f"--participant_pattern {self.pattern!r} is not found in it" if self.pattern else "its name does not say"
        )
        raise AlzooError(
            f"{path}: cannot tell whose scan this is, as {cause}. One person's scans must stay on one side of a split. "
            "Give each scan a participant_id in a table or datalist, or give a pattern for the id: "
            r"--participant_pattern '([^/_]+)_[^/]*$' takes the file's name up to the first underscore, "
            r"'([^/]+)/[^/]+$' the folder that holds it, and '([^/]+)$' says that every scan is of a different person."
        )


def _participant_in(path: str, pattern: str | None) -> str:
    """The participant that a scan's path names, or ``""``.

    Args:
        path: The path below the source that holds the scan.
        pattern: The user's regular expression, whose first group (or whole match) is the id. Without one, the known
            naming schemes are tried.
    """
    if pattern:
        try:
            match = re.search(pattern, path)
        except re.error as error:
            raise AlzooError(f"--participant_pattern {pattern!r} is not a regular expression: {error}.") from error
        return (match[min(match.re.groups, 1)] or "") if match else ""
    # From the file upwards; AIBL and MIRIAD are skipped in folder names such as AIBL_2019, which name no person.
    for depth, name in enumerate(reversed(path.split("/"))):
        known = [p for dataset, p, _ in _STUDY_IDS if depth == 0 or dataset not in ("AIBL", "MIRIAD")]
        if match := next(filter(None, (p.search(name) for p in [*known, _OTHER_IDS])), None):
            return match[0]
    return ""


def _key(text: str) -> str:
    """Runs of letters and unpadded numbers. Only between two numbers does a separator matter."""
    return re.sub(r"(?<=\D) | (?=\D)", "", " ".join(re.findall(r"[1-9]\d*|0(?!\d)|[^\W0-9_]+", text.casefold())))
