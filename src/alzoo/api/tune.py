"""``alzoo tune``."""

import shlex
from pathlib import Path
from typing import Any

from alzoo.api.outcome import Outcome
from alzoo.errors import AlzooError, require_extra
from alzoo.files import PathLike


def tune(
    name: PathLike,
    *,
    cohort: PathLike,
    out: PathLike,
    trials: int = 30,
    recipe: PathLike | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Outcome:
    """Search for better settings without seeing the test participants, and write overlay.json for `alzoo train`.

    The search is Bayesian, over the search_space of the bundle's train config, on one fold (--fold, by default 0).
    The bundle's settings are flags, as for `alzoo train`; one that is given is not searched. The same command resumes.

    Args:
        name: The name of a bundle, such as yee2021, or the path of one.
        cohort: A cohort table, a folder that holds cohort.tsv, or a study's download.
        out: The folder to write.
        trials: How many trainings to try in all. Raise it to carry a finished search on.
        recipe: An overlay to start from: the name of one of the bundle's, or a file. It may replace search_space.
        overwrite: Discard an earlier search in the folder.
    """
    if not isinstance(trials, int) or trials < 1:
        raise AlzooError(f"--trials must be a whole number, 1 or more, not {trials!r}.")
    require_extra("tune", "optuna")
    from alzoo.data.triage import REFUSED
    from alzoo.tuning.search import OVERLAY, TRIALS, describe, tune_bundle

    out = Path(out)
    search = tune_bundle(
        name, cohort=cohort, out=out.absolute(), trials=trials, recipe=recipe, overwrite=overwrite, settings=settings
    )
    people = search.rows.groupby("role")["participant_id"].nunique()
    states = ", ".join(f"{count} {state}" for state, count in search.trials["state"].value_counts().items())
    command = ["alzoo", "train", name, "--cohort", cohort, "--recipe", out / OVERLAY, "--out", "RUN"]
    lines = [
        *search.caveats,
        f"Searched fold {search.fold} with {people['train']} training and {people['validation']} validation"
        f" participants. Trials ({states}): {out / TRIALS}",
        f"Best: {describe(search.best)}",
        f"Its validation {search.metric} is {search.value:.3f}. That flatters it, since it was chosen by that figure.",
        f"For a test result: {shlex.join(map(str, command))}",
    ]
    refused = search.left_out[search.left_out["kind"] == REFUSED]
    return Outcome(
        path=out / OVERLAY,
        summary="\n".join(lines),
        table=search.trials,
        refused=(refused["image"] + ": " + refused["reason"]).tolist(),
    )
