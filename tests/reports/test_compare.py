import gzip

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.metrics import roc_auc_score

from alzoo.api.compare import compare
from alzoo.api.evaluate import evaluate
from alzoo.errors import AlzooError
from alzoo.evaluation import evaluate_predictions
from alzoo.evaluation.comparison import compare_models, verdict
from alzoo.evaluation.pairing import pair_up
from alzoo.evaluation.scored import Scored
from alzoo.tables import read_table, write_table
from tests.evaluation.samples import make_record, make_run, repeated_scans


@pytest.fixture
def table():
    return repeated_scans(np.random.default_rng(0), 60)


def paired(*tables):
    return pair_up({name: Scored.of(rows) for name, rows in zip("ABC", tables, strict=False)})


def compared(*tables):
    return compare_models(paired(*tables))


def improved(table, gain):
    signs = np.where(table["target"] == "DAT", 0.5, -0.5)
    return table.assign(p_DAT=special.expit(special.logit(table["p_DAT"]) + gain * signs))


def test_pairing_finds_a_gain_that_separate_intervals_would_hide(tmp_path, table):
    table["dataset"] = np.where(table["participant_id"] < "sub-030", "early", "late")
    better = improved(table, 0.2)
    write_table(table, tmp_path / "run/predictions.tsv")
    make_record().save(tmp_path / "run")
    write_table(better.iloc[5:].sample(frac=1, random_state=0), tmp_path / "b.csv")

    outcome = compare(tmp_path / "run", tmp_path / "b.csv", out=tmp_path / "out")
    result = outcome.metrics
    assert (result["n_scans"], result["n_only_a"], result["n_only_b"]) == (len(table) - 5, 5, 0)
    assert result["b"]["auc"]["low"] < result["a"]["auc"]["value"]
    assert result["difference"]["auc"]["low"] > 0
    assert "run: Model trained on synthetic data" in outcome.summary
    assert "b.csv has a higher AUC than run" in (tmp_path / "out/report.html").read_text()
    a, b = (rows[rows["dataset"] == "late"] for rows in (table, better))
    gain = roc_auc_score(b["target"] == "DAT", b["p_DAT"]) - roc_auc_score(a["target"] == "DAT", a["p_DAT"])
    assert float(read_table(tmp_path / "out/tables/by_dataset.tsv")["difference_auc"][1]) == pytest.approx(gain)

    with pytest.raises(AlzooError, match="already exists"):
        compare(tmp_path / "run", tmp_path / "b.csv", out=tmp_path / "out")
    (tmp_path / "run/metrics.json").write_text("{}")
    with pytest.raises(AlzooError, match="report would be lost"):
        compare(tmp_path / "run", tmp_path / "b.csv", out=tmp_path / "run", overwrite=True)


def test_three_models_get_their_own_names_and_corrected_intervals(tmp_path, table):
    table["ward"] = np.where((table["target"] == "DAT") & (table["participant_id"] < "sub-020"), "memory", "other")
    for folder, gain in (("x", 0), ("y", 0.5)):
        write_table(improved(table, gain), tmp_path / folder / "run/predictions.tsv")
    result = compare(tmp_path / "x/run", tmp_path / "y/run", table, out=tmp_path / "out", by="ward").metrics
    pairs = [(found["a"], found["b"]) for found in result["differences"]]
    assert pairs == [("x/run", "y/run"), ("x/run", "model 3"), ("y/run", "model 3")]
    corrected, plain = result["differences"][0]["auc"], compared(table, improved(table, 0.5))["difference"]["auc"]
    assert corrected["low"] < plain["low"] < corrected["value"] < plain["high"] < corrected["high"]
    by_ward = read_table(tmp_path / "out/tables/by_ward.tsv")
    assert (by_ward["difference_auc"] == "").tolist() == [True] * 3 + [False] * 3
    with pytest.raises(AlzooError, match="2 different names"):
        compare(table, table, names="a,a", out=tmp_path / "other")


def test_opposite_differences_in_women_and_men_are_said():
    table = repeated_scans(np.random.default_rng(0), 120)
    women = table["participant_id"] < "sub-060"
    table["sex"] = np.where(women, "F", "M")
    text = verdict(compared(improved(table, 1.0 * women), improved(table, 1.0 * ~women)))
    assert "do not show" in text
    assert "Where sex is F, A has a higher AUC" in text
    assert "Where sex is M, B has a higher AUC" in text


def test_four_people_make_no_winner():
    table = pd.DataFrame({"participant_id": range(4), "target": ["NC", "DAT"] * 2, "p_DAT": [0.9, 0.1] * 2})
    result = compared(table, table.assign(p_DAT=1 - table["p_DAT"]))
    assert result["difference"]["accuracy"]["low"] < 0 < result["difference"]["accuracy"]["value"] == 1
    assert "do not show" in verdict(result)


