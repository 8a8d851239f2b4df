"""From a cohort to a run. The names here are those that the train config uses."""

from alzoo.training.cross_validation import cross_validate
from alzoo.training.distributed import across_processes, join_processes, leave_processes
from alzoo.training.iteration import LogitInferer, closure_iteration
from alzoo.training.losses import RidgeCrossEntropy, weighted_by_class

__all__ = [
    "LogitInferer",
    "RidgeCrossEntropy",
    "across_processes",
    "closure_iteration",
    "cross_validate",
    "join_processes",
    "leave_processes",
    "weighted_by_class",
]
