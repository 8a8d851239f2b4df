"""Find, configure, run and export bundles. The names here are those that the configs use."""

from alzoo.bundle.predictor import Prediction, Predictor
from alzoo.bundle.run_writer import RunWriter
from alzoo.bundle.scoring import ScoringJob
from alzoo.bundle.weights import trained_classes, trained_members

__all__ = ["Prediction", "Predictor", "RunWriter", "ScoringJob", "trained_classes", "trained_members"]
