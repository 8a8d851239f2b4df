"""Start training from another run's weights: ``--init RUN``."""

from typing import Any

import pandas as pd
import torch

from alzoo.bundle.leakage import Membership
from alzoo.data.splits import TEST
from alzoo.data.study import Study
from alzoo.errors import AlzooError
from alzoo.files import PathLike
from alzoo.networks import Ensemble
from alzoo.scoring.predictor import Predictor


class EarlierRun:
    """The run that is fine-tuned. Fold k starts from its member k, counting round.

    Attributes:
        met: The ``participant_id`` and ``digest`` of every scan that shaped its weights, if it lists them.
    """

    def __init__(self, *, run: PathLike, study: Study, network: Ensemble, input_settings: dict[str, Any]) -> None:
        predictor = Predictor.load(run, device="cpu")
        self.record = predictor.record
        self.met: pd.DataFrame = Membership(predictor.root, self.record).met
        self.members = [member.state_dict() for member in predictor.network.members]
        if self.record.classes == study.classes and _shapes(self.members[0]) != _shapes(
            network.members[0].state_dict()
        ):
            raise AlzooError(f"--init {run} holds another network. Give that run as the bundle to train, too.")
        for name, before, now in (
            ("classes", self.record.classes, study.classes),
            ("input settings", self.record.input_settings, input_settings),
        ):
            if before != now:
                raise AlzooError(f"--init {run} was trained with the {name} {before}, not {now}. Use the same.")
        tested = study.splits[study.splits["role"] == TEST]
        known = tested["participant_id"].isin(self.met["participant_id"]) | tested["digest"].isin(self.met["digest"])
        if known.any():
            raise AlzooError(
                f"--init {run} has met {tested.loc[known, 'participant_id'].nunique()} of the people who would be"
                f" tested here, such as {tested.loc[known, 'participant_id'].iloc[0]}. Remove them from the cohort."
            )


def _shapes(state: dict[str, torch.Tensor]) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in state.items()}
