"""Give a config's network its trained weights, or fail."""

import pickle
from pathlib import Path
from typing import Any

import torch

from alzoo.errors import AlzooError
from alzoo.files import PathLike
from alzoo.networks import Ensemble
from alzoo.record import RECORD_FILE, WEIGHTS_FILE, TrainingRecord


def trained_classes(*, bundle_root: PathLike, default: list[str]) -> list[str]:
    """The classes of the weights in the bundle, if it has been trained."""
    root = Path(bundle_root)
    return TrainingRecord.load(root).classes if (root / RECORD_FILE).is_file() else default


def trained_members(*, bundle_root: PathLike, default: int) -> int:
    """The number of networks in the bundle's weights, if it has been trained."""
    root = Path(bundle_root)
    return len(TrainingRecord.load(root).trained_folds) if (root / RECORD_FILE).is_file() else default


def load_weights(network: Ensemble, root: Path, device: torch.device | str, input_settings: dict[str, Any]) -> Ensemble:
    """Load ``models/model.pt`` strictly, after checking that scans will be preprocessed as in training."""
    trained = TrainingRecord.load(root).input_settings
    for name in trained | input_settings:
        if input_settings.get(name) != trained.get(name):
            raise AlzooError(_other_input(root, name, trained.get(name), input_settings.get(name)))
    path = root / WEIGHTS_FILE
    if not path.is_file():
        raise AlzooError(f"{path} is missing, and there is no score without it. Restore the file, or train again.")
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except (RuntimeError, OSError, EOFError, KeyError, IndexError, ValueError, pickle.UnpicklingError) as error:
        raise AlzooError(f"{path} is damaged, or is not a file of weights. Restore it, or train again.") from error
    try:
        network.load_state_dict(state)
    except (RuntimeError, TypeError, AttributeError) as error:
        detail = " ".join(str(error).split())[:200]
        raise AlzooError(
            f"{path} does not fit the network of this config ({detail}...)."
            " Use the config, recipe and weights of one run together."
        ) from error
    if not all(tensor.isfinite().all() for tensor in state.values()):
        raise AlzooError(f"{path} holds weights that are not numbers. Restore it, or train again.")
    return network.to(device).eval()


def _other_input(root: Path, name: str, trained: Any, given: Any) -> str:
    if name != "prepared":
        return f"{root} was trained with --{name} {trained}, not {given}. Pass the same setting."
    if trained:
        return (
            f"{root} was trained on images already in a standard space (--prepared), and cannot score raw scans."
            " If yours were prepared in the same way, pass --prepared."
        )
    return f"{root} was trained on raw scans, which it checks and reslices itself. Give it those, without --prepared."
