import inspect
import shlex
import subprocess
import sys

import pytest

from alzoo import AlzooError
from alzoo.cli.arguments import parse
from alzoo.cli.help import _documentation
from alzoo.cli.main import VERBS

TRAIN = "train yee2021 --cohort c --out o"


def call(line):
    return parse(VERBS, shlex.split(line))


def printed(line, capsys):
    with pytest.raises(SystemExit) as stop:
        call(line)
    assert stop.value.code == 0
    return capsys.readouterr().out


def test_help_and_mistakes_import_no_numerical_library():
    script = """
import contextlib, sys
from alzoo.cli.main import run
for line in ("--help", "--version", "train yee2021 --help", "train yee2021 --cohrt c", "predict s --explian"):
    with contextlib.suppress(SystemExit):
        run(line.split())
print("heavy:", {"torch", "monai", "numpy", "pandas"} & set(sys.modules))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "heavy: set()" in result.stdout and "\nalzoo 0." in result.stdout
    assert all(f"\n  {name} " in result.stdout for name in VERBS)


@pytest.mark.parametrize("name", VERBS)
def test_help_describes_every_argument(name, capsys):
    shown, entries = printed(f"{name} --help", capsys), _documentation(VERBS[name])[1]
    for option in inspect.signature(VERBS[name]).parameters.values():
        if option.kind is not option.VAR_KEYWORD:
            assert "".join(entries[option.name].split()) in "".join(shown.split())


def test_help_lists_a_bundles_settings(capsys):
    assert "`alzoo train NAME --help` lists that bundle's settings" in printed("train -h", capsys)
    lines = [line.split() for line in printed("train solano2021 --help", capsys).splitlines()]
    assert ["--epochs", "110"] in lines and ["--lr_drop_epoch", "80"] in lines
    assert not any(line[:1] in (["--network_def"], ["--bundle_root"]) for line in lines)


@pytest.mark.parametrize("text", ["007", "1e3", "True", "None", "a,b", "a#b", "[1]", "-5", "a b", "a=b"])
def test_text_arrives_as_typed(text):
    for words in (["--label", text, "--out", text], [f"--label={text}", f"--out={text}"]):
        assert parse(VERBS, ["train", "yee2021", "--cohort", "c", *words]).keywords == {
            "cohort": "c",
            "label": text,
            "out": text,
        }
    assert parse(VERBS, ["predict", "--explain=True", text, "--model", "m", "--out", "o"]).args == (text,)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--epochs 007 --learning-rate 1e-3", {"epochs": 7, "learning_rate": 0.001}),
        ("--skull False --prepared --overwrite=false", {"skull": False, "prepared": True, "overwrite": False}),
        ("--fold 1 --workers 2 --head_gain None", {"fold": 1, "workers": 2, "head_gain": None}),
        ("--device cuda:1 --split 1", {"device": "cuda:1", "split": "1"}),
        ("--loss#label_smoothing 0.1", {"loss#label_smoothing": 0.1}),
        ("--loss#_target_ a.B --augmentation []", {"loss#_target_": "a.B", "augmentation": []}),
        ("--recipe r.yaml --its_own_id 3", {"recipe": "r.yaml", "its_own_id": 3}),
    ],
)
def test_a_setting_takes_the_type_of_its_default(flags, expected):
    assert repr(sorted(call(f"{TRAIN} {flags}").keywords.items())) == repr(
        sorted({"cohort": "c", "out": "o", **expected}.items())
    )


def test_switches_repeats_and_the_end_of_options():
    assert call("train --prepared yee2021 --cohort c --out o").args == ("yee2021",)
    assert call("predict --overwrite a --model m b --out o -- --c").args == ("a", "b", "--c")
    assert call("serve --model a --model=b").keywords == {"model": ["a", "b"]}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict --explian s --model m --out o", "Did you mean --explain?"),
        ("train yee2021 --cohrt c --out o", "Did you mean --cohort?"),
        ("train yee2021 --cohrt c --out o --recipe demo", "Did you mean --cohort?"),
        ("evaluate --predictions p --out o --epochs 2", "There is no option --epochs. See"),
        (f"{TRAIN} --out p", "--out is given 2 times"),
        (f"{TRAIN} --skull=no", "--skull must be True or False"),
        (f"{TRAIN} --learning_rate nan", "must be a number"),
        (f"{TRAIN} --epochs", "--epochs needs a value"),
        (f"{TRAIN} extra", "no use for extra"),
        ("simulate --out ''", "--out needs a value"),
        ("predict s -o o", "two hyphens"),
        ("train", "needs NAME and --cohort and --out"),
    ],
)
def test_a_mistake_is_named(line, message):
    with pytest.raises(AlzooError) as refusal:
        call(line)
    assert message in str(refusal.value)
