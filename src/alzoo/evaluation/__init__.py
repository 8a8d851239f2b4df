"""Rows of predictions to numbers. Nothing here imports torch or matplotlib."""

from alzoo.evaluation.columns import check_columns
from alzoo.evaluation.formatting import headline
from alzoo.evaluation.metrics import decide, point_metrics
from alzoo.evaluation.predictions import read_predictions
from alzoo.evaluation.summary import evaluate_predictions

__all__ = ["check_columns", "decide", "evaluate_predictions", "headline", "point_metrics", "read_predictions"]
