"""Steps and handlers for MONAI's Ignite engines, and the loop over folds."""

from alzoo.training.distributed import join_processes, leave_processes
from alzoo.training.folds import CrossValidation
from alzoo.training.handlers import BestWeights, ClassWeights, CollectLogits, History
from alzoo.training.losses import RidgeCrossEntropy
from alzoo.training.progress import EpochProgress
from alzoo.training.steps import TrainingStep, ValidationStep

__all__ = [
    "BestWeights",
    "ClassWeights",
    "CollectLogits",
    "CrossValidation",
    "EpochProgress",
    "History",
    "RidgeCrossEntropy",
    "TrainingStep",
    "ValidationStep",
    "join_processes",
    "leave_processes",
]
