"""Errors and times of reading, checking and reslicing a head, beside ANTsPy and SimpleITK in the same run.

Run from the repository's root: python -m benchmarks.alignment DATA [--heads N] [--peers NAME...]

DATA holds reference_poses.tsv, ixi/ (2 mm) and heads/. The peers need ``pip install antspyx SimpleITK``. The
reference poses were made by the "ants" method, so its error shows only how well it repeats itself.
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from nibabel.affines import from_matvec

from alzoo.imaging import template
from alzoo.imaging.alignment import rigid_part
from alzoo.imaging.checks import check_head, checked_head
from alzoo.imaging.reading import read_scan
from alzoo.imaging.reslice import reslice
from alzoo.imaging.scan import Scan
from alzoo.jobs.allocator import keep_freed_memory
from benchmarks.processes import carrying_on
from tests.imaging.heads import error_mm, moved, random_motion, reference_poses

ROUNDS = 3
Method = Callable[[Path], np.ndarray]
HEAD, MASK = (str(Path(template.__file__).with_name("mni152") / f"{name}.nii.gz") for name in ("head", "brain_mask"))


def prepare(scan: Scan) -> np.ndarray:
    scan, alignment = checked_head(scan)
    reslice(scan, template.MNI_GRID, alignment.rigid)
    return alignment.rigid


def pose_of(transform_point: Callable[[Any], Any]) -> np.ndarray:
    """The rigid RAS pose of an ITK transform, which maps LPS points of the template to the scan."""
    origin, *tips = (np.array(transform_point(point.tolist())) for point in np.vstack([np.zeros(3), np.eye(3)]))
    flip = np.diag([-1.0, -1, 1, 1])
    return rigid_part(flip @ from_matvec((tips - origin).T, origin) @ flip)


@cache
def ants_template() -> tuple[Any, Any, Any]:
    import ants

    head = ants.image_read(HEAD)
    fixed = ants.resample_image(head, (2, 2, 2))
    mask = ants.resample_image_to_target(ants.image_read(MASK), fixed, "nearestNeighbor")
    return head, fixed, ants.iMath(mask, "MD", 1)


def with_ants(path: Path, *, quick: bool) -> np.ndarray:
    import ants

    head, fixed, mask = ants_template()
    moving = ants.image_read(str(path))
    stages: list[dict[str, Any]] = [{"type_of_transform": "QuickRigid"}]
    if not quick:
        stages += [
            {"type_of_transform": "Similarity", **levels((200, 50), (4, 2), (2, 1))},
            {"type_of_transform": "Affine", "mask": mask, **levels((200, 100, 30), (4, 2, 1), (2, 1, 0))},
        ]
    with tempfile.TemporaryDirectory() as folder:
        found = None
        for number, stage in enumerate(stages):
            result = ants.registration(fixed, moving, initial_transform=found, outprefix=f"{folder}/{number}", **stage)
            found = result["fwdtransforms"][0]
        ants.apply_transforms(head, moving, [found])
        return pose_of(ants.read_transform(found).apply_to_point)


def levels(iterations: tuple[int, ...], shrink: tuple[int, ...], sigmas: tuple[int, ...]) -> dict[str, Any]:
    return {"aff_iterations": iterations, "aff_shrink_factors": shrink, "aff_smoothing_sigmas": sigmas}


@cache
def simpleitk_template() -> tuple[Any, Any]:
    import SimpleITK as sitk

    return sitk.ReadImage(HEAD, sitk.sitkFloat32), sitk.BinaryDilate(sitk.ReadImage(MASK), (1, 1, 1))


def with_simpleitk(path: Path) -> np.ndarray:
    """Mutual information over a pyramid: a similarity of the whole head, then an affine under the brain mask."""
    import SimpleITK as sitk

    (fixed, mask), moving = simpleitk_template(), sitk.ReadImage(str(path), sitk.sitkFloat32)

    def register(transform: Any, shrink: list[int], *, masked: bool) -> None:
        method = sitk.ImageRegistrationMethod()
        method.SetMetricAsMattesMutualInformation(32)
        method.SetMetricSamplingStrategy(method.RANDOM)
        method.SetMetricSamplingPercentage(0.2, seed=1)
        if masked:
            method.SetMetricFixedMask(mask)
        method.SetInterpolator(sitk.sitkLinear)
        method.SetOptimizerAsRegularStepGradientDescent(2.0, 0.01, 200, gradientMagnitudeTolerance=1e-8)
        method.SetOptimizerScalesFromPhysicalShift()
        method.SetShrinkFactorsPerLevel(shrink)
        method.SetSmoothingSigmasPerLevel([factor / 2 for factor in shrink])
        method.SetInitialTransform(transform, inPlace=True)
        method.Execute(fixed, moving)

    moments = sitk.CenteredTransformInitializerFilter.MOMENTS
    similarity = sitk.CenteredTransformInitializer(fixed, moving, sitk.Similarity3DTransform(), moments)
    register(similarity, [6, 3], masked=False)
    affine = sitk.AffineTransform(similarity.GetMatrix(), similarity.GetTranslation(), similarity.GetCenter())
    register(affine, [4, 2], masked=True)
    sitk.Resample(moving, fixed, affine)
    return pose_of(affine.TransformPoint)


PEERS: dict[str, Method] = {
    "ants": partial(with_ants, quick=False),
    "ants-quick": partial(with_ants, quick=True),
    "simpleitk": with_simpleitk,
}


def summary(errors_mm: list[float]) -> str:
    within = sum(error < 3 for error in errors_mm)
    return f"median {np.median(errors_mm):5.2f} mm, worst {max(errors_mm):5.2f}, {within}/{len(errors_mm)} within 3 mm"


def sweep(poses: dict[Path, np.ndarray], turns: int) -> None:
    rng, plain, turned = np.random.default_rng(0), [], []
    for path, pose in poses.items():
        scan = read_scan(path)
        plain.append(error_mm(check_head(scan).rigid, pose))
        for motion in (random_motion(rng) for _ in range(turns)):
            turned.append(error_mm(check_head(moved(scan, motion)).rigid, motion @ pose))
    print(f"Every head:                      {summary(plain)}")
    print(f"Turned 30 degrees, moved 100 mm: {summary(turned)}")


def half_millimetre(path: Path) -> None:
    """Before any peer is loaded, so that the process's peak memory is ours."""
    scan = read_scan(path)
    voxels = scan.voxels.repeat(2, axis=2).repeat(2, axis=1).repeat(2, axis=0)
    start = time.perf_counter()
    prepare(Scan(voxels, scan.affine @ from_matvec(np.eye(3) / 2, (-0.25,) * 3)))
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"0.5 mm, {voxels.shape}, in memory: {time.perf_counter() - start:.2f} s, process peak {peak_gb:.2f} GB")


