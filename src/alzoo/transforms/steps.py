"""Tell the random steps of a pipeline from the deterministic ones."""

from collections.abc import Callable, Sequence

from monai.transforms import Compose, RandomizableTrait


def steps_of(pipeline: Callable) -> list[Callable]:
    """The transforms in order, with each nested ``Compose`` opened."""
    return list(pipeline.flatten().transforms) if type(pipeline) is Compose else [pipeline]


def is_random(transform: Callable) -> bool:
    return any(isinstance(step, RandomizableTrait) for step in steps_of(transform))


def deterministic_steps(pipeline: Callable, before: Sequence[Callable] = ()) -> list[Callable]:
    """What validation and scoring apply of a training pipeline, after any steps that go ``before`` it."""
    return [*before, *(step for step in steps_of(pipeline) if not is_random(step))]
