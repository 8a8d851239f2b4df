"""The ``run`` of the train config: train each fold that is not yet done, and join them into a run."""

import logging
from contextlib import nullcontext

import torch
from monai.bundle import ConfigParser
from torch import distributed

from alzoo.bundle.parsing import parsed, running_parser
from alzoo.bundle.references import Config, copied
from alzoo.bundle.weights import write_tensors
from alzoo.data.study import Study
from alzoo.errors import AlzooError
from alzoo.evaluation import check_columns
from alzoo.jobs.ranks import gather, rank, world_size
from alzoo.networks import describe_hardware
from alzoo.training.fine_tuning import InitialWeights
from alzoo.training.fold import Fold, fold_config
from alzoo.training.run_folder import RunFolder
from alzoo.training.run_writer import TrainedRun, write_run

_log = logging.getLogger("alzoo.training")


def cross_validate() -> TrainedRun | None:
    """Train by the config that is being run. Returns None in all processes but the first."""
    config = copied(running_parser().get())
    check_config(config)
    config["network_def"].pop("calibration", None)  # it was fitted to other weights
    with parsed(config) as shared, torch.random.fork_rng(devices=[]):
        part = shared.get_parsed_content
        hardware = describe_hardware(part("device"), part("train_precision"))
        describe_hardware(part("device"), part("precision"))
        if rank() == 0:
            _log.info(hardware)
        torch.manual_seed(part("seed"))
        folder, study = RunFolder(shared), part("study")
        if rank() == 0:
            folder.check()  # before any scan is read
        check_columns(study.cohort, baseline=part("baseline"), by=part("by"))
        numbers = range(study.plan.folds) if part("fold") is None else [part("fold")]
        check_study(shared, study, numbers)
        initial = InitialWeights(shared) if part("init") else None

        with folder.opened(study, initial) if rank() == 0 else nullcontext():
            for number in numbers:
                gather([])  # all processes must see the same files
                if folder.result(number).is_file():
                    continue
                with parsed(fold_config(config, shared, number)) as parser:
                    fold = Fold(parser, initial_weights=initial.of_fold(number) if initial else None)
                    fold.train(folder.checkpoint(number), log_dir=folder.curves(number))
                    if rank() == 0:
                        write_tensors(fold.result(), folder.result(number))
                        folder.checkpoint(number).unlink()
            return write_run(shared, folder, initial, hardware=str(hardware)) if rank() == 0 else None


def check_config(config: Config) -> None:
    """Refuse what can be seen to fail or leak without building anything."""
    if any(isinstance(config[section]["dataset"].get("data"), list) for section in ("train", "validate")):
        raise AlzooError(
            "The training data was given as a list of images, which is not split by participant, so one person could"
            " be both trained and tested on. MONAI Label's monaibundle app does this: train with the app in"
            " alzoo.integrations.label. Otherwise, pass a cohort table as --dataset_dir."
        )
    if not (isinstance(network := config["network_def"], dict) and network.get("_target_", "").endswith("Ensemble")):
        raise AlzooError("network_def is the ensemble of the folds' networks. Put your own network in member instead.")
    if world_size() > 1 and not distributed.is_initialized():
        raise AlzooError("Several processes were started. Add configs/multi_gpu_train.json to --config_file.")
    if config["epochs"] == 0:
        raise AlzooError("--epochs must be 1 or more.")


def check_study(shared: ConfigParser, study: Study, numbers: range | list[int]) -> None:
    """This preprocesses the cohort."""
    tuned_split = shared.get_parsed_content("tuned_split")
    study.samples("train", numbers[0])  # refuses a fold that does not exist
    if tuned_split and any(study.seen_by(number) != tuned_split for number in numbers):
        raise AlzooError(
            "These settings were tuned on another split, so people whom the search saw could be tested here. Use"
            " the cohort of the search, and the overlay's own seed, split and fold. For a cohort that shares"
            " nobody with it, remove tuned_split from the overlay."
        )
    shape = study.example.input_shape[1:]
    smallest = getattr(shared.get_parsed_content("network_def").members[0], "smallest_input", shape)
    if any(size < least for size, least in zip(shape, smallest, strict=True)):
        raise AlzooError(
            f"The images ({study.example.source_grid}) give an input of {'x'.join(map(str, shape))} voxels,"
            f" and the smallest that this network takes is {'x'.join(map(str, smallest))}."
            " Use whole volumes, or a bundle that learns from slices, such as odusami2022."
        )
