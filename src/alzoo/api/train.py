"""``alzoo train``."""

from pathlib import Path
from typing import Any

from alzoo.api.outcome import Outcome
from alzoo.files import PathLike


def train(
    name: PathLike,
    *,
    cohort: PathLike,
    out: PathLike,
    recipe: PathLike | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Outcome:
    """Train a bundle by its paper's protocol. The same command resumes an interrupted run.

    Every top-level setting of the bundle's train config is a flag too, such as --label COLUMN, --epochs 3,
    --seed 1, --folds 5, --fold 0, --split image or --prepared.

    Args:
        name: The name of a bundle, such as yee2021, or the path of one.
        cohort: A cohort table, a folder that holds cohort.tsv, a Decathlon datalist or a study's download. From
            Python, a DataFrame too.
        out: The run's folder. It becomes a complete MONAI bundle, with held-out results and a report.
        recipe: An overlay: the name of one of the bundle's, or a file. Separate several with commas.
        overwrite: Discard an earlier run in the folder.
    """
    from alzoo.bundle.card import NO_RESULT
    from alzoo.data.triage import REFUSED
    from alzoo.evaluation import headline
    from alzoo.training.launch import train_bundle

    out = Path(out)
    run = train_bundle(name, cohort=cohort, out=out, recipe=recipe, overwrite=overwrite, settings=settings)
    if run is None:
        return Outcome(path=out, summary="")
    lines = [*run.notes, headline(run.metrics)] if run.metrics else [*run.notes, *run.record.caveats, NO_RESULT]
    if run.record.left_out:
        counts = ", ".join(f"{kind}: {count}" for kind, count in run.record.left_out.items())
        lines.append(f"Left out of training ({counts}): {out / 'left_out.tsv'}")
    lines += [f"Run: {out}", f"Report: {out / 'report.html'}"] if run.metrics else [f"Run: {out}"]
    refused = run.left_out[run.left_out["kind"] == REFUSED]
    return Outcome(
        path=out,
        summary="\n".join(lines),
        table=run.predictions,
        metrics=run.metrics,
        refused=(refused["image"] + ": " + refused["reason"]).tolist(),
    )
