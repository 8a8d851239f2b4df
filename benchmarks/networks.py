"""Training beside a plain MONAI pipeline, and scoring beside that, ONNX Runtime and OpenVINO, on the CPU.

Run from the repository's root, after ``pip install openvino``: python -m benchmarks.networks [BUNDLE...]

The plain side has a process of its own, so that it does not inherit our allocator settings. Our epochs are those of
``alzoo train`` on a synthetic cohort. The first epoch and the first pass of each side are left out. Scoring is the
forward pass of a whole ensemble with random weights, and the runtimes get our own ONNX export of it.
"""

import statistics
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

import alzoo
from alzoo.bundle.configs import read_config
from alzoo.bundle.folders import find_bundle
from alzoo.bundle.parsing import parsed
from alzoo.cohorts import write_cohort
from alzoo.exporting.converting import write_onnx
from alzoo.networks import PrecisionInferer, describe_hardware
from alzoo.tables import read_table
from benchmarks import plain, runtimes
from benchmarks.processes import apart, carrying_on

PASSES, TOLERANCE = 4, 1e-4
EPOCHS = {"yee2021": 4, "solano2021": 2, "odusami2022": 2, "qiu2022": 2}
PEOPLE = {"yee2021": 16, "solano2021": 10, "odusami2022": 4, "qiu2022": 4}
SETTINGS = {"solano2021": {"learning_rate": 1e-4}, "odusami2022": {"slices": 5}}
FOLDS = {"yee2021": 5, "solano2021": 1, "odusami2022": 1, "qiu2022": 5}


def pass_seconds(forward: Callable[[], Any], name: str) -> float:
    time.sleep(0.5)  # until the previous runtime's threads have stopped spinning
    with torch.no_grad():
        forward()
        return statistics.median(timeit.repeat(forward, number=1, repeat=PASSES * (3 if name == "yee2021" else 1)))


def our_training(name: str, folder: Path) -> tuple[int, float]:
    """The samples in an epoch, and its seconds."""
    settings = {
        "epochs": EPOCHS[name],
        "folds": 1,
        "validation_fraction": 0,
        "test_fraction": 0,
        **SETTINGS.get(name, {}),
    }
    options = {"cohort": folder / f"{name}.tsv", "label": "diagnosis", "cache_dir": str(folder / "cache")}
    run = alzoo.train(name, out=folder / name, device="cpu", **options, **settings).path
    samples = (read_table(run / "splits.tsv")["role"] == "train").sum() * settings.get("slices", 1)
    return samples, read_table(run / "history.tsv")["seconds"].astype(float)[1:].median()


def our_scoring(name: str, folder: Path) -> dict[str, float]:
    """Seconds, for us in each precision that the processor has, and for each runtime that is installed."""
    root = find_bundle(name)
    metadata, config = read_config(root, "metadata"), read_config(root, "inference")
    with parsed(config | {"bundle_root": str(folder), "members": FOLDS[name]}) as parser:
        network = parser.get_parsed_content("network_def")
    image = torch.rand(1, 1, *metadata["network_data_format"]["inputs"]["image"]["spatial_shape"])
    precisions = {"float32", describe_hardware("cpu").precision}
    seconds = {key: pass_seconds(partial(PrecisionInferer(key), image, network), name) for key in precisions}
    with torch.no_grad():
        expected = network(image).numpy()
        write_onnx(network, folder / "model.onnx", image, facts={})
    for peer, load in runtimes.RUNTIMES.items():
        with carrying_on(f"{peer} on {name}"):
            forward = partial(load(folder / "model.onnx", torch.get_num_threads()), image.numpy())
            np.testing.assert_allclose(forward(), expected, rtol=0, atol=TOLERANCE)
            seconds[peer] = pass_seconds(forward, name)
    return seconds


def ours(name: str, folder: Path) -> tuple[int, float, dict[str, float]]:
    return *our_training(name, folder), our_scoring(name, folder)


def theirs(name: str, samples: int) -> tuple[float, float]:
    networks = [plain.network(name).eval() for _ in range(FOLDS[name])]
    image = torch.rand(20 if name == "odusami2022" else 1, *plain.SAMPLE_SHAPES[name])
    epoch = statistics.median(plain.epoch_seconds(name, samples, EPOCHS[name])[1:])
    return epoch, pass_seconds(lambda: [network(image) for network in networks], name)


def compare(name: str, folder: Path) -> None:
    samples, epoch, passes = apart(ours, name, folder)
    plain_epoch, passes["Plain MONAI"] = apart(theirs, name, samples)
    scoring = "Scoring a scan" + f", {FOLDS[name]} folds" * (FOLDS[name] > 1)
    rows = [(f"Training, a sample (epochs of {samples})", "Plain MONAI", plain_epoch / samples, epoch / samples)]
    peers = [peer for peer in ("Plain MONAI", *runtimes.RUNTIMES) if peer in passes]
    rows += [(scoring, peer, passes[peer], passes["float32"]) for peer in peers]
    if "bfloat16" in passes:
        rows.append((f"{scoring}, in bfloat16", "Plain MONAI", passes["Plain MONAI"], passes["bfloat16"]))
    for work, peer, slow, fast in rows:
        print(
            f"| `{name}` | {work} | {peer} | {1000 * slow:.0f} | {1000 * fast:.0f} | {slow / fast:.2f}x |", flush=True
        )


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        people = (
            alzoo.simulate(out=folder, subjects=32).table.query("diagnosis != 'MCI'").drop_duplicates("participant_id")
        )
        print(f"alzoo trains in {describe_hardware('cpu').precision}. All else is in float32 unless named.\n")
        print("| Bundle | Work | Peer | Peer, ms | alzoo, ms | Speed-up |\n|---|---|---|---|---|---|", flush=True)
        for name in names or PEOPLE:
            write_cohort(people.groupby("diagnosis").head(PEOPLE[name] // 2), folder / f"{name}.tsv")
            with carrying_on(name):
                compare(name, folder)


if __name__ == "__main__":
    main(sys.argv[1:])
