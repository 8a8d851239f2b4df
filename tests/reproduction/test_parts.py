import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import classification_report, roc_auc_score

from alzoo import AlzooError
from alzoo.evaluation import evaluate_predictions
from alzoo.evaluation.scored import Scored
from alzoo.reproduction import yee_results
from alzoo.reproduction.odusami_results import samples
from alzoo.reproduction.published import published_table
from alzoo.reproduction.solano_evaluations import ALL, MACRO, WEIGHTED, Measures, quarters
from alzoo.reproduction.workspace import Workspace
from tests.evaluation.samples import yee_table

CLASSES = ["CN", "MCI", "AD"]


def random_scores(people, scans, slices=1):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"participant_id": f"P{person}", "image": f"{person}-{scan}", "target": CLASSES[min(person % 4, 2)]}
        for person in range(people)
        for scan in range(scans)
        for _ in range(slices)
    )
    rows[[f"p_{name}" for name in CLASSES]] = random.dirichlet(np.ones(3), len(rows))
    return Scored.of(rows)


def test_yees_own_counts_land_beside_the_same_published_values():
    scans = yee_table().drop(columns=["age", "sex", "site", "years_to_conversion"])
    table3, pooled, table4, _ = yee_results.independent(evaluate_predictions(scans)).blocks
    rows = pd.concat([table3.data, pooled.data, table4.data]).query("published != ''")
    assert len(rows) == 33 + 3 + 5
    assert np.allclose(100 * rows["value"], rows["published"].str.rstrip("%").astype(float), atol=0.1)


def test_the_published_tables_agree_with_the_papers_totals():
    groups = published_table("yee2021", "demographics")
    assert groups["Scans"].astype(int).sum() == 7902 + 1868 + 975
    assert published_table("solano2021", "images")["Scans"].astype(int).sum() == 5556
    tests = published_table("odusami2022", "samples").set_index("Task").astype(float)
    assert np.allclose(tests.iloc[:, :4].std(axis=1), tests["Standard deviation"], atol=0.011)


def test_solanos_measures_agree_with_scikit_learn():
    scored = random_scores(30, 2)
    ours, called = Measures(scored).values(), scored.probabilities.argmax(1)
    theirs = classification_report(scored.targets, called, target_names=CLASSES, output_dict=True)
    for label, row in {
        **dict(zip(CLASSES, CLASSES, strict=True)),
        MACRO: "macro avg",
        WEIGHTED: "weighted avg",
    }.items():
        for name, column in (("precision", "precision"), ("sensitivity", "recall"), ("f1", "f1-score")):
            assert ours[label, name] == pytest.approx(theirs[row][column])
    truth, labels = np.eye(3)[scored.targets], np.eye(3)[called]
    assert ours[ALL, "auc_labels"] == pytest.approx(roc_auc_score(truth, labels, average="micro"))


def test_each_round_of_quarters_holds_every_scan_once():
    scored = random_scores(21, 2)
    parts = [part.column("image").tolist() for part in quarters(scored, seed=0)]
    assert len({frozenset(part) for part in parts}) == 16
    for start in range(0, 16, 4):
        assert sorted(image for part in parts[start : start + 4] for image in part) == sorted(scored.column("image"))


@pytest.mark.parametrize(("people", "count"), [(8, 2), (40, 4)])
def test_odusamis_samples_have_one_scan_of_each_class_and_share_nobody(people, count):
    parts = samples(random_scores(people, 2, slices=5), seed=0)
    assert [np.bincount(part.targets).tolist() for part in parts] == [[5, 5, 5]] * count
    assert len({who for part in parts for who in part.column("participant_id")}) == 3 * count


def test_an_interrupted_step_runs_again_and_overwriting_spares_other_folders(tmp_path):
    def interrupted(folder):
        folder.mkdir(parents=True)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Workspace(tmp_path, "paper", overwrite=False).step("runs/a", "key", interrupted)
    calls = []
    for _ in range(2):
        Workspace(tmp_path, "paper", overwrite=False).step("runs/a", "key", calls.append)
    assert calls == [tmp_path / "runs" / "a"]

    (tmp_path / "runs" / "mine").mkdir()
    with pytest.raises(AlzooError, match="already exists"):
        Workspace(tmp_path, "paper", overwrite=False).step("runs/mine", "key", calls.append)
    Workspace(tmp_path, "other", overwrite=True).step("runs/b", "key", calls.append)
    assert [path.name for path in (tmp_path / "runs").iterdir()] == ["mine"]
