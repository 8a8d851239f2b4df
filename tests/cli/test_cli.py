import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from alzoo.cli.main import run


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("trian", "Did you mean train?"),
        ("simulate --out OUT --subject 3", "Did you mean --subjects?"),
        ("simulate --out OUT --subjects many", "--subjects must be a whole number"),
        ("simulate --subjects 3 --out", "--out needs a value"),
        ("simulate OUT", "alzoo simulate --help"),
        ("train yee2021 --out OUT", "cohort"),
        ("train yee2012 --cohort COHORT --out OUT", "Did you mean yee2021?"),
        ("train yee2021 --cohort COHORT --out OUT --epoch 3", "Did you mean --epochs?"),
        ("train yee2021 --cohort COHORT --out OUT --epochs 2.5", "--epochs must be a whole number"),
        ("train yee2021 --cohort COHORT --out OUT --batch_size 0", "--batch_size cannot be 0"),
        ("train yee2021 --cohort COHORT --out OUT --fold 5", "numbered 0 to 4"),
        ("train yee2021 --cohort COHORT --out OUT --recipe frozen", "this bundle's recipes are"),
        ("train yee2021 --cohort COHORT --out OUT --split slice", "learns from slices"),
        ("train yee2021 --cohort COHORT --out OUT --device abacus", "not a device"),
        ("train yee2021 --cohort COHORT --out OUT --label dx", "no labels in a column named dx"),
        ("train yee2021 --cohort absent.tsv --out OUT", "absent.tsv"),
        ("prepare COHORT --bundle odusami2022 --plane oblique --out OUT", "sagittal, coronal, axial"),
        ("predict --model OUT --out OUT", "configs/inference.json"),
        ("evaluate --cohort COHORT --out OUT", "either --model"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(words, message, cohort_dir, tmp_path, capsys):
    places = {"OUT": str(tmp_path / "out"), "COHORT": str(cohort_dir)}
    assert run([places.get(word, word) for word in words.split()]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_the_exit_status_says_how_much_was_done(trained, cohort_dir, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    scan, common = str(min(cohort_dir.rglob("*.nii.gz"))), ["--model", str(trained("yee2021")), "--out", "1e3"]
    assert run(["predict", scan, *common]) == 0
    assert run(["predict", "--overwrite", scan, "absent.nii", *common]) == 1
    assert run(["predict", "absent.nii", "--overwrite", *common]) == 2
    assert "Refused " + str(tmp_path / "absent.nii") in capsys.readouterr().err
    assert (tmp_path / "1e3" / "predictions.tsv").is_file()


def test_the_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path]
    subprocess.run([*build, Path(__file__).parents[2]], check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    script = "import sys; sys.path.insert(0, 'site'); from alzoo.cli import main; print(main.__file__); main.main()"
    command = [sys.executable, "-c", script, "demo", "--subjects", "8", "--epochs", "1"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "site/alzoo/cli" in result.stdout and "synthetic" in result.stdout
    assert "alzoo-demo/run/report.html" in result.stdout and (tmp_path / "alzoo-demo/run/report.html").is_file()
