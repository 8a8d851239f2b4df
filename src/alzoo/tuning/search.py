"""Search a bundle's settings on one fold's training and validation participants, and write the best as an overlay."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import optuna
import pandas as pd
from filelock import FileLock, Timeout
from optuna.storages.journal import JournalFileBackend
from optuna.trial import TrialState
from tqdm import tqdm

from alzoo.bundle.configs import Config, Recipes, apply_overlay, build_overlay, literal, parsed, read_config
from alzoo.bundle.folders import find_bundle
from alzoo.cohorts import write_cohort
from alzoo.data.fingerprint import digest
from alzoo.errors import AlzooError
from alzoo.files import PathLike, read_json, refuse_existing, write_json
from alzoo.jobs.ranks import world_size
from alzoo.tables import write_table
from alzoo.training.handlers import SELECTION_SIGNS
from alzoo.training.launch import PASSING_SETTINGS, check_destination
from alzoo.tuning.development import development_rows
from alzoo.tuning.search_space import SPLIT_SETTINGS, Space, own_values, read_space
from alzoo.tuning.trial import run_trial

OVERLAY, TRIALS, ROWS, JOB, JOURNAL = "overlay.json", "trials.tsv", "splits.tsv", "search.json", "optuna.log"
CHECKPOINTS = ".checkpoints"
# Before so many trials have ended, values are drawn at random and none is pruned.
STARTUP_TRIALS = 5
SYNTHETIC = "Tuned on synthetic data: these values and results say nothing about real people."


@dataclass(frozen=True)
class Search:
    """``trials`` is ``trials.tsv``, ``rows`` the scans that they saw, and ``best`` the values in the overlay."""

    trials: pd.DataFrame
    rows: pd.DataFrame
    best: dict[str, Any]
    metric: str
    value: float
    fold: int
    caveats: list[str]
    left_out: pd.DataFrame


def tune_bundle(
    name: PathLike, *, cohort: PathLike, out: Path, trials: int, recipe: Recipes, overwrite: bool, settings: Config
) -> Search:
    """Run trials until ``out`` holds so many that have ended."""
    source = find_bundle(name)
    overlay = build_overlay(source, read_config(source, "train"), recipe, settings)
    config = apply_overlay(read_config(source, "train"), overlay, add=True)
    _check(config, out, settings, overwrite)
    space, fold, metric = read_space(config, fixed=settings), config["fold"] or 0, config["select_by"]
    with parsed(config | {"dataset_dir": literal(Path(cohort).absolute())}) as parser:
        study = parser.get_parsed_content("study")
        rows = development_rows(study, fold)
    pinned = {name: value for name, value in overlay.items() if name not in PASSING_SETTINGS}
    pinned |= {name: config[name] for name in SPLIT_SETTINGS} | {"fold": fold, "tuned_split": study.seen_by(fold)}
    job = {name: config[name] for name in config["settings"]} | {"bundle": config["bundle_name"]} | pinned
    job |= {"search_space": str(space), "cohort": digest(rows[["digest", "participant_id", "target", "role"]].to_csv())}

    with _opened(out, job, overwrite, maximise=SELECTION_SIGNS[metric] > 0) as search:
        write_cohort(rows, out / ROWS)
        if not search.trials:
            search.enqueue_trial(own_values(space, config))
        while (done := len(search.get_trials(False, (TrialState.COMPLETE, TrialState.PRUNED)))) < trials:
            # Seeded afresh, so that a resumed search does not draw its first values again.
            search.sampler = optuna.samplers.TPESampler(seed=config["seed"] + done, n_startup_trials=STARTUP_TRIALS)
            _try(search, space, config | {"tuned_split": None}, study.classes, out, f"Trial {done + 1} of {trials}")
        caveats = [SYNTHETIC] if study.synthetic else []
        table = _table(search, metric)
        write_table(table.assign(caveat=caveats[0]) if caveats else table, out / TRIALS)
        if not (table["state"] == "complete").any():
            raise AlzooError(f"No trial could be finished. The first says: {table['reason'].iloc[0]}")
        best = search.best_trial
        write_json(out / OVERLAY, pinned | best.params)
        return Search(table, rows, best.params, metric, best.values[0], fold, caveats, study.left_out)


def _check(config: Config, out: Path, settings: Config, overwrite: bool) -> None:
    check_destination(out, settings)
    if config["split"] != "participant":
        raise AlzooError(f"A split by {config['split']} would let the search see test participants. Leave --split out.")
    if config["select_by"] not in SELECTION_SIGNS:
        raise AlzooError(f"--select_by {config['select_by']} is unknown. Use one of {', '.join(SELECTION_SIGNS)}.")
    if config.get("tuned_split"):
        raise AlzooError("These settings come from an earlier search. Tune the bundle without that overlay.")
    if world_size() > 1:
        raise AlzooError("`alzoo tune` runs in one process. Start it without torchrun.")
    if not (out / JOB).is_file():
        refuse_existing(*(out / name for name in (OVERLAY, TRIALS, ROWS, JOURNAL)), overwrite=overwrite)


@contextmanager
def _opened(out: Path, job: Config, overwrite: bool, *, maximise: bool) -> Iterator[optuna.Study]:
    """The folder's search, with any interrupted trial queued again."""
    out.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(out / ".lock").acquire(timeout=0)
    except Timeout:
        raise AlzooError(f"Another process is searching in {out}. Wait for it, or choose another --out.") from None
    with lock:
        if overwrite:
            for name in (JOB, OVERLAY, TRIALS, JOURNAL):
                (out / name).unlink(missing_ok=True)
            shutil.rmtree(out / CHECKPOINTS, ignore_errors=True)
        before = read_json(out / JOB) if (out / JOB).is_file() else job
        if changed := sorted(name for name in before | job if digest(before.get(name)) != digest(job.get(name))):
            raise AlzooError(
                f"{out} holds another search, which differs in {', '.join(changed)}. Repeat its command to resume it,"
                " choose another --out, or pass --overwrite to start again."
            )
        write_json(out / JOB, job)
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        search = optuna.create_study(
            storage=optuna.storages.JournalStorage(JournalFileBackend(str(out / JOURNAL))),
            study_name="alzoo",
            direction="maximize" if maximise else "minimize",
            pruner=optuna.pruners.MedianPruner(n_startup_trials=STARTUP_TRIALS),
            load_if_exists=True,
        )
        for interrupted in search.get_trials(states=[TrialState.RUNNING]):
            search.enqueue_trial(interrupted.params)
            search.tell(interrupted.number, state=TrialState.FAIL)
        yield search
        shutil.rmtree(out / CHECKPOINTS, ignore_errors=True)


