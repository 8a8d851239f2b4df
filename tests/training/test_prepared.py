"""Slabs that are already in a standard space, and the frozen recipe."""

import numpy as np
import pandas as pd
import pytest

import alzoo
from alzoo import AlzooError
from alzoo.cohorts import write_cohort
from alzoo.imaging.scan import Scan
from alzoo.imaging.writing import write_scan
from alzoo.tables import read_table

FROZEN = {"prepared": True, "plane": "coronal", "recipe": "frozen", "folds": 2}


@pytest.fixture(scope="module")
def slabs(tmp_path_factory):
    """Two coronal slices of noise for each person. In patients they have a dark hole."""
    folder, random, rows = tmp_path_factory.mktemp("slabs"), np.random.default_rng(0), []
    for person in range(8):
        voxels = random.uniform(0.5, 1, (40, 2, 40)).astype(np.float32)
        voxels[10:30, :, 10:30] *= 1 - person % 2
        write_scan(Scan(voxels, np.eye(4)), folder / f"{person}.nii")
        rows.append((str(folder / f"{person}.nii"), person, ["NC", "DAT"][person % 2]))
    write_cohort(pd.DataFrame(rows, columns=["image", "participant_id", "diagnosis"]), folder / "cohort.tsv")
    return folder


@pytest.fixture(scope="module")
def frozen(slabs, tmp_path_factory):
    return alzoo.train("odusami2022", cohort=slabs, out=tmp_path_factory.mktemp("frozen"), **FROZEN)


def test_the_frozen_recipe_learns_and_reports_by_slice_and_by_scan(frozen):
    assert frozen.metrics["accuracy"]["value"] == 1
    assert (len(frozen.table), len(read_table(frozen.path / "slice_predictions.tsv"))) == (8, 16)


def test_scoring_repeats_the_held_out_scores_with_no_download(frozen, slabs, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: pytest.fail("tried to download"))
    again = alzoo.evaluate(model=frozen.path, cohort=slabs, out=tmp_path, prepared=True)
    scores = [outcome.table.set_index("participant_id")["p_DAT"].sort_index() for outcome in (frozen, again)]
    np.testing.assert_allclose(*scores, atol=1e-3)
    assert len(read_table(tmp_path / "slice_predictions.tsv")) == 16


def test_a_split_by_slice_counts_its_leak(slabs, tmp_path):
    outcome = alzoo.train("odusami2022", cohort=slabs, out=tmp_path, split="slice", **FROZEN)
    roles = read_table(tmp_path / "splits.tsv").groupby(["fold", "participant_id"])["role"].nunique()
    leaked = roles[roles == 2].index.get_level_values(1).nunique()
    assert leaked and f"Split by slice: {leaked} of 8 test participants" in outcome.summary


def test_a_run_refuses_the_other_kind_of_input(frozen, trained, slabs, cohort_dir, tmp_path):
    raw = min(cohort_dir.rglob("*.nii.gz"))
    with pytest.raises(AlzooError, match="cannot score raw scans"):
        alzoo.predict(raw, model=frozen.path, out=tmp_path)
    with pytest.raises(AlzooError, match="without --prepared"):
        alzoo.predict(slabs, model=trained("yee2021"), out=tmp_path, prepared=True)
    with pytest.raises(AlzooError, match="trained with --plane coronal, not axial"):
        alzoo.predict(slabs, model=frozen.path, out=tmp_path, prepared=True, plane="axial")
    [reason] = alzoo.predict(raw, model=frozen.path, out=tmp_path, prepared=True).refused
    assert "trained on prepared images of 40x2x40 voxels" in reason


@pytest.mark.parametrize(("name", "smallest"), [("yee2021", "91x91x91"), ("solano2021", "15x29x29")])
def test_a_slab_too_thin_for_a_3d_network_is_told_the_smallest_size(name, smallest, slabs, tmp_path):
    with pytest.raises(AlzooError, match=f"the smallest that this network takes is {smallest}"):
        alzoo.train(name, cohort=slabs, out=tmp_path, prepared=True, folds=1)
