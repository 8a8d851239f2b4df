"""The papers' networks, and the ensemble that turns any of them into a scorer."""

from alzoo.networks.cognition import CognitionNet
from alzoo.networks.concatenated import ConcatenatedNet, SliceFeatures, SliceHead
from alzoo.networks.densenet import VolumeDenseNet
from alzoo.networks.devices import pick_device
from alzoo.networks.dilated import DilatedNet
from alzoo.networks.ensemble import Ensemble
from alzoo.networks.hardware import Hardware, PrecisionInferer, describe_hardware, true_float32

__all__ = [
    "CognitionNet",
    "ConcatenatedNet",
    "DilatedNet",
    "Ensemble",
    "Hardware",
    "PrecisionInferer",
    "SliceFeatures",
    "SliceHead",
    "VolumeDenseNet",
    "describe_hardware",
    "pick_device",
    "true_float32",
]
