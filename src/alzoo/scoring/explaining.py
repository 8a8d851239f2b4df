"""From a score to its maps, its regions and its page."""

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from alzoo.bundle.leakage import Membership
from alzoo.errors import AlzooError
from alzoo.explain import TITLES, explain
from alzoo.explain.atlases import default_atlas, load_atlas
from alzoo.explain.regions import rank_regions, shares_outside_brain
from alzoo.files import PathLike, atomic, write_text
from alzoo.imaging.reading import read_scan
from alzoo.imaging.reslice import Interpolator
from alzoo.imaging.scan import Grid, Scan
from alzoo.imaging.template import MNI_GRID
from alzoo.imaging.writing import write_scan
from alzoo.reports.overlays import overlay_png
from alzoo.reports.scan_page import DRAWING, Findings, scan_page
from alzoo.scoring.inputs import output_name
from alzoo.scoring.journal import file_digest
from alzoo.scoring.predictor import Prediction, Predictor
from alzoo.tables import read_table, to_numbers, write_table
from alzoo.transforms.tensors import alignment_of

FOLDER = "explanations"
PAGE = "scan.html"
TRAINED_ON = "This person is in the model's training data, so the score may look better than a stranger's would."


class Explainer:
    """Explains the scores of one run. Threads may share one.

    Args:
        atlas: A label image in MNI space, in place of the default regions.
        target: The class to explain. By default the predicted one.
    """

    def __init__(self, predictor: Predictor, *, atlas: PathLike | None = None, target: str | None = None) -> None:
        record = predictor.record
        if target is not None and target not in record.classes:
            raise AlzooError(f"--target {target} is not a class of this model. Use one of {', '.join(record.classes)}.")
        is_prepared = record.input_settings.get("prepared")
        if atlas and is_prepared:
            raise AlzooError(
                f"{predictor.root} takes prepared images, which are not aligned to MNI space. Drop --atlas."
            )
        self.predictor = predictor
        self.target = target
        self.atlas = load_atlas(atlas) if atlas else None if is_prepared else default_atlas()
        self._membership = Membership(predictor.root, record)
        self._held_out = _held_out_scores(predictor)

    def was_trained_on(self, row: Mapping[str, str], address: str) -> bool:
        strangers = self._membership.strangers(row.get("participant_id", ""), file_digest(address))
        return len(strangers) < len(self._membership.folds)

    def findings(self, scan: Scan, prediction: Prediction, row: Mapping[str, str]) -> Findings:
        """``prediction`` is that of ``scan``, whose ``row`` has at least ``image``."""
        explained = self.target or prediction.label
        explanation = explain(self.predictor.network, prediction.image, prediction.classes.index(explained))
        alignment = alignment_of(prediction.image)
        found = Findings(
            name=Path(row["image"]).name,
            row=row,
            scan=scan,
            by_member=prediction.by_member,
            label=prediction.label,
            explained=explained,
            explanation=explanation,
            alignment=alignment,
        )
        if alignment is None or self.atlas is None:
            return found
        return replace(
            found,
            regions=rank_regions(explanation, alignment, self.atlas),
            outside_brain=shares_outside_brain(explanation, alignment),
            atlas=self.atlas.description,
        )

    def page(self, findings: Findings, *, trained_on: bool) -> str:
        warnings = [TRAINED_ON] if trained_on else []
        return scan_page(findings, self.predictor.record, held_out=self._held_out, warnings=warnings)


class ExplanationWriter:
    """The ``extra`` of a ``ScoringJob``: writes a folder for each scan, and adds its page to the scan's row."""

    def __init__(
        self, *, predictor: Predictor, output_dir: PathLike, atlas: PathLike | None = None, target: str | None = None
    ) -> None:
        self.explainer = Explainer(predictor, atlas=atlas, target=target)
        self.out = Path(output_dir)
        self.settings = [self.explainer.atlas, target]

    def __call__(self, index: int, row: dict[str, str], prediction: Prediction) -> dict[str, str]:
        address, caveat = str(row["image"]), " ".join(self.explainer.predictor.record.caveats)
        findings = self.explainer.findings(read_scan(address), prediction, {**row, "image": address})
        folder = Path(FOLDER, output_name(index, address))
        shutil.rmtree(self.out / folder, ignore_errors=True)  # of a job that is being replaced, or was cut short
        _write_maps(findings, self.out / folder, caveat)
        if findings.regions is not None:
            regions = findings.regions.round(5).assign(explained=findings.explained)
            write_table(regions.assign(caveat=caveat) if caveat else regions, self.out / folder / "regions.tsv")
        page = self.explainer.page(findings, trained_on=self.explainer.was_trained_on(row, address))
        write_text(self.out / folder / PAGE, page)
        share = (findings.outside_brain or {}).get("saliency")  # an unpadded network's Grad-CAM cannot reach the skull
        return {
            "explanation": (folder / PAGE).as_posix(),
            "saliency_outside_brain": "" if share is None else f"{share:.4f}",
        }


def remove_stale_explanations(out: Path, pages: Iterable[str]) -> None:
    """Remove what an overwritten job explained and this one did not, lest it pass for this model's."""
    for page in set(out.glob(f"{FOLDER}/[0-9]*_*/{PAGE}")) - {out / page for page in pages}:
        shutil.rmtree(page.parent)


def _write_maps(findings: Findings, folder: Path, caveat: str) -> None:
    scan, alignment = findings.scan, findings.alignment
    for name, heat in findings.explanation.maps.items():
        values = Interpolator(heat)
        write_scan(Scan(_rounded(values.on_grid(scan.grid)), scan.affine), folder / f"{name}.nii.gz")
        if alignment is not None:
            in_mni = values.on_grid(Grid(MNI_GRID.shape, alignment.affine @ MNI_GRID.affine))
            write_scan(Scan(_rounded(in_mni), MNI_GRID.affine), folder / f"{name}_mni.nii.gz", space="mni")
    title = f"{TITLES['grad_cam']} for {findings.explained}"
    with DRAWING, atomic(folder / "grad_cam.png") as partial:
        heat = findings.explanation.grad_cam
        partial.write_bytes(overlay_png(scan, heat, alignment=alignment, title=title, footnote=caveat))


def _rounded(values: np.ndarray) -> np.ndarray:
    """To 12 bits, which shrinks the files severalfold."""
    return np.rint(values * 4096) / 4096


def _held_out_scores(predictor: Predictor) -> pd.DataFrame | None:
    """An exported bundle has none."""
    path = predictor.root / "predictions.tsv"
    if not path.is_file():
        return None
    table = read_table(path, line_index=True)
    table = table[table["status"] == "ok"]
    return table.assign(**{f"p_{name}": to_numbers(table[f"p_{name}"], path) for name in predictor.record.classes})
