"""``alzoo download`` and the bundle qiu2022. Random weights in the authors' format stand in for theirs."""

import hashlib
import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import monai.bundle
import numpy as np
import pytest
import torch
import yaml
from torch.nn import functional

import alzoo
from alzoo.bundle.folders import shipped_bundles
from alzoo.cohorts import read_cohort
from alzoo.errors import AlzooError, ScanRefused
from alzoo.explain import LogOdds, healthy_reference, integrated_gradients
from alzoo.explain.attribution import density_in_mni
from alzoo.imaging.writing import write_scan
from alzoo.networks import CognitionNet
from alzoo.scoring import Predictor
from alzoo.tables import read_table
from tests.explain.atrophy import patient, values_in
from tests.explain.test_attribution import integral, log_odds_of
from tests.imaging import heads

SHIPPED = shipped_bundles()["qiu2022"]
PUBLISHED = yaml.safe_load((SHIPPED / "configs" / "published.yaml").read_bytes())
FOLD = PUBLISHED["members"][0]


def authors_score(image, backbone, head):
    """The network as its authors define it, on the whole input."""
    for block, stride, window in (("block1", 2, 3), ("block2", 1, 2), ("block3", 1, 2), ("block4", 1, 2)):
        pooled = functional.max_pool3d(
            functional.conv3d(image, backbone[f"{block}.conv.weight"], None, stride), window, 2
        )
        norm = (backbone[f"{block}.BN.{name}"] for name in ("running_mean", "running_var", "weight", "bias"))
        image = functional.leaky_relu(functional.batch_norm(pooled, *norm))
    hidden = functional.leaky_relu(functional.linear(image.flatten(1), head["dense1.1.weight"], head["dense1.1.bias"]))
    return functional.linear(hidden, head["dense2.2.weight"], head["dense2.2.bias"]).item()


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """One fold's files, under the authors' paths."""
    torch.manual_seed(0)
    folder, nn, backbone = tmp_path_factory.mktemp("source"), torch.nn, torch.nn.ModuleDict()
    for number, sizes in enumerate([(1, 20, 7), (20, 40, 4), (40, 80, 3), (80, 160, 3)], 1):
        backbone[f"block{number}"] = nn.ModuleDict(
            {"conv": nn.Conv3d(*sizes, bias=False), "BN": nn.BatchNorm3d(sizes[1])}
        )
        for tensor in list(backbone[f"block{number}"]["BN"].state_dict().values())[:4]:
            tensor += 0.2 * torch.rand_like(tensor)
    layers = {"dense1": {"1": nn.Linear(5760, 100)}, "dense2": {"2": nn.Linear(100, 1)}}
    head = nn.ModuleDict({name: nn.ModuleDict(layer) for name, layer in layers.items()})
    (folder / FOLD["files"]["head"]).parent.mkdir(parents=True)
    for name, network in (("backbone", backbone), ("head", head)):
        torch.save(network.state_dict(), folder / FOLD["files"][name])
    return folder


