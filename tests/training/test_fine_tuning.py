import pytest
import torch

import alzoo
from alzoo import AlzooError
from alzoo.cohorts import write_cohort
from alzoo.record import TrainingRecord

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
    with pytest.raises(AlzooError, match="people who would be tested here"):
        alzoo.train(small_bundle, cohort=cohort_dir, out=tmp_path, init=earlier)
    with pytest.raises(AlzooError, match="holds another network"):
        alzoo.train("yee2021", cohort=cohort_dir, out=tmp_path, init=earlier)
