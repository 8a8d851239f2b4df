"""A stock part in a bundle does what its own documentation says, whichever command runs the config."""

import shutil
import subprocess
from pathlib import Path

import monai.bundle
import numpy as np
import pytest
import torch
from ignite.engine import Events
from ignite.metrics import Metric

import alzoo
from alzoo import AlzooError
from alzoo.cohorts import read_cohort
from alzoo.errors import user_error
from alzoo.exporting import converting
from alzoo.files import read_json, write_json
from alzoo.record import TrainingRecord
from alzoo.scoring import Predictor
from alzoo.tables import read_table

ROOT = Path(__file__).parents[2]
ONE_FOLD = {"folds": 1, "epochs": 2}


class Watcher:
    """A handler that notes each sample that its engine is given, and the metrics after each epoch."""

    def __init__(self, log, fold, stop_at=None):
        self.log, self.fold, self.stop_at = log, fold, stop_at

    def attach(self, engine):
        engine.add_event_handler(Events.ITERATION_COMPLETED, self.note)
        engine.add_event_handler(
            Events.EPOCH_COMPLETED, lambda: self.log.append(("metrics", dict(engine.state.metrics)))
        )

    def note(self, engine):
        if engine.state.epoch == self.stop_at and not self.log.stopped:
            self.log.stopped = True
            raise KeyboardInterrupt
        for item in engine.state.batch:
            sample = {"fold": self.fold, "epoch": engine.state.epoch, "sum": float(item["image"].double().sum())}
            self.log.append(("sample", item | sample))


class Log(list):
    stopped = False

    def of(self, kind):
        return [content for name, content in self if name == kind]


@pytest.fixture
def watch(monkeypatch):
    """`watch(name)` gives a log, and the config of a handler that fills it."""

    def make(name, **options):
        log = Log()
        monkeypatch.setattr(alzoo, name, lambda fold: Watcher(log, fold, **options), raising=False)
        return log, {"_target_": f"alzoo.{name}", "fold": "@fold"}

    return make


@pytest.fixture(params=["alzoo", "monai.bundle"])
def train(request, small_bundle, cohort_dir, tmp_path):
    """`train(overlay, name)` trains the small bundle into a folder of that name, through one of the two commands."""

    def run(overlay, name="run"):
        write_json(recipe := tmp_path / "overlay.json", overlay)
        if request.param == "alzoo":
            return alzoo.train(small_bundle, cohort=cohort_dir, out=tmp_path / name, recipe=recipe).path
        if not (root := tmp_path / name).exists():
            shutil.copytree(small_bundle, root)
        monai_run(root, "train", recipe, dataset_dir=str(cohort_dir))
        return root

    return run


def monai_run(root, name, *overlays, **flags):
    files = [str(path) for path in (root / "configs" / f"{name}.json", *overlays)]
    try:
        monai.bundle.run(config_file=files, logging_file=False, **{"bundle_root": str(root)} | flags)
    except RuntimeError as error:
        raise user_error(error) or error from None


def assert_scores_as_it_was_tested(run, tmp_path):
    held_out = read_cohort(run / "predictions.tsv")[:3]
    monai_run(run, "inference", dataset_dir=held_out["image"].tolist(), output_dir=str(tmp_path / "monai"))
    by_alzoo = alzoo.predict(*held_out["image"], model=run, out=tmp_path / "alzoo").table
    for table in (by_alzoo, read_table(tmp_path / "monai" / "predictions.tsv")):
        np.testing.assert_allclose(table["p_DAT"].astype(float), held_out["p_DAT"].astype(float), atol=2e-3)


def steps(bundle):
    return read_json(bundle / "configs" / "train.json")["preprocessing"]["transforms"]


def weights(run):
    return torch.load(run / "models" / "model.pt")


STOCK = {
    "resnet10": {"spatial_dims": 3, "n_input_channels": 1, "num_classes": "@num_classes", "widen_factor": 0.125},
    "DenseNet121": {"spatial_dims": 3, "in_channels": 1, "out_channels": "@num_classes", "_mode_": "callable"}
    | {"block_config": [1, 1], "growth_rate": 4, "init_features": 4},
    "ViT": {"in_channels": 1, "img_size": [31, 37, 31], "patch_size": 10, "classification": True, "num_classes": 2}
    | {"hidden_size": 16, "mlp_dim": 16, "num_layers": 1, "num_heads": 2},
}


