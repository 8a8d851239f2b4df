"""Published Alzheimer's MRI classifiers as MONAI bundles. Each command of ``alzoo`` is a function here."""

import inspect as _inspect

from alzoo import errors as _errors
from alzoo.api.cache import cache
from alzoo.api.calibrate import calibrate
from alzoo.api.cohort import cohort
from alzoo.api.compare import compare
from alzoo.api.demo import demo
from alzoo.api.download import download
from alzoo.api.evaluate import evaluate
from alzoo.api.export import export
from alzoo.api.outcome import Outcome
from alzoo.api.predict import predict
from alzoo.api.prepare import prepare
from alzoo.api.reproduce import reproduce
from alzoo.api.serve import serve
from alzoo.api.simulate import simulate
from alzoo.api.train import train
from alzoo.api.tune import tune
from alzoo.errors import AlzooError, ScanRefused

__all__ = [
    "AlzooError",
    "Outcome",
    "ScanRefused",
    "cache",
    "calibrate",
    "cohort",
    "compare",
    "demo",
    "download",
    "evaluate",
    "export",
    "predict",
    "prepare",
    "reproduce",
    "serve",
    "simulate",
    "train",
    "tune",
]

# Each command imports its libraries when it is called, so that is where a broken installation shows.
for _name in __all__:
    if _inspect.isfunction(_verb := globals()[_name]):
        globals()[_name] = _errors.explained_imports()(_verb)
        globals()[_name].__module__ = __name__  # where pickle looks for it
