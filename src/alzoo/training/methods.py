"""The methods paragraph of a run, written from its effective config."""

from collections.abc import Callable, Sequence
from typing import Any

from monai.bundle import ConfigParser
from monai.transforms import Compose

from alzoo.data.splits import TRAIN
from alzoo.data.study import Study
from alzoo.evaluation.formatting import counted
from alzoo.handlers import key_metric_name
from alzoo.transforms.steps import deterministic_steps, is_random, steps_of


def methods_text(parser: ConfigParser, study: Study, *, validated: bool) -> str:
    part, config = parser.get_parsed_content, parser.get()
    preprocessing, member = part("train#preprocessing"), part("network_def").members[0]
    random = [*filter(is_random, steps_of(preprocessing)), *steps_of(Compose(part("augmentation")))]
    size = sum(parameter.numel() for parameter in member.parameters())
    trunk = f", on the features of a frozen {_component(config, 'trunk')}" if config["trunk"] else ""
    from_imagenet = any(part(source) for source in ("member::imagenet", "trunk::imagenet") if source in parser)
    weighted = ", weighted inversely to each class's number of participants" if part("weigh_classes") else ""
    schedule = _component(config, "lr_scheduler") if config["lr_scheduler"] else ""
    metric = key_metric_name(part("validate#key_metric"))
    plan, batch_size = study.plan, part("batch_size")
    batches = f"batches of {batch_size} {'slices' if study.by_slice else 'scans'}"
    batches = "one batch of all samples" if batch_size >= len(study.samples(TRAIN, 0)) else batches
    sentences = [
        f"Each scan passed through {_names(deterministic_steps(preprocessing))},"
        f" which gave an input of {'x'.join(map(str, study.example.input_shape[1:]))} voxels.",
        f"The network was {_component(config, 'member')}, with {size:,} parameters{trunk}.",
        "Its backbones had been trained on ImageNet." if from_imagenet else "",
        f"It was trained {'from earlier weights ' if part('init') else ''}for up to {counted(part('epochs'), 'epoch')}"
        f" in {batches}, with {_component(config, 'optimizer')}"
        f" and {_component(config, 'loss')}{weighted}.",
        f"The learning rate followed {schedule}." if schedule not in ("", "ConstantLR(factor=1.0)") else "",
        "Each epoch drew one scan of each participant." if part("one_scan_per_participant") else "",
        f"Training samples were augmented with {_names(random)}." if random else "",
        f"The data were split by {plan.unit}, {f'into {plan.folds} folds' if plan.folds > 1 else 'once'},"
        f" and the seed was {plan.seed}.",
        f"The weights of the epoch with the best validation {metric} were kept."
        if validated and metric
        else "The weights of the last epoch were kept.",
    ]
    return " ".join(filter(None, sentences))


def _names(transforms: Sequence[Callable]) -> str:
    return ", ".join(getattr(transform, "__name__", type(transform).__name__) for transform in transforms)


def _component(config: dict[str, Any], name: str) -> str:
    """As a call, with the arguments that are plain numbers or words."""

    def resolved(value: Any) -> Any:
        if isinstance(value, list):
            return [resolved(item) for item in value]
        is_reference = isinstance(value, str) and value.startswith("@") and value[1:] in config
        return resolved(config[value[1:]]) if is_reference else value

    def is_plain(value: Any) -> bool:
        if isinstance(value, list):
            return all(map(is_plain, value))
        return isinstance(value, int | float) or (isinstance(value, str) and value.isidentifier())

    if not isinstance(part := resolved(f"@{name}"), dict):
        return f"the config's {name}"
    arguments = {key: resolved(value) for key, value in part.items() if not key.startswith("_") and key != "imagenet"}
    shown = ", ".join(f"{key}={value}" for key, value in arguments.items() if is_plain(value))
    return f"{part['_target_'].rpartition('.')[2]}{f'({shown})' if shown else ''}"