def compare(methods: dict[str, Method], poses: dict[Path, np.ndarray], spacing_mm: int, *, turn: bool) -> None:
    """A row for each method. The first is ours."""
    ours_s = None
    for name, method in methods.items():
        with carrying_on(name):
            seconds, errors_mm = [], []
            for path, pose in [*poses.items()] * ROUNDS:
                start = time.perf_counter()
                found = method(path)
                seconds.append(time.perf_counter() - start)
                errors_mm.append(error_mm(found, pose))
            ours_s = ours_s or np.median(seconds)
            errors = [np.median(errors_mm), *([turned_error_mm(method, poses)] if turn else [])]
            cells = [f"{spacing_mm} mm", name, *(f"{error:.1f}" for error in errors), f"{np.median(seconds):.2f}"]
            print(f"| {' | '.join(cells)} | {np.median(seconds) / ours_s:.1f}x |", flush=True)


def turned_error_mm(method: Method, poses: dict[Path, np.ndarray]) -> float:
    rng, errors_mm = np.random.default_rng(0), []
    with tempfile.TemporaryDirectory() as folder:
        for path, pose in poses.items():
            scan, motion, turned = read_scan(path), random_motion(rng), Path(folder, path.name)
            nib.save(nib.Nifti1Image(scan.voxels, motion @ scan.affine), turned)
            errors_mm.append(error_mm(method(turned), motion @ pose))
    return np.median(errors_mm)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--heads", type=int, default=5, help="of each voxel size, for the comparison")
    parser.add_argument("--peers", nargs="*", choices=list(PEERS), default=list(PEERS))
    parser.add_argument(
        "--turns", type=int, default=3, help="of each head's header in the sweep; 0 leaves only the timings"
    )
    options = parser.parse_args()

    poses = {options.data / name: pose for name, pose in reference_poses(options.data).items()}
    poses = {path: pose for path, pose in poses.items() if path.parent.name in ("ixi", "heads")}
    by_size = {mm: [path for path in poses if np.allclose(nib.load(path).header.get_zooms(), mm)] for mm in (2, 1)}
    if options.turns:
        sweep(poses, options.turns)
        half_millimetre(by_size[1][-1])
    keep_freed_memory()  # as the commands do. The peers share the process, and so the gain
    methods = {"alzoo": lambda path: prepare(read_scan(path))} | {name: PEERS[name] for name in options.peers}
    for name, method in methods.items():
        with carrying_on(name):
            method(by_size[2][0])  # so that no method is charged for its start-up
    columns = ["Head", "Method", "Error, mm", *["Error if turned, mm"] * bool(options.turns), "Seconds", "Times ours"]
    print(f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for spacing_mm, paths in by_size.items():
        compare(methods, {path: poses[path] for path in paths[: options.heads]}, spacing_mm, turn=options.turns > 0)


if __name__ == "__main__":
    main()
