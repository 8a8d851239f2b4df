import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

from alzoo.api.simulate import simulate
from alzoo.cohorts import read_cohort
from alzoo.cohorts.subgroups import SUBGROUP_TARGETS
from alzoo.errors import AlzooError
from alzoo.imaging.checks import check_head
from alzoo.imaging.reading import read_scan
from alzoo.imaging.reslice import reslice
from alzoo.imaging.scan import Scan
from alzoo.imaging.template import MNI_GRID, load_brain_mask
from alzoo.simulation.atrophy import Atrophy, add_atrophy
from alzoo.simulation.people import invent_person
from alzoo.simulation.scanner import healthy_head


def people(count, seed=0):
    return pd.DataFrame([row for number in range(count) for row in invent_person(number, seed).rows])


def dark_ml(voxels, centre_mm, radius_mm):
    """The volume of fluid near a point of an image on the MNI grid."""
    centre = nib.affines.apply_affine(np.linalg.inv(MNI_GRID.affine), centre_mm)
    near = sum((axis - at) ** 2 for axis, at in zip(np.indices(voxels.shape, sparse=True), centre, strict=True))
    white = np.percentile(voxels[load_brain_mask().voxels > 0], 90)
    return np.count_nonzero(voxels[near < (radius_mm / 1.5) ** 2] < 0.4 * white) * 1.5**3 / 1000


@pytest.fixture(scope="module")
def atrophy():
    return Atrophy(healthy_head())


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return simulate(out=tmp_path_factory.mktemp("cohort"), subjects=6, seed=3)


def test_small_cohorts_are_balanced_and_larger_ones_cover_every_group():
    for count in (4, 6, 8):
        assert people(count).groupby("subgroup")["participant_id"].nunique().to_dict() == {
            "sDAT": count // 2,
            "sNC": count // 2,
        }
    assert set(people(14)["subgroup"]) == set(SUBGROUP_TARGETS)
    assert set(people(17)["enrolment_group"]) == {"CN", "SMC", "EMCI", "MCI", "LMCI", "AD"}


@pytest.mark.parametrize("seed", range(3))
def test_only_atrophy_gives_the_diagnosis_away(seed):
    table = people(100, seed).astype({"age": float, "atrophy": float})
    first = table.groupby("participant_id").first()
    healthy, ill = (first[first["subgroup"] == name] for name in ("sNC", "sDAT"))
    assert len(healthy) == len(ill) == 30
    assert abs(healthy["age"].mean() - ill["age"].mean()) < 1
    assert healthy.value_counts(["sex", "site"]).to_dict() == ill.value_counts(["sex", "site"]).to_dict()
    assert table.groupby("diagnosis")["atrophy"].mean().sort_values().index.tolist() == ["NC", "MCI", "DAT"]
    assert table.groupby("participant_id")["atrophy"].diff().min() > 0
    assert table["atrophy"].between(0, 1).all()
    assert ((table["years_to_conversion"] != "") == table["subgroup"].isin(["pNC", "pMCI"])).all()


def test_another_seed_gives_other_people():
    assert not set(people(4, 0)["participant_id"]) & set(people(4, 1)["participant_id"])


def test_fluid_grows_on_both_sides_and_the_skull_stays(atrophy):
    heads = [atrophy.at(severity).voxels for severity in (0, 0.5, 1)]
    np.testing.assert_array_equal(heads[0], healthy_head().voxels)
    for side in (-1, 1):
        for centre_mm, radius_mm in (((side * 14, -15, 22), 14), ((side * 29, -16, -17), 9)):
            none, mild, severe = (dark_ml(head, centre_mm, radius_mm) for head in heads)
            assert none < mild < severe
            assert severe > 2.5 * none
    outside = ~ndimage.binary_dilation(load_brain_mask().voxels > 0, iterations=2)
    np.testing.assert_array_equal(heads[2][outside], heads[0][outside])


def test_atrophy_follows_a_head_in_its_own_space(atrophy):
    head = healthy_head()
    transform = np.array([[0, -1, 0, 30], [1, 0, 0, -8], [0, 0, 1, 50], [0, 0, 0, 1.0]])
    moved = Scan(head.voxels.transpose(2, 1, 0), (transform @ head.affine)[:, [2, 1, 0, 3]])
    found = add_atrophy(moved, 1, transform).voxels.transpose(2, 1, 0)
    assert np.mean(np.abs(found - atrophy.at(1).voxels) > 0.01) < 1e-4


def test_every_scan_passes_the_checks_and_shows_its_diagnosis(cohort):
    table = read_cohort(cohort.path / "cohort.tsv")
    assert set(table["synthetic"]) == {"yes"}
    ventricles_ml = {"NC": [], "DAT": []}
    for row in table.itertuples():
        scan = read_scan(row.image)
        np.testing.assert_allclose(scan.spacing_mm, 2, atol=1e-4)
        aligned = reslice(scan, MNI_GRID, check_head(scan).rigid)
        ventricles_ml[row.diagnosis].append(dark_ml(aligned, (0, -15, 20), 30))
    assert min(ventricles_ml["DAT"]) > 1.5 * max(ventricles_ml["NC"])


def test_a_seed_repeats_exactly_and_results_are_replaced_only_when_asked(cohort, tmp_path):
    simulate(out=tmp_path, subjects=1, seed=4, spacing_mm=2.5)
    with pytest.raises(AlzooError, match="already exists"):
        simulate(out=tmp_path, subjects=1, seed=3)
    simulate(out=tmp_path, subjects=1, seed=3, overwrite=True)
    scans = sorted((tmp_path / "scans").iterdir())
    assert len(scans) == 2
    assert all(path.read_bytes() == (cohort.path / "scans" / path.name).read_bytes() for path in scans)


@pytest.mark.parametrize("option", [{"subjects": 0}, {"subjects": "many"}, {"seed": -1}, {"spacing_mm": 4}])
def test_bad_options_are_named(tmp_path, option):
    with pytest.raises(AlzooError, match=f"--{next(iter(option))} must be"):
        simulate(out=tmp_path, **option)
