import json
from xml.etree import ElementTree

import pandas as pd
import pytest

from alzoo.api.evaluate import evaluate
from alzoo.errors import AlzooError
from alzoo.files import write_text
from alzoo.jobs import Job
from alzoo.reports.demographics import demographics
from alzoo.reports.evaluation import write_evaluation
from alzoo.tables import read_table, write_table
from tests.browser import open_page
from tests.evaluation.samples import make_record, make_run, yee_table

MARKUP = "<img src=x onerror=alert(1)>"
FORMULA = "=1+1"
DOLLARS = r"$\oops{$ <b>"


def svg_text(path):
    return [element.text for element in ElementTree.parse(path).iterfind(".//{*}text")]


def test_a_runs_report_opens_with_what_a_reviewer_needs(tmp_path):
    run = make_run() | {"record": make_record(methods="Trained with care.")}
    slices = pd.concat([run["predictions"].assign(slice=number) for number in range(3)])
    metrics = write_evaluation(out=tmp_path, slice_predictions=slices, **run)
    assert json.loads((tmp_path / "metrics.json").read_text()) == metrics
    assert metrics["slices"]["n_scans"] == 3 * metrics["n_scans"]

    caveat = run["record"].caveats[0]
    assert {path.stem for path in tmp_path.glob("figures/*")} == {"performance", "scores_by_target", "training"}
    assert all(caveat in " ".join(svg_text(path)) for path in tmp_path.glob("figures/*"))
    assert all(set(read_table(path)["caveat"]) == {caveat} for path in tmp_path.glob("tables/*"))
    by_sex = read_table(tmp_path / "tables/by_sex.tsv").set_index("group")
    assert float(by_sex.loc["F", "baseline_auc_low"]) == metrics["by_sex"]["F"]["baseline"]["auc"]["low"]

    with open_page(tmp_path / "report.html") as page:
        assert page.locator("main p").first.inner_text() == caveat
        terms, texts = (page.locator(f"#section-1 {tag}").all_inner_texts() for tag in ("dt", "dd"))
        assert terms[:4] == ["Data", "Split", "Leakage", "Model"]
        assert terms[5:] == ["AUC by fold", "By slice", "Age and sex alone", "Model's gain", "Both combined"]
        assert "Trained with care." in page.locator("section").last.inner_text()
        assert "AUC {value:.3f} ({low:.3f} to {high:.3f})".format(**metrics["auc"]) in texts[3]
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
        files = page.evaluate("[...document.querySelectorAll('.download')].map(a => a.getAttribute('href'))")
    assert {tmp_path / name for name in files} == set(tmp_path.glob("*/*"))


def test_users_text_stays_text(tmp_path):
    run = make_run(12, classes=(FORMULA, DOLLARS))
    people = {"sub-000": MARKUP, "sub-001": FORMULA}
    table = run["predictions"].replace({"participant_id": people}).assign(subgroup=DOLLARS, dataset=MARKUP)
    table["../../" + MARKUP] = table["sex"]
    write_evaluation(table, tmp_path / "out", by=["participant_id", "../../" + MARKUP])

    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert DOLLARS in svg_text(tmp_path / "out/figures/performance.svg")
    assert DOLLARS in svg_text(tmp_path / "out/figures/scores_by_subgroup.svg")
    assert {MARKUP, FORMULA} < set(read_table(tmp_path / "out/tables/by_participant_id.tsv")["group"])
    for path in tmp_path.glob("out/tables/*"):
        assert not any(cell.startswith("=") for cell in path.read_text().replace("\n", "\t").split("\t"))
    with open_page(tmp_path / "out/report.html") as page:
        assert {MARKUP, FORMULA} < set(page.locator("td").all_inner_texts())
        assert page.locator("img[src=x], td b, script").count() == 0


@pytest.mark.parametrize("classes", [("NC", "DAT"), ("CN", "MCI", "AD")])
@pytest.mark.parametrize("n_rows", [1, 4])
def test_a_tiny_run_without_validation_still_gets_a_report(tmp_path, classes, n_rows):
    run = make_run(9, classes=classes)
    run["predictions"] = run["predictions"].head(n_rows)
    run["history"] = run["history"].head(2).assign(val_loss="", val_accuracy="", val_auc="")
    assert write_evaluation(out=tmp_path, **run)["n_scans"] == n_rows
    assert "Loss" in svg_text(tmp_path / "figures/training.svg")


def test_one_predicted_class_comes_before_everything(tmp_path):
    run = make_run(12)
    write_evaluation(run["predictions"].assign(p_NC=0.7, p_DAT=0.3), tmp_path, record=run["record"])
    assert (tmp_path / "report.html").read_text().partition("</h1>")[2].split("</p>")[0].count(
        "predicts one class"
    ) == 1


def test_a_runs_folder_is_evaluated_whole_and_never_into_itself(tmp_path):
    run, folder = make_run(12), tmp_path / "run"
    for name in ("predictions", "splits", "history"):
        write_table(run[name], folder / f"{name}.tsv")
    run["record"].save(folder)
    assert set(evaluate(predictions=folder, out=tmp_path / "again").metrics["leakage"].values()) == {0}
    assert (tmp_path / "again/figures/training.svg").is_file()
    with pytest.raises(AlzooError, match="would be lost"):
        evaluate(predictions=folder / "predictions.tsv", out=folder, overwrite=True)


def test_a_folder_of_scores_evaluated_into_itself_keeps_its_files(tmp_path):
    with Job(tmp_path, "scoring", overwrite=False):
        write_table(make_run(4)["predictions"], tmp_path / "predictions.tsv")
        write_text(tmp_path / "explanations/1/page.html", "kept")
    evaluate(predictions=tmp_path, out=tmp_path, by="participant_id")
    with pytest.raises(AlzooError, match="already exists"):
        evaluate(predictions=tmp_path, out=tmp_path)
    evaluate(predictions=tmp_path / "predictions.tsv", out=tmp_path, overwrite=True)
    assert (tmp_path / "explanations/1/page.html").read_text() == "kept"
    assert (tmp_path / "predictions.tsv").is_file()
    assert not (tmp_path / "tables/by_participant_id.tsv").exists()


def test_a_new_report_removes_the_old_ones_files_and_no_others(tmp_path):
    table = yee_table().drop(columns=["age", "sex", "site"]).iloc[::40]
    evaluate(predictions=table, out=tmp_path)
    assert "sNC" in svg_text(tmp_path / "figures/scores_by_subgroup.svg")
    assert "5 or more" in svg_text(tmp_path / "figures/scores_by_years_to_conversion.svg")
    (tmp_path / "figures/mine.svg").write_text("<svg/>")
    evaluate(predictions=table.drop(columns="years_to_conversion"), out=tmp_path, overwrite=True)
    assert {path.stem for path in tmp_path.glob("figures/*")} == {"performance", "scores_by_subgroup", "mine"}


def test_demographics_count_people_and_average_over_scans():
    rows = pd.DataFrame({"participant_id": ["a", "A", "b"], "sex": ["F", "F", "M"], "age": ["70", "72", ""]})
    assert demographics(rows.assign(dataset="ADNI"), ["dataset"]).iloc[0].tolist() == ["ADNI", 3, 2, 1, 1, "71.0 (1.4)"]
