import pytest
import torch

import alzoo
from alzoo import AlzooError
from alzoo.cohorts import write_cohort
from alzoo.record import TrainingRecord
from alzoo.scoring import Predictor

ONE_SPLIT = {"epochs": 1, "folds": 1, "validation_fraction": 0}


@pytest.fixture(scope="module")
def earlier(small_bundle, cohort_dir, tmp_path_factory):
    return alzoo.train(small_bundle, cohort=cohort_dir, out=tmp_path_factory.mktemp("earlier"), **ONE_SPLIT).path


def test_fine_tuning_starts_from_the_run_and_inherits_its_history(earlier, cohort_dir, tmp_path):
    site = alzoo.simulate(out=tmp_path / "site", subjects=4, seed=1).table
    write_cohort(site.drop(columns="synthetic"), tmp_path / "site.tsv")
    options = {"init": earlier, "learning_rate": 0.0, "seed": 5, **ONE_SPLIT}
    run = alzoo.train(earlier, cohort=tmp_path / "site.tsv", out=tmp_path / "run", **options).path
    torch.testing.assert_close(*(torch.load(root / "models" / "model.pt") for root in (run, earlier)))
    assert TrainingRecord.load(run).synthetic
    refused = [
        set(alzoo.evaluate(model=root, cohort=cohort_dir, out=tmp_path / f"by-{root.name}").refused)
        for root in (run, earlier)
    ]
    assert refused[0] == refused[1] != set()


def test_people_whom_the_earlier_run_met_are_never_tested(earlier, small_bundle, cohort_dir, tmp_path):
    with pytest.raises(AlzooError, match="cannot be in the test set"):
        alzoo.train(small_bundle, cohort=cohort_dir, out=tmp_path, init=earlier)
    with pytest.raises(AlzooError, match="holds another network"):
        alzoo.train("yee2021", cohort=cohort_dir, out=tmp_path, init=earlier)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return alzoo.simulate(out=tmp_path_factory.mktemp("site"), subjects=4, seed=1).table


def test_other_classes_get_a_new_head(earlier, small_bundle, site, tmp_path):
    cohort = site.assign(group=site["subgroup"].map({"sNC": "a", "sDAT": "b"}).fillna(""))
    run = alzoo.train(
        small_bundle, cohort=cohort, out=tmp_path, init=earlier, label="group", learning_rate=0.0, **ONE_SPLIT
    )
    new, old = (torch.load(root / "models" / "model.pt") for root in (tmp_path, earlier))
    changed = [name.removeprefix("members.0.") for name in new if not torch.equal(new[name], old[name])]
    assert changed == ["final.1.weight", "final.1.bias"] and ", ".join(changed) in run.summary


def test_a_file_of_weights_leaves_the_overlap_unknown(earlier, small_bundle, site, tmp_path):
    state = Predictor.load(earlier).network.members[0].state_dict()
    torch.save({"model": {f"module.{name}": tensor for name, tensor in state.items()}}, tmp_path / "weights.pt")
    options = {"init": tmp_path / "weights.pt", "learning_rate": 0.0, **ONE_SPLIT}
    run = alzoo.train(small_bundle, cohort=site, out=tmp_path / "run", **options)
    torch.testing.assert_close(Predictor.load(run.path).network.members[0].state_dict(), state)
    assert run.metrics["leakage"] is None and "not known" in run.summary
