import numpy as np
import pytest
import torch
from monai.data import MetaTensor
from nibabel import Nifti1Image, aff2axcodes
from nibabel.affines import apply_affine
from nibabel.orientations import axcodes2ornt, io_orientation, ornt_transform

from alzoo.bundle.configs import read_config
from alzoo.bundle.folders import find_bundle
from alzoo.bundle.parsing import parsed
from alzoo.imaging.reading import read_scan
from alzoo.imaging.scan import Scan
from alzoo.transforms import CropCubed, RandomFlip, RandomShift
from alzoo.transforms.tensors import as_tensor

INPUTS = {
    "yee2021": ((1, 121, 145, 121), 0),
    "solano2021": ((1, 87, 75, 100), -1),
    "odusami2022": ((1, 20, 224, 224), 0),
}


def preprocessing(name, **settings):
    with parsed(read_config(find_bundle(name), "inference") | settings) as parser:
        return parser.get_parsed_content("preprocessing")


def reoriented(scan, axcodes):
    change = ornt_transform(io_orientation(scan.affine), axcodes2ornt(axcodes))
    image = Nifti1Image(scan.voxels, scan.affine).as_reoriented(change)
    return Scan(np.ascontiguousarray(image.dataobj), image.affine)


@pytest.fixture(scope="module")
def head(cohort_dir):
    return read_scan(str(min(cohort_dir.rglob("*.nii.gz"))))


@pytest.mark.parametrize("name", INPUTS)
def test_the_input_has_the_papers_shape_and_range_in_any_orientation(name, head):
    transform = preprocessing(name)
    image = transform({"image": head})["image"]
    assert (tuple(image.shape), image.min().item(), image.max().item()) == (*INPUTS[name], 1)
    for axcodes in ("LPS", "ASL", "IRA"):
        other = transform({"image": reoriented(head, axcodes)})["image"]
        torch.testing.assert_close(other.as_tensor(), image.as_tensor(), atol=2e-4, rtol=0)


@pytest.mark.parametrize("prepared", [False, True])
@pytest.mark.parametrize("name", INPUTS)
def test_the_inputs_affine_finds_a_spot_in_the_scan(name, prepared, head):
    centre = np.array(head.voxels.shape) // 2 + [12, 3, 4]
    voxels = head.voxels.copy()
    voxels[tuple(slice(index - 1, index + 2) for index in centre)] = 5 * voxels.max()
    image = preprocessing(name, prepared=prepared)({"image": Scan(voxels, head.affine)})["image"]
    found = np.argwhere(image[0].numpy() > 0.7).mean(axis=0)
    distance_mm = apply_affine(image.affine.numpy(), found) - apply_affine(head.affine, centre)
    assert np.linalg.norm(distance_mm) < 2.5


@pytest.mark.parametrize("name", INPUTS)
def test_a_network_input_passes_through_prepared_unchanged(name, head):
    image = preprocessing(name)({"image": head})["image"]
    saved = Scan(image[0].numpy(), image.meta["saved_affine"])
    again = preprocessing(name, prepared=True)({"image": saved})["image"]
    torch.testing.assert_close(again.as_tensor(), image.as_tensor(), atol=1e-3, rtol=0)


def test_an_integer_volume_with_no_name_or_channel_is_taken_as_deploy_passes_it(head):
    transform = preprocessing("yee2021")
    volume = MetaTensor(torch.from_numpy(head.voxels.astype(np.int16)), affine=torch.tensor(head.affine))
    torch.testing.assert_close(
        transform({"image": volume}, start=1)["image"].as_tensor(), transform({"image": head})["image"].as_tensor()
    )


def test_solanos_crop_keeps_every_second_voxel_of_the_papers_box():
    right, down, back = np.indices((256, 256, 256), dtype=np.float32)
    affine = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])
    ramp = right + 2 * down + 3 * back
    crop = CropCubed("image", cube=256, start=[40, 50, 40], stop=[214, 200, 240], step=2)
    image = crop({"image": as_tensor(Scan(ramp, affine))})["image"]
    assert aff2axcodes(image.affine.numpy()) == ("R", "I", "P")
    np.testing.assert_allclose(image[0].numpy(), ramp[40:214:2, 50:200:2, 40:240:2], atol=0.1)


def test_shifts_reach_their_limit_on_each_axis_and_flips_are_left_to_right():
    image = torch.zeros(1, 21, 21, 21)
    image[0, 8, 10, 10] = 1

    def places(transform):
        transform.set_random_state(0)
        return torch.cat([torch.as_tensor(transform({"image": image})["image"]).nonzero()[:, 1:] for _ in range(300)])

    moved = places(RandomShift(max_voxels=3)) - torch.tensor([8, 10, 10])
    assert len(moved) == 300
    assert (moved.min(0).values.tolist(), moved.max(0).values.tolist()) == ([-3] * 3, [3] * 3)
    assert places(RandomFlip(axis=0)).unique(dim=0).tolist() == [[8, 10, 10], [12, 10, 10]]
