"""``alzoo simulate``."""

from pathlib import Path

from alzoo.api.outcome import Outcome
from alzoo.errors import AlzooError
from alzoo.files import PathLike

MAX_SUBJECTS = 100_000


def simulate(
    *, out: PathLike, subjects: int = 60, seed: int = 0, spacing_mm: float = 2.0, overwrite: bool = False
) -> Outcome:
    """Write a synthetic longitudinal cohort with known atrophy: scans and ``cohort.tsv``.

    Args:
        out: The folder to write.
        subjects: How many people, each with about two scans. From 14 up, all seven subgroups appear.
        seed: The same seed gives the same cohort. Another seed gives other people.
        spacing_mm: The voxel size, from 1 to 2.5.
        overwrite: Replace a cohort that was simulated into the folder earlier.
    """
    if not isinstance(subjects, int) or not 1 <= subjects <= MAX_SUBJECTS:
        raise AlzooError(f"--subjects must be a whole number from 1 to {MAX_SUBJECTS:,}, not {subjects!r}.")
    if not isinstance(seed, int) or seed < 0:
        raise AlzooError(f"--seed must be a whole number, 0 or more, not {seed!r}.")
    if not isinstance(spacing_mm, int | float) or not 1 <= spacing_mm <= 2.5:
        raise AlzooError(f"--spacing_mm must be from 1 to 2.5, not {spacing_mm!r}.")

    from alzoo.cohorts import write_cohort
    from alzoo.cohorts.subgroups import SUBGROUP_TARGETS
    from alzoo.jobs import Job
    from alzoo.simulation.cohort import write_scans

    out = Path(out)
    table_path = out / "cohort.tsv"
    settings = {"--subjects": subjects, "--seed": seed, "--spacing_mm": spacing_mm}
    with Job(out, "simulation", overwrite=overwrite, settings=settings, outputs=[table_path.name]) as job:
        job.remove_stale()  # first, so that a table never lists the scans of two simulations
        table = write_scans(out / "scans", subjects=subjects, seed=seed, spacing_mm=spacing_mm)
        write_cohort(table, table_path)

    counts = table["subgroup"].value_counts()
    subgroups = ", ".join(f"{counts[name]} {name}" for name in SUBGROUP_TARGETS if name in counts)
    summary = f"Simulated {len(table)} scans of {subjects} synthetic people ({subgroups}).\nCohort table: {table_path}"
    return Outcome(path=out, summary=summary, table=table)
