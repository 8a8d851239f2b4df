"""Time ``alzoo cohort`` on invented ADNI downloads, to check that it grows in step with the number of scans.

    python benchmarks/cohort_import.py [--scans 10000 100000] [--layout tree|zip] [--files_per_scan 1]

The images are empty files, so the import would fail if it read any pixels. With ``--files_per_scan 170`` each scan is
a DICOM series of realistic length. Exits with 1 if a target is missed.
"""

import argparse
import random
import resource
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

from alzoo.api.cohort import cohort

VISITS = 5
LIMIT_S_PER_10_000 = 30
LIMIT_GROWTH = 1.5  # of the time for each scan, from the smallest download to the largest


def invent(folder: Path, n_scans: int, files_per_scan: int) -> Iterator[str]:
    """Yield the names of the image files, then write the collection CSV and DXSUM into ``folder``."""
    rng = random.Random(0)
    collection = ["Image Data ID,Subject,Group,Sex,Age,Visit,Modality,Description,Type,Acq Date,Format,Downloaded"]
    dxsum = ["PHASE,PTID,RID,VISCODE2,EXAMDATE,DIAGNOSIS"]
    suffix = "nii" if files_per_scan == 1 else "dcm"
    for scan in range(n_scans):
        rid, visit = divmod(scan, VISITS)
        if visit == 0:
            entry, stage = date(2006, 1, 1) + timedelta(rng.randrange(4000)), rng.randint(1, 3)
        stage = min(3, stage + (rng.random() < 0.1))
        ptid, day = f"{900 + rid % 60}_S_{rid:04}", entry + timedelta(365 * visit)
        dxsum.append(f"ADNI2,{ptid},{rid},m{12 * visit},{day + timedelta(rng.randint(-40, 40))},{stage}")
        collection.append(f"I{scan},{ptid},MCI,F,{70 + visit},v{visit},MRI,MPRAGE,Original,{day:%m/%d/%Y},DCM,")
        for number in range(files_per_scan):
            name = f"ADNI_{ptid}_MR_MPRAGE_br_raw_20200101120000000_{number}_S{scan}_I{scan}.{suffix}"
            yield f"ADNI/{ptid}/MPRAGE/{day}_09_30_00.0/I{scan}/{name}"
    (folder / "collection.csv").write_text("\n".join(collection))
    (folder / "DXSUM_01Jan2025.csv").write_text("\n".join(dxsum))


def make_download(folder: Path, n_scans: int, layout: str, files_per_scan: int) -> None:
    if layout == "zip":
        with zipfile.ZipFile(folder / "images.zip", "w") as archive:
            for name in invent(folder, n_scans, files_per_scan):
                archive.writestr(name, b"")
        return
    for name in invent(folder, n_scans, files_per_scan):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def measure(n_scans: int, layout: str, files_per_scan: int) -> tuple[float, float]:
    """The wall and CPU seconds of one import."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        make_download(folder, n_scans, layout, files_per_scan)
        wall, cpu = time.perf_counter(), time.process_time()
        table = cohort(folder, out=folder / "cohort.tsv").table
        seconds = time.perf_counter() - wall, time.process_time() - cpu
    if table is None or table["subgroup"].ne("").sum() != n_scans:
        sys.exit(f"The import of {n_scans} scans lost some.")
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scans", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--layout", choices=["tree", "zip"], default="tree")
    parser.add_argument("--files_per_scan", type=int, default=1)
    args = parser.parse_args()

    measure(VISITS, args.layout, 1)  # so that loading the libraries is not counted in the first size alone
    wall_per_scan, cpu_per_scan = [], []
    for n_scans in sorted(args.scans):
        wall_s, cpu_s = measure(n_scans, args.layout, args.files_per_scan)
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        print(f"{n_scans:>8,} scans: {wall_s:6.1f} s, {cpu_s:6.1f} s of CPU, peak memory {peak_mb:,.0f} MB")
        wall_per_scan.append(wall_s / n_scans)
        cpu_per_scan.append(cpu_s / n_scans)
    growth = cpu_per_scan[-1] / cpu_per_scan[0]
    met = max(wall_per_scan) * 10_000 < LIMIT_S_PER_10_000 and growth < LIMIT_GROWTH
    print(f"CPU time for each scan changed by a factor of {growth:.2f}. Targets {'met' if met else 'MISSED'}.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
