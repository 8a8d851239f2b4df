"""One trial of a search: the bundle's own trainer, watched by a handler that may stop it early."""

from pathlib import Path
from typing import Any

from ignite.engine import Engine, Events
from optuna import Trial

from alzoo.bundle.configs import Config, apply_overlay, literal, parsed
from alzoo.errors import AlzooError
from alzoo.training.handlers import SELECTION_SIGNS


class Pruning:
    """Report each validation to Optuna, and stop a trial that lags behind the others."""

    def __init__(self, trial: Trial, *, validator: Engine, metric: str) -> None:
        self.trial = trial
        self.validator = validator
        self.metric = metric
        self.pruned = False

    def attach(self, engine: Engine) -> None:
        engine.add_event_handler(Events.EPOCH_COMPLETED, self)

    def __call__(self, engine: Any) -> None:
        state, validation = engine.state, self.validator.state
        if validation.epoch == state.epoch and self.metric in validation.metrics:
            self.trial.report(validation.metrics[self.metric], state.epoch)
            if state.epoch < state.max_epochs and self.trial.should_prune():
                self.pruned = True
                engine.terminate()


def run_trial(trial: Trial, config: Config, *, rows: Path, classes: list[str], folder: Path) -> float | None:
    """The validation metric of the weights that ``alzoo train`` would keep, or None if the trial was pruned.

    Args:
        config: A train config with the trial's values.
        rows: A table of ``development_rows``.
        folder: Gets the checkpoint, from which an interrupted trial goes on.
    """
    keeps_best, metric = bool(config["validation_fraction"]), config["select_by"]
    overlay: Config = {
        "study#_target_": "alzoo.tuning.development.DevelopmentStudy",
        "dataset_dir": literal(rows),
        "classes": literal(classes),
        "bundle_root": literal(folder),
        "output_dir": literal(folder),
        "fold": 0,
    }
    if not keeps_best:
        overlay |= {"validation_fraction": 0.5, "val_interval": 1}  # any share turns it on; the table says who
    with parsed(apply_overlay(config, overlay)) as parser:
        folds = parser.get_parsed_content("cross_validation")
        pruning = Pruning(trial, validator=folds.evaluator, metric=metric)
        pruning.attach(folds.trainer)
        folds.check()
        folds.train(0)
        if pruning.pruned:
            return None
        if keeps_best and folds.best.score:
            return SELECTION_SIGNS[metric] * folds.best.score[0]
        if not folds.evaluator.state.metrics:
            folds.evaluator.run()
        if metric not in folds.evaluator.state.metrics:
            raise AlzooError(f"The validation {metric} is not a number. Lower --learning_rate.")
        return folds.evaluator.state.metrics[metric]
