"""Find a bundle, read and write its configs, weights and card, and migrate old ones."""

from importlib import import_module
from typing import Any

# Configs of format 1 name these, and MONAI Label and Deploy build them without giving ``migration`` a turn.
_FORMAT_1 = {
    "Predictor": "alzoo.scoring",
    "trained_classes": "alzoo.bundle.weights",
    "trained_members": "alzoo.bundle.weights",
}


def __getattr__(name: str) -> Any:
    if name not in _FORMAT_1:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_FORMAT_1[name]), name)
