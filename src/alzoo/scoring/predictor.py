"""The one way from a scan to a score."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from monai.bundle import ConfigParser
from monai.data import MetaTensor
from monai.inferers import Inferer
from monai.transforms import Compose
from torch.overrides import TorchFunctionMode

from alzoo.bundle.configs import configured, literal
from alzoo.bundle.folders import find_run
from alzoo.bundle.model import follow_training
from alzoo.bundle.parsing import import_scripts_from, parsed
from alzoo.bundle.references import Config
from alzoo.bundle.weights import load_weights
from alzoo.data.parallel import attempt
from alzoo.errors import ScanRefused
from alzoo.evaluation.metrics import decide
from alzoo.files import PathLike
from alzoo.imaging.reading import read_scan
from alzoo.imaging.scan import Scan
from alzoo.networks import describe_hardware
from alzoo.networks.ensemble import Ensemble, pool_slices
from alzoo.networks.hardware import Hardware
from alzoo.record import WEIGHTS_FILE, TrainingRecord
from alzoo.transforms import LoadImageScand
from alzoo.transforms.steps import deterministic_steps
from alzoo.transforms.tensors import NAME, SOURCE_GRID


@dataclass(frozen=True)
class Prediction:
    """One scan's score.

    Attributes:
        scan: As it was read.
        image: The network's input. Its affine maps to the scan's mm, and its metadata holds the alignment.
        logits: (members, classes, slices). A volume counts as one slice.
        members: The members of the ensemble that scored it.
        threshold: See ``TrainingRecord``.
        extras: Other numbers that the network gives, by name.
    """

    scan: Scan
    image: MetaTensor
    logits: torch.Tensor
    classes: list[str]
    members: list[int]
    threshold: float | None = None
    extras: dict[str, float] = field(default_factory=dict)

    @property
    def by_member(self) -> np.ndarray:
        """Probabilities (members, classes)."""
        return pool_slices(self.logits.double()).numpy()

    @property
    def by_slice(self) -> np.ndarray:
        """Probabilities (slices, classes)."""
        return self.logits.double().softmax(1).mean(0).T.numpy()

    @property
    def probabilities(self) -> dict[str, float]:
        return dict(zip(self.classes, self.by_member.mean(0).tolist(), strict=True))

    @property
    def label(self) -> str:
        return self.classes[decide(self.by_member.mean(0, keepdims=True), self.threshold)[0]]


class Predictor:
    """A trained run, ready to score. Threads may share one.

    Example::

        predictor = Predictor.load("run")
        predictor.predict("scan.nii.gz").probabilities["DAT"]
    """

    def __init__(
        self,
        *,
        bundle_root: PathLike,
        preprocessing: Callable[[dict], dict],
        network_def: Ensemble,
        inferer: Inferer,
        device: torch.device | str,
        input_settings: object = None,  # configs of format 1 pass it; the record has the same
    ) -> None:
        self.root = Path(bundle_root)
        self.preprocessing = Compose(deterministic_steps(preprocessing))
        self.inferer = inferer
        self._load_weights = partial(load_weights, network_def, self.root, device)

    @classmethod
    def load(cls, run: PathLike, **settings: Any) -> Self:
        """From a run's inference config. ``settings`` replace its top-level ones, such as ``device``."""
        with parsed(scoring_config(run, "inference", settings)) as parser:
            return loaded_predictor(parser)

    # Both are read on first use, because MONAI builds these parts to check a bundle that has no weights yet.
    @cached_property
    def record(self) -> TrainingRecord:
        return TrainingRecord.load(self.root)

    @cached_property
    def network(self) -> Ensemble:
        return self._load_weights()

    @cached_property
    def weights_digest(self) -> str:
        """Tells these weights, as they are calibrated, from any others. Its first eight characters name them."""
        content = hashlib.sha256((self.root / WEIGHTS_FILE).read_bytes())
        if maps := self.record.model.get("network_def", {}).get("calibration"):
            content.update(repr((maps, self.record.threshold)).encode())
        return content.hexdigest()

    @cached_property
    def hardware(self) -> Hardware:
        return describe_hardware(self.device, getattr(self.inferer, "precision", "float32"))

    @property
    def device(self) -> torch.device:
        return self.network.saved_size.device

    def prepare(self, scan: PathLike | Scan) -> MetaTensor:
        """The network's input, with no batch axis. Raises ``ScanRefused``."""
        takes_scans = any(isinstance(step, LoadImageScand) for step in self.preprocessing.transforms)
        data = attempt(self.preprocessing, {"image": scan.name if isinstance(scan, Scan) and not takes_scans else scan})
        if isinstance(data, ScanRefused):
            raise data
        image = data["image"]
        if (expected := self.record.prepared_grid) and image.meta[SOURCE_GRID] != expected:
            raise ScanRefused(
                image.meta[NAME],
                f"It has {image.meta[SOURCE_GRID]}, but the model was trained on prepared images of {expected}."
                " Prepare it in the same way.",
            )
        return image

    def predict(self, scan: PathLike | Scan, *, members: Sequence[int] | None = None) -> Prediction:
        """Score an image address or a ``Scan``, with the whole ensemble or some members. Raises ``ScanRefused``."""
        scan = scan if isinstance(scan, Scan) else read_scan(os.fspath(scan))
        chosen = sorted(range(len(self.network.members)) if members is None else members)
        image = self.prepare(scan)
        batch = image.as_tensor().unsqueeze(0).to(self.device)
        with torch.no_grad():
            logits = self.inferer(batch, self.network.logits, chosen)[:, 0].cpu()
        if not logits.isfinite().all():
            raise ScanRefused(image.meta[NAME], "The network gives no number for it. Check the image in a viewer.")
        extras = self.network.extras(logits, chosen)
        return Prediction(scan, image, logits, self.record.classes, chosen, self.record.threshold, extras)


def loaded_predictor(parser: ConfigParser) -> Any:
    """A scoring config's ``predictor``, with its weights in place."""
    with _UndrawnParameters():
        parser.get_parsed_content("network_def")
    predictor = parser.get_parsed_content("predictor")
    predictor.network.eval()
    return predictor


class _UndrawnParameters(TorchFunctionMode):
    """In this thread, skip the random draw of parameters that trained weights are about to replace."""

    def __torch_function__(self, func: Callable, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        kwargs = kwargs or {}
        if getattr(func, "__name__", "") in ("kaiming_uniform_", "uniform_", "normal_"):
            tensor = args[0] if args else kwargs.get("tensor")
            if isinstance(tensor, torch.nn.Parameter):
                return tensor
        return func(*args, **kwargs)


def scoring_config(run: PathLike, name: str, settings: dict[str, Any]) -> Config:
    """A trained run's ``inference`` or ``evaluate`` config, with the settings applied."""
    root = find_run(run)
    TrainingRecord.load(root)
    import_scripts_from(root)
    config = configured(root, name, None, settings) | {"bundle_root": literal(root)}
    return follow_training(config, root, flags=settings)
