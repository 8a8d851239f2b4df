"""Whole reproductions: each bundle's own protocol with a tiny network, and a fourth paper."""

import logging
import shutil
from pathlib import Path

import pandas as pd
import pytest

import alzoo
from alzoo.cohorts import read_cohort, write_cohort
from alzoo.files import read_json
from alzoo.tables import read_table
from tests.browser import open_page
from tests.reproduction.stand_ins import people, recipe

MARKUP = "<img src=x onerror=alert(1)>"
FOURTH_PAPER = """
title: Doe et al. (2030)
trainings:
  main: {settings: {folds: 1}}
sections:
  Results:
    - table: table7
      label: The paper's Table 7
      caption: Dementia against controls.
      split: image
      columns: {AUC: auc, Accuracy (%): accuracy}
      rows: |
        Model | AUC  | Accuracy (%) | Results
        Ours  | 0.97 | 93.5         | main/{column}
"""


def saved(folder, *tables):
    write_cohort(pd.concat(tables, ignore_index=True).fillna(""), folder / "cohort.tsv")
    return folder / "cohort.tsv"


def table(out, name, *index):
    return read_table(out / "tables" / f"{name}.tsv").set_index([*index, "column", "source"]).sort_index()


def times(out, *folders):
    return {path: path.stat().st_mtime_ns for folder in folders for path in (out / folder).rglob("*.*")}


def accuracy(rows):
    return pytest.approx((rows["prediction"] == rows["target"]).mean())


@pytest.fixture
def two_classes(tmp_path):
    return saved(tmp_path, people(tmp_path, "n", 4, diagnosis="NC"), people(tmp_path, "d", 4, diagnosis="DAT"))


def test_a_fourth_paper_needs_only_its_own_folder(small_bundle, two_classes, tmp_path, caplog):
    bundle, out = shutil.copytree(small_bundle, tmp_path / "doe_classification"), tmp_path / "out"
    (bundle / "configs" / "reproduce.yaml").write_text(FOURTH_PAPER)
    caplog.set_level(logging.INFO, "alzoo")
    outcome = alzoo.reproduce(bundle, cohort=two_classes, out=out, recipe=recipe(tmp_path), epochs=3, baseline="age")

    row = table(out, "table7", "model").loc["Ours", "Accuracy (%)", "This cohort"]
    assert float(row["value"]) == accuracy(read_cohort(out / "runs" / "main" / "predictions.tsv"))
    assert float(row["baseline_value"]) == outcome.metrics["baseline"]["accuracy"]["value"]
    assert row["published"] == "93.5"
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "cannot be compared with the published ones: the paper splits by image" in page
    assert "Age alone" in page
    assert "3 epochs" in page
    said = [record.getMessage() for record in caplog.records if record.name == "alzoo.reproduction"]
    assert said[0] == "1 training to run (3 epochs in all)."
    assert sum("will take about" in line for line in said) == 1

    caplog.clear()
    alzoo.reproduce(bundle, cohort=two_classes, out=out, recipe=recipe(tmp_path), epochs=3, baseline="sex")
    assert "Sex alone" in (out / "report.html").read_text(encoding="utf-8")
    assert not any(hasattr(record, "epoch") for record in caplog.records)


def test_an_interrupted_overwrite_resumes_and_removes_only_its_own_files(small_bundle, two_classes, tmp_path):
    bundle, out = shutil.copytree(small_bundle, tmp_path / "doe_classification"), tmp_path / "out"
    command = {"cohort": two_classes, "out": out, "recipe": recipe(tmp_path), "folds": 1}
    summary = alzoo.reproduce(bundle, **command).summary  # with no reproduce.yaml
    assert "Published" not in summary + (out / "report.html").read_text(encoding="utf-8")
    (out / "runs" / "default" / "notes.txt").write_text("mine")

    (bundle / "configs" / "reproduce.yaml").write_text("trainings: {first_seed: {}, other_seed: {settings: {seed: 1}}}")
    with pytest.raises(alzoo.AlzooError, match="--epochs was None, now 2"):
        alzoo.reproduce(bundle, **command, epochs=2)

    def interrupt(record):
        if record.getMessage() == "Training other_seed":
            raise KeyboardInterrupt

    log = logging.getLogger("alzoo.reproduction")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(log, "isEnabledFor", lambda _: True)
        patch.setattr(log, "filters", [interrupt])
        alzoo.reproduce(bundle, **command, overwrite=True)
    before = times(out, "runs/first_seed")
    alzoo.reproduce(bundle, **command, overwrite=True)
    assert times(out, "runs/first_seed") == before
    assert list(read_json(out / "reproduction.json")["steps"]) == ["runs/first_seed", "runs/other_seed"]
    assert [path.name for path in (out / "runs" / "default").glob("[!.]*.*")] == ["notes.txt"]
    assert not list((out / "runs" / "default").rglob("*.pt"))


