"""The shipped bundles, through MONAI's own commands."""

import importlib.util
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from monai.bundle import ConfigWorkflow, ckpt_export, load, run, verify_metadata, verify_net_in_out

import alzoo
from alzoo.bundle.folders import shipped_bundles
from alzoo.errors import user_error
from alzoo.record import TrainingRecord
from alzoo.scoring import Predictor
from alzoo.tables import read_table

ROOT = Path(__file__).parents[2]
NAMES = ["yee2021", "solano2021", "odusami2022"]


def copy_of(name, folder):
    source = shipped_bundles()[name]
    return shutil.copytree(source / "configs", folder / source.name / "configs").parent


@pytest.mark.parametrize("name", shipped_bundles())
def test_the_json_has_not_drifted_from_the_yaml(name):
    spec = importlib.util.spec_from_file_location("assemble", ROOT / "configs" / "assemble.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    bundle = shipped_bundles()[name]
    expected = module.assemble(ROOT / "configs" / f"{name}.yaml")
    paths = (*bundle.glob("configs/*.json"), bundle / "configs" / "logging.conf", bundle / "LICENSE")
    found = {path.relative_to(bundle).as_posix(): path.read_text(encoding="ascii") for path in paths}
    assert found == expected, "run `make bundles`"
    assert (bundle / "docs" / "README.md").is_file()


@pytest.mark.parametrize("name", shipped_bundles())
def test_monai_verifies_the_untrained_bundle(name, tmp_path, monkeypatch):
    monkeypatch.chdir(copy_of(name, tmp_path))
    verify_net_in_out("network_def", "configs/metadata.json", "configs/inference.json", "cpu")
    for configs, kind in [
        (["train"], "train"),
        (["train", "evaluate"], "train"),
        (["train", "multi_gpu_train"], "train"),
        (["inference"], "infer"),
    ]:
        workflow = ConfigWorkflow([f"configs/{config}.json" for config in configs], None, False, workflow_type=kind)
        workflow.initialize()
        assert workflow.check_properties() == []


@pytest.mark.parametrize("name", NAMES)
def test_the_metadata_meets_monais_schema_before_and_after_training(name, trained, real_data, tmp_path):
    schema = shutil.copyfile(real_data / "meta_schema_20240725.json", tmp_path / "schema.json")
    for bundle in (shipped_bundles()[name], trained(name)):
        verify_metadata(str(bundle / "configs" / "metadata.json"), filepath=str(schema))
    assert json.loads((trained(name) / "configs" / "metadata.json").read_text())["synthetic"] is True


@pytest.mark.parametrize("name", NAMES)
def test_the_methods_name_imagenet_only_if_the_training_began_with_it(name, trained):
    assert ("ImageNet" in TrainingRecord.load(trained(name)).methods) == (name == "odusami2022")


def test_without_data_training_stops_and_names_simulate(tmp_path):
    command = [sys.executable, "-m", "monai.bundle", "run", "training", "--config_file", "configs/train.json"]
    result = subprocess.run(command, cwd=copy_of("yee2021", tmp_path), capture_output=True, text=True)
    assert result.returncode == 2
    assert "alzoo simulate" in result.stderr and "Traceback" not in result.stderr


def test_without_weights_inference_gives_no_score(tmp_path, monkeypatch, cohort_dir):
    monkeypatch.chdir(copy_of("yee2021", tmp_path))
    with pytest.raises(RuntimeError) as error:
        run(config_file="configs/inference.json", dataset_dir=str(cohort_dir), logging_file=False)
    assert "not a trained run" in str(user_error(error.value))


def test_train_evaluate_infer_and_export_in_the_bundles_folder(tmp_path, monkeypatch, cohort_dir, trained):
    bundle = copy_of("yee2021", tmp_path)
    monkeypatch.chdir(bundle)
    common = {"dataset_dir": str(cohort_dir), "logging_file": False}
    run("training", config_file="configs/train.json", epochs=1, folds=3, **common)
    weights, same_by_alzoo = (torch.load(root / "models" / "model.pt") for root in (bundle, trained("yee2021")))
    torch.testing.assert_close(weights, same_by_alzoo, atol=0, rtol=0)

    run(config_file=["configs/train.json", "configs/evaluate.json"], **common)
    held_out = read_table("predictions.tsv").set_index("participant_id")
    evaluated = read_table("eval/evaluation/predictions.tsv").query("fold != ''").set_index("participant_id")
    for column, tolerance in (("fold", 0), ("p_DAT", 1e-3)):
        means = [table[column].astype(float).groupby(level=0).mean() for table in (held_out, evaluated)]
        assert (means[0] - means[1]).abs().max(skipna=False) <= tolerance
    assert json.loads(Path("eval/evaluation/metrics.json").read_text())["n_participants"] == 12

    scan = min(cohort_dir.rglob("*.nii.gz"))
    run(config_file="configs/inference.json", dataset_dir=str(scan), logging_file=False)
    [score] = read_table("eval/inference/predictions.tsv")["p_DAT"].astype(float)
    [by_alzoo] = alzoo.predict(scan, model=trained("yee2021"), out=tmp_path / "scores").table["p_DAT"]
    assert score == pytest.approx(by_alzoo, abs=1e-6)

    ckpt_export(config_file="configs/inference.json")
    image = Predictor.load(bundle).prepare(scan).as_tensor()[None]
    monkeypatch.chdir(tmp_path)
    run_folder = trained("yee2021")
    loaded = load(run_folder.name, bundle_dir=run_folder.parent, workflow_type="inference", device="cpu")
    assert not loaded.training
    with torch.no_grad():
        for network in (torch.jit.load(bundle / "models" / "model.ts"), loaded):
            assert network(image)[0, 1].item() == pytest.approx(score, abs=1e-4)
