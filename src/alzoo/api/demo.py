"""``alzoo demo``."""

import itertools
from pathlib import Path
from typing import Any

from alzoo.api.outcome import Outcome
from alzoo.api.predict import predict
from alzoo.api.simulate import simulate
from alzoo.api.train import train
from alzoo.files import PathLike


def demo(
    *,
    out: PathLike | None = None,
    bundle: PathLike = "yee2021",
    subjects: int = 80,
    overwrite: bool = False,
    **settings: Any,
) -> Outcome:
    """Try everything on synthetic people: simulate, train, evaluate, score and explain. It takes a few minutes.

    The bundle's settings are flags too, such as --epochs 3.

    Args:
        out: The folder to write. By default alzoo-demo, or alzoo-demo-2 and so on if that is taken.
        bundle: The name of a bundle, or the path of one.
        subjects: How many people to simulate.
        overwrite: Replace an earlier demo in the folder.
    """
    from alzoo.bundle.configs import configured
    from alzoo.bundle.folders import find_bundle
    from alzoo.evaluation import headline

    source = find_bundle(bundle)
    recipe = "demo" if (source / "configs" / "recipe_demo.json").is_file() else None
    configured(source, "train", recipe, settings)  # refuse a misspelt flag before any work
    names = itertools.chain(["alzoo-demo"], (f"alzoo-demo-{number}" for number in itertools.count(2)))
    root = Path(out or next(name for name in names if not Path(name).exists()))

    simulate(out=root / "cohort", subjects=subjects, overwrite=overwrite)
    run = train(source, cohort=root / "cohort", out=root / "run", recipe=recipe, overwrite=overwrite, **settings)
    assert run.table is not None and run.metrics is not None
    held_out = run.table[(run.table["status"] == "ok") & (run.table["target"] != "")]
    examples = held_out.sort_values("diagnosis", kind="stable").drop_duplicates("target").head(2)  # DAT comes first
    scores = predict(*examples["image"], model=root / "run", out=root / "scores", explain=True, overwrite=overwrite)
    assert scores.table is not None
    lines = [
        headline(run.metrics),
        "",
        f"Synthetic cohort:  {root / 'cohort' / 'cohort.tsv'}",
        f"Trained bundle:    {root / 'run'}",
        f"Held-out report:   {root / 'run' / 'report.html'}",
        f"Two scans, scored: {scores.path / 'predictions.tsv'}",
        f"One, explained:    {scores.path / scores.table['explanation'][0]}",
    ]
    return Outcome(path=root, summary="\n".join(lines), table=run.table, metrics=run.metrics, refused=run.refused)
