"""Runs and exports of each released format open whole. Never edit the archive: add a migration."""

import monai.bundle
import pytest
import torch
from monai.bundle import ConfigParser

import alzoo
from alzoo.cohorts import read_cohort
from alzoo.record import TrainingRecord
from alzoo.scoring import Predictor
from alzoo.tables import read_table
from tests.bundle.format_1 import RUNS, SCAN, unpack


def monai_run(bundle, *configs, **flags):
    files = [str(bundle / "configs" / f"{name}.json") for name in configs]
    monai.bundle.run(config_file=files, logging_file=False, bundle_root=str(bundle), **flags)


@pytest.mark.parametrize("name", RUNS)
def test_a_stored_run_and_its_export_score_as_they_did(name, tmp_path):
    run, export, expected = unpack(tmp_path, name)
    assert 0.01 < expected < 0.99  # or any network would pass
    (tmp_path / "cohort.tsv").write_text(f"image\tparticipant_id\tdiagnosis\n{SCAN}\tnew\tNC\n")
    monai_run(export, "inference", dataset_dir=str(SCAN))
    found = {
        "predict": alzoo.predict(SCAN, model=run, out=tmp_path / "scores").table["p_DAT"][0],
        "evaluate": alzoo.evaluate(model=run, cohort=tmp_path / "cohort.tsv", out=tmp_path / "test").table["p_DAT"][0],
        "monai.bundle run": read_table(export / "eval" / "inference" / "predictions.tsv")["p_DAT"][0],
    }
    # MONAI Label and Deploy build these ids themselves, and do not initialize.
    parser = ConfigParser(
        ConfigParser.load_config_file(export / "configs/inference.json") | {"bundle_root": str(export)}
    )
    image = parser.get_parsed_content("preprocessing")({"image": str(SCAN)})["image"][None]
    networks = {
        "ids": parser.get_parsed_content("network"),
        "load": monai.bundle.load(export.name, bundle_dir=tmp_path),
    }
    with torch.no_grad():
        found |= {way: parser.get_parsed_content("inferer")(image, net)[0, 1] for way, net in networks.items()}
    assert {way: float(score) for way, score in found.items()} == pytest.approx(
        dict.fromkeys(found, expected), abs=1e-4
    )


def test_a_stored_run_knows_its_participants_and_exports(tmp_path, cohort_dir):
    run, _, expected = unpack(tmp_path, "yee2021")
    cohort = read_cohort(cohort_dir / "cohort.tsv").drop_duplicates("subgroup").query("subgroup in ['sNC', 'sDAT']")
    tested = read_table(run / "splits.tsv").query("role == 'test'").set_index("participant_id")["fold"].to_dict()
    table = alzoo.evaluate(model=run, cohort=cohort, out=tmp_path / "test").table
    assert table["fold"].tolist() == [tested[person] for person in table["participant_id"]]
    export = alzoo.export(model=run, out=tmp_path / "again").path
    assert Predictor.load(export).predict(SCAN).probabilities["DAT"] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", RUNS[:3])
def test_a_stored_run_trains_again(name, tmp_path, cohort_dir):
    """With a coarse input and a small network laid over the stored config, to be quick."""
    run, export, _ = unpack(tmp_path, name)
    small = {
        "member": {"_target_": "monai.networks.nets.Classifier", "in_shape": [1, 31, 37, 31], "classes": 2},
        "preprocessing": {
            "_target_": "Compose",
            "transforms": [
                {"_target_": "alzoo.transforms.LoadImageScand", "keys": "image"},
                {"_target_": "alzoo.transforms.CheckHeadd", "keys": "image"},
                {"_target_": "alzoo.transforms.ResliceToMNId", "keys": "image", "spacing_mm": 6.0},
                {"_target_": "ScaleIntensityd", "keys": "image"},
            ],
        },
        "by_slice": False,
        "folds": 1,
    }
    small["member"] |= {"channels": [4, 4], "strides": [2, 2]}
    alzoo.train(export, cohort=cohort_dir, out=tmp_path / "new", **small)
    with pytest.raises(RuntimeError):
        monai_run(run, "train", dataset_dir=str(cohort_dir), **small)
    assert TrainingRecord.load(run).format_version == 1
    monai_run(run, "train", dataset_dir=str(cohort_dir), overwrite=True, **small)
    scores = [Predictor.load(root).predict(SCAN).probabilities for root in (run, tmp_path / "new")]
    assert scores[0] == pytest.approx(scores[1])
