"""Write scans as a bundle's network inputs, with their transforms and a contact sheet."""

import base64
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from monai.data import MetaTensor

from alzoo.cohorts import write_cohort
from alzoo.data.fingerprint import digest
from alzoo.data.parallel import attempt
from alzoo.errors import ScanRefused
from alzoo.files import atomic
from alzoo.imaging.alignment import Alignment
from alzoo.imaging.reading import read_scan
from alzoo.imaging.scan import Scan
from alzoo.imaging.writing import write_scan
from alzoo.reports.contact_sheet import Entry, thumbnail, write_contact_sheet
from alzoo.scoring.inputs import output_name
from alzoo.scoring.journal import Journal
from alzoo.transforms.tensors import SAVED_AFFINE, alignment_of, as_scan

TABLE, SHEET = "scans.tsv", "alignment.html"
COLUMNS = ["status", "reason", "prepared", "transform", "alignment_correlation"]


def prepare_scans(
    scans: pd.DataFrame, preprocessing: Callable[[dict], dict], out: Path, *, overwrite: bool
) -> pd.DataFrame | None:
    """Returns ``scans.tsv``, or None when another process is left to write it."""
    images = scans["image"].tolist()

    def work(index: int) -> tuple[dict[str, Any], None]:
        return _prepare(images[index], preprocessing, out, output_name(index, images[index])), None

    settings = {"the preprocessing": digest(preprocessing)}
    with Journal(out, "preparation", images, overwrite=overwrite, settings=settings, outputs=[TABLE, SHEET]) as journal:
        deque(journal.work_through("Preparing", work), maxlen=0)
        with journal.finishing() as rows:
            if rows is None:
                return None
            entries = (
                Entry(image, base64.b64decode(row["picture"]) or None, row["alignment_correlation"], row["reason"])
                for image, row in zip(images, rows, strict=True)
            )
            write_contact_sheet(entries, out / SHEET)
            table = scans.assign(**pd.DataFrame(rows, columns=COLUMNS))
            write_cohort(table, out / TABLE)
            return table


def _prepare(image: str, preprocessing: Callable[[dict], dict], out: Path, name: str) -> dict[str, Any]:
    fields: dict[str, Any] = {**dict.fromkeys(COLUMNS, ""), "alignment_correlation": None, "picture": ""}
    scan = attempt(read_scan, image)
    if isinstance(scan, ScanRefused):
        return fields | {"status": "refused", "reason": scan.reason}
    data = attempt(preprocessing, {"image": scan})
    if isinstance(data, ScanRefused):
        return fields | {"status": "refused", "reason": data.reason, "picture": _picture(scan, None)}
    alignment = alignment_of(data["image"])
    fields |= {"status": "ok", "prepared": f"prepared/{name}.nii.gz", "picture": _picture(scan, alignment)}
    _write_input(data["image"], out / fields["prepared"])
    if alignment is not None:
        fields |= {"transform": f"transforms/{name}.txt", "alignment_correlation": round(alignment.correlation, 3)}
        with atomic(out / fields["transform"]) as partial:
            np.savetxt(partial, alignment.rigid, fmt="%.8f")
    return fields


def _write_input(image: MetaTensor, path: Path) -> None:
    resliced = as_scan(image)
    affine = image.meta.get(SAVED_AFFINE, resliced.affine)
    write_scan(Scan(resliced.voxels, affine), path, space="scanner" if np.allclose(affine, resliced.affine) else "mni")


def _picture(scan: Scan, alignment: Alignment | None) -> str:
    return base64.b64encode(thumbnail(scan, alignment)).decode()
