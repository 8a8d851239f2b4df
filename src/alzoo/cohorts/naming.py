"""What the names of participants and sessions say."""

import re

from alzoo.cohorts.subgroups import DAYS_PER_YEAR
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


def study_id(participant: str) -> tuple[str, str]:
    """The study that an id belongs to and our spelling of it, so that one person has one id in every source.

    Any other id comes back as it is, with an empty study.
    """
    for dataset, pattern, spelling in _STUDY_IDS:
        if match := pattern.fullmatch(participant.removeprefix("sub-")):
            return dataset, spelling.format(*match.groups())
    return "", participant


def participant_in(path: str, pattern: str | None) -> str:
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


def session_key(session: str) -> str:
    """The form in which sessions are compared: ``ses-M48``, ``ses-M048`` and ``m48`` are equal."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", session.lower().removeprefix("ses-"))


def session_offset_days(session: str) -> float | None:
    """Days since entry for sessions named by month (``bl``, ``m12``, ``ses-M012``) or by day (``ses-d0129``)."""
    key = session_key(session)
    if key in ("bl", "baseline"):
        return 0.0
    match = re.fullmatch(r"([md])(-?\d+)", key)
    return int(match[2]) * (DAYS_PER_YEAR / 12 if match[1] == "m" else 1.0) if match else None


def session_number(session: str) -> float | None:
    """The position of a numbered session (``ses-02``, ``V2``, ``MR2``), which gives an order but no time."""
    match = re.fullmatch(r"(?:v|visit|mr|t|tp|wave|ses|session)?[ _]?(\d+)", session_key(session))
    return float(match[1]) if match else None
