"""The transform of a fold's dataset: read from the cache as far as the first random step, and go on from there."""

from collections.abc import Callable, Sequence
from typing import Any

from monai.transforms import Compose, Transform

from alzoo.data.cache import InputCache
from alzoo.data.parallel import map_scans
from alzoo.data.sampling import Rows
from alzoo.errors import AlzooError, ScanRefused
from alzoo.transforms.steps import deterministic_steps, is_random, steps_of


class LoadCachedd(Transform):
    """Replace a row's ``image`` address by its cached input, or by its ``slice`` of that.

    It fills the cache when it is made and keeps only the entries, so it can be sent to loader workers.

    Args:
        unfinished: More preprocessing follows, which needs the whole image and its metadata.
    """

    def __init__(self, cache: InputCache, rows: Rows, *, unfinished: bool = False) -> None:
        images = list(dict.fromkeys(row["image"] for row in rows))
        self.unfinished = unfinished
        self.entries = {}
        for image, entry in zip(images, map_scans(cache.entry, images), strict=True):
            if isinstance(entry, ScanRefused):
                raise entry
            self.entries[image] = entry

    def __call__(self, data: dict[str, Any]) -> dict[str, Any]:
        entry = self.entries[data["image"]]
        return {**data, "image": entry.load_with_metadata() if self.unfinished else entry.load(data.get("slice"))}


def scoring_pipeline(*, cache: InputCache, rows: Rows, preprocessing: Callable) -> Compose:
    return Compose([LoadCachedd(cache.of(deterministic_steps(preprocessing)), rows)])


def training_pipeline(
    *, cache: InputCache, rows: Rows, preprocessing: Callable, augmentation: Sequence[Callable] | Callable
) -> Compose:
    steps = steps_of(preprocessing)
    cached = next((index for index, step in enumerate(steps) if is_random(step)), len(steps))
    rest, augmentation = steps[cached:], steps_of(Compose(augmentation))
    if cache.trunk is not None and (rest or augmentation):
        raise AlzooError(
            "A frozen trunk runs once on each scan, so it cannot follow random transforms. Remove them, or make the"
            " trunk a part of member."
        )
    load = LoadCachedd(cache.of(steps[:cached]), rows, unfinished=bool(rest))
    return Compose([load, *rest, _take_slice, *augmentation] if rest else [load, *augmentation])


def _take_slice(data: dict[str, Any]) -> dict[str, Any]:
    if "slice" not in data:
        return data
    return {**data, "image": data["image"][:, data["slice"] : data["slice"] + 1]}
