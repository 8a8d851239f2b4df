from collections import Counter

import numpy as np
import pandas as pd
import pytest

from alzoo import AlzooError
from alzoo.data.sampling import EpochSampler, shard
from alzoo.data.splits import SplitPlan, check_no_overlap


def people(seed, smallest):
    random = np.random.default_rng(seed)
    sizes = random.integers(smallest, smallest + 15, random.integers(2, 6))
    rows = [
        (f"{name}-{person}", str(name))
        for name, size in enumerate(sizes)
        for person in range(size)
        for _ in range(random.integers(1, 4))
    ]
    return pd.DataFrame(rows, columns=["person", "target"])


@pytest.mark.parametrize("validation", [0, 0.3])
@pytest.mark.parametrize("folds", [1, 2, 3, 5])
def test_people_stay_whole_and_every_part_has_every_class(folds, validation):
    for seed in range(8):
        table = people(seed, smallest=max(folds, 4))
        plan = SplitPlan(folds=folds, validation_fraction=validation, seed=seed)
        plan.check_counts(table["person"], table["target"], sorted(set(table["target"])))
        roles = plan.roles(table["person"], table["target"])
        for role in roles:
            assert role.groupby(table["person"]).nunique().max() == 1
            assert set(role) == {"train", "test", *(["validation"] if validation else [])}
            assert (table["target"].groupby(role).nunique() == table["target"].nunique()).all()
        if folds > 1:
            assert (sum(role == "test" for role in roles) == 1).all()
        shuffled = table.sample(frac=1, random_state=seed)
        assert plan.roles(shuffled["person"], shuffled["target"])[0].sort_index().equals(roles[0])


@pytest.mark.parametrize("converters", [3, 12])
def test_a_class_that_only_converters_have_reaches_every_part(converters):
    rows = [(f"p{n}", "NC") for n in range(12)] + [(f"p{n}", "DAT") for n in range(converters)]
    table = pd.DataFrame(rows, columns=["person", "target"])
    for seed in range(5):
        plan = SplitPlan(folds=3, validation_fraction=0.2, seed=seed)
        plan.check_counts(table["person"], table["target"], ["NC", "DAT"])
        for role in plan.roles(table["person"], table["target"]):
            assert table["target"].groupby(role).nunique().tolist() == [2, 2, 2]


def test_yees_five_partitions_are_three_one_and_one():
    table = pd.DataFrame({"person": map(str, range(100)), "target": ["NC"] * 60 + ["DAT"] * 40})
    roles = SplitPlan(folds=5, validation_fraction=0.25).roles(table["person"], table["target"])
    for fold, role in enumerate(roles):
        assert Counter(role[table["target"] == "DAT"]) == {"train": 24, "validation": 8, "test": 8}
        assert (role == "validation").equals(roles[(fold + 1) % 5] == "test")
    assert not roles[0].equals(
        SplitPlan(folds=5, validation_fraction=0.25, seed=1).roles(table["person"], table["target"])[0]
    )


@pytest.mark.parametrize(("ids", "digests"), [("aa", "xy"), ("ab", "xx")])
def test_overlap_is_refused(ids, digests):
    splits = pd.DataFrame({"participant_id": list(ids), "digest": list(digests), "fold": 0, "role": ["train", "test"]})
    with pytest.raises(AlzooError, match="two sides of fold 0"):
        check_no_overlap(splits)
    check_no_overlap(splits.assign(fold=[0, 1]))


def dataset():
    return [{"participant_id": name} for name in "aaaaabbcdef"]


def test_each_epoch_draws_one_scan_of_each_participant():
    sampler, drawn = EpochSampler(dataset(), one_per_participant=True), set()
    for epoch in range(40):
        sampler.set_epoch(epoch)
        assert sorted("aaaaabbcdef"[index] for index in sampler) == list("abcdef")
        drawn |= set(sampler)
    assert drawn == set(range(11))


def test_ranks_share_an_epoch_equally_and_validate_each_scan_once(monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "4")
    training, validation = [], []
    for rank in range(4):
        monkeypatch.setenv("RANK", str(rank))
        training.append(list(EpochSampler(dataset(), one_per_participant=True)))
        validation += shard(dataset())
    assert [len(share) for share in training] == [2] * 4
    assert {"aaaaabbcdef"[index] for share in training for index in share} == set("abcdef")
    assert sorted(validation) == list(range(11))
