"""``alzoo predict``."""

from pathlib import Path
from typing import Any

from alzoo.api.outcome import Outcome
from alzoo.errors import AlzooError
from alzoo.files import PathLike
from alzoo.record import CALIBRATION_FILE

SHOWN_SCANS = 10


def predict(
    *inputs: PathLike,
    model: PathLike,
    out: PathLike = "scores",
    explain: bool = False,
    atlas: PathLike | None = None,
    target: str | None = None,
    prepared: bool = False,
    overwrite: bool = False,
    **settings: Any,
) -> Outcome:
    """Score scans with a trained run, and write predictions.tsv. The same command resumes an interrupted job.

    The top-level settings of the run's inference config are flags too, such as --device cpu.

    Args:
        inputs: Scans, folders, zips or cohort tables.
        model: A run, or an exported bundle.
        out: The folder to write.
        explain: Also write each scan's page, its maps as NIfTI and its ranked regions, under explanations/.
        atlas: Rank the regions of this label image in MNI space. A TSV of the same stem may give index and name.
        target: The class to explain. By default each scan's predicted class.
        prepared: The images are already in the standard space that the run was trained on.
        overwrite: Replace earlier predictions in the folder.
    """
    from alzoo.scoring.launch import score_scans

    if not explain and (atlas or target):
        raise AlzooError("--atlas and --target shape the explanation. Pass --explain too.")
    out = Path(out)
    given = {"dataset_dir": list(inputs), "output_dir": out, "prepared": prepared, "overwrite": overwrite}
    job = score_scans(model, "inference", settings | given | {"explain": explain, "atlas": atlas, "target": target})
    table, record = job.table, job.record
    if table is None:
        return Outcome.of_scans(out, None, "")
    scored = table[table["status"] == "ok"]
    lines = list(record.caveats)
    if len(scored) <= SHOWN_SCANS:
        shown = record.classes[1:] if len(record.classes) == 2 else record.classes
        for row in scored.to_dict("records"):
            scores = ", ".join(f"p_{name} {row[f'p_{name}']:.3f}" for name in shown)
            scores += "".join(f", {name} {row[name]:.2f}" for name in job.extras)
            lines.append(f"{Path(row['image']).name}: {row['prediction']} ({scores})")
            if explain:
                lines.append(f"  {out / row['explanation']}")
    elif explain:
        lines.append(f"A page and maps for each scan: {out / 'explanations'}")
    if "trained_on" in table:
        lines.append(
            f"{(table['trained_on'] == 'yes').sum()} of these scans are of people in the model's training data"
            f"{' or calibration data' * (job.predictor.root / CALIBRATION_FILE).is_file()}."
            " To measure accuracy, use `alzoo evaluate --model`, which holds them out."
        )
    lines.append(f"Scored {len(scored)} of {len(table)} scans: {out / 'predictions.tsv'}")
    return Outcome.of_scans(out, table, "\n".join(lines))
