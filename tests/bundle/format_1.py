"""Runs and exports as commit 18d45f0 wrote them, in format_1.zip, with what that commit scored.

No weights are committed: seeded ones stand in. To make the archive again, put that commit's src/ on PYTHONPATH and run
``python tests/bundle/format_1.py FOLDER``, where FOLDER holds the runs that it trained, each beside its export.
"""

import json
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import torch

ARCHIVE = Path(__file__).with_suffix(".zip")
RUNS = ("yee2021", "solano2021", "odusami2022", "odusami_improved")
SCAN = Path(__file__).parents[2] / "src" / "alzoo" / "imaging" / "mni152" / "head.nii.gz"


def seeded_weights(shapes):
    random, state = np.random.RandomState(0), {}
    for name, shape in shapes.items():
        values = random.standard_normal(shape) / np.prod(shape[1:]) ** 0.5
        if len(shape) < 2:
            values = name.endswith(("weight", "running_var")) + 0.1 * values
        state[name] = torch.tensor(values, dtype=torch.float32)
    members = {name.split(".")[1] for name in shapes if name.startswith("members.")}
    return state | {"saved_size": torch.tensor(float(len(members)))}


def unpack(folder, name):
    """The run, its export, and the probability of DAT that both gave ``SCAN``."""
    with zipfile.ZipFile(ARCHIVE) as archive:
        archive.extractall(folder, [path for path in archive.namelist() if path.startswith(name)])
        expected = json.loads(archive.read("expected.json"))[name]
    bundles = folder / name, folder / f"{name}_classification"
    for bundle in bundles:
        torch.save(seeded_weights(expected["shapes"]), bundle / "models" / "model.pt")
    return *bundles, expected["p_DAT"]


if __name__ == "__main__":
    from alzoo.bundle import Predictor

    source, expected = Path(sys.argv[1]), {}
    kept = ("configs/*", "docs/*", "models/training.json", "folds/job.json", "*.tsv", "metrics.json")
    with zipfile.ZipFile(ARCHIVE, "w", zipfile.ZIP_DEFLATED) as archive, tempfile.TemporaryDirectory() as scratch:
        for name in RUNS:
            for path in sorted(path for pattern in kept for path in source.glob(f"{name}*/{pattern}")):
                if not path.parent.name.endswith("_scores"):
                    text = path.read_text().replace(str(source), "/data")
                    archive.writestr(path.relative_to(source).as_posix(), text)
            weights = shutil.copytree(source / name, Path(scratch, name)) / "models" / "model.pt"
            shapes = {key: list(tensor.shape) for key, tensor in torch.load(weights).items()}
            torch.save(seeded_weights(shapes), weights)
            expected[name] = {
                "shapes": shapes,
                "p_DAT": Predictor.load(weights.parents[1]).predict(SCAN).probabilities["DAT"],
            }
        archive.writestr("expected.json", json.dumps(expected))
    print({name: facts["p_DAT"] for name, facts in expected.items()})