def _try(search: optuna.Study, space: Space, config: Config, classes: list[str], out: Path, title: str) -> None:
    trial = search.ask(space)
    tqdm.write(f"{title}: {describe(trial.params)}", file=sys.stderr)
    folder = out / CHECKPOINTS / digest(trial.params)
    try:
        value = run_trial(trial, config | trial.params, rows=out / ROWS, classes=classes, folder=folder)
    except AlzooError as error:  # such as a diverging loss. The sampler avoids pruned values, but ignores failed ones
        trial.set_user_attr("reason", str(error))
        value = None
    search.tell(trial, value, state=TrialState.PRUNED if value is None else TrialState.COMPLETE)
    shutil.rmtree(folder, ignore_errors=True)


def describe(values: dict[str, Any]) -> str:
    return ", ".join(
        f"{name} {f'{value:.3g}' if isinstance(value, float) else value}" for name, value in values.items()
    )


def _table(search: optuna.Study, metric: str) -> pd.DataFrame:
    rows = [
        {
            "trial": number,
            "state": "failed" if "reason" in trial.user_attrs else trial.state.name.lower(),
            f"val_{metric}": trial.value,
            "last_epoch": str(trial.last_step or ""),
            **trial.params,
            "reason": trial.user_attrs.get("reason", ""),
        }
        for number, trial in enumerate(search.get_trials(False, (TrialState.COMPLETE, TrialState.PRUNED)), start=1)
    ]
    return pd.DataFrame(rows)
