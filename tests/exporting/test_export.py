# ruff: noqa: F811  (the imported fixtures)
import json
import math
import re
import shutil
import sys
import zipfile
from pathlib import Path

import monai.bundle
import onnx
import pytest
import torch
from monai.data import load_net_with_metadata

import alzoo
from alzoo.cohorts import read_cohort, write_cohort
from alzoo.exporting import converting
from alzoo.files import read_json, write_json
from alzoo.scoring import Predictor
from alzoo.tables import read_table
from tests.integrations.exports import MODELS, SCORES, TOLERANCE, exported, two_scans  # noqa: F401

PAGE = Path(__file__).parents[2] / "docs" / "how-to" / "sharing.md"
each_model = pytest.mark.parametrize("name", MODELS)


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained("yee2021"), tmp_path / "run")


def edit_config(run, name, **settings):
    path = run / "configs" / f"{name}.json"
    write_json(path, read_json(path) | settings)


def contents(bundle):
    """The bytes of every file, and of everything inside those that are archives."""
    for path in filter(Path.is_file, bundle.rglob("*")):
        if path.suffix in (".pt", ".ts"):
            with zipfile.ZipFile(path) as archive:
                yield from (name.encode() + archive.read(name) for name in archive.namelist())
        else:
            yield path.read_bytes()


@each_model
def test_every_way_to_score_agrees(name, exported, two_scans, tmp_path):
    bundle = exported(name).bundle
    predictor = Predictor.load(exported(name).run)
    predictions = [predictor.predict(scan) for scan in two_scans]
    images = torch.stack([prediction.image.as_tensor() for prediction in predictions])
    monai.bundle.run(
        config_file=str(bundle / "configs" / "inference.json"),
        logging_file=False,
        bundle_root=str(bundle),
        dataset_dir=[str(scan) for scan in two_scans],
        output_dir=str(tmp_path / "monai"),
    )
    with torch.no_grad():
        loaded = monai.bundle.load(bundle.name, bundle_dir=bundle.parent).eval()(images)
    scores = {
        "Python": [prediction.probabilities["DAT"] for prediction in predictions],
        "alzoo predict": alzoo.predict(*two_scans, model=bundle, out=tmp_path / "alzoo").table["p_DAT"],
        "monai.bundle run": read_table(tmp_path / "monai" / "predictions.tsv")["p_DAT"],
        "monai.bundle.load": loaded[:, 1],
        "TorchScript": converting.run_torchscript(bundle / "models" / "model.ts", images)[:, 1],
        "ONNX": converting.run_onnx(bundle / "models" / "model.onnx", images)[:, 1],
    }
    for way, found in scores.items():
        assert [float(score) for score in found] == pytest.approx(SCORES, abs=TOLERANCE / 2), way


@each_model
def test_no_ids_or_paths_leave(name, exported, cohort_dir):
    run, bundle = exported(name).run, exported(name).bundle
    ids = set(read_cohort(run / "splits.tsv")["participant_id"])
    places = {cohort_dir.parent, Path(alzoo.__file__).parent, Path(torch.__file__).parents[1]}
    secrets = {min(ids), max(ids), *map(str, places)}
    assert str(cohort_dir) in (run / "configs" / "train.json").read_text()
    assert {secret for content in contents(bundle) for secret in secrets if secret.encode() in content} == set()
    assert {path.name for path in bundle.glob("[!.]*")} == {"LICENSE", "configs", "docs", "models"}


def test_the_caveats_and_results_travel(exported):
    run, bundle = exported("yee2021").run, exported("yee2021").bundle
    metrics, card = read_json(run / "metrics.json"), (bundle / "docs" / "README.md").read_text()
    assert f"| AUC | {metrics['auc']['value']:.3f} (" in card
    assert f"{metrics['n_scans']} synthetic scans of {metrics['n_participants']} participants" in card
    properties = {entry.key: entry.value for entry in onnx.load(bundle / "models" / "model.onnx").metadata_props}
    assert json.loads(properties["classes"]) == ["NC", "DAT"]
    embedded = load_net_with_metadata(bundle / "models" / "model.ts")[1]
    assert embedded == read_json(bundle / "configs" / "metadata.json")
    for text in (card, properties["caveats"], embedded["description"]):
        assert "trained on synthetic data" in text
        assert "research only" in text


