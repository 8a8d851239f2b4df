import io
import shutil

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nibabel.affines import apply_affine
from PIL import Image

import alzoo
from alzoo.explain import TITLES
from alzoo.imaging.scan import Scan
from alzoo.imaging.template import MNI_GRID, load_head
from alzoo.reports.overlays import overlay_png
from alzoo.tables import read_table
from tests.browser import open_page
from tests.explain.lesions import LESION_MM, RADIUS_MM, peaks, randomise, write_study

NEAR_MM = RADIUS_MM + 7
ID = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lesions")
    return folder, write_study(folder, n_training=16, orders=("LPI", "PIR"))


@pytest.fixture(scope="module")
def run(study):
    """The real slice network with its frozen trunk, which learns the lesion in one step."""
    settings = {"label": "group", "recipe": "frozen", "slices": 2, "span_mm": 84.0, "folds": 3}
    return alzoo.train("odusami2022", cohort=study[0], out=study[0] / "run", **settings).path


@pytest.fixture(scope="module")
def explained(study, run, tmp_path_factory):
    """The folder of one explained scan, in a job with a broken file too."""
    folder = tmp_path_factory.mktemp("explained")
    (folder / "broken.nii").write_bytes(b"not a scan")
    rows = {"image": [study[0] / "PIR.nii", folder / "broken.nii"], "participant_id": [ID, "other"]}
    pd.DataFrame(rows).to_csv(folder / "scans.csv", index=False)
    table = alzoo.predict(folder / "scans.csv", model=run, out=folder, explain=True, target="lesion").table
    assert table["explanation"].tolist() == ["explanations/0001_PIR/scan.html", ""]
    assert 0 < float(table["saliency_outside_brain"][0]) < 1
    return folder / "explanations" / "0001_PIR"


def test_the_map_finds_the_lesion_in_any_axis_order_and_random_weights_do_not(study, run, tmp_path):
    poses = study[1]
    found = pd.DataFrame(peaks(run, poses, tmp_path / "maps")).query("map == 'guided_grad_cam'")
    assert found["right"].all() and (found["mm"] < NEAR_MM).all()
    one = dict([*poses.items()][:1])
    found = pd.DataFrame(peaks(randomise(run, tmp_path / "random"), one, tmp_path / "maps"))
    assert not (found.query("map != 'saliency'")["mm"] < NEAR_MM).any()
    assert len(list(tmp_path.glob("maps/explanations/*"))) == 1  # the overwritten job's other scan is gone


def test_maps_lie_on_the_scans_own_grid_and_on_the_templates(study, explained):
    original = nib.load(study[0] / "PIR.nii")
    for name in TITLES:
        own, mni = (nib.load(explained / f"{name}{space}.nii.gz") for space in ("", "_mni"))
        assert own.shape == original.shape and mni.shape == MNI_GRID.shape
        np.testing.assert_allclose(own.affine, original.affine)
    for image, lesion_mm in ((own, apply_affine(study[1][study[0] / "PIR.nii"], LESION_MM)), (mni, LESION_MM)):
        peak = np.unravel_index(image.get_fdata().argmax(), image.shape)
        assert np.linalg.norm(apply_affine(image.affine, peak) - lesion_mm) < NEAR_MM
    regions = read_table(explained / "regions.tsv")
    assert regions["region"][0].startswith("Right") and "not dementia scores" in regions["caveat"][0]


def test_the_page_shows_the_score_and_its_viewer_works_by_keyboard(explained):
    score = float(read_table(explained.parents[1] / "predictions.tsv")["p_lesion"][0])
    with open_page(explained / "scan.html") as page:
        page.wait_for_selector("#viewer[data-ready]")
        text = page.inner_text("main")
        assert all(part in text for part in (ID, f"{score:.3f}", "3 folds", "not dementia scores", "Below this scan"))
        assert "training data" not in text
        page.keyboard.press("Tab")
        page.keyboard.press("ArrowLeft")  # round to guided Grad-CAM, which moves to its peak
        assert int(page.input_value("[name=sagittal]")) > 65
        coronal = page.locator(".plane canvas").nth(1)
        picture = np.asarray(Image.open(io.BytesIO(coronal.screenshot())).convert("RGB")).astype(int)
        rows, columns = np.nonzero(picture[..., 0] - picture[..., 2] > 100)
        assert columns.mean() > 0.55 * picture.shape[1] and rows.mean() < 0.5 * picture.shape[0]
        before = coronal.screenshot()
        for key in ("Tab", "Tab", "Tab", "Home"):
            page.keyboard.press(key)
        assert page.input_value("[name=coronal]") == "0" and coronal.screenshot() != before


def test_a_prepared_run_gets_maps_and_a_page_but_nothing_in_mni_space(study, tmp_path):
    settings = {"label": "group", "recipe": "frozen", "slices": 1, "prepared": True}
    run = alzoo.train("odusami2022", cohort=study[0], out=tmp_path / "run", **settings).path
    for name in ("predictions.tsv", "splits.tsv"):  # as in an exported bundle
        (run / name).unlink()
    scan = shutil.copy(study[0] / "1.nii", tmp_path / "$a @b.nii")
    alzoo.predict(scan, model=run, out=tmp_path / "out", explain=True, prepared=True)
    (folder,) = tmp_path.glob("out/explanations/*")
    assert {path.name for path in folder.iterdir()} == {"scan.html", "grad_cam.png", *(f"{n}.nii.gz" for n in TITLES)}
    assert "neither aligned nor checked" in (folder / "scan.html").read_text()
    with pytest.raises(alzoo.AlzooError, match="not aligned to MNI"):
        alzoo.predict(scan, model=run, out=tmp_path / "other", explain=True, prepared=True, atlas=scan)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "lesion"}, "Pass --explain"),
        ({"explain": True, "target": "DAT"}, "Use one of intact, lesion"),
        ({"explain": True, "atlas": "absent.nii"}, "absent.nii: no such file"),
    ],
)
def test_a_wrong_option_is_refused_before_any_work(study, run, tmp_path, options, message):
    with pytest.raises(alzoo.AlzooError, match=message):
        alzoo.predict(study[0] / "PIR.nii", model=run, out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_the_picture_has_the_patients_right_on_the_right():
    head = load_head()
    voxels = np.zeros_like(head.voxels)
    voxels[85:95, 78:88, 55:65] = 1
    picture = np.asarray(Image.open(io.BytesIO(overlay_png(head, Scan(voxels, head.affine))))).astype(int)
    coloured = (picture[..., 0] - picture[..., 2] > 80).any(axis=0)
    ink = (picture[len(picture) // 2, :, :3] < 255).any(axis=1)
    start, stop = np.flatnonzero(np.diff(ink))[2:4]  # the edges of the coronal plane
    assert np.flatnonzero(coloured[start:stop]).mean() / (stop - start) == pytest.approx(89.5 / 120, abs=0.02)
