"""The manual's examples, run in a folder that holds the files that they name."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import alzoo
from alzoo.bundle.configs import configured
from alzoo.bundle.folders import find_bundle, shipped_bundles
from alzoo.cli.arguments import parse
from alzoo.cli.main import VERBS
from alzoo.cohorts import read_cohort, write_cohort
from alzoo.imaging.reading import read_scan
from alzoo.tables import write_table
from tests.imaging.dicom_writer import write_series

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("bundles/*/docs/README.md"))]
# The other commands take minutes, need a study's download or never return. Their flags are checked.
QUICK = {"train", "predict", "evaluate", "prepare", "compare", "export"}


def blocks(page, *languages):
    return re.findall(rf"^```(?:{'|'.join(languages)})\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(page):
    lines = (line for block in blocks(page, "sh", "bash") for line in block.replace("\\\n", " ").splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("alzoo ")]


@pytest.fixture(scope="module")
def examples(small_bundle, cohort_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    cohort = read_cohort(shutil.copytree(cohort_dir, folder / "cohort") / "cohort.tsv")
    write_cohort(cohort, folder / "cohort.tsv")
    for name in ("scan", "t1", "head"):
        shutil.copy(cohort["image"][0], folder / f"{name}.nii.gz")
    write_series(read_scan(cohort["image"][0]), folder / "study")
    shutil.make_archive(folder / "study", "zip", folder / "study")
    run = alzoo.train(small_bundle, cohort=folder / "cohort", out=folder / "run", epochs=1)
    write_table(run.table.assign(scanner=run.table["site"]), folder / "scores.csv")
    for name in ("run_a", "run_b"):
        shutil.copytree(run.path, folder / name)
    alzoo.export(model=run.path, out=folder / "dementia_classification")
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page) or blocks(page, "python")], ids=lambda p: p.stem
)
def test_the_examples_run(page, examples, small_bundle, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples, tmp_path / "examples"))
    shutil.copytree(small_bundle, "small_classification")
    calls = [parse(VERBS, words) for words in commands(page) if "$" not in "".join(words)]
    for call in calls:
        if call.func.__name__ in ("train", "tune", "reproduce"):
            bundle, named = find_bundle(call.args[0]), call.func.__code__.co_varnames
            settings = {name: value for name, value in call.keywords.items() if name not in named}
            configured(bundle, "train", None, settings)

    # A small network stands in for each paper's.
    stand_ins = dict.fromkeys(shipped_bundles(), small_bundle)
    monkeypatch.setattr("alzoo.bundle.folders.shipped_bundles", lambda: stand_ins)
    for call in calls:
        if call.func.__name__ in QUICK and "recipe" not in call.keywords:
            shutil.rmtree(call.keywords["out"], ignore_errors=True)
            assert call().exit_status == 0
    for code in blocks(page, "python"):
        exec(compile(code, str(page), "exec"), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
