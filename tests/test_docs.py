"""The manual's examples. Tutorials run from top to bottom, and the rest in a folder that holds the files they name."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

import pytest

import alzoo
from alzoo.bundle.configs import configured
from alzoo.bundle.contents import PREDICTION_COLUMNS, RUN_FILES, SPLIT_COLUMNS
from alzoo.bundle.folders import find_bundle, shipped_bundles
from alzoo.cli.arguments import parse
from alzoo.cli.main import VERBS
from alzoo.cohorts import read_cohort, write_cohort
from alzoo.imaging.reading import read_scan
from alzoo.tables import read_table, write_table
from tests.imaging.dicom_writer import write_series

ROOT = Path(__file__).parents[1]
TUTORIALS = sorted(ROOT.glob("docs/tutorials/*.md"))
GUIDES = [
    ROOT / "README.md",
    *sorted({*ROOT.glob("docs/**/*.md"), *ROOT.glob("bundles/*/docs/README.md")} - {*TUTORIALS}),
]
# The other commands take minutes, need a download or never return. Their flags are checked.
QUICK = {"train", "predict", "evaluate", "prepare", "compare", "export"}


def blocks(page):
    """Each block's language, the file that it is to be saved as, and its text."""
    return re.findall(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', page.read_text(encoding="utf-8"), re.M | re.S)


def lines(text):
    return [words for line in text.replace("\\\n", " ").splitlines() if (words := shlex.split(line, comments=True))]


def commands(page):
    texts = (text for language, _, text in blocks(page) if language in ("sh", "bash"))
    found = (lines(line) for text in texts for line in re.findall(r"^alzoo (?:.*\\\n)*.*", text, re.M))
    return [words[1:] for [words] in found if "$" not in "".join(words)]


def snippets(page):
    return [text for language, title, text in blocks(page) if language == "python" and not title]


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.stem)
def test_a_tutorial_runs_from_top_to_bottom(page, request, tmp_path, monkeypatch):
    """With one epoch or two slices. Blocks marked ``bash`` need a study's download, and are only parsed."""
    shutil.copytree(ROOT / "bundles", tmp_path / "bundles")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.syspath_prepend(tmp_path)  # so that sys.path is restored
    assert [parse(VERBS, words) for words in commands(page)]
    for language, title, text in blocks(page):
        if title:
            Path(title).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(compile(text, str(page), "exec"), {})
        for words in lines(text) if language == "sh" else []:
            if words[0] != "alzoo":
                subprocess.run([*words, "--slices", "2"] if words[0] == "bash" else words, check=True)
                continue
            call = parse(VERBS, words[1:])
            if "epochs" in call.keywords:
                call.keywords["epochs"] = 1
            if words[1] == "download":
                call.keywords["source"] = request.getfixturevalue("real_data") / words[2]
            assert call().exit_status < 2, words
    named = re.findall(r"`([\w/-]+/[\w/.-]+\.(?:html|tsv|md))`", page.read_text(encoding="utf-8"))
    assert named and [path for path in named if not Path(path).is_file()] == []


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
    for name in ("run_a", "run_b", "qiu"):
        shutil.copytree(run.path, folder / name)
    alzoo.export(model=run.path, out=folder / "dementia_classification")
    return folder


@pytest.mark.parametrize("page", [page for page in GUIDES if commands(page) or snippets(page)], ids=lambda p: p.stem)
def test_the_examples_run(page, examples, small_bundle, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples, tmp_path / "examples"))
    shutil.copytree(small_bundle, "small_classification")
    calls = [parse(VERBS, words) for words in commands(page)]
    for call in calls:
        if call.func.__name__ in ("train", "tune", "reproduce"):
            bundle, named = find_bundle(call.args[0]), call.func.__code__.co_varnames
            configured(
                bundle, "train", None, {name: value for name, value in call.keywords.items() if name not in named}
            )

    # A small network stands in for each paper's.
    stand_ins = dict.fromkeys(shipped_bundles(), small_bundle)
    monkeypatch.setattr("alzoo.bundle.folders.shipped_bundles", lambda: stand_ins)
    for call in calls:
        if call.func.__name__ in QUICK and not call.keywords.keys() & {"recipe", "init"}:
            shutil.rmtree(call.keywords.get("out", "scores"), ignore_errors=True)
            if "epochs" in call.keywords:
                call.keywords["epochs"] = 1
            assert call().exit_status == 0
    for code in snippets(page):
        exec(compile(code, str(page), "exec"), {})


def test_the_reference_lists_the_files_and_columns_of_a_run(examples):
    run = examples / "run"
    files = {path.relative_to(run).as_posix() for path in run.rglob("*") if path.is_file()}
    patterns = [*RUN_FILES, "LICENSE", ".alzoo/*", "figures/*", "tables/*", "folds/tensorboard/*"]
    assert [name for name in files if not any(fnmatch(name, pattern) for pattern in patterns)] == []
    known = {*read_table(examples / "cohort.tsv"), "p_NC", "p_DAT"}
    for name, columns in (("predictions.tsv", PREDICTION_COLUMNS), ("splits.tsv", SPLIT_COLUMNS)):
        assert set(read_table(run / name)) - known <= set(columns)


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("bundles/*/docs/*.md")], ids=lambda page: page.stem)
def test_links_outside_the_manual_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
