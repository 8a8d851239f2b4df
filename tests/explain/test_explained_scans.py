import io

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import torch
from monai.transforms import Compose, ScaleIntensityd
from PIL import Image

import alzoo
from alzoo.cohorts import read_cohort, write_cohort
from alzoo.explain import TITLES
from alzoo.explain.attribution import voxel_volume
from alzoo.imaging.reslice import Interpolator
from alzoo.imaging.scan import Grid, Scan
from alzoo.imaging.template import MNI_GRID, load_head
from alzoo.networks import Ensemble
from alzoo.reports.overlays import overlay_png
from alzoo.scoring import Predictor
from alzoo.scoring.explaining import Explainer, ExplanationWriter
from alzoo.scoring.group_maps import GroupMapWriter
from alzoo.tables import read_table
from alzoo.transforms import LoadImageScand, ResliceUnalignedd
from alzoo.transforms.tensors import alignment_of
from tests.explain.atrophy import attribute, enrichment


def integral(path):
    image = nib.load(path)
    return image.get_fdata().sum() * voxel_volume(image.affine)


@pytest.fixture(scope="module")
def explained(run, scan_file, tmp_path_factory):
    """The row and folder of a scan saved in another axis order, from a job with a broken file too."""
    folder = tmp_path_factory.mktemp("explained")
    nib.load(scan_file).as_reoriented([[2, 1], [0, -1], [1, -1]]).to_filename(folder / "PIR.nii")
    (folder / "broken.nii").write_bytes(b"not a scan")
    table = alzoo.predict(folder / "PIR.nii", folder / "broken.nii", model=run, out=folder / "out", explain=True).table
    assert table["explanation"].tolist() == ["explanations/0001_PIR/scan.html", ""]
    return table.iloc[0], folder / "out" / "explanations" / "0001_PIR"


def test_maps_lie_on_the_scans_own_grid_and_on_the_templates_and_carry_the_caveat(explained, prediction):
    row, folder = explained
    original = nib.load(row["image"])
    for name in TITLES:
        own, mni = (nib.load(folder / f"{name}{space}.nii.gz") for space in ("", "_mni"))
        assert own.shape == original.shape and mni.shape == MNI_GRID.shape
        np.testing.assert_allclose(own.affine, original.affine)
        posed = Grid(MNI_GRID.shape, alignment_of(prediction.image).affine @ MNI_GRID.affine)
        moved = Interpolator(Scan(own.get_fdata(dtype="f"), own.affine)).on_grid(posed)
        assert np.corrcoef(moved.ravel(), mni.get_fdata().ravel())[0, 1] > 0.9
        for image in (own, mni):
            assert b"synthetic data" in image.header["descrip"].item()
            assert f"{TITLES[name]} for DAT".encode() in image.header.extensions[0].get_content()
    assert 0 < float(row["saliency_outside_brain"]) < 1


def test_the_saved_attribution_adds_up_and_its_regions_are_the_atrophied_ones(explained):
    row, folder = explained
    assert float(row["attribution_sum"]) == pytest.approx(float(row["log_odds_difference"]), rel=0.05)
    assert integral(folder / "attribution.nii.gz") == pytest.approx(float(row["attribution_sum"]), rel=0.03)
    in_mni = folder / "attribution_mni.nii.gz"  # its box holds less of the air around the head
    assert integral(in_mni) == pytest.approx(float(row["attribution_sum"]), rel=0.1)
    assert enrichment(Scan(nib.load(in_mni).get_fdata(dtype="f"), MNI_GRID.affine)) > 2
    regions = read_table(folder / "regions.tsv")
    assert regions["attribution"].astype(float).is_monotonic_decreasing
    assert regions["region"][:4].str.contains("lateral ventricle").any() and "synthetic" in regions["caveat"][0]


@pytest.fixture(scope="module")
def unaligned(run, prediction):
    """The run as if it took prepared images, and its score of one."""
    predictor = Predictor.load(run)
    steps = LoadImageScand("image"), ResliceUnalignedd("image", spacing_mm=6), ScaleIntensityd("image")
    predictor.preprocessing = Compose(steps)
    head = load_head()
    return predictor, predictor.predict(Scan(np.pad(head.voxels, ((1, 2),) * 3) ** 2, head.affine))


def test_a_prepared_image_gets_maps_and_a_page_but_nothing_in_mni_space(unaligned, tmp_path):
    predictor, prediction = unaligned
    page = (
        tmp_path
        / ExplanationWriter(predictor=predictor, output_dir=tmp_path)(0, {"image": "$a @b.nii"}, prediction)[
            "explanation"
        ]
    )
    expected = {"scan.html", "attribution.png", "grad_cam.png", *(f"{name}.nii.gz" for name in TITLES)}
    assert {path.name for path in page.parent.iterdir()} == expected
    assert "neither aligned nor checked" in page.read_text(encoding="utf-8")


