"""One fold: its engines, built afresh from the config, trained from its checkpoint and tested once."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ignite.engine import Events
from ignite.handlers import EpochOutputStore
from monai.bundle import ConfigParser
from monai.data import set_rnd

from alzoo.bundle.references import Config, copied
from alzoo.bundle.weights import read_tensors, write_tensors
from alzoo.data.splits import TRAIN, VALIDATION
from alzoo.errors import AlzooError
from alzoo.jobs.ranks import rank
from alzoo.training.history import BestWeights, History


def fold_config(config: Config, shared: ConfigParser, number: int) -> Config:
    """The config of one fold, with the study, the cache and the frozen trunk that ``shared`` has built."""
    config = copied(config) | {name: shared.get_parsed_content(name) for name in ("study", "cache", "trunk")}
    for handler in (*config["train"]["handlers"], *config["validate"]["handlers"]):
        if isinstance(handler, dict) and handler.get("trainer") == "@train::trainer":
            del handler["trainer"]  # circular, since the trainer holds its handlers. It is set once that exists
    return config | {"fold": number, "members": 1, "class_names": "$@study.classes"}


class Fold:
    """Every random draw is seeded by the run's seed, the fold and the epoch, so a checkpoint resumes exactly.

    Args:
        parser: Of a ``fold_config``.
        initial_weights: Tensors of the member to replace, to fine-tune it.
    """

    def __init__(self, parser: ConfigParser, *, initial_weights: Mapping[str, torch.Tensor] | None = None) -> None:
        self.part = parser.get_parsed_content
        self.number = self.part("fold")
        self._refuse_other_rows()
        torch.manual_seed(self._seed())
        self.member = self.part("fold_member")
        self.member.load_state_dict(self.member.state_dict() | dict(initial_weights or {}))
        self.trainer, self.evaluator = self.part("train#trainer"), self.part("validate#evaluator")
        for handler in (*self.part("train#handlers"), *self.part("validate#handlers")):
            if hasattr(handler, "set_trainer"):  # such as EarlyStopHandler
                handler.set_trainer(self.trainer)
        self.history = History(fold=self.number, classes=self.part("class_names"))
        self.history.attach(self.trainer, self.evaluator)
        self.best = BestWeights(member=self.member, history=self.history)
        self.best.attach(self.evaluator)
        self.trainer.add_event_handler(Events.EPOCH_STARTED, self._seed_epoch)

    def train(self, checkpoint: Path, *, log_dir: Path | None = None) -> None:
        """Go on from the checkpoint, if there is one, and write it after each epoch."""
        parts = {name: self.part(name) for name in ("optimizer", "lr_scheduler")}
        parts |= {"member": self.member, "history": self.history, "best": self.best, "trainer": self.trainer}
        parts = {name: part for name, part in parts.items() if part is not None}
        if checkpoint.is_file():
            for name, state in read_tensors(checkpoint).items():
                parts[name].load_state_dict(state)

        def save() -> None:
            write_tensors({name: part.state_dict() for name, part in parts.items()}, checkpoint)

        with ExitStack() as stack:
            if rank() == 0:
                self.trainer.add_event_handler(Events.EPOCH_COMPLETED, save)
            if rank() == 0 and log_dir:
                self._log_curves(log_dir, stack)
            if self.trainer.state.epoch < self.trainer.state.max_epochs:
                self.trainer.run()

    def result(self) -> dict[str, Any]:
        """The ``weights`` of the best epoch or else the last, the test samples' ``logits``, and the ``history``."""
        self.member.load_state_dict(self.best.weights or self.member.state_dict())
        logits = EpochOutputStore(lambda output: output["pred"].cpu())
        if self.part("test#dataset#data"):
            logits.attach(evaluator := self.part("test#evaluator"))
            evaluator.run()
        return {
            "weights": {key: value.cpu() for key, value in self.member.state_dict().items()},
            "logits": torch.cat([torch.empty(0, self.part("num_classes")), *logits.data]),
            "history": self.history.rows,
        }

    def _log_curves(self, folder: Path, stack: ExitStack) -> None:
        from monai.handlers import TensorBoardStatsHandler
        from torch.utils.tensorboard import SummaryWriter

        writer = stack.enter_context(SummaryWriter(str(folder), purge_step=self.trainer.state.epoch + 1))
        TensorBoardStatsHandler(writer, iteration_log=False).attach(self.trainer)

    def _refuse_other_rows(self) -> None:
        for section, role in (("train", TRAIN), ("validate", VALIDATION)):
            allowed = {row["image"] for row in self.part("study").data(role, self.number)}
            if any(row["image"] not in allowed for row in self.part(f"{section}#dataset#data")):
                raise AlzooError(
                    f"{section}#dataset#data has scans that are not among the {role} scans of fold {self.number},"
                    " so the results would leak. To choose the split, give the cohort a column named split."
                )

    def _seed_epoch(self) -> None:
        seed = self._seed(self.trainer.state.epoch, rank())
        torch.manual_seed(seed)
        set_rnd(self.trainer.data_loader.dataset, seed)

    def _seed(self, *place: int) -> int:
        return int(np.random.SeedSequence([self.part("seed"), self.number, *place]).generate_state(1)[0])
