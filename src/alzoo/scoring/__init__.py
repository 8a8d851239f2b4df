"""From scans to a table of scores."""

from alzoo.scoring.predictor import Prediction, Predictor

__all__ = ["Prediction", "Predictor"]
