"""Start training from a run or a file of weights: ``--init``."""

import logging
import re
from collections.abc import Mapping
from pathlib import Path

import torch
from monai.bundle import ConfigParser
from torch import nn

from alzoo.bundle.folders import find_run
from alzoo.bundle.leakage import UNLISTED, SeenParticipants
from alzoo.bundle.model import input_settings, model_of
from alzoo.bundle.weights import read_tensors
from alzoo.errors import AlzooError
from alzoo.record import WEIGHTS_FILE, TrainingRecord

State = dict[str, torch.Tensor]
_USUAL_KEYS = ("model", "state_dict", "network", "net", "weights")
_log = logging.getLogger("alzoo.training")


class InitialWeights:
    """The tensors that fit the config's member. Fold k starts from member k of an ensemble, counting round.

    Attributes:
        record: Of the earlier run, or None for a file.
        seen: Whom the weights have seen, as far as that is known; ``complete`` says whether it is everyone.
        note: Which tensors were not loaded, if any.
    """

    def __init__(self, parser: ConfigParser) -> None:
        source, study = parser.get_parsed_content("init"), parser.get_parsed_content("study")
        member = parser.get_parsed_content("network_def").members[0]
        self.record, self.seen, self.complete = None, UNLISTED, False
        if Path(source).is_file():
            self.members = _members(Path(source))
        else:
            root = find_run(source)
            self.record = TrainingRecord.load(root)
            self.members = _members(root / WEIGHTS_FILE)
        new_head = self.record is not None and self.record.classes != study.classes
        self._keep_what_fits(source, member, _head(member) if new_head else set())
        if self.record is not None:
            now = input_settings(parser.get(), model_of(parser))
            for name in now.keys() & self.record.input_settings.keys():
                if now[name] != (before := self.record.input_settings[name]):
                    raise AlzooError(f"--init {source} was trained with --{name} {before}. Use the same.")
            earlier = SeenParticipants(root, self.record, calibration=False)  # the weights hold none
            earlier.refuse_testing(study.splits, source)
            self.seen, self.complete = earlier.seen, earlier.complete

    def of_fold(self, fold: int) -> State:
        return self.members[fold % len(self.members)]

    def _keep_what_fits(self, source: str, member: nn.Module, head: set[str]) -> None:
        own, given = member.state_dict(), self.members[0]
        fitting = [name for name in own if name in given and given[name].shape == own[name].shape]
        body = own.keys() - _head(member)
        if 2 * len(body.intersection(fitting)) < len(body) or not (body or fitting or head):
            raise AlzooError(
                f"--init {source} holds another network: {len(fitting)} of this one's {len(own)} tensors are in it."
                " Give a run as the bundle to train too, or set member to the network that the weights are for."
            )
        self.members = [{name: state[name] for name in fitting if name not in head} for state in self.members]
        fresh = [name for name in own if name not in self.members[0]]
        self.note = ""
        if fresh:
            shown = ", ".join(fresh[:6]) + (f" and {len(fresh) - 6} more" if fresh[6:] else "")
            self.note = f"{len(own) - len(fresh)} of {len(own)} tensors were loaded, and these began afresh: {shown}."
            _log.info(self.note)


def _members(path: Path) -> list[State]:
    """From an ensemble's weights, one network's, or a checkpoint that holds either under a usual key."""
    state = read_tensors(path)
    if isinstance(state, Mapping):
        state = next((state[key] for key in _USUAL_KEYS if key in state), state)
    if not isinstance(state, Mapping) or not all(isinstance(value, torch.Tensor) for value in state.values()):
        raise AlzooError(f"{path} holds no state dict. Save one with torch.save(network.state_dict(), path).")
    if not all(tensor.isfinite().all() for tensor in state.values()):
        raise AlzooError(f"{path} holds weights that are not numbers. Start from others.")
    members: dict[str, State] = {}
    for key, tensor in state.items():
        number, name = re.fullmatch(r"(?:module\.)?(?:members\.(\d+)\.)?(.*)", key).groups()  # type: ignore[union-attr]
        if number is not None or "saved_size" not in state:
            members.setdefault(number, {})[name] = tensor
    return list(members.values()) or [{}]


def _head(member: nn.Module) -> set[str]:
    """The tensors of the last layer that has parameters."""
    last = [name for name, _ in member.named_parameters()][-1].rpartition(".")[0]
    return {name for name in member.state_dict() if name.rpartition(".")[0] == last}