@pytest.mark.parametrize("name", STOCK)
def test_a_stock_network_trains_scores_and_exports(name, train, tmp_path):
    run = train({"member": {"_target_": name, **STOCK[name]}, "folds": 1, "epochs": 1})
    assert_scores_as_it_was_tested(run, tmp_path)
    export = alzoo.export(model=run, out=tmp_path / "export").path
    prediction = Predictor.load(run).predict(read_cohort(run / "predictions.tsv")["image"][0])
    exported = converting.run_onnx(export / "models" / "model.onnx", prediction.image.as_tensor()[None])
    assert exported[0, 1] == pytest.approx(prediction.probabilities["DAT"], abs=1e-4)
    for path in ("docs/README.md", "report.html"):
        assert name in (run / path).read_text(encoding="utf-8")
    assert "Classifier(" not in (export / "docs" / "README.md").read_text()


def test_a_bare_network_def_is_pointed_to_member(train):
    with pytest.raises(AlzooError, match="Put your own network in member"):
        train({"network_def": {"_target_": "resnet10", **STOCK["resnet10"]}})


@pytest.mark.parametrize(
    ("member", "message"),
    [
        ({"_target_": "resnet11"}, "Cannot locate class or function path: 'resnet11'"),
        ({"_target_": "resnet10", "spatial_dim": 3}, "resnet10 cannot be built: .*spatial_dim"),
        ({"_target_": "resnet10", "num_classes": "@n_classes"}, "@n_classes` is not defined"),
    ],
)
def test_a_part_that_cannot_be_built_is_named(train, member, message):
    with pytest.raises(AlzooError, match=message):
        train({"member": member})


def test_inference_follows_an_edited_intensity_transform(train, small_bundle, tmp_path):
    edited = [*steps(small_bundle)[:-1], {"_target_": "NormalizeIntensityd", "keys": "image", "divisor": "@divisor"}]
    run = train({"preprocessing#transforms": edited, "divisor": -20.0, **ONE_FOLD})
    assert_scores_as_it_was_tested(run, tmp_path)
    assert "NormalizeIntensityd" in (run / "docs" / "README.md").read_text()
    config = read_json(run / "configs" / "inference.json")
    write_json(
        run / "configs" / "inference.json",
        config | {"preprocessing": config["preprocessing"] | {"transforms": steps(small_bundle)}},
    )
    with pytest.raises(AlzooError, match="trained with another preprocessing"):
        Predictor.load(run)
    with pytest.raises(AlzooError, match="trained with another preprocessing"):
        monai_run(run, "inference", dataset_dir="scan.nii")


NOISE = {"_target_": "RandGaussianNoised", "keys": "image", "prob": 1.0}
RANDOM = {
    "augmentation": lambda steps: {
        "+augmentation": [
            NOISE,
            {"_target_": "RandAffined", "keys": "image", "prob": 1.0, "rotate_range": 0.1},
            {"_target_": "RandBiasFieldd", "keys": "image", "prob": 1.0},
        ]
    },
    "preprocessing": lambda steps: {"preprocessing#transforms": [*steps[:-1], NOISE | {"std": 5.0}, steps[-1]]},
    "train#preprocessing": lambda steps: {
        "train#preprocessing": {"_target_": "Compose", "transforms": ["@preprocessing", NOISE]},
        "train#dataset#_target_": "CacheDataset",
    },
}


@pytest.mark.parametrize("place", RANDOM)
def test_random_transforms_are_drawn_anew_for_training_only_and_resume(place, train, small_bundle, watch, tmp_path):
    (trained, on_train), (validated, on_validation) = watch("on_train", stop_at=2), watch("on_validation")
    overlay = {
        **RANDOM[place](steps(small_bundle)),
        "+train#handlers": [on_train],
        "+validate#handlers": [on_validation],
    }
    with pytest.raises(KeyboardInterrupt):
        train(overlay | ONE_FOLD)
    run = train(overlay | ONE_FOLD)
    sums = [
        [{round(s["sum"], 2) for s in log.of("sample") if s["epoch"] == n} for n in (1, 2)]
        for log in (trained, validated)
    ]
    assert sums[0][0] and not sums[0][0] & sums[0][1]
    assert sums[1][0] == sums[1][1] != set()
    torch.testing.assert_close(weights(run), weights(train(overlay | ONE_FOLD, "unbroken")), atol=0, rtol=0)
    assert_scores_as_it_was_tested(run, tmp_path)


