"""Compare two models on the same scans."""

from pathlib import Path

from alzoo.api.outcome import Outcome
from alzoo.errors import AlzooError
from alzoo.files import PathLike, refuse_existing, write_json
from alzoo.record import RECORD_FILE, TrainingRecord


def compare(a: PathLike, b: PathLike, *, out: PathLike, overwrite: bool = False) -> Outcome:
    """Compare two runs or predictions tables on the scans that both scored.

    Each difference, B minus A, has a 95% interval from a paired bootstrap over participants.

    Args:
        a: A run, any other folder that holds predictions.tsv, or a predictions table.
        b: The same for the other model.
        out: The folder for comparison.json, report.html, figures/ and tables/.
        overwrite: Replace an earlier comparison in that folder.
    """
    out = Path(out)
    if (out / "metrics.json").exists():
        raise AlzooError(f"{out} holds a run or an evaluation, whose report would be lost. Choose another --out.")
    refuse_existing(out / "comparison.json", out / "report.html", overwrite=overwrite)

    from alzoo.evaluation import read_predictions
    from alzoo.evaluation.comparison import compare_pair, comparison_headline, pair_up
    from alzoo.evaluation.scored import Scored
    from alzoo.reports.comparison import write_comparison_report

    tables = [path / "predictions.tsv" if path.is_dir() else path for path in (Path(a), Path(b))]
    records = _record_of(tables[0]), _record_of(tables[1])
    scored = [Scored.of(read_predictions(table), r, source=table) for table, r in zip(tables, records, strict=True)]
    pair = pair_up(*scored)
    comparison = compare_pair(pair, records)
    write_json(out / "comparison.json", comparison)
    page = write_comparison_report(
        comparison, pair, out, names=(_name(tables[0], records[0]), _name(tables[1], records[1]))
    )
    return Outcome(path=out, summary=f"{comparison_headline(comparison)}\nReport: {page}", metrics=comparison)


def _record_of(table: Path) -> TrainingRecord | None:
    is_runs_own = table.name == "predictions.tsv" and (table.parent / RECORD_FILE).is_file()
    return TrainingRecord.load(table.parent) if is_runs_own else None


def _name(table: Path, record: TrainingRecord | None) -> str:
    """Enough of the path to tell two models apart, on a page that may be published."""
    table = table.resolve()
    name = f"{table.parent.name}/{table.name}"
    return f"{name} ({record.bundle}, split by {record.split}, seed {record.seed})" if record else name
