"""From scans to a table of scores."""

from alzoo.errors import explained_imports

with explained_imports():
    from alzoo.scoring.predictor import Prediction, Predictor

__all__ = ["Prediction", "Predictor"]
