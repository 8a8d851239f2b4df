"""The network of every bundle: the folds' networks averaged, with their slices pooled."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import nn

from alzoo.errors import AlzooError

State = Mapping[str, torch.Tensor]


class Ensemble(nn.Module):
    """Maps images (batch, 1, ...) to probabilities (batch, classes).

    A member returns logits, (batch, classes) or (batch, classes, slices). Its logits are averaged over slices,
    and the members' probabilities are averaged.

    Args:
        member: One fold's network, or a function that makes it. Of several outputs, the first is taken.
        size: The number of members.
        trunk: A fixed network that all members share, and whose output they take. Training caches that output.
        calibration: For each member, a scale for its logits and then a bias for each class.
    """

    saved_size: torch.Tensor
    calibration: torch.Tensor

    def __init__(
        self,
        *,
        member: nn.Module | Callable[[], nn.Module],
        size: int = 1,
        trunk: nn.Module | None = None,
        calibration: Sequence[Sequence[float]] | None = None,
    ) -> None:
        super().__init__()
        self.trunk = nn.Identity() if trunk is None else trunk.requires_grad_(False)
        if isinstance(member, nn.Module):
            self.members = nn.ModuleList([member, *(copy.deepcopy(member) for _ in range(size - 1))])
        else:
            self.members = nn.ModuleList(member() for _ in range(size))
        self.register_buffer("calibration", torch.tensor(calibration or [[1.0, 0.0]] * size), persistent=False)
        # monai.bundle.load copies only the weights that match, and would leave other members random in silence.
        self.register_buffer("saved_size", torch.tensor(float(size)))
        self.register_load_state_dict_post_hook(_check_size)
        self.eval()  # monai.bundle.load does not, and dropout would change every score. Training steps switch back.

    def train(self, mode: bool = True) -> "Ensemble":
        super().train(mode)
        self.trunk.eval()
        return self

    def logits(self, image: torch.Tensor, chosen: list[int] | None = None) -> torch.Tensor:
        """Shape (members, batch, classes, slices), for all members or the chosen. A volume counts as one slice."""
        features = self.trunk(image)
        logits = []
        for index, member in enumerate(self.members):
            if chosen is None or index in chosen:
                output = member(features)
                if isinstance(output, torch.Tensor):  # noqa: SIM108  (TorchScript compiles only the branch that applies)
                    raw = output
                else:
                    raw = output[0]
                scale, bias = self.calibration[index, :1], self.calibration[index, 1:]
                logits.append(scale * raw.float().unsqueeze(-1).flatten(2) + bias.unsqueeze(-1))
        return torch.stack(logits)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return pool_slices(self.logits(image)).mean(0)

    def extras(self, logits: torch.Tensor, chosen: list[int]) -> dict[str, float]:
        """The mean of whatever else members read from their own logits, if they have a method ``extras`` for it.

        Args:
            logits: Of one image, (chosen members, classes, slices).
        """
        if not hasattr(self.members[0], "extras"):
            return {}
        scale, bias = self.calibration[chosen, :1].cpu(), self.calibration[chosen, 1:].cpu()
        own = (logits.mean(-1) - bias) / scale
        found = [self.members[index].extras(row) for index, row in zip(chosen, own, strict=True)]  # type: ignore[operator]
        return {name: sum(float(values[name]) for values in found) / len(found) for name in found[0]}

    def joined_state(self, members: Sequence[State]) -> dict[str, torch.Tensor]:
        """The state of an ensemble with this trunk and the given members."""
        state = {f"trunk.{key}": value.cpu() for key, value in self.trunk.state_dict().items()}
        for index, member in enumerate(members):
            state |= {f"members.{index}.{key}": value.cpu() for key, value in member.items()}
        return {"saved_size": torch.tensor(float(len(members))), **state}


def pool_slices(logits: torch.Tensor) -> torch.Tensor:
    """Logits (..., classes, slices) to probabilities (..., classes)."""
    return logits.mean(-1).softmax(-1)


def _check_size(ensemble: Ensemble, keys: Any) -> None:
    if (saved := round(float(ensemble.saved_size))) != len(ensemble.members):
        raise AlzooError(
            f"The weights hold {saved} networks and the config builds {len(ensemble.members)}."
            f" Set bundle_root to the run's folder, or members to {saved}."
        )
    if keys.missing_keys:  # MONAI Label's stock app loads with strict=False, and would score with random weights
        raise RuntimeError(f"The weights lack {len(keys.missing_keys)} tensors, such as {keys.missing_keys[0]}.")
