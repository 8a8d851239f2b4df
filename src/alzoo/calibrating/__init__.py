"""A copy of a run with calibrated probabilities and an operating threshold."""
