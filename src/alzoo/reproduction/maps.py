"""Maps of the evidence for each class, on a test scan drawn at random."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from alzoo.data.fingerprint import digest
from alzoo.explain import TITLES, explain
from alzoo.files import atomic
from alzoo.imaging.reading import read_scan
from alzoo.reports.document import Picture
from alzoo.reports.overlays import overlay_png
from alzoo.reproduction.experiments import Experiments
from alzoo.reproduction.results import Run
from alzoo.scoring.predictor import Predictor
from alzoo.transforms.tensors import alignment_of, as_scan


def map_blocks(experiments: Experiments, run: Run, classes: Sequence[str], kinds: Sequence[str]) -> list[Picture]:
    """A figure for each class and kind of map, from the network that held the scan out.

    The scans are drawn whether they were classified rightly or not, so the figures are no selection of the best.

    Args:
        kinds: Keys of ``alzoo.explain.TITLES``.
    """
    tested, random = run.tested, np.random.default_rng(run.record.seed)
    targets = [k for k in map(tested.classes.index, classes) if k in tested.targets]
    chosen = {k: int(random.choice(np.flatnonzero(tested.targets == k))) for k in targets}

    def draw(folder: Path) -> None:
        predictor = Predictor.load(run.folder, **experiments.placement)
        for target, row in chosen.items():
            address, fold = tested.column("image")[row], int(tested.column("fold")[row])
            image = predictor.prepare(address)
            maps = explain(predictor.network, image, target, members=[run.record.trained_folds.index(fold)]).maps
            scan = as_scan(image) if run.record.prepared_grid else read_scan(address)
            for kind in kinds:
                png = overlay_png(
                    scan,
                    maps[kind],
                    alignment=alignment_of(image),
                    title=f"{TITLES[kind]} for {tested.classes[target]}",
                    footnote=" ".join(run.record.caveats),
                )
                with atomic(folder / f"{kind}_{target}.png") as partial:
                    partial.write_bytes(png)

    folder = experiments.workspace.step(f"maps/{run.folder.name}", digest(run.key, chosen, list(kinds)), draw)
    return [
        Picture(
            f"{kind}_{tested.classes[target]}",
            f"{TITLES[kind]} for {tested.classes[target]} on a random test scan of that class, to which the network"
            f" gives a probability of {tested.probabilities[row, target]:.2f}. The planes pass through the map's peak.",
            (folder / f"{kind}_{target}.png").read_bytes(),
        )
        for target, row in chosen.items()
        for kind in kinds
    ]
