"""The training protocol, on the small bundle of the manual and on the real ones."""

import gzip
import json
import re
import shutil

import pandas as pd
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import alzoo
from alzoo import AlzooError
from alzoo.cohorts import read_cohort, write_cohort
from alzoo.record import TrainingRecord
from alzoo.scoring import Predictor
from alzoo.tables import read_table
from alzoo.training import weighted_by_class


@pytest.fixture
def cohort(cohort_dir):
    return read_cohort(cohort_dir / "cohort.tsv")


def saved(table, folder):
    write_cohort(table, folder / "cohort.tsv")
    return folder / "cohort.tsv"


def weights(run):
    return torch.load(run / "models" / "model.pt")


def test_a_fourth_paper_learns_with_no_new_code(small_bundle, cohort_dir, tmp_path):
    outcome = alzoo.train(small_bundle, cohort=cohort_dir, out=tmp_path, epochs=15, validation_fraction=0)
    assert outcome.metrics["auc"]["value"] > 0.8
    assert set(outcome.table["caveat"]) == {TrainingRecord.load(tmp_path).caveats[0]}
    assert "synthetic" in outcome.summary and "synthetic" in (tmp_path / "docs" / "README.md").read_text()


def test_a_training_logs_its_hardware_and_each_epoch(small_bundle, cohort_dir, tmp_path, caplog):
    with caplog.at_level("INFO", "alzoo"):
        alzoo.train(small_bundle, cohort=cohort_dir, out=tmp_path, epochs=2, fold=1, device="cpu")
    assert caplog.messages[0] == TrainingRecord.load(tmp_path).hardware and "Device cpu" in caplog.messages[0]
    losses = read_table(tmp_path / "history.tsv")["val_loss"].astype(float)
    assert re.fullmatch(rf"Fold 1, epoch 2/2: loss \S+, validation loss {losses[1]:.4f}, .* s", caplog.messages[-1])
    logged = EventAccumulator(str(tmp_path / "folds" / "tensorboard" / "fold1")).Reload().Scalars("val_loss")
    assert [event.value for event in logged] == pytest.approx(losses.tolist())


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_loader_workers_need_no_fork(method, small_bundle, cohort_dir, tmp_path):
    options = {"epochs": 1, "folds": 1, "validation_fraction": 0, "augmentation": [], "cohort": cohort_dir}
    workers = {"workers": 1, "train#dataloader#multiprocessing_context": method, "train#dataloader#pin_memory": False}
    runs = [alzoo.train(small_bundle, out=tmp_path / str(len(more)), **options, **more).path for more in ({}, workers)]
    torch.testing.assert_close(*map(weights, runs))


def test_a_final_model_trains_on_everyone_and_says_so(small_bundle, cohort, tmp_path):
    outcome = alzoo.train(small_bundle, cohort=cohort, out=tmp_path / "run", epochs=1, test_fraction=0)
    assert outcome.metrics is None and "test" not in set(read_table(outcome.path / "splits.tsv")["role"])
    export = alzoo.export(model=outcome.path, out=tmp_path / "export").path
    for text in (outcome.summary, (export / "docs" / "README.md").read_text()):
        assert "no held-out result" in text


def test_overwriting_one_fold_keeps_the_others(small_bundle, cohort_dir, tmp_path):
    options = {"cohort": cohort_dir, "out": tmp_path, "epochs": 1}
    alzoo.train(small_bundle, **options)
    before = [path.stat().st_mtime_ns for path in sorted(tmp_path.glob("folds/*.pt"))]
    with pytest.raises(AlzooError, match="replaces that fold alone"):
        alzoo.train(small_bundle, fold=1, overwrite=True, seed=1, **options)
    alzoo.train(small_bundle, fold=1, overwrite=True, **options)
    after = [path.stat().st_mtime_ns for path in sorted(tmp_path.glob("folds/*.pt"))]
    assert [one == other for one, other in zip(before, after, strict=True)] == [True, False, True]
    alzoo.train(small_bundle, folds=1, overwrite=True, **options)
    assert [path.name for path in tmp_path.glob("folds/*.pt")] == ["fold0.pt"]


