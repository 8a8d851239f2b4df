"""Runs of each released format must go on scoring. Never edit the folders beside this file: add a migration."""

import hashlib
import shutil
from pathlib import Path

import pytest
import torch

from alzoo.bundle.configs import parsed, read_config
from alzoo.scoring import Predictor

STORED = sorted(Path(__file__).parent.glob("format_*/*"))


def layout(state):
    return hashlib.sha256(str(sorted((key, tuple(value.shape)) for key, value in state.items())).encode()).hexdigest()


@pytest.mark.parametrize("stored", STORED, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_stored_run_scores(stored, cohort_dir, tmp_path):
    """No weights are committed, so fresh ones stand in, with the names and shapes that the run had."""
    run = shutil.copytree(stored, tmp_path / "run")
    with parsed(read_config(run, "inference")) as parser:
        state = parser.get_parsed_content("network_def").state_dict()
    assert layout(state) == (run / "models" / "layout.sha256").read_text().strip()
    torch.save(state, run / "models" / "model.pt")
    prediction = Predictor.load(run).predict(min(cohort_dir.rglob("*.nii.gz")))
    assert sum(prediction.probabilities.values()) == pytest.approx(1)
