"""The papers' networks, and the ensemble that turns any of them into a scorer."""

from alzoo.networks.concatenated import ConcatenatedNet, SliceFeatures, SliceHead
from alzoo.networks.densenet import VolumeDenseNet
from alzoo.networks.dilated import DilatedNet
from alzoo.networks.ensemble import Ensemble
from alzoo.networks.hardware import PrecisionInferer, pick_device

__all__ = [
    "ConcatenatedNet",
    "DilatedNet",
    "Ensemble",
    "PrecisionInferer",
    "SliceFeatures",
    "SliceHead",
    "VolumeDenseNet",
    "pick_device",
]
