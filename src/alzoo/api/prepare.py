"""``alzoo prepare``."""

from pathlib import Path
from typing import Any

from alzoo.api.outcome import Outcome
from alzoo.errors import AlzooError
from alzoo.files import PathLike


def prepare(
    *inputs: PathLike, out: PathLike, bundle: PathLike = "yee2021", overwrite: bool = False, **settings: Any
) -> Outcome:
    """Check scans and write them as a bundle's network inputs. The same command resumes an interrupted job.

    Writes scans.tsv, a NIfTI file and a transform for each scan, and a contact sheet of the alignments. Training and
    scoring do not need this step: they take raw scans. The bundle's settings are flags too, such as --plane coronal.

    Args:
        inputs: Scans, folders, zips or cohort tables.
        out: The folder to write.
        bundle: The name of a bundle, such as yee2021, or the path of a bundle or a run.
        overwrite: Replace earlier results in the folder.
    """
    from alzoo.bundle.configs import configured
    from alzoo.bundle.folders import find_bundle
    from alzoo.bundle.parsing import import_scripts_from, parsed
    from alzoo.scoring.inputs import collect_inputs
    from alzoo.scoring.preparing import SHEET, TABLE, prepare_scans

    if not inputs:
        raise AlzooError("There is nothing to prepare. Name a scan, a folder, a zip or a cohort table.")
    root, out = find_bundle(bundle), Path(out)
    import_scripts_from(root)
    with parsed(configured(root, "inference", None, settings)) as parser:
        preprocessing = parser.get_parsed_content("preprocessing")
    table = prepare_scans(collect_inputs(inputs), preprocessing, out, overwrite=overwrite)
    if table is None:
        return Outcome.of_scans(out, None, "")
    done = f"Prepared {(table['status'] == 'ok').sum()} of {len(table)} scans: {out / TABLE}"
    return Outcome.of_scans(out, table, f"{done}\nCheck the alignments in {out / SHEET}")