@each_model
def test_monai_verifies_and_scripts_it(name, exported, tmp_path):
    bundle = exported(name).bundle
    files = {"config_file": str(bundle / "configs/inference.json"), "meta_file": str(bundle / "configs/metadata.json")}
    monai.bundle.verify_net_in_out("network_def", **files)
    monai.bundle.ckpt_export(filepath=str(tmp_path / "model.ts"), bundle_root=str(bundle), **files)
    images = converting.example_images(Predictor.load(bundle).record.input_shape)[:1]
    ours = converting.run_torchscript(bundle / "models" / "model.ts", images)
    assert converting.run_torchscript(tmp_path / "model.ts", images) == pytest.approx(ours, rel=1e-4)


def test_loading_downloads_no_backbone(exported, monkeypatch):
    bundle = exported("frozen").bundle
    monkeypatch.setattr("alzoo.networks.concatenated.load_backbone", lambda *_: pytest.fail("it fetched ImageNet"))
    loaded = monai.bundle.load(bundle.name, bundle_dir=bundle.parent).state_dict()
    torch.testing.assert_close(loaded, torch.load(bundle / "models" / "model.pt"))


@pytest.mark.parametrize("writer", ["write_torchscript", "write_onnx"])
def test_a_conversion_that_differs_stops_the_export(writer, run, tmp_path, monkeypatch):
    write = getattr(converting, writer)

    def write_another(network, *args, **kwargs):
        other = Predictor.load(run).network
        other.members[0].classifier.bias.data[0] += 0.05
        write(other, *args, **kwargs)

    monkeypatch.setattr(converting, writer, write_another)
    with pytest.raises(alzoo.AlzooError, match="nothing was exported"):
        alzoo.export(model=run, out=tmp_path / "out")
    assert list(tmp_path.iterdir()) == [run]


def test_only_an_earlier_export_is_replaced(run, exported, tmp_path):
    out = shutil.copytree(exported("yee2021").bundle, tmp_path / "out")
    with pytest.raises(alzoo.AlzooError, match="--overwrite"):
        alzoo.export(model=run, out=out)
    with pytest.raises(alzoo.AlzooError, match="would be replaced"):
        alzoo.export(model=run, out=run, overwrite=True)
    (out / "docs" / "mine.md").write_text("mine")
    write_json(run / "models/train.json", read_json(run / "models/train.json") | {"imagenet": "mine", "init": "first"})
    alzoo.export(model=run, out=out, overwrite=True)
    torch.testing.assert_close(*(torch.load(root / "models" / "model.pt") for root in (out, run)))
    assert (out / "docs" / "mine.md").read_text() == "mine"
    train = read_json(out / "configs" / "train.json")
    assert (train["dataset_dir"], train["imagenet"], train["init"]) == (None, "huggingface.co", None)


@pytest.mark.parametrize("path", ["/home/ada/atlas.nii", r"C:\Users\ada\atlas.nii", "~/atlas.nii"])
def test_an_unknown_local_path_is_refused(path, run, tmp_path):
    edit_config(run, "inference", atlas={"files": [path]})
    with pytest.raises(alzoo.AlzooError, match=r"local path .* under atlas#files#0"):
        alzoo.export(model=run, out=tmp_path / "out")


def test_a_missing_extra_names_its_install_command(run, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(alzoo.AlzooError, match=r'onnxruntime.*pip install "\.\[export\]"'):
        alzoo.export(model=run, out=tmp_path / "out")


def test_an_untrained_bundle_is_refused(tmp_path):
    with pytest.raises(alzoo.AlzooError, match="not a trained run"):
        alzoo.export(model="yee2021", out=tmp_path / "out")


@each_model
def test_the_documented_two_rounds_of_monai_algo(name, exported, cohort_dir, tmp_path, monkeypatch):
    cohort = read_cohort(cohort_dir / "cohort.tsv").drop_duplicates("participant_id")
    write_cohort(cohort.groupby("subgroup").head(3), tmp_path / "cohort.tsv")
    (tmp_path / "dementia_classification").symlink_to(exported(name).bundle)
    before = {path: path.stat().st_mtime_ns for path in exported(name).bundle.rglob("*")}
    monkeypatch.chdir(tmp_path)
    (example,) = (code for code in re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.S) if "MonaiAlgo" in code)
    names = {}
    exec(example, names)

    site = names["site"]
    assert site.trainer.state.epoch == 2
    assert math.isfinite(names["metrics"]["log_loss"])
    assert any(not torch.equal(value, site.global_weights[key]) for key, value in names["weights"].items())
    torch.testing.assert_close(site.evaluator.network.state_dict(), site.trainer.network.state_dict())
    trained, validated = (
        {row["participant_id"] for row in engine.data_loader.dataset.data} for engine in (site.trainer, site.evaluator)
    )
    assert trained and validated and not trained & validated
    assert before == {path: path.stat().st_mtime_ns for path in exported(name).bundle.rglob("*")}