@pytest.mark.parametrize("folds", [[0, 1, 2], [0]])
def test_the_baseline_is_the_runs_own_whichever_table_comes_first(folds):
    run = make_run()
    table, splits = (rows[rows["fold"].isin(folds)] for rows in (run["predictions"], run["splits"]))
    bare = table[["image", "participant_id", "target", "p_DAT"]][::-1]
    own = evaluate_predictions(table, splits=splits)
    for tables, name in (((table, bare), "A"), ((bare, table), "B")):
        result = compare_models(paired(*tables), splits={name: splits.astype(str)})
        assert result["baseline"]["auc"] == own["baseline"]["auc"]
        assert result["combined"][name]["auc"] == own["combined"]["auc"]
        assert list(result["by_sex"]) == ["F", "M"]


def test_the_order_of_classes_the_place_of_images_and_the_spelling_of_ids_do_not_matter():
    a = make_run(30, classes=("CN", "MCI", "AD"))["predictions"]
    a["session_id"] = a.groupby("participant_id").cumcount()
    b = a[["session_id", "target", "p_MCI", "p_AD", "p_CN"]].assign(
        image=a["image"].mask(a.index % 2 == 0, "/copy" + a["image"]), participant_id=a["participant_id"].str.upper()
    )
    result = compared(a, b)
    assert (result["n_scans"], result["matched_on"]) == (len(a), ["participant_id", "image", "session_id"])
    assert result["difference"]["auc"]["value"] == result["difference"]["accuracy"]["value"] == 0
    assert len(paired(a, b.drop(columns="session_id")).shared) == len(a)


def test_every_row_is_compared_or_counted(table):
    a = table.assign(session_id=table.groupby("participant_id").cumcount().astype(str)).drop(columns="image")
    a.loc[20, "p_DAT"] = np.nan
    b = a.assign(session_id=a["session_id"].mask(a.index == 0, ""))
    result = compared(a, b)
    assert result["n_scans"] == len(a) - 2
    assert result["left_out"]["B"] == {"no score": 1, "not scored by every model": 1}
    assert result["warnings"][-1].endswith("of sub-000.")


def test_images_that_are_at_hand_are_told_apart_by_content(tmp_path):
    for folder, seed in (("first", 1), ("other", 2)):
        (tmp_path / folder).mkdir()
        voxels = np.random.default_rng(seed).random((20, 20, 20), dtype=np.float32)
        nib.save(nib.Nifti1Image(voxels, np.eye(4)), tmp_path / folder / "t1.nii")
    (tmp_path / "t1.nii.gz").write_bytes(gzip.compress((tmp_path / "first/t1.nii").read_bytes()))
    first, copy, other = (
        pd.DataFrame({"image": [str(tmp_path / name)], "participant_id": "a", "target": "NC", "p_DAT": 0.2})
        for name in ("first/t1.nii", "t1.nii.gz", "other/t1.nii")
    )
    assert len(paired(first, copy).shared) == 1
    with pytest.raises(AlzooError, match="no scan in common"):
        paired(first, other)


def test_tables_that_do_not_describe_the_same_scans_are_refused(table):
    first = table.drop_duplicates("participant_id").assign(session_id="M00")
    bare = first.drop(columns=["image", "session_id"])
    assert paired(bare, first).matched_on == ["participant_id"]
    for a, b, message in [
        (table, table.drop(columns="image").groupby("participant_id").filter(lambda r: len(r) > 1), "no scan in"),
        (first, first.assign(image=first["image"].str.replace(".nii", "_T2.nii")), "no scan in common"),
        (bare.assign(session_id="M00"), bare.assign(session_id="M12"), "no scan in common"),
        (bare.assign(dataset="Leeds"), bare.assign(dataset="York"), "no scan in common"),
        (table, table.assign(target="NC"), "disagree on the true class"),
        (table.assign(sex="F"), table.assign(sex="M"), "disagree on the sex"),
        (table, make_run(9, classes=("CN", "MCI", "AD"))["predictions"], "different classes"),
    ]:
        with pytest.raises(AlzooError, match=message):
            paired(a, b)


def test_scores_of_people_who_were_trained_on_are_refused_everywhere(tmp_path, table):
    leaky = table.assign(trained_on="yes")
    for call in (
        lambda: evaluate_predictions(leaky),
        lambda: evaluate(predictions=leaky, out=tmp_path),
        lambda: compare(table, leaky, out=tmp_path),
    ):
        with pytest.raises(AlzooError, match="whom the model was trained on"):
            call()
