"""``alzoo reproduce``."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alzoo.api.outcome import Outcome
from alzoo.errors import AlzooError
from alzoo.files import PathLike, read_json


def reproduce(
    name: PathLike,
    *,
    cohort: PathLike,
    out: PathLike,
    recipe: PathLike | None = None,
    baseline: str | Sequence[str] | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Outcome:
    """Run a paper's experiments on a cohort, and report each result beside the published one.

    The same command resumes, and repeats no finished work. The bundle's settings are flags, as for `alzoo train`,
    and apply to every training: --epochs 3, --seed 1, --split slice.

    Args:
        name: The name or the folder of a bundle. Its configs/reproduce.yaml lists the experiments.
        cohort: A cohort table, a folder that holds cohort.tsv, or a study's download.
        out: The folder for the runs and report.html.
        recipe: An overlay for every training: the name of one of the bundle's, or a file.
        baseline: The columns that each result is compared with, separated by commas. By default, age and sex.
        overwrite: Discard earlier experiments in the folder.
    """
    from alzoo.evaluation import headline
    from alzoo.jobs import Job
    from alzoo.jobs.ranks import world_size
    from alzoo.reproduction.experiments import Experiments
    from alzoo.reproduction.page import Page
    from alzoo.reproduction.planning import Plan

    if world_size() > 1:
        raise AlzooError("`alzoo reproduce` runs in one process. Start it without torchrun.")
    settings |= {} if baseline is None else {"baseline": baseline}
    plan = Plan(name, cohort=cohort, recipe=recipe, settings=settings)
    experiments = Experiments(plan, Path(out).absolute(), overwrite=overwrite)
    # The page is a job of its own, because every command writes it afresh.
    with Job(out, "reproduction page", overwrite=True, outputs=["report.html"]) as job:
        job.complete = False  # this only refuses a file that is in the way, before the trainings
    with experiments.owning_folder():
        experiments.run()
        page = Page(experiments)
    with Job(out, "reproduction page", overwrite=True):
        path = page.write(experiments.out)

    lines = [f"Trained on: {page.trained_on}", headline(page.first)]
    lines += [f"Not run: {part}. {reason}" for part, reason in page.not_run.items()]
    lines += [*(text for text in page.caveats if text not in page.first["caveats"]), f"Report: {path}"]
    return Outcome(
        path=Path(out),
        summary="\n".join(lines),
        metrics=read_json(experiments.folder(next(iter(plan.trainings))) / "metrics.json"),
        refused=[f"{image}: {reason}" for image, reason in experiments.refused.items()],
    )
