import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import classification_report, roc_auc_score

from alzoo import AlzooError
from alzoo.bundle.folders import find_bundle
from alzoo.evaluation import evaluate_predictions
from alzoo.evaluation.scored import Scored
from alzoo.reproduction.planning import Plan
from alzoo.reproduction.protocol import Evaluation, PaperTable, Protocol
from alzoo.reproduction.results import divide, in_parts, point_values
from alzoo.reproduction.tables import Comparison
from tests.evaluation.samples import yee_table
from tests.reproduction.stand_ins import people
from tests.reproduction.test_reproduce import FOURTH_PAPER, saved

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


def published(bundle, name, results=None):
    sections = Protocol.read(find_bundle(bundle), bundle).sections.values()
    paper = next(
        block for blocks in sections for block in blocks if isinstance(block, PaperTable) and block.table == name
    )
    return Comparison(paper, results or {}).table("Baseline", "").data.query("published != ''")


def plan(tmp_path, bundle, groups, recipe=None, **settings):
    cohort = saved(
        tmp_path, *(people(tmp_path, f"g{k}-", count, **columns) for k, (count, columns) in enumerate(groups))
    )
    return Plan(bundle, cohort=cohort, recipe=recipe, settings=settings)


def enrolled(*names, count=4):
    subgroups = {"CN": "sNC", "AD": "sDAT"}
    return [(count, {"enrolment_group": name, "subgroup": subgroups.get(name, "sMCI")}) for name in names]


def test_yees_own_counts_land_beside_the_same_published_values():
    scans = yee_table().drop(columns=["age", "sex", "site", "years_to_conversion"])
    results = {"independent": evaluate_predictions(scans)}
    rows = pd.concat([published("yee2021", name, results) for name in ("table3", "pooled", "table4")])
    assert len(rows) == 33 + 3 + 5
    assert np.allclose(100 * rows["value"], rows["published"].astype(float), atol=0.1)


def test_the_published_tables_agree_with_the_papers_totals():
    for bundle, total in (("yee2021", 7902 + 1868 + 975), ("solano2021", 5556)):
        assert published(bundle, "table1").query("column == 'Scans'")["published"].astype(int).sum() == total
    tests = published("odusami2022", "table5").pivot(index="task", columns="column", values="published").astype(float)
    assert np.allclose(tests.filter(like="Sample").std(axis=1), tests["Standard deviation (%)"], atol=0.011)


def test_point_values_agree_with_scikit_learns_report():
    scored = random_scores(30, 2)
    ours, called = point_values(scored), scored.probabilities.argmax(1)
    theirs = classification_report(scored.targets, called, target_names=CLASSES, output_dict=True)
    for row, values in (ours["per_class"] | {"macro avg": ours["macro"], "weighted avg": ours["weighted"]}).items():
        assert list(values.values()) == pytest.approx(list(theirs[row].values()))
    truth, labels = np.eye(3)[scored.targets], np.eye(3)[called]
    assert ours["auc_of_predictions"] == pytest.approx(roc_auc_score(truth, labels, average="micro"))


def test_each_round_of_random_parts_holds_every_scan_once():
    scored, quarters = random_scores(21, 2), Evaluation(of="main", parts="random", count=4, rounds=4)
    parts = [part.column("image").tolist() for part in divide(scored, quarters, seed=0)]
    assert len({frozenset(part) for part in parts}) == 16
    for start in range(0, 16, 4):
        assert sorted(image for part in parts[start : start + 4] for image in part) == sorted(scored.column("image"))


def test_a_part_without_a_class_counts_as_none_of_its_scans():
    scored = random_scores(people=6, scans=1)
    spread = in_parts(scored, Evaluation(of="main", parts="random", count=3, rounds=4), seed=0)
    means = [spread["per_class"][name]["n_scans"]["value"] for name in scored.classes]
    assert means == pytest.approx(np.bincount(scored.targets) / 3)


@pytest.mark.parametrize(("size", "count"), [(8, 2), (40, 4)])
def test_samples_have_one_scan_of_each_class_and_share_nobody(size, count):
    parts = divide(random_scores(size, 2, slices=5), Evaluation(of="main", parts="one_of_each_class", count=4), seed=0)
    assert [np.bincount(part.targets).tolist() for part in parts] == [[5, 5, 5]] * count
    assert len({who for part in parts for who in part.column("participant_id")}) == 3 * count


def test_a_cohort_with_every_class_gets_all_eight_of_odusamis_trainings(tmp_path):
    planned = plan(tmp_path, "odusami2022", enrolled("CN", "EMCI", "MCI", "LMCI", "AD"))
    assert (len(planned.trainings), planned.not_run) == (8, {})
    assert planned.trainings["no_dropout"].recipes == ["five_way"]
    assert not any(training.differences for training in planned.trainings.values())


def test_a_recipe_that_replaces_the_classes_is_named_as_the_reason(tmp_path):
    planned = plan(tmp_path, "odusami2022", enrolled("CN", "EMCI", "MCI", "LMCI", "AD"), "demo")
    assert set(planned.not_run.values()) == {"The recipe demo replaces the classes of this task with its own."}
    assert list(planned.trainings) == ["own_classes_kaiming", "own_classes_xavier", "no_decay", "no_dropout"]


def test_a_setting_that_the_recipe_ignores_is_not_varied(tmp_path):
    assert "no use for dropout" in plan(tmp_path, "odusami2022", enrolled(*CLASSES), "frozen").not_run["no_dropout"]


def test_a_class_that_is_too_small_is_left_out_and_named(tmp_path):
    main = plan(tmp_path, "solano2021", enrolled("CN", "AD") + enrolled("EMCI", count=1)).trainings["main"]
    assert main.settings["classes"] == ["CN", "AD"]
    assert "the paper learns CN, EMCI, MCI, LMCI, AD" in main.differences[0]


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [({"ADNI-GO": 5, "AIBL": 6}, {"ADNI"}), ({"ADNI": 2, "a": 5, "b": 6}, {"b"}), ({"a": 3, "b": 3}, {"a", "b"})],
)
def test_the_papers_dataset_trains_or_else_the_largest_or_else_all(sizes, expected, tmp_path):
    groups = [
        (count, {"dataset": name, "subgroup": group}) for name, count in sizes.items() for group in ("sNC", "sDAT")
    ]
    training = plan(tmp_path, "yee2021", groups).trainings["cross_validation"]
    assert set(training.rows["dataset"]) == expected
    assert bool(training.differences) == (expected != {"ADNI"})


@pytest.mark.parametrize("flag", ["label", "head_init"])
def test_what_the_experiments_set_is_refused(flag, tmp_path):
    with pytest.raises(AlzooError, match=f"--{flag} is set by the paper's experiments"):
        plan(tmp_path, "odusami2022", enrolled(*CLASSES), **{flag: "xavier"})


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("main/{", "mian/{", "'mian' is neither"),
        ("| 93.5 ", "", "a cell for each heading"),
        ("caption:", "captoin:", "captoin"),
        ("settings: {folds: 1}", "run: often", "run must be one of always"),
    ],
)
def test_a_mistake_in_a_protocol_is_named(right, wrong, message, tmp_path):
    (tmp_path / "configs").mkdir()
    (tmp_path / "configs" / "reproduce.yaml").write_text(FOURTH_PAPER.replace(right, wrong))
    with pytest.raises(AlzooError, match=rf"reproduce\.yaml: .*{message}"):
        Protocol.read(tmp_path, "doe")