def test_an_atlas_is_refused_for_a_prepared_run(run, scan_file):
    predictor = Predictor.load(run)
    predictor.record.input_settings["prepared"] = True
    with pytest.raises(alzoo.AlzooError, match="not aligned to MNI"):
        Explainer(predictor, atlas=scan_file)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "DAT"}, "Pass --explain"),
        ({"explain": True, "target": "MCI"}, "Use one of NC, DAT"),
        ({"explain": True, "atlas": "absent.nii"}, "absent.nii: no such file"),
    ],
)
def test_a_wrong_option_is_refused_before_any_work(run, scan_file, tmp_path, options, message):
    with pytest.raises(alzoo.AlzooError, match=message):
        alzoo.predict(scan_file, model=run, out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def group_writer(predictor, folder):
    writer = GroupMapWriter(predictor=predictor, output_dir=folder)
    writer.work = folder / "work"
    return writer


def test_group_maps_weigh_people_equally_use_the_folds_that_scored_and_resume(run, prediction, tmp_path):
    predictor, folds, scales = Predictor.load(run), [0, 0, 1, 2], [1, 3, 6]
    predictor.network.calibration[:, 0] = torch.tensor(scales)  # so that no two folds' maps are alike
    writer = group_writer(predictor, tmp_path)
    for index, fold in enumerate(folds):
        writer(index, {}, predictor.predict(prediction.scan, members=[fold]))
    alone = [attribute(predictor, prediction, Ensemble(member=member))[1] for member in predictor.network.members]
    sums = [scales[fold] * alone[fold].voxels.sum() * 1.5**3 for fold in folds]
    table = pd.DataFrame(
        {
            "participant_id": ["a", "a", "b", "c", "d"],
            "target": ["DAT", "DAT", "DAT", "NC", "NC"],
            "subgroup": ["sDAT", "sDAT", "eDAT", "", "sNC"],
            "status": ["ok"] * 4 + ["refused"],
        }
    )
    section = group_writer(predictor, tmp_path).finish(table)  # another process, after an interruption
    expected = {
        "class_DAT": (sums[0] + sums[2]) / 2,
        "class_NC": sums[3],
        "subgroup_sDAT": sums[0],
        "subgroup_eDAT": sums[2],
    }
    found = {path.name.removesuffix("_mni.nii.gz"): integral(path) for path in (tmp_path / "group_maps").iterdir()}
    assert found == pytest.approx(expected, rel=0.02)
    assert [picture.name for picture in section.blocks] == ["mean_map_by_class", "mean_map_by_subgroup"]


def test_group_maps_of_prepared_images_stay_on_their_grid(unaligned, tmp_path):
    writer = group_writer(unaligned[0], tmp_path)
    total = float(writer(0, {}, unaligned[1])["attribution_sum"])
    writer.finish(pd.DataFrame({"participant_id": ["a"], "target": ["NC"], "status": ["ok"]}))
    assert integral(tmp_path / "group_maps" / "class_NC.nii.gz") == pytest.approx(total, rel=0.01)


def test_the_picture_has_the_patients_right_on_the_right():
    head = load_head()
    voxels = np.zeros_like(head.voxels)
    voxels[85:95, 78:88, 55:65] = 1
    picture = np.asarray(Image.open(io.BytesIO(overlay_png(head, Scan(voxels, head.affine))))).astype(int)
    coloured = (picture[..., 0] - picture[..., 2] > 80).any(axis=0)
    ink = (picture[len(picture) // 3, :, :3] < 255).any(axis=1)
    start, stop = np.flatnonzero(np.diff(ink))[2:4]  # the edges of the coronal plane
    assert np.flatnonzero(coloured[start:stop]).mean() / (stop - start) == pytest.approx(89.5 / 120, abs=0.02)


def test_evaluate_writes_group_maps_and_shows_them_in_its_report(run, tmp_path):
    held_out = read_cohort(run / "predictions.tsv").groupby("target").head(1)
    write_cohort(held_out[["image", "participant_id", "group"]], tmp_path / "two.tsv")
    table = alzoo.evaluate(model=run, cohort=tmp_path / "two.tsv", out=tmp_path / "out", explain=True).table
    healthy, ill = (integral(tmp_path / "out" / "group_maps" / f"class_{name}_mni.nii.gz") for name in ("NC", "DAT"))
    assert ill == pytest.approx(float(table.set_index("target")["attribution_sum"]["DAT"]), rel=0.15)
    assert ill > 3 * abs(healthy)
    assert "Mean evidence for" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
