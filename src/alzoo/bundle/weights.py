"""Give a config's network its trained weights, or fail."""

import io
import pickle
from pathlib import Path
from typing import Any

import torch

from alzoo.bundle.model import check_model
from alzoo.bundle.parsing import running_parser
from alzoo.errors import AlzooError
from alzoo.files import PathLike, atomic
from alzoo.networks import Ensemble
from alzoo.record import RECORD_FILE, WEIGHTS_FILE, TrainingRecord


def trained_classes(*, bundle_root: PathLike, default: list[str]) -> list[str]:
    """The classes of the weights in the bundle, if it has been trained."""
    root = Path(bundle_root)
    return TrainingRecord.load(root).classes if (root / RECORD_FILE).is_file() else default


def trained_members(*, bundle_root: PathLike, default: int) -> int:
    """The number of networks in the bundle's weights, if it has been trained.

    Only a config that training has not rewritten asks for this, so it is checked against the training here.
    """
    root = Path(bundle_root)
    if not (root / RECORD_FILE).is_file():
        return default
    record = TrainingRecord.load(root)
    check_model(running_parser().get(), root, record)
    return len(record.trained_folds)


def read_tensors(path: Path) -> Any:
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except (RuntimeError, OSError, EOFError, KeyError, IndexError, ValueError, pickle.UnpicklingError) as error:
        raise AlzooError(f"{path} is damaged, or is not a file of weights. Restore it, or train again.") from error


def write_tensors(content: Any, path: Path) -> None:
    buffer = io.BytesIO()
    torch.save(content, buffer)  # in memory, so that a full disk is a plain OSError
    with atomic(path) as partial:
        partial.write_bytes(buffer.getbuffer())


def load_weights(network: Ensemble, root: Path, device: torch.device | str) -> Ensemble:
    """Load ``models/model.pt`` strictly."""
    TrainingRecord.load(root)  # says how to get weights, if the bundle has never had any
    path = root / WEIGHTS_FILE
    if not path.is_file():
        raise AlzooError(f"{path} is missing, and there is no score without it. Restore the file, or train again.")
    state = read_tensors(path)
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
