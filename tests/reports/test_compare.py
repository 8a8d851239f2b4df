import numpy as np
import pytest
from scipy import special
from sklearn.metrics import roc_auc_score

from alzoo.api.compare import compare
from alzoo.errors import AlzooError
from alzoo.evaluation.comparison import compare_pair, pair_up, verdict
from alzoo.evaluation.scored import Scored
from alzoo.tables import read_table, write_table
from tests.evaluation.samples import make_record, make_run, repeated_scans


@pytest.fixture
def table():
    return repeated_scans(np.random.default_rng(0), 60)


def compared(a, b):
    return compare_pair(pair_up(Scored.of(a), Scored.of(b)))


def test_pairing_finds_a_gain_that_separate_intervals_would_hide(tmp_path, table):
    table["dataset"] = np.where(table["participant_id"] < "sub-030", "early", "late")
    better = table.assign(p_DAT=special.expit(special.logit(table["p_DAT"]) + 0.2 * (table["target"] == "DAT")))
    write_table(table, tmp_path / "run/predictions.tsv")
    make_record().save(tmp_path / "run")
    write_table(better.iloc[5:].sample(frac=1, random_state=0), tmp_path / "b.csv")

    outcome = compare(tmp_path / "run", tmp_path / "b.csv", out=tmp_path / "out")
    result = outcome.metrics
    assert (result["n_scans"], result["n_only_a"], result["n_only_b"]) == (len(table) - 5, 5, 0)
    assert result["b"]["auc"]["low"] < result["a"]["auc"]["value"]
    assert result["difference"]["auc"]["low"] > 0
    assert outcome.summary.startswith("A: Model trained on synthetic data")
    assert "B has the higher AUC" in (tmp_path / "out/report.html").read_text()
    a, b = (rows[rows["dataset"] == "late"] for rows in (table, better))
    gain = roc_auc_score(b["target"] == "DAT", b["p_DAT"]) - roc_auc_score(a["target"] == "DAT", a["p_DAT"])
    assert float(read_table(tmp_path / "out/tables/by_dataset.tsv")["difference_auc"][1]) == pytest.approx(gain)

    with pytest.raises(AlzooError, match="already exists"):
        compare(tmp_path / "run", tmp_path / "b.csv", out=tmp_path / "out")
    (tmp_path / "run/metrics.json").write_text("{}")
    with pytest.raises(AlzooError, match="report would be lost"):
        compare(tmp_path / "run", tmp_path / "b.csv", out=tmp_path / "run", overwrite=True)


def test_the_order_of_classes_and_the_place_of_the_images_do_not_matter():
    a = make_run(30, classes=("CN", "MCI", "AD"))["predictions"]
    a["session_id"] = a.groupby("participant_id").cumcount()
    b = a[["participant_id", "session_id", "target", "p_MCI", "p_AD", "p_CN"]].assign(image="/copy" + a["image"])
    result = compared(a, b)
    assert result["matched_on"] == ["participant_id", "session_id"]
    assert result["difference"]["auc"] == {"value": 0, "low": 0, "high": 0}
    assert "do not show" in verdict(result)
    assert compared(a, b.drop(columns="session_id"))["matched_on"] == ["participant_id", "file name"]


def test_tables_that_cannot_be_paired_are_refused(table):
    with pytest.raises(AlzooError, match="no scan in common"):
        compared(table, table.drop(columns="image"))
    first = table.drop_duplicates("participant_id").drop(columns="image")
    assert compared(first, first)["matched_on"] == ["participant_id"]
    with pytest.raises(AlzooError, match="no scan in common"):
        compared(first.assign(session_id="M00"), first.assign(session_id="M12"))
    with pytest.raises(AlzooError, match="disagree on the true class"):
        compared(table, table.assign(target="NC"))
    with pytest.raises(AlzooError, match="B has CN, MCI, AD"):
        compared(table, make_run(9, classes=("CN", "MCI", "AD"))["predictions"])
