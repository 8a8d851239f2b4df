import io

import numpy as np
import pytest
from PIL import Image

from alzoo.imaging.alignment import Alignment
from alzoo.reports.contact_sheet import Entry, thumbnail, write_contact_sheet
from tests.browser import open_page
from tests.imaging.heads import MNI, moved, random_motion, stripped, template_head, with_voxels


def pixels(picture):
    return np.asarray(Image.open(io.BytesIO(picture)).convert("RGB"), dtype=int)


def is_outline(rgb):
    return rgb[..., 0] - rgb[..., 2] > 25


@pytest.fixture(scope="module")
def picture():
    return thumbnail(template_head(), Alignment(MNI, MNI, 1.0))


def test_the_outline_encloses_the_brain_only_when_the_pose_is_right():
    motion = random_motion(np.random.default_rng(0), distance_mm=15)
    brain = moved(stripped(template_head(), MNI), motion)

    def brain_outside_outline(pose):
        rgb = pixels(thumbnail(brain, Alignment(pose, pose, 1.0)))
        line = is_outline(rgb)
        between = (line.cumsum(axis=0) > 0) & (line[::-1].cumsum(axis=0)[::-1] > 0)
        return ((rgb[..., 2] > 100) & ~between).sum()

    assert brain_outside_outline(motion) < brain_outside_outline(MNI) / 10


def test_the_patients_right_is_on_the_right():
    voxels = template_head().voxels.copy()
    voxels[:48] = 0
    axial = pixels(thumbnail(with_voxels(template_head(), voxels)))[:, -124:]
    assert axial[:, :55].mean() < 5 < 50 < axial[:, 70:].mean()
    assert not is_outline(axial).any()


@pytest.mark.parametrize("alignment", [Alignment(MNI, MNI, 1.0), None])
def test_the_face_is_blank_even_in_a_refused_scan(alignment):
    head = template_head()
    noise = np.random.default_rng(0).uniform(0, 0.3 * head.voxels.max(), head.voxels.shape).astype(np.float32)
    sagittal = pixels(thumbnail(with_voxels(head, head.voxels + noise), alignment))[:, :148]
    assert sagittal[110:130, 115:135].max() < 10 < sagittal[40:60, 60:80].mean()


def test_the_sheet_shows_refusals_then_the_worst_and_keeps_text_as_text(tmp_path, picture):
    entries = [
        Entry("good", picture, 0.7),
        Entry("<b>é</b>.nii", reason="<i>truncated</i>"),
        Entry("poor", picture, 0.4),
    ]
    write_contact_sheet(iter(entries), tmp_path / "sheet.html")
    with open_page(tmp_path / "sheet.html") as page:
        captions = page.locator("figcaption").all_inner_texts()
        assert captions == ["<b>é</b>.nii\n<i>truncated</i>", "poor · match 0.40", "good · match 0.70"]
        assert page.locator("img").first.evaluate("image => image.decode().then(() => image.naturalWidth)") == 396
        assert "A fault looks like" in page.inner_text("main")


def test_a_long_sheet_holds_every_scan_and_opens_with_the_worst(tmp_path, picture):
    write_contact_sheet([Entry(f"scan {n}", picture, 1 - n / 1000) for n in range(450)], tmp_path / "sheet.html")
    with open_page(tmp_path / "sheet.html") as page:
        assert page.locator("figure").count() == 450
        assert page.get_by_text("scan 449", exact=True).is_visible()
        assert not page.get_by_text("scan 0", exact=True).is_visible()
        page.get_by_text("Scans 401 to 450").click()
        assert page.get_by_text("scan 0", exact=True).is_visible()
