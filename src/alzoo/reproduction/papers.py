"""Run the experiments of the paper that a bundle implements, and write their report."""

from pathlib import Path

from alzoo.errors import AlzooError
from alzoo.jobs.ranks import world_size
from alzoo.reproduction import odusami, solano, yee
from alzoo.reproduction.experiments import Experiments
from alzoo.reproduction.report import Findings, write_findings

PAPERS = {"yee2021": yee.reproduce, "solano2021": solano.reproduce, "odusami2022": odusami.reproduce}
# Each experiment sets these itself.
FIXED_SETTINGS = ("label", "classes", "paper_tasks", "fold", "head_init")


def reproduce_paper(experiments: Experiments) -> tuple[Findings, Path]:
    """What was found, and the path of its page."""
    paper, config = experiments.workspace.paper, experiments.config()
    if paper not in PAPERS:
        raise AlzooError(f"There are experiments for {', '.join(PAPERS)}, but none for {paper}. Use `alzoo train`.")
    given = [name for name in FIXED_SETTINGS if name in experiments.settings]
    if given := given or [name for name in ("label", "classes") if config[name] is not None]:
        raise AlzooError(f"--{given[0]} is set by the paper's experiments. To choose it yourself, use `alzoo train`.")
    if config.get("tuned_split"):
        raise AlzooError("An overlay from `alzoo tune` holds for one split of one task. Use it with `alzoo train`.")
    if world_size() > 1:
        raise AlzooError("`alzoo reproduce` runs in one process. Start it without torchrun.")
    findings = PAPERS[paper](experiments)
    return findings, write_findings(findings, experiments)
