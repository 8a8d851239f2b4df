"""BIDS datasets and Clinica's CAPS folders."""

import json
import re

from alzoo.cohorts.ids import study_id
from alzoo.cohorts.inventory import Image, Inventory, Who
from alzoo.cohorts.layouts import labels
from alzoo.cohorts.sources import Candidate, Sources, read_bytes
from alzoo.cohorts.timeline import session_key, session_offset_days
from alzoo.errors import AlzooError

_SCAN = re.compile(
    r"(?P<root>.*?)/(?P<id>sub-[^/_]+)/(?:(?P<session>ses-[^/]+)/)?(?P<rest>[^/]+/(?:.*/)?(?P=id)_[^/]*)$"
)
_TABLE = re.compile(r"(?P<root>.*)/(?:participants|(?P<id>sub-[^/]+)/(?P=id)_sessions)\.(?i:tsv|csv|xlsx)")
_RAW = re.compile(r"anat/[^/]*_T1w\.nii(\.gz)?")
_CAPS = re.compile(r"t1_linear/[^/]*_space-MNI[^/]*_T1w\.nii(\.gz)?")
_CONTRAST = re.compile(r"_ce-(?!(?i:none|no|false|pre|precontrast|native)_)")
# What differs between two reconstructions of one acquisition.
_VARIANT = re.compile(r"_(rec|echo|part|desc)-[^_]+|(_T1w)?_space-.*|_T1w\..*")


def read(sources: Sources, inventory: Inventory) -> None:
    raw, caps = [], []
    for scan, match in sources.take_scans(_SCAN):
        if re.search("(^|/)(derivatives|sourcedata)/", scan.relative):
            inventory.leave_out(_image(scan, match, {}), "a derivative", "Give its own folder as the source to use it.")
        elif _CONTRAST.search(match["rest"]):
            inventory.leave_out(_image(scan, match, {}), "enhanced with a contrast agent, by its name")
        elif _CAPS.fullmatch(match["rest"]):
            caps.append((scan, match))
        elif _RAW.fullmatch(match["rest"]) and not re.search("_part-(phase|real|imag)", match["rest"]):
            raw.append((scan, match))
        else:
            inventory.leave_out(_image(scan, match, {}), "not a T1 head, by its name")
    if {match["id"] for _, match in raw} & {match["id"] for _, match in caps}:
        for scan, match in raw:
            inventory.leave_out(_image(scan, match, {}), "a raw image beside a CAPS folder", "The two do not mix.")
        raw = []
    if caps:
        inventory.note("The CAPS images are in MNI space already: train and score them with --prepared.")

    names = {root: _dataset_name(root) for root in {match["root"] for _, match in raw} & sources.descriptions}
    # Only two named datasets can mean different people by one id. Otherwise a loose table must reach them all.
    scopes = names if len(set(names.values())) > 1 else {}
    dates = _scan_dates(sources)
    for scan, match in raw + caps:
        image = _image(scan, match, scopes)
        image.date = dates.get(scan.address, "")
        image.dataset = image.dataset or names.get(match["root"], "")
        inventory.images.append(image)
    for sheet in sources.take_tables(where=_TABLE.fullmatch):
        if table := _TABLE.fullmatch(sheet.address):
            root = table["root"]
            labels.add(
                sheet, inventory, participant=table["id"], scope=scopes.get(root, ""), dataset=names.get(root, "")
            )


def _scan_dates(sources: Sources) -> dict[str, str]:
    dates: dict[str, str] = {}
    for sheet in sources.take_tables("filename", where=lambda address: address.endswith("_scans.tsv")):
        files = [f"{sheet.address.rpartition('/')[0]}/{name}" for name in sheet.text("filename")]
        dates.update(zip(files, sheet.dates("acqtime"), strict=True))
    return dates


def _image(scan: Candidate, match: re.Match[str], scopes: dict[str, str]) -> Image:
    dataset, participant = study_id(match["id"])
    session, name = match["session"] or "", match["rest"].rpartition("/")[2]
    # Two datasets may use the same file names for different scans.
    acquisition = f"{'' if dataset else match['root']}/{session}/{_VARIANT.sub('', name)}"
    return Image(
        who=Who(participant, "" if dataset else scopes.get(match["root"], "")),
        dataset=dataset,
        source=scan.address,
        session=session,
        offset_days=session_offset_days(session),
        acquisition=session_key(session) if dataset == "OASIS-3" else acquisition,
        rank=("_rec-" in name) + ("_space-" in name and "desc-Crop" not in name),
    )


def _dataset_name(root: str) -> str:
    address = f"{root}/dataset_description.json"
    try:
        return str(json.loads(read_bytes(address)).get("Name") or "")
    except (ValueError, AttributeError) as error:
        raise AlzooError(f"{address}: not a JSON object ({error}). Correct or remove it.") from error
