import base64
import dataclasses
import gzip
import io
import shutil
import subprocess

import numpy as np
import pytest
from nibabel.affines import apply_affine
from PIL import Image

from alzoo.imaging.alignment import Alignment
from alzoo.imaging.scan import Scan
from alzoo.imaging.template import load_brain_mask, load_head
from alzoo.reports.overlays import overlay_png
from alzoo.reports.viewer import viewer_data
from alzoo.scoring import Predictor
from alzoo.scoring.explaining import Explainer
from tests.browser import open_page

ID = "<img src=x onerror=alert(1)>"
ROW = {"image": "SE0002", "participant_id": ID, "date": "2020-01-31", "series": "5 MPRAGE", "trained_on": "yes"}


def mni_mm(scan):
    return apply_affine(scan.affine, np.moveaxis(np.indices(scan.voxels.shape), 0, -1))


@pytest.fixture(scope="module")
def opened(run, prediction, tmp_path_factory):
    """The page of a model with a threshold, whose Grad-CAM is a ball high on the right."""
    predictor = Predictor.load(run)
    predictor.record = dataclasses.replace(predictor.record, threshold=0.31)
    explainer = Explainer(predictor)
    explained = explainer.explain(dataclasses.replace(prediction, extras={"cognition_score": 1.25}), ROW)
    head = load_head()
    ball = np.linalg.norm(mni_mm(head) - (30, -18, 45), axis=-1) < 12
    explained.maps["grad_cam"] = Scan(ball.astype("f"), explained.alignment.rigid @ head.affine)
    path = tmp_path_factory.mktemp("page") / "scan.html"
    path.write_text(explainer.page(explained), encoding="utf-8")
    with open_page(path) as page:
        yield page


@pytest.fixture
def page(opened):
    opened.reload()
    opened.wait_for_selector("#viewer[data-ready]")
    return opened


def positions(page):
    return page.locator(".position").all_inner_texts()


def test_the_page_names_its_scan_and_model_and_gives_the_decision_in_words(page, predictor, prediction):
    assert page.inner_text("h1") == page.title() == f"Patient {ID}, 2020-01-31, series 5 MPRAGE"
    assert page.text_content("#decision") == "dementia of the Alzheimer's type (DAT)"
    for part in (
        f"{predictor.root.name} (small), weights {predictor.weights_digest[:8]}",
        f"{prediction.probabilities['DAT']:.3f}",
        "normal cognition (NC)",
        "threshold of 0.31",
        "trained on synthetic data",
        "trained on this participant",
        "Cognition score\n1.25",
        "lateral ventricle",
        "Below this scan",
    ):
        assert part in page.inner_text("main")


def test_letters_are_on_the_picture_and_each_slider_says_where_its_slice_is(page):
    for plane, letters in zip(page.locator(".plane").all(), ("PASI", "LRSI", "LRAP"), strict=True):
        box = plane.locator("canvas").bounding_box()
        places = [plane.get_by_text(letter, exact=True).bounding_box() for letter in letters]
        assert all(0 < at[k] - box[k] < box[size] for at in places for k, size in (("x", "width"), ("y", "height")))
        assert places[0]["x"] < places[1]["x"] and places[2]["y"] < places[3]["y"]
    for name, index in (("sagittal", 80), ("coronal", 72), ("axial", 78)):
        page.fill(f"[name={name}]", str(index))
    assert positions(page) == ["30.0 mm right", "18.0 mm posterior", "45.0 mm superior"]
    page.check("[value=grad_cam]")
    picture = np.asarray(Image.open(io.BytesIO(page.locator(".plane canvas").nth(1).screenshot()))).astype(int)
    centre = np.argwhere(picture[..., 0] - picture[..., 2] > 60).mean(0) / picture.shape[:2]
    assert centre == pytest.approx([1 - 78.5 / 121, 80.5 / 121], abs=0.02)
    page.press("[name=axial]", "ArrowRight")
    assert positions(page)[2] == "46.5 mm superior"


def test_another_map_keeps_the_chosen_slices(page):
    first, axial = positions(page), page.locator(".plane canvas").nth(2)
    axial.click(position={"x": 90, "y": 120})
    chosen, before = positions(page), axial.screenshot()
    assert chosen != first and "log odds per ml" in page.inner_text(".scale")
    page.check("[value=saliency]")
    assert positions(page) == chosen and axial.screenshot() != before and "peak" in page.inner_text(".scale")


def test_the_page_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    width = page.evaluate("document.documentElement.scrollWidth")
    page.set_viewport_size({"width": 1200, "height": 900})
    assert width <= 360


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler's pdftotext is not installed")
@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_the_printout_has_two_pages_and_each_names_the_scan(page, paper):
    room_for_a_history = "<section style='height: 70mm'>History</section>"
    page.evaluate(
        "(html) => document.getElementById('viewer').insertAdjacentHTML('afterend', html)", room_for_a_history
    )
    text = subprocess.run(["pdftotext", "-", "-"], input=page.pdf(format=paper), capture_output=True, check=True).stdout
    sheets = text.decode().split("\f")[:-1]
    assert len(sheets) == 2 and all("2020-01-31, series 5 MPRAGE" in sheet for sheet in sheets)


@pytest.mark.parametrize("alignment", [Alignment(np.eye(4), np.eye(4), 1.0), None])
def test_nothing_of_the_face_or_ears_reaches_a_page_or_a_picture(alignment):
    head, brain = load_head(), load_brain_mask().voxels > 0.5
    x, y, z = np.moveaxis(mni_mm(head), -1, 0)
    face = ((y > 55) & (z < -45)) | ((y > 84) & (z < 20)) | ((abs(x) > 80) & (z < -10) & (y > -55))
    heat = Scan(brain * (1 - abs(x) / 90).astype("f"), head.affine)
    changed = Scan(np.where(face & (head.voxels > 20), 0.9 * head.voxels, head.voxels), head.affine)
    lit = Scan(np.where(face, 0.5, heat.voxels).astype("f"), head.affine)

    data = viewer_data(head, {"attribution": lit}, alignment)
    packed = data["scan"], data["maps"]["attribution"]["voxels"]
    grey, levels = (np.frombuffer(gzip.decompress(base64.b64decode(text)), np.uint8) for text in packed)
    assert not grey.reshape(face.shape)[face].any() and (grey.reshape(face.shape)[brain] > 0).mean() > 0.99
    assert (levels.reshape(61, 73, 61)[face[::2, ::2, ::2]] == 127).all()
    if alignment:
        assert overlay_png(head, heat, alignment=alignment) == overlay_png(changed, heat, alignment=alignment)