def test_yee_trains_on_adni_and_tests_on_everyone_else(tmp_path):
    stable = [people(tmp_path, name, 3, subgroup=name, dataset="adni2") for name in ("sNC", "sDAT")]
    others = [
        people(tmp_path, "p", 2, subgroup="pMCI", dataset="ADNI", years_to_conversion="1.5"),
        people(tmp_path, "m", 2, scans=2, subgroup="sDAT", dataset="MIRIAD"),
        people(tmp_path, "x", 1, subgroup="sNC", dataset=MARKUP),
    ]
    alias = stable[0][:1].assign(dataset="AIBL", participant_id="alias")
    alias["image"] = str(shutil.copy(alias["image"][0], tmp_path / "alias.nii"))
    broken = people(tmp_path, "b", 1, subgroup="sNC", dataset="ADNI")
    Path(broken["image"][0]).write_text("not an image")
    out, command = tmp_path / "out", {"recipe": recipe(tmp_path), "folds": 3}
    outcome = alzoo.reproduce("yee2021", cohort=saved(tmp_path, *stable, *others, alias, broken), out=out, **command)

    tested = read_cohort(out / "scores" / "independent" / "predictions.tsv")
    assert set(tested["participant_id"]) == set(pd.concat(others)["participant_id"])
    table3 = table(out, "table3", "subgroup").droplevel("source")
    assert float(table3.loc[("sDAT", "MIRIAD (%)"), "value"]) == accuracy(tested[tested["dataset"] == "MIRIAD"])
    assert table3.loc[("sDAT", "MIRIAD (%)"), "published"] == "96.8"
    assert table3.loc[("sNC", "OASIS (%)"), ["value", "published"]].tolist() == ["", "95.6"]
    assert table3.loc[("sNC", f"{MARKUP} (%)"), "published"] == ""
    assert table(out, "table1", "data_set", "subgroup").loc["MIRIAD", "sDAT", "Scans", "This cohort"]["value"] == "4"
    assert (len(outcome.refused), outcome.exit_status) == (1, 1)
    with open_page(out / "report.html") as page:
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        text = page.inner_text("main")
    assert "Every evaluated scan is DAT" not in text  # true of the pMCI scans, which are a table's own choice
    for expected in ("The paper's Table 3. Accuracy", "Refused: 1,", MARKUP, "synthetic data", "was reproduced"):
        assert expected in text
    assert "Table 5" not in text
    assert "cannot be compared" not in text

    before = times(out, "runs", "maps")
    alzoo.reproduce("yee2021", cohort=saved(tmp_path, *stable, broken), out=out, **command)
    assert times(out, "runs", "maps") == before
    assert not (out / "scores" / "independent" / "predictions.tsv").exists()
    assert not (out / "figures" / "scores_by_subgroup.svg").exists()


def test_solano_sets_evaluations_with_training_images_beside_the_held_out_one(tmp_path):
    groups = [people(tmp_path, name, 4, enrolment_group=name) for name in ("CN", "EMCI", "MCI", "LMCI", "AD")]
    out = tmp_path / "out"
    outcome = alzoo.reproduce("solano2021", cohort=saved(tmp_path, *groups), out=out, recipe=recipe(tmp_path))

    assert "six_classes. The column enrolment_group has too few participants of SMC." in outcome.summary
    rows = table(out, "table2_overall").loc["Accuracy"]
    everyone = read_cohort(out / "scores" / "every_scan" / "predictions.tsv")
    assert len(everyone) == 20
    assert float(rows.loc["This cohort, with training images", "value"]) == accuracy(everyone)
    assert float(rows.loc["This cohort, held out", "value"]) == outcome.metrics["accuracy"]["value"]
    assert rows["published"].to_dict() == {
        "This cohort, held out": "",
        "This cohort, with training images": "0.86 (0.84 to 0.88)",
    }
    assert (table(out, "table2").xs("This cohort, with training images", level="source")["value"] != "").all()
    assert "the paper splits by image, and this training by participant" in (out / "report.html").read_text("utf-8")


def test_odusami_trains_each_configuration_once_and_states_the_leak(tmp_path):
    cohort = saved(tmp_path, *(people(tmp_path, name, 2, enrolment_group=name) for name in ("CN", "MCI", "AD")))
    tiny, out = recipe(tmp_path, by_slice=True, dropout="@dropout", init="@head_init"), tmp_path / "out"
    alzoo.reproduce("odusami2022", cohort=cohort, out=out, recipe=tiny, split="slice", dropout=0, weight_decay=0)

    # With no dropout and no decay to take away, the three curves are one training.
    assert {run.name for run in (out / "runs").iterdir()} == {"three_way_kaiming", "three_way_xavier"}
    table4 = table(out, "table4", "initialisation", "task")
    row = table4.loc["Xavier", "3 ways", "Accuracy (%)", "This cohort, per slice"]
    assert float(row["value"]) == accuracy(read_cohort(out / "runs" / "three_way_xavier" / "slice_predictions.tsv"))
    assert row["published"] == "96.21"
    assert table4["caveat"].str.contains("Split by slice").all()
    history = read_table(out / "runs" / "three_way_kaiming" / "history.tsv")
    row = table(out, "table2", "task", "epoch").loc["3 ways", "1", "Validation loss", "This cohort"]
    assert (float(row["value"]), row["published"]) == (pytest.approx(float(history["val_loss"][0])), "0.25")
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "the paper splits by participant, and this training by slice" in page
    assert "the paper splits by slice" not in page
    assert {"regularisation", "confusion", "tsne", "grad_cam_mci"} <= {path.stem for path in out.glob("figures/*")}


def test_a_file_in_the_way_is_refused_before_any_training(small_bundle, two_classes, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(alzoo.AlzooError, match=r"report\.html is in the way"):
        alzoo.reproduce(small_bundle, cohort=two_classes, out=tmp_path, overwrite=True)
    assert not (tmp_path / "runs").exists()