def test_each_fold_has_its_own_rows_and_handlers_and_none_sees_the_test_rows(train, watch, tmp_path):
    (trained, on_train), (validated, on_validation) = watch("on_train"), watch("on_validation")
    saver = {"_target_": "CheckpointSaver", "save_dir": f"$'{tmp_path.as_posix()}/saved' + str(@fold)"}
    saver |= {"save_dict": {"model": "@network"}, "save_key_metric": True, "key_metric_filename": "best.pt"}
    stats = {"_target_": "StatsHandler", "output_transform": "$monai.handlers.from_engine(['loss'], first=True)"}
    overlay = {"train#dataset#_target_": "CacheDataset", "train#dataset#progress": False, "epochs": 1}
    run = train(overlay | {"+train#handlers": [on_train, stats], "validate#handlers": [on_validation, saver]})
    splits = read_table(run / "splits.tsv")
    for log, role in ((trained, "train"), (validated, "validation")):
        expected = splits[splits["role"] == role]
        found = sorted(
            (str(sample["fold"]), sample["participant_id"], sample["subgroup"]) for sample in log.of("sample")
        )
        assert found == sorted(expected[["fold", "participant_id", "subgroup"]].itertuples(index=False, name=None))
    for fold in range(3):
        saved = torch.load(tmp_path / f"saved{fold}" / "best.pt")
        torch.testing.assert_close(saved, {key: weights(run)[f"members.{fold}.{key}"] for key in saved})


@pytest.mark.parametrize("trainer", [{}, {"trainer": "@train#trainer"}])
def test_early_stopping_ends_each_fold(train, trainer):
    stop = {"_target_": "EarlyStopHandler", "patience": 1, "score_function": "$lambda engine: 0.0", **trainer}
    history = read_table(train({"+validate#handlers": [stop], "epochs": 5, "folds": 2}) / "history.tsv")
    assert history[["fold", "epoch"]].to_numpy().tolist() == [["0", "1"], ["0", "2"], ["1", "1"], ["1", "2"]]


def test_the_train_handlers_can_be_replaced(train, watch):
    log, handler = watch("on_train")
    run = train({"train#handlers": [handler], **ONE_FOLD})
    assert len(log.of("metrics")) == 2 and "last epoch" in TrainingRecord.load(run).methods


class Falling(Metric):
    value = 0

    def reset(self):
        self.value -= 1

    def update(self, output):
        pass

    def compute(self):
        return self.value


def test_stock_metrics_are_computed_and_the_key_metric_picks_the_epoch(train, watch, tmp_path, monkeypatch):
    monkeypatch.setattr(alzoo, "Falling", Falling, raising=False)
    log, handler = watch("on_validation")
    read = "$monai.handlers.from_engine(['pred', 'label'])"
    postprocessing = [
        {"_target_": "Activationsd", "keys": "pred", "softmax": True},
        {"_target_": "AsDiscreted", "keys": "label", "to_onehot": 2},
    ]
    classes = "$lambda items: ([item['pred'] for item in items], [item['label'].argmax() for item in items])"
    saver = {"_target_": "CheckpointSaver", "save_dir": str(tmp_path), "save_dict": {"model": "@network"}}
    run = train(
        {
            "validate#postprocessing": {"_target_": "Compose", "transforms": postprocessing},
            # It falls with each epoch, so the first is best whatever the loss does.
            "validate#key_metric": {"falling": {"_target_": "alzoo.Falling"}},
            "validate#additional_metrics": {
                "roc": {"_target_": "ROCAUC", "output_transform": read},
                "right": {"_target_": "ignite.metrics.Accuracy", "output_transform": classes},
            },
            "validate#handlers": [handler, saver | {"save_interval": 1}],
            "folds": 1,
            "epochs": 3,
        }
    )
    history = read_table(run / "history.tsv")
    for name, column in (("roc", "val_auc"), ("right", "val_accuracy")):
        assert [metrics[name] for metrics in log.of("metrics")] == pytest.approx(history[column].astype(float).tolist())
    first = torch.load(tmp_path / "model_epoch=1.pt")
    torch.testing.assert_close(first, {key: weights(run)[f"members.0.{key}"] for key in first})


@pytest.mark.parametrize(
    "change",
    [
        {"weigh_classes": True},
        {"augmentation": []},
        {"loss#label_smoothing": 0.1},
        {"train#dataloader#drop_last": True},
    ],
)
def test_any_change_of_the_config_is_refused_against_old_weights(train, change):
    train({"folds": 1, "epochs": 1})
    with pytest.raises(AlzooError, match=f"holds another training: --{next(iter(change)).split('#')[0]}"):
        train({"folds": 1, "epochs": 1, **change})


