"""Run the config's trainer on each fold in turn."""

import copy
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from ignite.engine import Events
from monai.engines import SupervisedEvaluator, SupervisedTrainer, Workflow
from torch import distributed, nn

from alzoo.data.fingerprint import digest
from alzoo.data.splits import TEST, TRAIN, VALIDATION
from alzoo.data.study import Study
from alzoo.errors import AlzooError
from alzoo.jobs.ranks import rank, world_size
from alzoo.training.distributed import gather
from alzoo.training.handlers import BestWeights, CollectLogits, History
from alzoo.training.steps import member_of
from alzoo.training.store import FoldStore, save_tensors


class CrossValidation:
    """Gives the engines each fold's data and fresh weights, trains, and scores the fold's test samples.

    Every random draw is seeded by the run's seed, the fold and the epoch, so the checkpoint written after each
    epoch resumes to the same weights as an unbroken run.

    Args:
        member: Makes a fresh network.
        handlers: Those of both engines.
        stateful: What else a checkpoint must hold, such as the optimiser and its schedule.
        initial_weights: For the folds to start from in turn, instead of fresh ones.
        fold: Train this fold alone.
        tuned_split: From ``alzoo tune``: ``Study.seen_by`` of the fold that the settings were chosen on.
    """

    def __init__(
        self,
        *,
        study: Study,
        store: FoldStore,
        trainer: SupervisedTrainer,
        evaluator: SupervisedEvaluator,
        member: Callable[[], nn.Module],
        handlers: Sequence[Any],
        stateful: Mapping[str, Any],
        initial_weights: Sequence[Mapping[str, torch.Tensor]] = (),
        fold: int | None = None,
        tuned_split: str | None = None,
    ) -> None:
        self.study = study
        self.store = store
        self.trainer = trainer
        self.evaluator = evaluator
        self.make_member = member
        self.initial_weights = initial_weights
        by_type = {type(handler): handler for handler in handlers}
        self.logits: CollectLogits = by_type[CollectLogits]
        self.history: History = by_type[History]
        self.best: BestWeights = by_type[BestWeights]
        self.folds = range(study.plan.folds) if fold is None else [fold]
        self.fold = fold
        self.tuned_split = tuned_split
        self.member = member_of(trainer)
        self._parts = {"member": self.member, "history": self.history, "best": self.best, **stateful}
        self._fresh = copy.deepcopy(self._state())

    def run(self) -> FoldStore:
        self.check()
        if rank() == 0:
            self.store.begin(self.study.splits, **self._job())
        for fold in self.folds:
            with self.store.claiming(fold) if rank() == 0 else nullcontext():
                gather([])  # all ranks must see the same files
                if not self.store.result(fold).is_file():
                    self.train(fold)
                    self._test(fold)
        return self.store

    def _job(self) -> dict[str, str]:
        splits = self.study.splits.filter(["digest", "participant_id", "slice", "target", "fold", "role"])
        optimizer = {name: self._fresh[name] for name in self._parts.keys() - {"member", "history", "best"}}
        return {
            "cohort": digest(splits.to_csv()),
            "preprocessing": self.study.cache.key,
            "network or optimiser": digest(
                repr(self.member), self.initial_weights, optimizer, self.trainer.state.max_epochs
            ),
            "number of processes": str(world_size()),
        }

    def check(self) -> None:
        """Refuse what would fail later, or leak."""
        if world_size() > 1 and not distributed.is_initialized():
            raise AlzooError("Several processes were started. Add configs/multi_gpu_train.json to --config_file.")
        if self.trainer.state.max_epochs < 1:
            raise AlzooError("--epochs must be 1 or more.")
        if _loader(self.trainer).dataset.data != self.study.data(TRAIN, self.fold):
            raise AlzooError(
                "train#dataset#data was replaced, but the folds come from the cohort. Pass a cohort table as"
                " --dataset_dir, or run train#trainer yourself."
            )
        if self.tuned_split and any(self.study.seen_by(fold) != self.tuned_split for fold in self.folds):
            raise AlzooError(
                "These settings were tuned on another split, so people whom the search saw could be tested here. Use"
                " the cohort of the search, and the overlay's own seed, split and fold. For a cohort that shares"
                " nobody with it, remove tuned_split from the overlay."
            )
        shape = self.study.example.input_shape[1:]
        smallest = getattr(self.member, "smallest_input", shape)
        if any(size < least for size, least in zip(shape, smallest, strict=True)):
            raise AlzooError(
                f"The images ({self.study.example.source_grid}) give an input of {'x'.join(map(str, shape))} voxels,"
                f" and the smallest that this network takes is {'x'.join(map(str, smallest))}."
                " Use whole volumes, or a bundle that learns from slices, such as odusami2022."
            )

    def train(self, fold: int) -> None:
        """Train a fold from its checkpoint, if it has one, without testing it."""
        _feed(self.trainer, self.study.data(TRAIN, fold))
        _feed(self.evaluator, self.study.data(VALIDATION, fold))
        checkpoint = self.store.checkpoint(fold)
        if checkpoint.is_file():
            saved = torch.load(checkpoint, map_location="cpu")
        else:
            torch.manual_seed(self._seed(fold))
            starts = self.initial_weights or [self.make_member().state_dict()]
            saved = {**copy.deepcopy(self._fresh), "member": starts[fold % len(starts)], "epoch": 0}
        for name, part in self._parts.items():
            part.load_state_dict(saved[name])
        _loader(self.trainer).sampler.seed = self._seed(fold)
        state = self.trainer.state
        state.fold, state.epoch, state.iteration = fold, saved["epoch"], saved["epoch"] * state.epoch_length

        def seed_epoch() -> None:
            torch.manual_seed(self._seed(fold, state.epoch, rank()))

        def save() -> None:
            if rank() == 0:
                save_tensors({**self._state(), "epoch": state.epoch}, checkpoint)

        if state.epoch < state.max_epochs:
            with (
                self.trainer.add_event_handler(Events.EPOCH_STARTED, seed_epoch),
                self.trainer.add_event_handler(Events.EPOCH_COMPLETED, save),
            ):
                self.trainer.run()

    def _test(self, fold: int) -> None:
        # Batch norm's running statistics differ between ranks, and the first rank's are the ones kept.
        weights = self.best.weights or {key: value.cpu() for key, value in self.member.state_dict().items()}
        self.member.load_state_dict(gather([weights] if rank() == 0 else [])[0])
        _feed(self.evaluator, self.study.data(TEST, fold))
        self.evaluator.run()
        if rank() == 0:
            result = {"weights": weights, "history": self.history.rows, "logits": self.logits.logits}
            save_tensors(result, self.store.result(fold))
            self.store.checkpoint(fold).unlink()

    def _state(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._parts.items()}

    def _seed(self, *place: int) -> int:
        return int(np.random.SeedSequence([self.study.plan.seed, *place]).generate_state(1)[0])


def _loader(engine: Workflow) -> Any:
    return engine.data_loader


def _feed(engine: Workflow, data: list[dict[str, Any]]) -> None:
    _loader(engine).dataset.data = data
    engine.state.epoch_length = len(_loader(engine))
    engine.state.metrics = {}
