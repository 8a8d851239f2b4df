"""``alzoo reproduce``."""

from pathlib import Path
from typing import Any

from alzoo.api.outcome import Outcome
from alzoo.files import PathLike


def reproduce(
    name: PathLike,
    *,
    cohort: PathLike,
    out: PathLike,
    recipe: PathLike | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Outcome:
    """Run a paper's experiments on a cohort, and report each result beside the published one.

    The same command resumes, and repeats no finished work. The bundle's settings are flags, as for `alzoo train`,
    and apply to every experiment: --epochs 3, --seed 1, --split slice.

    Args:
        name: yee2021, solano2021 or odusami2022.
        cohort: A cohort table, a folder that holds cohort.tsv, or a study's download.
        out: The folder for the runs and report.html.
        recipe: An overlay for every training: the name of one of the bundle's, or a file.
        overwrite: Discard earlier experiments in the folder.
    """
    from alzoo.evaluation import headline
    from alzoo.reproduction.experiments import Experiments
    from alzoo.reproduction.papers import reproduce_paper
    from alzoo.reproduction.report import NOT_A_REPRODUCTION

    experiments = Experiments(
        name, cohort=cohort, out=Path(out).absolute(), recipe=recipe, overwrite=overwrite, settings=settings
    )
    findings, page = reproduce_paper(experiments)
    lines = [f"Trained on: {findings.trained_on}", headline(findings.main.metrics)]
    lines += [f"Not run: {part}. {reason}" for part, reason in findings.missing.items()]
    lines += [NOT_A_REPRODUCTION, f"Report: {page}"]
    return Outcome(path=Path(out), summary="\n".join(lines), metrics=findings.main.metrics, refused=experiments.refused)
