import json
import sys

import pandas as pd
import pytest
from monai.engines import SupervisedTrainer

import alzoo
from alzoo.bundle.configs import apply_overlay, read_config
from alzoo.bundle.folders import shipped_bundles
from alzoo.cohorts import read_cohort, write_cohort
from alzoo.data.pipeline import LoadCachedd

pytest.importorskip("optuna")


@pytest.fixture(scope="module")
def cohort(cohort_dir, tmp_path_factory):
    path = tmp_path_factory.mktemp("tuning") / "cohort.tsv"
    scans = read_cohort(cohort_dir / "cohort.tsv")
    write_cohort(scans[scans["subgroup"].isin(["sNC", "sDAT"])].drop_duplicates("participant_id"), path)
    return path


@pytest.fixture
def calls(monkeypatch):
    """`calls(owner, name)` lists the arguments of each later call of a method, which still does its work."""

    def watch(owner, name, before=lambda count: None):
        seen, method = [], getattr(owner, name)

        def watched(self, *args):
            before(len(seen))
            seen.append(args)
            return method(self, *args)

        monkeypatch.setattr(owner, name, watched)
        return seen

    return watch


def people(run, *roles):
    splits = read_cohort(run / "splits.tsv")
    return set(splits.loc[splits["role"].isin(roles), "participant_id"])


@pytest.mark.parametrize(
    "protocol",
    [
        {"folds": 3, "fold": 1, "seed": 5},
        {"folds": 2, "validation_fraction": 0.0},
        {"folds": 1, "validation_fraction": 0.0, "test_fraction": 0.4, "seed": 2},
    ],
)
def test_nobody_whom_the_search_loaded_is_tested(small_bundle, cohort, tmp_path, calls, protocol):
    loads = calls(LoadCachedd, "__call__")
    overlay = alzoo.tune(small_bundle, cohort=cohort, out=tmp_path / "search", trials=2, epochs=1, **protocol).path
    loaded = set(read_cohort(cohort).set_index("image").loc[[args[0]["image"] for args in loads], "participant_id"])
    assert loaded == people(tmp_path / "search", "train", "validation")
    assert not people(tmp_path / "search", "train") & people(tmp_path / "search", "validation")

    run = alzoo.train(small_bundle, cohort=cohort, out=tmp_path / "run", recipe=overlay)
    tested = set(run.table["participant_id"])
    assert tested == set(read_cohort(cohort)["participant_id"]) - loaded
    assert len(tested) >= 3
    assert "SIM0" not in overlay.read_text()


def test_the_overlay_is_refused_wherever_the_split_would_move(small_bundle, cohort, tmp_path):
    overlay = alzoo.tune(small_bundle, cohort=cohort, out=tmp_path / "search", trials=1, epochs=1).path
    write_cohort(read_cohort(cohort).iloc[1:], tmp_path / "smaller.tsv")
    changes = [{"seed": 1}, {"fold": 1}, {"folds": 1}, {"split": "image"}]
    for change in [*changes, {"cohort": tmp_path / "smaller.tsv"}]:
        with pytest.raises(alzoo.AlzooError, match="tuned on another split"):
            alzoo.train(small_bundle, out=tmp_path / "run", recipe=overlay, **{"cohort": cohort} | change)


def test_a_search_resumes_within_a_trial_prunes_and_picks_the_best(small_bundle, cohort, tmp_path, calls, monkeypatch):
    monkeypatch.setattr("alzoo.tuning.search.STARTUP_TRIALS", 2)  # so that some lag, whatever Optuna draws
    command = {"cohort": cohort, "epochs": 3, "batch_size": 8, "trials": 9}  # one step an epoch
    steps = calls(SupervisedTrainer, "_iteration")
    whole = alzoo.tune(small_bundle, out=tmp_path / "whole", **command)
    trials, n_steps = whole.table, len(steps)
    assert n_steps == trials["last_epoch"].astype(int).sum() < 27
    assert set(trials["state"]) == {"complete", "pruned"}
    assert trials["learning_rate"].iloc[0] == 0.001  # the bundle's own
    best = trials[trials["state"] == "complete"].nsmallest(1, "val_log_loss").iloc[0]
    assert json.loads(whole.path.read_text())["learning_rate"] == best["learning_rate"]
    assert "synthetic" in whole.summary

    stops = [4]

    def interrupt(count):
        if count in stops:
            stops.clear()
            raise KeyboardInterrupt

    steps = calls(SupervisedTrainer, "_iteration", interrupt)
    with pytest.raises(KeyboardInterrupt):
        alzoo.tune(small_bundle, out=tmp_path / "broken", **command | {"trials": 3})
    resumed = alzoo.tune(small_bundle, out=tmp_path / "broken", **command | {"trials": 3})
    assert len(steps) == 9
    pd.testing.assert_frame_equal(resumed.table, trials.head(3))
    with pytest.raises(alzoo.AlzooError, match="--epochs was 3, now 2"):
        alzoo.tune(small_bundle, out=tmp_path / "broken", **command | {"epochs": 2})

    # The trial was the very training that the overlay gives.
    run = alzoo.train(small_bundle, cohort=cohort, out=tmp_path / "run", recipe=whole.path).path
    assert pd.read_csv(run / "history.tsv", sep="\t")["val_loss"].min() == pytest.approx(best["val_log_loss"])


def test_the_frozen_recipe_travels_in_the_overlay(cohort, tmp_path):
    overlay = alzoo.tune("odusami2022", cohort=cohort, out=tmp_path, trials=2, recipe="frozen", slices=2).path
    run = alzoo.train("odusami2022", cohort=cohort, out=tmp_path / "run", recipe=overlay).path
    config = read_config(run, "train")
    assert config["optimizer"]["_target_"] == "torch.optim.LBFGS"
    assert (config["slices"], config["weight_decay"]) == (2, json.loads(overlay.read_text())["weight_decay"])
    assert people(run, "train") == people(tmp_path, "train", "validation")


def test_every_shipped_space_holds_the_bundles_own_values():
    from alzoo.tuning.search_space import own_values, read_space

    for bundle in shipped_bundles().values():
        recipes = [json.loads(path.read_text()) for path in bundle.glob("configs/recipe_*.json")]
        for recipe in [{}, *(recipe for recipe in recipes if "search_space" in recipe)]:
            config = apply_overlay(read_config(bundle, "train"), recipe)
            assert own_values(read_space(config, fixed=()), config).keys() == config["search_space"].keys()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"split": "image"}, "would let the search see test participants"),
        ({"search_space": {"seed": [0, 1]}}, "seed cannot be searched"),
        ({"search_space": {"dropout": {"low": 0.1}}}, "Give a list of choices, or a range"),
        ({"learning_rate": 0.1}, "Nothing is left to search"),
        ({"fold": 3}, "--fold 3 does not exist"),
        ({"search_space": {"learning_rate": [1e30]}, "trials": 1}, "No trial could be finished.*learning_rate"),
    ],
)
def test_refusals(small_bundle, cohort, tmp_path, settings, message):
    with pytest.raises(alzoo.AlzooError, match=message):
        alzoo.tune(small_bundle, cohort=cohort, out=tmp_path, **settings)


def test_without_optuna_the_install_command_is_named(cohort, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(alzoo.AlzooError, match=r'pip install "\.\[tune\]"'):
        alzoo.tune("yee2021", cohort=cohort, out=tmp_path)
