"""The range of each measure behind ``check_head``, on real images and on altered real heads.

Run from the repository's root: python -m benchmarks.head_checks DATA [--every N]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from alzoo.errors import ScanRefused
from alzoo.imaging.alignment import FINE_MM, align
from alzoo.imaging.checks import check_head
from alzoo.imaging.lowpass import coarsen
from alzoo.imaging.measures import measure
from alzoo.imaging.reading import read_scan
from alzoo.imaging.scan import Scan
from tests.imaging import heads


def images(data: Path, every: int) -> Iterator[tuple[str, Scan]]:
    paths = [*sorted(data.glob("ixi/*.nii.gz")), *sorted(data.glob("heads/*"))]
    for number, path in enumerate(paths):
        scan = read_scan(path)
        yield "ixi and heads", scan
        if number % every == 0:
            affine = align(scan).affine
            for change in (*heads.HARMLESS, heads.stripped, heads.like_flair, heads.like_t2, heads.like_ct):
                yield change.__name__, change(scan, affine)
            axis, end = divmod(number // every % 6, 2)
            yield "a tenth cut off", heads.cut(scan, affine, axis=axis, end=end, share=0.1)
    for path in (*sorted(data.glob("dicom/*")), *sorted(data.glob("not_t1/*"))):
        yield path.name, read_scan(path)


def accepted(scan: Scan) -> bool:
    try:
        check_head(scan)
    except ScanRefused:
        return False
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=5, help="alter one head in so many")
    options = parser.parse_args()

    rows = defaultdict(list)
    for kind, scan in images(options.data, options.every):
        coarse = coarsen(scan, FINE_MM)
        alignment = align(coarse)
        found, sizes = measure(scan, coarse, alignment.affine), np.linalg.svd(alignment.affine[:3, :3])[1]
        figures = (alignment.correlation, found.missing, found.white_over_grey, found.scalp, sizes[-1], sizes[0])
        rows[kind].append((accepted(scan), *figures))
    print("| Images | Accepted | Correlation | Missing | White over grey | Scalp | Smallest size | Largest size |")
    for kind, values in rows.items():
        passed, *columns = np.transpose(values)
        ranges = " | ".join(f"{column.min():.2f} to {column.max():.2f}" for column in columns)
        print(f"| {kind} | {passed.sum():.0f} of {len(passed)} | {ranges} |")


if __name__ == "__main__":
    main()
