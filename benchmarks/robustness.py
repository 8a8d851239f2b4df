"""How far a run's score moves when the scanner changes and the head does not.

Run from the repository's root: python -m benchmarks.robustness RUN [--every N]

Each held-out scan of the run is changed in its own space and scored again, from reading on, by the fold that held
it out. The rows from "offset and scale" on leave the head itself as it is, and the last changes
only the arithmetic, where the hardware has bfloat16.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from alzoo.cohorts import read_cohort
from alzoo.imaging.alignment import align
from alzoo.imaging.reading import read_scan
from alzoo.imaging.scan import Scan
from alzoo.networks import PrecisionInferer
from alzoo.networks.hardware import pick_precision
from alzoo.scoring import Predictor
from tests.imaging import heads


def bias_field(voxels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A wave of 30% in a random direction, half a period across the volume."""
    direction = random.normal(size=3)
    axes = np.ogrid[tuple(slice(-1, 1, size * 1j) for size in voxels.shape)]
    along = sum(axis * step for axis, step in zip(axes, direction / np.linalg.norm(direction), strict=True))
    return voxels * (1 + 0.3 * np.sin(np.pi / 2 * along + random.uniform(-1, 1)))


def contrast_curve(voxels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A gamma of 0.75 or 1.33."""
    return voxels.clip(0) ** random.choice([0.75, 1.33])


def noise(voxels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Rician, with a deviation of 5% of the head's mean."""
    real, imaginary = random.normal(0, 0.05 * voxels[voxels > voxels.mean()].mean(), (2, *voxels.shape))
    return np.hypot(voxels + real, imaginary)


def bright_voxel(voxels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """One voxel of the head at 20 times the maximum."""
    changed = voxels.copy()
    changed[tuple(random.choice(np.argwhere(voxels > voxels.mean())))] = 20 * voxels.max()
    return changed


def changed_scans(scan: Scan, random: np.random.Generator) -> Iterator[tuple[str, Scan]]:
    for change in (bias_field, contrast_curve, noise, bright_voxel):
        yield change.__name__, heads.with_voxels(scan, change(scan.voxels, random))
    yield "offset and scale", heads.with_voxels(scan, 2 * scan.voxels / scan.voxels.max() - 1)
    yield "bright noisy air", heads.bright_noisy_air(scan)
    yield "zero padding", heads.padded(scan)
    yield "no neck", heads.without_neck(scan, align(scan).affine)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth scan")
    options, random = parser.parse_args(), np.random.default_rng(0)
    predictor = Predictor.load(options.run, precision="float32")
    changes = defaultdict(list)
    for row in read_cohort(options.run / "predictions.tsv")[:: options.every].itertuples():
        scan, members = read_scan(row.image), [predictor.record.trained_folds.index(int(row.fold))]
        before = predictor.predict(scan, members=members)
        for name, changed in changed_scans(scan, random):
            after = predictor.predict(changed, members=members)
            changes[name].append(np.abs(after.by_member - before.by_member).max())
        if pick_precision("auto", predictor.device) != "bfloat16":
            continue
        with torch.no_grad():
            logits = PrecisionInferer("bfloat16")(
                before.image[None].to(predictor.device), predictor.network.logits, members
            )
        changes["bfloat16"].append(np.abs(logits.mean(-1).softmax(-1).cpu().numpy() - before.by_member).max())
    print("| Change | Scans | Mean change in score | Largest |\n|---|---|---|---|")
    for name, moves in changes.items():
        print(f"| {name.replace('_', ' ')} | {len(moves)} | {np.mean(moves):.4f} | {np.max(moves):.4f} |")


if __name__ == "__main__":
    main()