def test_a_run_is_not_replaced_by_a_training_that_reads_it(small_bundle, cohort_dir, tmp_path):
    options = {"out": tmp_path, "epochs": 1, "folds": 1, "overwrite": True}
    alzoo.train(small_bundle, cohort=cohort_dir, **options)
    for reads in ({"cohort": tmp_path / "splits.tsv"}, {"cohort": cohort_dir, "init": tmp_path}):
        with pytest.raises(AlzooError, match="is an input of this command"):
            alzoo.train(small_bundle, **reads, **options)


@pytest.mark.parametrize("name", ["LICENSE", "docs/README.md", "splits.tsv", "tables/metrics.tsv"])
def test_the_users_files_are_never_replaced(name, small_bundle, cohort_dir, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(AlzooError, match="is in the way"):
        alzoo.train(small_bundle, cohort=cohort_dir, out=tmp_path, epochs=1, folds=1, overwrite=True)
    assert (tmp_path / name).read_text() == "mine"


def test_yee_trains_on_stable_people_and_tests_each_once(trained, cohort):
    run = trained("yee2021")
    splits, held_out = read_table(run / "splits.tsv"), read_cohort(run / "predictions.tsv")
    assert set(splits["subgroup"]) == {"sNC", "sDAT"}
    assert sorted(held_out["image"]) == sorted(cohort.query("subgroup in ['sNC', 'sDAT']")["image"])
    assert splits.groupby(["fold", "participant_id"])["role"].nunique().max() == 1
    assert len(read_table(run / "left_out.tsv")) == len(cohort) - len(held_out)


def test_class_weights_are_the_papers_for_its_participant_counts():
    rows = [{"participant_id": f"n{n}", "label": 0} for n in range(423)] * 4
    rows += [{"participant_id": f"d{n}", "label": 1} for n in range(330)]
    loss = weighted_by_class(loss=torch.nn.CrossEntropyLoss(), rows=rows, num_classes=2, device="cpu")
    assert loss.weight.tolist() == pytest.approx([330 / 753, 423 / 753])


def test_the_weights_kept_are_those_of_the_best_validation_epoch(small_bundle, cohort, tmp_path):
    # With labels that the images do not predict, later epochs validate worse.
    coin = {person: "ab"[index // 2 % 2] for index, person in enumerate(cohort["participant_id"].unique())}
    table = saved(cohort.assign(coin=cohort["participant_id"].map(coin)), tmp_path)
    alzoo.train(small_bundle, cohort=table, out=tmp_path, label="coin", epochs=6, fold=0)
    losses = read_table(tmp_path / "history.tsv")["val_loss"].astype(float)
    assert losses.iloc[-1] - losses.min() > 0.05
    predictor, rows = Predictor.load(tmp_path), read_cohort(tmp_path / "splits.tsv")
    validation = rows.query("fold == '0' and role == 'validation'")
    right = [predictor.predict(row.image).probabilities[row.target] for row in validation.itertuples()]
    assert -torch.tensor(right).log().mean().item() == pytest.approx(losses.min(), abs=5e-3)


def test_folds_run_as_separate_jobs_join_into_the_same_ensemble(small_bundle, cohort_dir, tmp_path):
    alzoo.train(small_bundle, cohort=cohort_dir, out=tmp_path / "whole", epochs=1)
    for fold in (2, 0, 1):
        alzoo.train(small_bundle, cohort=cohort_dir, out=tmp_path / "jobs", epochs=1, fold=fold)
    torch.testing.assert_close(weights(tmp_path / "jobs"), weights(tmp_path / "whole"), atol=0, rtol=0)
    assert len(Predictor.load(tmp_path / "jobs").network.members) == 3


def test_a_run_is_never_mixed_with_or_replaced_by_another_unasked(small_bundle, cohort, cohort_dir, tmp_path):
    run, options = tmp_path / "run", {"epochs": 1, "fold": 0}
    alzoo.train(small_bundle, cohort=cohort_dir, out=run, **options)
    before = weights(run)
    with pytest.raises(AlzooError, match="--seed was 0, now 1"):
        alzoo.train(small_bundle, cohort=cohort_dir, out=run, seed=1, **options)
    with pytest.raises(AlzooError, match="the cohort changed"):
        alzoo.train(small_bundle, cohort=saved(cohort.query("subgroup != 'eDAT'")[1:], tmp_path), out=run, **options)
    alzoo.train(small_bundle, cohort=cohort[::-1], out=run, **options)  # the same cohort
    shutil.rmtree(run / "folds")
    with pytest.raises(AlzooError, match="already exists"):
        alzoo.train(small_bundle, cohort=cohort_dir, out=run, **options)
    torch.testing.assert_close(weights(run), before)
    alzoo.train(small_bundle, cohort=cohort_dir, out=run, seed=1, overwrite=True, **options)
    assert json.loads((run / "configs" / "train.json").read_text())["seed"] == 1


def test_a_class_too_small_for_the_folds_is_refused_before_any_scan_is_read(tmp_path):
    table = pd.DataFrame({"participant_id": list("abcdefgh"), "diagnosis": ["NC"] * 6 + ["DAT"] * 2})
    table["image"] = [str(tmp_path / f"{name}.nii") for name in table["participant_id"]]
    with pytest.raises(AlzooError, match=r"DAT has 2 usable participants.*needs 5"):
        alzoo.train("yee2021", cohort=saved(table, tmp_path), out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_copies_join_two_ids_and_bad_scans_are_listed(small_bundle, cohort, tmp_path):
    stable = cohort.query("subgroup in ['sNC', 'sDAT']")
    first, second = stable[stable.duplicated("participant_id", keep=False)].iloc[:2].index
    original = cohort.loc[first, "participant_id"]
    with gzip.open(cohort.loc[first, "image"]) as packed:
        (tmp_path / "unpacked.nii").write_bytes(packed.read())
    cohort.loc[second, "participant_id"] = "alias"
    copy = cohort.loc[[first]].assign(image=str(tmp_path / "unpacked.nii"), participant_id="alias")
    missing = cohort.loc[[first]].assign(image=str(tmp_path / "missing.nii"))
    table = saved(pd.concat([cohort, copy, missing]), tmp_path)
    outcome = alzoo.train(small_bundle, cohort=table, out=tmp_path / "run", epochs=1, fold=0)
    assert outcome.exit_status == 1 and "missing.nii" in outcome.refused[0]
    left_out = read_table(tmp_path / "run" / "left_out.tsv").set_index("image")["reason"]
    assert left_out["../unpacked.nii"].startswith("The same image as")
    splits = read_table(tmp_path / "run" / "splits.tsv")
    both = splits[splits["participant_id"].isin([original, "alias"])]
    assert both["participant_id"].nunique() == 2 and both.groupby("fold")["role"].nunique().max() == 1


def test_a_split_by_image_says_how_many_test_participants_were_trained_on(small_bundle, cohort_dir, tmp_path):
    outcome = alzoo.train(small_bundle, cohort=cohort_dir, out=tmp_path / "run", epochs=1, folds=1, split="image")
    splits = read_table(tmp_path / "run" / "splits.tsv")
    tested, trained = (set(splits.query(f"role == '{role}'")["participant_id"]) for role in ("test", "train"))
    assert tested & trained
    sentence = f"{len(tested & trained)} of {len(tested)} test participants were also trained on"
    scores = alzoo.predict(outcome.table["image"][0], model=tmp_path / "run", out=tmp_path / "scores")
    files = ["predictions.tsv", "metrics.json", "report.html", "docs/README.md", "configs/metadata.json"]
    for text in (outcome.summary, scores.summary, *((tmp_path / "run" / name).read_text() for name in files)):
        assert sentence in text


def test_labels_that_look_like_config_syntax_stay_text(small_bundle, cohort, tmp_path):
    cohort["%group"] = cohort["diagnosis"].map({"NC": "@home", "DAT": "$1/0"}).fillna("")
    run = alzoo.train(
        small_bundle, cohort=saved(cohort, tmp_path), out=tmp_path / "@run", label="%group", epochs=1, fold=0
    )
    assert list(Predictor.load(run.path).predict(cohort["image"][0]).probabilities) == ["$1/0", "@home"]
    assert "not dementia scores" in run.summary
