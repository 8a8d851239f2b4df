"""Search a bundle's settings on one fold's training and validation participants, and write the best as an overlay."""

import logging
import operator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import optuna
import pandas as pd
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock
from optuna.trial import TrialState

from alzoo.bundle.configs import PASSING_SETTINGS, Recipes, read_config
from alzoo.bundle.folders import find_bundle
from alzoo.bundle.parsing import parsed
from alzoo.bundle.references import Config
from alzoo.cohorts import CohortSource, write_cohort
from alzoo.data.fingerprint import digest
from alzoo.errors import AlzooError
from alzoo.files import PathLike, claim, write_json
from alzoo.handlers import key_metric_name
from alzoo.jobs import Job
from alzoo.jobs.ranks import world_size
from alzoo.networks import describe_hardware
from alzoo.tables import write_table
from alzoo.training.cross_validation import check_config
from alzoo.training.launch import train_config
from alzoo.tuning.development import development_rows
from alzoo.tuning.search_space import SPLIT_SETTINGS, Space, own_values, read_space
from alzoo.tuning.trial import run_trial

OVERLAY, TRIALS, ROWS, JOURNAL = "overlay.json", "trials.tsv", "splits.tsv", "optuna.log"
# Before so many trials have ended, values are drawn at random and none is pruned.
STARTUP_TRIALS = 5
SYNTHETIC = "Tuned on synthetic data: these values and results say nothing about real people."
_log = logging.getLogger("alzoo.tuning")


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
    name: PathLike, *, cohort: CohortSource, out: Path, trials: int, recipe: Recipes, overwrite: bool, settings: Config
) -> Search:
    """Run trials until ``out`` holds so many that have ended."""
    source = find_bundle(name)
    config, defaults = train_config(source, cohort, recipe, settings), read_config(source, "train")
    _check(config)
    space, fold = read_space(config, fixed=settings), config["fold"] or 0
    lasting = {name: value for name, value in config.items() if name not in (*PASSING_SETTINGS, "dataset_dir")}
    identity = {f"--{name}": value for name, value in (lasting | {"fold": fold}).items()}
    identity["the search space"] = str(space)
    job = Job(out, "search", overwrite=overwrite, settings=identity, outputs=[OVERLAY, TRIALS, ROWS], repeatable=True)
    job.check()
    with parsed(config) as parser:
        part = parser.get_parsed_content
        _log.info(describe_hardware(part("device"), part("train_precision")))
        study, direction = part("study"), part("validate#evaluator#metric_cmp_fn")
        metric, rows = key_metric_name(part("validate#key_metric")), development_rows(study, fold)
    pinned = {name: value for name, value in lasting.items() if name in SPLIT_SETTINGS or value != defaults.get(name)}
    pinned |= {"fold": fold, "tuned_split": study.seen_by(fold)}
    job.settings["the cohort"] = digest(sorted(rows[["digest", "person", "target", "role"]].to_numpy().tolist()))

    with job:
        search = _opened(job, maximise=direction is operator.gt)
        write_cohort(rows, out / ROWS)
        if not search.trials:
            search.enqueue_trial(own_values(space, config))
        while (done := len(search.get_trials(False, (TrialState.COMPLETE, TrialState.PRUNED)))) < trials:
            # Seeded afresh, so that a resumed search does not draw its first values again.
            search.sampler = optuna.samplers.TPESampler(seed=config["seed"] + done, n_startup_trials=STARTUP_TRIALS)
            _try(search, space, config, study.classes, job, f"Trial {done + 1} of {trials}")
        caveats = [SYNTHETIC] if study.synthetic else []
        table = _table(search, metric)
        write_table(table.assign(caveat=caveats[0]) if caveats else table, out / TRIALS)
        if not (table["state"] == "complete").any():
            raise AlzooError(f"No trial could be finished. The first says: {table['reason'].iloc[0]}")
        best = search.best_trial
        write_json(out / OVERLAY, pinned | best.params)
        return Search(table, rows, best.params, metric, best.values[0], fold, caveats, study.left_out)


def _check(config: Config) -> None:
    if config["split"] != "participant":
        raise AlzooError(f"A split by {config['split']} would let the search see test participants. Leave --split out.")
    if config.get("tuned_split"):
        raise AlzooError("These settings come from an earlier search. Tune the bundle without that overlay.")
    if world_size() > 1:
        raise AlzooError("`alzoo tune` runs in one process. Start it without torchrun.")
    check_config(config)


def _opened(job: Job, *, maximise: bool) -> optuna.Study:
    """The folder's search, with any interrupted trial queued again."""
    if not job.resumed:
        job.remove_stale()
    claim(journal := job.folder / JOURNAL)
    (job.work / f"{JOURNAL}.lock").unlink(missing_ok=True)  # of a killed search
    lock = JournalFileOpenLock(str(job.work / JOURNAL))  # the default lock is a symbolic link
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    search = optuna.create_study(
        storage=optuna.storages.JournalStorage(JournalFileBackend(str(journal), lock)),
        study_name="alzoo",
        direction="maximize" if maximise else "minimize",
        pruner=optuna.pruners.MedianPruner(n_startup_trials=STARTUP_TRIALS),
        load_if_exists=True,
    )
    for interrupted in search.get_trials(states=[TrialState.RUNNING]):
        search.enqueue_trial(interrupted.params)
        search.tell(interrupted.number, state=TrialState.FAIL)
    return search


def _try(search: optuna.Study, space: Space, config: Config, classes: list[str], job: Job, title: str) -> None:
    trial = search.ask(space)
    _log.info(f"{title}: {describe(trial.params)}")
    checkpoint = job.work / f"{digest(trial.params)}.pt"
    try:
        value = run_trial(trial, config | trial.params, rows=job.folder / ROWS, classes=classes, checkpoint=checkpoint)
    except AlzooError as error:  # such as a diverging loss. The sampler avoids pruned values, but ignores failed ones
        trial.set_user_attr("reason", str(error))
        value = None
    search.tell(trial, value, state=TrialState.PRUNED if value is None else TrialState.COMPLETE)
    checkpoint.unlink(missing_ok=True)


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
