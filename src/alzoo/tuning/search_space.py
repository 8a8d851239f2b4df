"""The ``search_space`` of a train config, as Optuna's distributions."""

from collections.abc import Collection
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from alzoo.bundle.configs import PASSING_SETTINGS
from alzoo.bundle.references import Config, references
from alzoo.errors import AlzooError

# These decide who is tested.
SPLIT_SETTINGS = ("seed", "split", "folds", "test_fraction", "validation_fraction", "label", "classes", "split_column")
# Trials can be compared only on the same scans and by the same measure.
UNSEARCHABLE = (*SPLIT_SETTINGS, "prepared", "skull", "select_by", "tuned_split", "init", "participant_pattern")
_NOT_SETTINGS = ("dataset_dir", "bundle_name", "members", "trunk")
Space = dict[str, BaseDistribution]


def read_space(config: Config, *, fixed: Collection[str]) -> Space:
    """A setting has a list of choices, or ``low``, ``high`` and optionally ``log``. Those in ``fixed`` are left out."""
    entries = config.get("search_space")
    if not isinstance(entries, dict):
        raise AlzooError("The bundle has no search_space that maps settings to ranges. Give one in a --recipe file.")
    plain = [name for name, value in config.items() if not (isinstance(value, dict | list) or references(value))]
    searchable = [name for name in plain if name not in (*UNSEARCHABLE, *PASSING_SETTINGS, *_NOT_SETTINGS)]
    for name in entries:
        if name not in searchable:
            raise AlzooError(f"search_space: {name} cannot be searched. These can: {', '.join(searchable)}.")
    space = {name: _distribution(name, entry, config[name]) for name, entry in entries.items() if name not in fixed}
    if not space:
        raise AlzooError(
            f"Nothing is left to search: a flag fixes its setting, and search_space has {', '.join(entries) or 'none'}."
        )
    return space


def own_values(space: Space, config: Config) -> dict[str, Any]:
    """The config's values, where they lie in the space."""

    def inside(value: Any, values: Any) -> bool:
        if isinstance(values, CategoricalDistribution):
            return value in values.choices
        return isinstance(value, int | float) and values.low <= value <= values.high

    return {name: config[name] for name, values in space.items() if inside(config[name], values)}


def _distribution(name: str, entry: Any, default: Any) -> BaseDistribution:
    try:
        if isinstance(entry, list | tuple):
            return CategoricalDistribution(entry)
        low, high, rest = entry["low"], entry["high"], {k: v for k, v in entry.items() if k not in ("low", "high")}
        if all(isinstance(value, int) for value in (low, high, default)):
            return IntDistribution(low, high, **rest)
        return FloatDistribution(float(low), float(high), **rest)  # YAML reads 1e-5 as text
    except (TypeError, ValueError, KeyError) as error:
        raise AlzooError(
            f"search_space: {name} is {entry!r} ({error}). Give a list of choices, or a range such as"
            " {low: 0.001, high: 0.1, log: true}."
        ) from error
