"""The one path from a score to its maps, its regions, its picture and its page."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from alzoo.errors import AlzooError
from alzoo.explain import ATTRIBUTION, TITLES, Attribution, LogOdds, healthy_reference, integrated_gradients
from alzoo.explain.atlases import default_atlas, load_atlas
from alzoo.explain.maps import published_maps
from alzoo.explain.regions import rank_regions, shares_outside_brain
from alzoo.explain.writing import write_maps
from alzoo.files import PathLike, atomic, write_text
from alzoo.reports.captions import class_in_words, model_title
from alzoo.reports.overlays import overlay_png
from alzoo.reports.scan_page import ExplainedScan, scan_page
from alzoo.scoring.inputs import output_name
from alzoo.scoring.predictor import Prediction, Predictor
from alzoo.tables import read_table, to_numbers, write_table
from alzoo.transforms.tensors import alignment_of

FOLDER = "explanations"
PAGE = "scan.html"


class Explainer:
    """Explains the scores of one run. Threads may share one.

    Example::

        explainer = Explainer(predictor)
        explained = explainer.explain(predictor.predict("t1.nii.gz"), {"image": "t1.nii.gz"})
        explained.maps["attribution"], explained.regions, explainer.page(explained)

    Args:
        atlas: A label image in MNI space, in place of the default regions.
        target: The class to explain. By default the predicted one.
    """

    def __init__(self, predictor: Predictor, *, atlas: PathLike | None = None, target: str | None = None) -> None:
        record = predictor.record
        if target is not None and target not in record.classes:
            raise AlzooError(f"--target {target} is not a class of this model. Use one of {', '.join(record.classes)}.")
        if atlas and record.input_settings.get("prepared"):
            raise AlzooError(
                f"{predictor.root} takes prepared images, which are not aligned to MNI space. Drop --atlas."
            )
        self.predictor = predictor
        self.target = target
        self.atlas = load_atlas(atlas) if atlas else default_atlas()
        self.caveat = " ".join(record.caveats)
        self._held_out = _held_out_scores(predictor)

    def attribute(self, prediction: Prediction, target: str) -> Attribution:
        """The default map alone, from the members that made the prediction."""
        reference = healthy_reference(self.predictor.preprocessing, prediction.scan, prediction.image)
        return integrated_gradients(self._log_odds(prediction, target), reference)

    def explain(
        self, prediction: Prediction, row: Mapping[str, str], target: str | None = None, *, published: bool = True
    ) -> ExplainedScan:
        """Make the maps and rank the regions.

        Args:
            row: Has ``image``. The page shows its ``participant_id``, ``date``, ``session_id``, ``series``, ``age``,
                ``sex``, ``model`` and ``trained_on`` where they are given.
            target: The class to explain, in place of the explainer's.
            published: Whether to make the papers' maps too, where the network allows them.
        """
        target = target or self.target or prediction.label
        attribution = self.attribute(prediction, target)
        others = published_maps(self._log_odds(prediction, target)) if published else None
        maps = {ATTRIBUTION: attribution.density, **(others.maps if others else {})}
        alignment = alignment_of(prediction.image)
        return ExplainedScan(
            row=row,
            scan=prediction.scan,
            by_member=prediction.by_member,
            label=prediction.label,
            extras=prediction.extras,
            target=target,
            attribution=attribution,
            maps=maps,
            alignment=alignment,
            regions=rank_regions(maps, alignment, self.atlas) if alignment else None,
            outside_brain=shares_outside_brain(maps, alignment) if alignment else None,
        )

    def page(self, explained: ExplainedScan) -> str:
        """HTML that needs nothing else."""
        predictor = self.predictor
        name = explained.row.get("model") or predictor.root.resolve().name
        model = model_title(predictor.record, name, predictor.weights_digest)
        return scan_page(
            explained, predictor.record, model=model, atlas=self.atlas.description, held_out=self._held_out
        )

    def picture(self, explained: ExplainedScan, kind: str = ATTRIBUTION) -> bytes:
        """A PNG of one of the maps, through its peak, with the model's caveats."""
        return overlay_png(
            explained.scan,
            explained.maps[kind],
            alignment=explained.alignment,
            signed=kind == ATTRIBUTION,
            title=f"{TITLES[kind]} for {class_in_words(explained.target)}",
            footnote=self.caveat,
        )

    def _log_odds(self, prediction: Prediction, target: str) -> LogOdds:
        index = prediction.classes.index(target)
        return LogOdds(self.predictor.network, prediction.image, index, prediction.members, prediction.logits)


class ExplanationWriter:
    """Writes a folder for each scored scan, and returns more columns for the scan's row."""

    outputs = (f"{FOLDER}/*/*",)

    def __init__(
        self, *, predictor: Predictor, output_dir: PathLike, atlas: PathLike | None = None, target: str | None = None
    ) -> None:
        self.explainer = Explainer(predictor, atlas=atlas, target=target)
        self.out = Path(output_dir)
        self.settings = {"atlas": self.explainer.atlas.digest, "target": target}

    def __call__(self, index: int, row: Mapping[str, str], prediction: Prediction) -> dict[str, str]:
        explainer, address = self.explainer, str(row["image"])
        explained = explainer.explain(prediction, {**row, "image": address})
        page = Path(FOLDER, output_name(index, address), PAGE)
        folder, grid = self.out / page.parent, explained.scan.grid
        with ThreadPoolExecutor(1) as beside:  # drawing holds Python's lock, and resampling and compressing do not
            volumes = beside.submit(
                write_maps, explained.maps, grid, explained.alignment, folder, explained.target, explainer.caveat
            )
            self._write_pages(explained, folder)
            volumes.result()
        numbers = {
            "saliency_outside_brain": (explained.outside_brain or {}).get("saliency"),
            "attribution_sum": explained.attribution.total,
            "log_odds_difference": explained.attribution.difference,
        }
        return {"explanation": page.as_posix()} | {k: "" if v is None else f"{v:.4f}" for k, v in numbers.items()}

    def _write_pages(self, explained: ExplainedScan, folder: Path) -> None:
        explainer, caveat = self.explainer, self.explainer.caveat
        for kind in explained.maps.keys() & {ATTRIBUTION, "grad_cam"}:
            with atomic(folder / f"{kind}.png") as partial:
                partial.write_bytes(explainer.picture(explained, kind))
        if explained.regions is not None:
            regions = explained.regions.assign(explained=explained.target)
            write_table(regions.assign(caveat=caveat) if caveat else regions, folder / "regions.tsv")
        write_text(folder / PAGE, explainer.page(explained))


def _held_out_scores(predictor: Predictor) -> pd.DataFrame | None:
    """An exported bundle has none."""
    path = predictor.root / "predictions.tsv"
    if not path.is_file():
        return None
    table = read_table(path, line_index=True)
    table = table[table["status"] == "ok"]
    return table.assign(**{f"p_{name}": to_numbers(table[f"p_{name}"], path) for name in predictor.record.classes})
