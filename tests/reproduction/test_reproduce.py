"""Each paper's experiments on the real configs, cut down to a few steps."""

import shutil

import pandas as pd
import pytest

import alzoo
from alzoo.cohorts import read_cohort, write_cohort
from alzoo.tables import read_table
from tests.browser import open_page

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def scans(cohort_dir):
    return read_cohort(cohort_dir / "cohort.tsv")


def person(scans, *numbers):
    return scans[scans["participant_id"].isin([f"SIM0-{number:03d}" for number in numbers])]


def firsts(rows):
    return rows.drop_duplicates("participant_id")


def saved(rows, folder):
    write_cohort(rows, folder / "cohort.tsv")
    return folder / "cohort.tsv"


def table(out, name):
    return read_table(out / "tables" / f"{name}.tsv")


def work_times(out):
    return {path: path.stat().st_mtime_ns for step in ("runs", "scores", "maps") for path in (out / step).rglob("*.*")}


def page_text(out):
    with open_page(out / "report.html") as page:
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("[...document.querySelectorAll('.scroll')].every(e => e.scrollWidth <= e.clientWidth)")
        for link in page.locator("a.download").all():
            assert (out / link.get_attribute("href")).is_file()
        text = page.inner_text("main")
    assert "synthetic data" in text
    assert "does not show that the paper's accuracy was reproduced" in text
    return text


def test_yee_trains_on_adni_tests_on_strangers_and_resumes(scans, tmp_path):
    rows = [
        firsts(person(scans, 1, 2, 3, 4, 5, 6)).assign(dataset="adni2"),
        person(scans, 9).tail(2).assign(dataset="ADNI"),  # pMCI and eDAT
        person(scans, 7, 8).groupby("participant_id").head(2).assign(dataset="MIRIAD"),
        firsts(person(scans, 11)).assign(dataset=MARKUP),
        person(scans, 1).tail(1).assign(dataset="AIBL"),  # trained on
        person(scans, 2).assign(dataset="AIBL", participant_id="alias"),  # trained on under another id
    ]
    out, command = tmp_path / "out", {"cohort": saved(pd.concat(rows), tmp_path), "epochs": 1, "folds": 3}
    outcome = alzoo.reproduce("yee2021", out=out, **command)

    trained = read_cohort(out / "runs" / "cross_validation" / "splits.tsv")
    tested = read_cohort(out / "scores" / "independent" / "predictions.tsv")
    assert set(trained["participant_id"]) == set(rows[0]["participant_id"])
    assert set(tested["participant_id"]) == set(person(scans, 7, 8, 9, 11)["participant_id"])
    table3 = table(out, "table3").set_index(["dataset", "subgroup"])
    miriad = tested[(tested["dataset"] == "MIRIAD") & (tested["subgroup"] == "sDAT")]
    assert float(table3.loc[("MIRIAD", "sDAT"), "value"]) == (miriad["prediction"] == "DAT").mean()
    assert table3.loc[("MIRIAD", "sDAT"), "published"] == "96.8%"
    assert table3.loc[("MIRIAD", "sDAT"), "baseline_value"] != ""
    assert table3.loc[("OASIS", "sNC"), ["value", "published"]].tolist() == ["", "95.6%"]
    counts = (
        table(out, "consistency")
        .query("Dataset == 'MIRIAD' and Source == 'This cohort'")
        .filter(like="right")
        .astype(int)
    )
    assert counts.sum(axis=1).tolist() == [1, 1]
    assert "no independent test scans from AIBL, OASIS" in outcome.summary
    assert MARKUP in page_text(out)
    assert len(list(out.glob("figures/*.png"))) == 4

    before = work_times(out)
    alzoo.reproduce("yee2021", out=out, **command)
    with pytest.raises(alzoo.AlzooError, match="--epochs was 1, now 2"):
        alzoo.reproduce("yee2021", out=out, **command | {"epochs": 2})
    with pytest.raises(alzoo.AlzooError, match="holds the experiments of yee2021"):
        alzoo.reproduce("solano2021", out=out, **command)
    with pytest.raises(alzoo.AlzooError, match="Did you mean --epochs"):
        alzoo.reproduce("yee2021", out=out, overwrite=True, epoch=2, **command)
    assert work_times(out) == before


