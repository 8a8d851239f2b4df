"""Show how training goes: a bar on the terminal, and curves for TensorBoard."""

from pathlib import Path
from typing import Any

from ignite.engine import Engine, Events
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from alzoo.files import PathLike
from alzoo.jobs.ranks import rank


class EpochProgress:
    """Attach it after ``History``, whose figures it shows. Each fold logs to its own folder under ``log_dir``."""

    def __init__(self, *, log_dir: PathLike) -> None:
        self.log_dir = Path(log_dir)

    def attach(self, engine: Engine) -> None:
        if rank() == 0:
            engine.add_event_handler(Events.STARTED, self._open)
            engine.add_event_handler(Events.ITERATION_COMPLETED, lambda: self._bar.update())
            engine.add_event_handler(Events.EPOCH_COMPLETED, self._show)
            engine.add_event_handler(Events.COMPLETED, self._close)

    def _open(self, engine: Any) -> None:
        state = engine.state
        fold = getattr(state, "fold", 0)
        total = state.max_epochs * state.epoch_length
        self._bar = tqdm(desc=f"Fold {fold}", total=total, initial=state.iteration, unit="batch", mininterval=1)
        self._writer = SummaryWriter(str(self.log_dir / f"fold{fold}"), purge_step=state.epoch + 1)

    def _show(self, engine: Engine) -> None:
        metrics = engine.state.metrics
        shown = {name: metrics[name] for name in ("train_loss", "val_loss", "val_auc") if name in metrics}
        self._bar.set_postfix(shown | {"epoch": engine.state.epoch}, refresh=False)
        for name, value in metrics.items():
            self._writer.add_scalar(name, value, engine.state.epoch)

    def _close(self) -> None:
        self._bar.close()
        self._writer.close()