class Mirror(SimpleHTTPRequestHandler):
    def copyfile(self, file, stream):
        content = file.read()
        stream.write({"": content, "dropped": content[:1000], "altered": content[::-1]}[self.path.partition("?")[2]])

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def bundle_at(source, tmp_path_factory):
    """Makes a copy of the bundle with one fold, whose files come from a server on this machine."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Mirror, directory=source))
    threading.Thread(target=server.serve_forever, daemon=True).start()

    def make(ending=""):
        bundle = shutil.copytree(SHIPPED, tmp_path_factory.mktemp("bundle") / SHIPPED.name)
        files = [
            {
                "path": path,
                "url": f"http://127.0.0.1:{server.server_port}/{path}{ending if name == 'head' else ''}",
                "hash_val": hashlib.sha256((source / path).read_bytes()).hexdigest(),
                "hash_type": "sha256",
            }
            for name, path in FOLD["files"].items()
        ]
        (bundle / "large_files.yml").write_text(yaml.safe_dump({"large_files": files}))
        (bundle / "configs" / "published.yaml").write_text(yaml.safe_dump(PUBLISHED | {"members": [FOLD]}))
        return bundle

    with pytest.MonkeyPatch.context() as patch, server:
        patch.setenv("no_proxy", "127.0.0.1")
        yield make
        server.shutdown()


@pytest.fixture(scope="module")
def run(bundle_at, tmp_path_factory):
    return alzoo.download(bundle_at(), out=tmp_path_factory.mktemp("run") / "qiu").path


@pytest.fixture(scope="module")
def predictor(run):
    return Predictor.load(run)


@pytest.fixture(scope="module")
def prediction(predictor):
    return predictor.predict(patient(0))


@pytest.mark.parametrize(
    ("ending", "cause"), [("?altered", "not the published file"), ("?dropped", "broke off"), (".gone", "404")]
)
def test_a_failed_download_is_explained_and_leaves_nothing(bundle_at, tmp_path, ending, cause):
    with pytest.raises(AlzooError, match=f"COG_58.pth.*{cause}.*--source DIR"):
        alzoo.download(bundle_at(ending), out=tmp_path / "qiu")
    assert not (tmp_path / "qiu").exists()


def test_source_needs_no_server_and_is_checked_too(bundle_at, source, run, tmp_path):
    bundle, out = bundle_at(".gone"), tmp_path / "qiu"
    alzoo.download(bundle, out=out, source=source)
    with pytest.raises(AlzooError, match="--overwrite"):
        alzoo.download(bundle, out=out, source=source)
    with pytest.raises(AlzooError, match=r"backbone_58.pth cannot be read"):
        alzoo.download(bundle, out=out, source=tmp_path, overwrite=True)
    with pytest.raises(AlzooError, match="not the published file"):
        alzoo.download("qiu2022", out=out, source=source, overwrite=True)
    torch.testing.assert_close(*(torch.load(root / "models" / "model.pt") for root in (out, run)), atol=0, rtol=0)


def test_a_bundle_without_published_weights_names_those_that_have_them(tmp_path):
    with pytest.raises(AlzooError, match=r"no published weights.*qiu2022"):
        alzoo.download("yee2021", out=tmp_path)


def test_the_score_is_the_authors_and_the_probability_follows_from_it(source, prediction):
    tensors = {name: torch.load(source / path) for name, path in FOLD["files"].items()}
    score = authors_score(prediction.image.as_tensor()[None], **tensors)
    assert prediction.extras == {"cognition_score": pytest.approx(score, abs=1e-4)}
    assert prediction.probabilities["DAT"] == pytest.approx(1 / (1 + np.exp(3.96 - 4.79 * score)), rel=1e-3)


def test_the_input_is_a_brain_on_fsls_grid_with_a_mean_of_one(prediction):
    image = prediction.image[0].numpy()
    assert image.shape == (182, 218, 182) and image.mean() == pytest.approx(1, abs=1e-3) and image.max() <= 8
    assert (image > 0).sum() == pytest.approx(1_827_000, rel=0.02)  # the volume of FSL's MNI152_T1_1mm_brain
    in_mni = np.linalg.solve(prediction.image.meta["mni_to_scan_affine"], prediction.image.affine.numpy())
    np.testing.assert_allclose(in_mni @ (10, 126, 72, 1), (80, 0, 0, 1), atol=1)


def test_stripped_brains_are_refused(predictor, cohort_dir, tmp_path):
    with pytest.raises(ScanRefused, match="skull-stripped"):
        predictor.predict(heads.stripped(heads.template_head(), heads.MNI))
    with pytest.raises(AlzooError, match="fluid in its sulci"):
        alzoo.train("qiu2022", cohort=cohort_dir, out=tmp_path, skull=False)


def test_monai_runs_and_loads_the_run_which_says_whose_it_is(run, prediction, tmp_path):
    write_scan(patient(0), tmp_path / "t1.nii")
    places = {"bundle_root": str(run), "dataset_dir": str(tmp_path / "t1.nii"), "output_dir": str(tmp_path / "out")}
    monai.bundle.run(config_file=str(run / "configs" / "inference.json"), logging_file=False, **places)
    [row] = read_table(tmp_path / "out" / "predictions.tsv").to_dict("records")
    assert float(row["cognition_score"]) == pytest.approx(prediction.extras["cognition_score"], abs=1e-3)
    assert all(words in row["caveat"] for words in ("Qiu et al.", "any cause", "preprocessing", "half", "NACC"))
    loaded = monai.bundle.load(run.name, bundle_dir=run.parent, device="cpu")
    with torch.no_grad():
        assert loaded(prediction.image.as_tensor()[None])[0, 1].item() == pytest.approx(float(row["p_DAT"]), abs=1e-4)
    card, metadata = (run / "docs" / "README.md").read_text(), (run / "configs" / "metadata.json").read_text()
    assert "published weights" in card and "Kolachalama" in card and "0 scans" not in card + metadata


def test_the_map_adds_up_and_covers_the_hippocampus_and_amygdala(run, prediction):
    predictor = Predictor.load(run)
    network, reference = (
        predictor.network,
        healthy_reference(predictor.preprocessing, prediction.scan, prediction.image),
    )
    # Random weights give so small a difference that any map would pass, so their logits are magnified.
    gain, plain = 2 / (log_odds_of(network, prediction.image) - log_odds_of(network, reference.voxels)), network.logits
    network.logits = lambda image, members: gain * plain(image, members)
    found = integrated_gradients(LogOdds(network, prediction.image, 1, [0], gain * prediction.logits), reference)
    assert integral(found.density) == pytest.approx(2, rel=0.05)
    in_mni = density_in_mni(found.density, prediction.image.meta["mni_to_scan_affine"])
    assert (values_in(in_mni, "hippocampus", "amygdala") != 0).mean() > 0.95


def test_fine_tuning_keeps_batch_norm_and_the_credit_and_ends_the_cognition_score(run, cohort_dir, tmp_path):
    cohort = read_cohort(cohort_dir / "cohort.tsv").query("subgroup in ('sNC', 'sDAT')").groupby("subgroup").head(1)
    settings = {"epochs": 1, "folds": 1, "test_fraction": 0.0, "validation_fraction": 0.0}
    tuned = alzoo.train("qiu2022", init=run, cohort=cohort, out=tmp_path / "tuned", **settings).path
    before, after = (torch.load(root / "models" / "model.pt") for root in (run, tuned))
    assert all(torch.equal(before[name], after[name]) for name in before if "running" in name)
    assert 0 < (before["members.0.hidden.1.weight"] - after["members.0.hidden.1.weight"]).abs().max() < 1e-3
    predictor = Predictor.load(tuned)
    assert predictor.network.extras(torch.zeros(1, 2, 1), [0]) == {} and not predictor.record.overlap_known
    exported = alzoo.export(model=tuned, out=tmp_path / "exported").path
    assert "Kolachalama laboratory" in (exported / "LICENSE_WEIGHTS").read_text()
    assert "Qiu S" in (exported / "docs" / "README.md").read_text()
    assert "LICENSE_WEIGHTS" in json.loads((exported / "configs" / "metadata.json").read_text())["copyright"]


def test_batch_norm_learns_its_statistics_only_if_it_is_unfrozen():
    for frozen in (True, False):
        network = CognitionNet(num_classes=3, freeze_norm=frozen)
        assert [module.training for module in network.modules() if hasattr(module, "running_var")] == [not frozen] * 4


def test_the_real_weights_tell_a_real_patient_from_a_control(real_data, tmp_path):
    predictor = Predictor.load(alzoo.download("qiu2022", out=tmp_path, source=real_data / "qiu2022").path)
    control, ill = (predictor.predict(real_data / f"oasis1_heads/OAS1_{n}_MR1_mpr-1.nii.gz") for n in ("0354", "0179"))
    assert control.by_member[:, 1].max() < 0.5 < ill.by_member[:, 1].min()
    assert control.extras["cognition_score"] < 0.75 and ill.extras["cognition_score"] > 1.5