def test_yee_without_adni_says_what_it_trained_on(scans, small_bundle, tmp_path):
    bundle = shutil.copytree(small_bundle, tmp_path / "bundle")
    config = bundle / "configs" / "train.json"
    config.write_text(config.read_text().replace('"bundle_name": "small"', '"bundle_name": "yee2021"'))
    cohort = saved(firsts(person(scans, *range(1, 7))).drop(columns=["subgroup", "age", "sex"]), tmp_path)
    summary = alzoo.reproduce(bundle, cohort=cohort, out=tmp_path / "out", epochs=1).summary
    assert "Trained on: synthetic; 3 NC, 3 DAT" in summary
    assert "The paper trains on ADNI" in summary
    assert "Not run: All independent tests" in summary


def test_solano_sets_evaluations_with_training_images_beside_the_held_out_one(scans, tmp_path):
    cohort = saved(firsts(person(scans, 1, 2, 3, 4, 10)), tmp_path)  # one EMCI is too few to split
    out = tmp_path / "out"
    outcome = alzoo.reproduce("solano2021", cohort=cohort, out=out, epochs=1, learning_rate=0.001)

    assert outcome.metrics["classes"] == ["CN", "AD"]
    assert "Not run: Five classes" in outcome.summary
    assert "Not run: Six classes" in outcome.summary
    rows = table(out, "table2").set_index(["class", "metric"])
    accuracy = rows.loc["All scans", "accuracy"]
    everyone = read_cohort(out / "scores" / "every_scan" / "predictions.tsv")
    assert float(accuracy["held_out_value"]) == outcome.metrics["accuracy"]["value"]
    assert float(accuracy["with_training_images_value"]) == (everyone["prediction"] == everyone["target"]).mean()
    assert accuracy["published"] == "0.86 (0.84 to 0.88)"
    assert "include training images (2 of 4 scans)" in page_text(out)


def test_odusami_trains_each_configuration_once_and_states_the_leak(scans, tmp_path):
    rows = pd.concat([firsts(person(scans, 1, 2, 3, 4)), person(scans, 10).head(2)]).drop(columns="enrolment_group")
    out = tmp_path / "out"
    settings = {"epochs": 1, "slices": 2, "split": "slice", "dropout": 0, "weight_decay": 0}
    outcome = alzoo.reproduce("odusami2022", cohort=saved(rows, tmp_path), out=out, **settings)

    # With no dropout and no decay to take away, the three curves are one training.
    assert {run.name for run in (out / "runs").iterdir()} == {"three_way_kaiming", "three_way_xavier"}
    assert "Not run: 5 ways" in outcome.summary
    table4 = table(out, "table4").set_index(["task", "measure", "initialisation"])
    slices = read_cohort(out / "runs" / "three_way_xavier" / "slice_predictions.tsv")
    accuracy = table4.loc["3 ways", "Accuracy", "Xavier"]
    assert float(accuracy["value"]) == pytest.approx((slices["prediction"] == slices["target"]).mean())
    assert accuracy["published"] == "96.21%"
    assert table4.loc[("5 ways", "Accuracy", "Kaiming"), ["value", "published"]].tolist() == ["", "98.86%"]
    assert table4["caveat"].str.contains("Split by slice").all()
    assert "Every validation and test result on this page therefore leaks" in page_text(out)
    assert {"regularisation", "confusion", "tsne", "grad_cam_mci"} <= {path.stem for path in out.glob("figures/*")}


def test_refusals(cohort_dir, small_bundle, tmp_path):
    with pytest.raises(alzoo.AlzooError, match="none for small"):
        alzoo.reproduce(small_bundle, cohort=cohort_dir, out=tmp_path)
    with pytest.raises(alzoo.AlzooError, match="--label is set by the paper's experiments"):
        alzoo.reproduce("yee2021", cohort=cohort_dir, out=tmp_path, label="sex")
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(alzoo.AlzooError, match="already exists"):
        alzoo.reproduce("yee2021", cohort=cohort_dir, out=tmp_path)
