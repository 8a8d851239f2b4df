"""``alzoo compare``."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from alzoo.api.outcome import Outcome
from alzoo.errors import AlzooError
from alzoo.files import PathLike, write_json

if TYPE_CHECKING:
    import pandas as pd


def compare(
    a: PathLike | pd.DataFrame,
    b: PathLike | pd.DataFrame,
    *others: PathLike | pd.DataFrame,
    out: PathLike,
    names: str | Sequence[str] = (),
    baseline: str | Sequence[str] = ("age", "sex"),
    by: str | Sequence[str] = (),
    overwrite: bool = False,
) -> Outcome:
    """Compare two or more runs or predictions tables on the scans that all of them scored.

    Each difference, the later model minus the earlier, has a 95% interval from a paired bootstrap over participants,
    corrected for the number of pairs.

    Args:
        a: A run, any other folder that holds predictions.tsv, a predictions table, or in Python a DataFrame.
        b: The same for the second model.
        others: More models.
        out: The folder for comparison.json, report.html, figures/ and tables/.
        names: What to call the models, separated by commas. By default the end of each path.
        baseline: The columns that the models are measured against and combined with, separated by commas.
        by: More columns to break the results down by, separated by commas.
        overwrite: Replace an earlier comparison in that folder.
    """
    from alzoo.evaluation.columns import listed
    from alzoo.evaluation.comparison import compare_models, comparison_headline
    from alzoo.evaluation.pairing import pair_up
    from alzoo.evaluation.sources import Source
    from alzoo.jobs import Job
    from alzoo.reports.comparison import write_comparison_report

    out = Path(out)
    if (out / "metrics.json").exists():
        raise AlzooError(f"{out} holds a run or an evaluation, whose report would be lost. Choose another --out.")
    given = [Source.read(model) for model in (a, b, *others)]
    paths = [source.path for source in given]
    names = listed(names) or _names(paths)
    if not len(set(names)) == len(names) == len(given):
        raise AlzooError(f"--names {','.join(names)}: give {len(given)} different names, one for each model.")
    sources = dict(zip(names, given, strict=True))
    paired = pair_up({name: source.scored for name, source in sources.items()})
    splits = {name: source.splits for name, source in sources.items() if source.splits is not None}
    outputs = ["comparison.json", "report.html"]
    with Job(out, "comparison", overwrite=overwrite, outputs=outputs, inputs=filter(None, paths)):
        comparison = compare_models(paired, splits=splits, baseline=baseline, by=by)
        write_json(out / "comparison.json", comparison)
        page = write_comparison_report(comparison, paired, out)
    return Outcome(path=out, summary=f"{comparison_headline(comparison)}\nReport: {page}", metrics=comparison)


def _names(paths: Sequence[Path | None]) -> list[str]:
    """As little of each path as tells the models apart, since the page may be published."""
    parts = [
        (f"model {number}",) if path is None else (path.parent if path.name == "predictions.tsv" else path).parts
        for number, path in enumerate(paths, start=1)
    ]
    names = []
    for number, own in enumerate(parts, start=1):
        depth = 1
        while any(other != own and other[-depth:] == own[-depth:] for other in parts):
            depth += 1
        names.append("/".join(own[-depth:]) + (f" ({number})" if parts.count(own) > 1 else ""))
    return names