@pytest.fixture(scope="module")
def run(small_bundle, cohort_dir, tmp_path_factory):
    return alzoo.train(small_bundle, cohort=cohort_dir, out=tmp_path_factory.mktemp("run"), **ONE_FOLD).path


def test_inference_postprocessing_and_handlers_get_the_predictions(run, cohort_dir, tmp_path):
    scans = [*map(str, sorted(cohort_dir.rglob("*.nii.gz"))[:3]), str(tmp_path / "absent.nii")]
    saver = {
        "_target_": "ClassificationSaver",
        "output_dir": "@output_dir",
        "batch_transform": "$lambda batch: [item['image'].meta for item in batch]",
        "output_transform": "$monai.handlers.from_engine(['pred'])",
    }
    halve = {"_target_": "Lambdad", "keys": "pred", "func": "$lambda pred: pred / 2"}
    monai_run(run, "inference", dataset_dir=scans, output_dir=str(tmp_path), handlers=[saver], postprocessing=halve)
    saved = [line.split(",") for line in (tmp_path / "predictions.csv").read_text().splitlines()]
    assert [line[0] for line in saved] == scans[:3]
    expected = read_table(tmp_path / "predictions.tsv")["p_DAT"][:3].astype(float) / 2
    np.testing.assert_allclose([float(line[2]) for line in saved], expected, atol=1e-6)


def test_flags_under_monai_are_refused_or_read_as_meant(small_bundle, cohort_dir, tmp_path):
    root, cohort = shutil.copytree(small_bundle, tmp_path / "run"), shutil.copytree(cohort_dir, tmp_path / "study#5")
    for flag, message in (
        ({"epcohs": 1}, "Did you mean --epochs"),
        ({"train#handler": []}, "train#handlers"),
        ({"skull": "no"}, "True or False"),
    ):
        with pytest.raises(AlzooError, match=message):
            monai_run(root, "train", dataset_dir=str(cohort), **flag)
    monai_run(root, "train", dataset_dir=str(cohort), prepared="false", weigh_classes="true", folds=1, epochs=1)
    config = read_json(root / "models" / "train.json")
    assert (config["prepared"], config["weigh_classes"]) == (False, True)
    assert (root / "configs" / "train.json").read_bytes() == (small_bundle / "configs" / "train.json").read_bytes()


def test_training_in_a_checkouts_own_bundle_leaves_git_clean(small_bundle, cohort_dir, tmp_path, monkeypatch):
    root = shutil.copytree(small_bundle, tmp_path / "checkout" / "bundles" / small_bundle.name)
    (tmp_path / "checkout" / "configs").mkdir()
    for path in (".gitignore", "configs/assemble.py"):
        shutil.copy(ROOT / path, tmp_path / "checkout" / path)
    monkeypatch.chdir(root)
    subprocess.run("git init -q ../.. && git add -A ../..", shell=True, check=True)
    edited = [*steps(root)[:-1], {"_target_": "ScaleIntensityd", "keys": "image", "minv": 3.0, "maxv": -3.0}]
    monai_run(root, "train", dataset_dir=str(cohort_dir), **ONE_FOLD, **{"preprocessing#transforms": edited})
    assert_scores_as_it_was_tested(root, tmp_path)
    status = subprocess.run(["git", "status", "--porcelain"], capture_output=True, text=True, check=True).stdout
    assert {line[:2] for line in status.splitlines()} == {"A "}
    assert "2 epochs" in (root / "models" / "README.md").read_text()


def test_a_bundles_own_code_travels_with_its_runs_and_exports(small_bundle, cohort_dir, tmp_path):
    source = shutil.copytree(small_bundle, tmp_path / "mine")
    (source / "scripts").mkdir()
    (source / "scripts" / "net.py").write_text(
        "from torch import nn\ndef tiny():\n    return nn.Sequential(nn.Flatten(), nn.Linear(31 * 37 * 31, 2))\n"
    )
    member = {"_target_": "scripts.net.tiny"}
    run = alzoo.train(source, cohort=cohort_dir, out=tmp_path / "run", member=member, folds=1, epochs=1).path
    export = alzoo.export(model=run, out=tmp_path / "export").path
    for folder in (source, run):
        shutil.rmtree(folder)
    assert isinstance(Predictor.load(export).network.members[0], torch.nn.Sequential)
