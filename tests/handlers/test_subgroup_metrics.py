import numpy as np
import pytest
import torch
from ignite.engine import Engine
from monai.data import DataLoader, Dataset
from monai.engines import SupervisedEvaluator
from sklearn.metrics import roc_auc_score

from alzoo import AlzooError
from alzoo.files import read_json
from alzoo.handlers import SubgroupMetrics

CLASSES, SUBGROUPS = ["NC", "DAT"], {"sNC": 0, "sMCI": 0, "pMCI": 1, "sDAT": 1}


@pytest.fixture
def rows():
    """Each "image" is the pair of logits that it is to get."""
    random = np.random.default_rng(0)
    subgroups = random.choice(list(SUBGROUPS), 50).tolist()
    return [
        {
            "image": torch.tensor([0, random.normal(SUBGROUPS[name] - 0.5)], dtype=torch.float32),
            "label": SUBGROUPS[name],
            "subgroup": name,
            "participant_id": f"P{index // 2}",
        }
        for index, name in enumerate(subgroups)
    ]


def expected_auc(rows):
    return roc_auc_score([row["label"] for row in rows], [float(row["image"][1]) for row in rows])


class Apply(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function


@pytest.mark.parametrize("decollate", [True, False])
@pytest.mark.parametrize(
    "network",
    [lambda x: x, lambda x: x.softmax(1), lambda x: x[:, 1:], lambda x: x[:, 1].sigmoid(), lambda x: (x, [x, x])],
    ids=["logits", "probabilities", "one logit", "one probability", "a tuple"],
)
def test_it_reads_any_network_on_a_stock_evaluator(rows, network, decollate):
    metric = {"val": SubgroupMetrics(CLASSES)}
    loader = DataLoader(Dataset(rows), batch_size=7)
    evaluator = SupervisedEvaluator("cpu", loader, Apply(network), key_val_metric=metric, decollate=decollate)
    for _ in range(2):
        evaluator.run()
    assert len(metric["val"].table) == len(rows)
    assert evaluator.state.metrics["val"] == pytest.approx(expected_auc(rows))
    for name, label in SUBGROUPS.items():
        right = [(row["image"][1] > 0) == label for row in rows if row["subgroup"] == name]
        assert evaluator.state.metrics[f"accuracy_{name}"] == pytest.approx(np.mean(right))


def test_a_plain_engine_another_headline_and_the_report(rows, tmp_path):
    engine = Engine(lambda engine, batch: (batch["image"], batch["label"]))
    SubgroupMetrics(CLASSES, key="accuracy_pMCI", output_dir=tmp_path).attach(engine, "val")
    metrics = engine.run(DataLoader(Dataset(rows), batch_size=8)).metrics
    assert metrics["val"] == metrics["accuracy_pMCI"] != metrics["auc"]
    report = read_json(tmp_path / "metrics.json")
    assert (report["auc"]["value"], report["n_participants"]) == (pytest.approx(expected_auc(rows), abs=1e-4), 25)


def test_outputs_that_do_not_fit_the_classes_are_refused(rows):
    engine = Engine(lambda engine, batch: {"pred": batch["image"]})
    SubgroupMetrics(["NC", "MCI", "DAT"]).attach(engine, "val")
    with pytest.raises(AlzooError, match="2 values a sample"):
        engine.run(DataLoader(Dataset(rows), batch_size=8))
