"""One trial of a search: the bundle's own trainer, watched by a handler that may stop it early."""

import math
from pathlib import Path

import torch
from ignite.engine import Events
from optuna import Trial

from alzoo.bundle.configs import literal
from alzoo.bundle.parsing import parsed
from alzoo.bundle.references import Config
from alzoo.errors import AlzooError
from alzoo.training.fine_tuning import InitialWeights
from alzoo.training.fold import Fold, fold_config


def run_trial(trial: Trial, config: Config, *, rows: Path, classes: list[str], checkpoint: Path) -> float | None:
    """The key metric of the weights that ``alzoo train`` would keep, or None if the trial was pruned.

    Args:
        config: A train config with the trial's values.
        rows: A table of ``development_rows``.
        checkpoint: An interrupted trial goes on from it.
    """
    study = config["study"] | {"_target_": "alzoo.tuning.development.DevelopmentStudy"}
    config = config | {"study": study, "dataset_dir": literal(rows), "classes": literal(classes)}
    with parsed(config) as shared, torch.random.fork_rng(devices=[]):
        torch.manual_seed(config["seed"])
        initial = InitialWeights(shared).of_fold(0) if config["init"] else None
        with parsed(fold_config(config, shared, 0)) as parser:
            fold = Fold(parser, initial_weights=initial)
            pruning = _Pruning(trial, fold)
            fold.train(checkpoint)
            if pruning.pruned:
                return None
            keeps_best = config["validation_fraction"] and fold.best.weights
            if not keeps_best and fold.evaluator.state.epoch < config["epochs"]:
                fold.evaluator.run(config["epochs"])
            value = fold.best.score if keeps_best else pruning.latest
    if math.isnan(value):
        raise AlzooError("The validation metric is not a number. Lower --learning_rate.")
    return value


class _Pruning:
    """Report each validation to Optuna, and stop a trial that lags behind the others."""

    def __init__(self, trial: Trial, fold: Fold) -> None:
        self.trial = trial
        self.fold = fold
        self.pruned = False
        self.latest = math.nan
        fold.evaluator.add_event_handler(Events.COMPLETED, self)

    def __call__(self) -> None:
        validation, training = self.fold.evaluator.state, self.fold.trainer.state
        self.latest = float(validation.metrics[validation.key_metric_name])
        self.trial.report(self.latest, training.epoch)
        if training.epoch < training.max_epochs and self.trial.should_prune():
            self.pruned = True
            self.fold.trainer.terminate()
