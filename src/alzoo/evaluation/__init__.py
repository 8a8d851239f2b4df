"""Rows of predictions to numbers. Nothing here imports torch or matplotlib."""

from alzoo.evaluation.metrics import decide, point_metrics

__all__ = ["decide", "point_metrics"]
