"""Run a bundle's train config as ``alzoo train`` does: into a folder of its own."""

from pathlib import Path
from typing import Any

import pandas as pd

from alzoo.bundle.configs import Recipes, configured, literal, read_config
from alzoo.bundle.folders import find_bundle
from alzoo.bundle.parsing import import_scripts_from, parsed, run_workflow
from alzoo.bundle.references import Config
from alzoo.cohorts import CohortSource
from alzoo.errors import AlzooError
from alzoo.files import PathLike
from alzoo.jobs.ranks import world_size
from alzoo.training.run_writer import TrainedRun


def train_bundle(
    name: PathLike, *, cohort: CohortSource, out: PathLike, recipe: Recipes, overwrite: bool, settings: dict[str, Any]
) -> TrainedRun | None:
    """Returns None in all processes but the first."""
    source, root = find_bundle(name), literal(Path(out).absolute())
    config = train_config(source, cohort, recipe, settings)
    config |= {"source_bundle": literal(source), "bundle_root": root, "output_dir": root, "overwrite": overwrite}
    with parsed(config | (read_config(source, "multi_gpu_train") if world_size() > 1 else {})) as parser:
        return run_workflow(parser)


def train_config(source: Path, cohort: CohortSource, recipe: Recipes, settings: dict[str, Any]) -> Config:
    if clash := settings.keys() & {"bundle_root", "output_dir", "dataset_dir"}:
        raise AlzooError(f"--{min(clash)} is for `python -m monai.bundle run`. Here, use --cohort and --out.")
    import_scripts_from(source)
    data = cohort if isinstance(cohort, pd.DataFrame) else literal(Path(cohort).expanduser().absolute())
    return configured(source, "train", recipe, settings) | {"dataset_dir": data}
