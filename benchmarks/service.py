"""The warm service's latency, and its answers and memory under load. Linux only, for /proc.

    python -m benchmarks.service RUN SCAN [OTHER_SCAN...] [--requests 200] [--clients 8] [--repeats 10]

Latency is that of the first scan. The targets are for a 1 mm NIfTI and the five-fold yee2021 on 2 cores.
"""

import argparse
import re
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nibabel as nib
import numpy as np

import alzoo
from tests.service.running import serving

TARGETS_S = {False: 1.0, True: 4.0}
TOLERANCE = 1e-4


def bad_files(scan, folder):
    content = scan.read_bytes()
    (folder / f"cut_{scan.name}").write_bytes(content[: len(content) // 2])
    (folder / "empty.nii").write_bytes(b"")
    (folder / "letter.zip").write_text("Dear colleague")
    noise = np.random.default_rng(0).random((96, 96, 96), np.float32)
    nib.Nifti1Image(noise, np.diag([2, 2, 2, 1])).to_filename(folder / "noise.nii")
    return [folder / name for name in (f"cut_{scan.name}", "empty.nii", "letter.zip", "noise.nii")]


def is_right(response, row, name):
    answer = response.json()
    if response.status_code != {"ok": 200, "refused": 422}[row["status"]] or answer["image"] != name:
        return False
    if row["status"] == "refused":
        return answer["reason"] == row["reason"] and not answer["prediction"]
    return all(abs(answer[key] - row[key]) < TOLERANCE for key in row if key.startswith("p_"))


def resident_mb(service):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{service.process.pid}/status").read_text())[1]) / 1024


def latency(service, scan, repeats):
    for explain, target_s in TARGETS_S.items():
        seconds = []
        for _ in range(1 + repeats):
            start = time.perf_counter()
            service.upload(scan, explain=explain).raise_for_status()
            seconds.append(time.perf_counter() - start)
        first, *warm = seconds
        print(
            f"{'With' if explain else 'Without'} explanation: median {statistics.median(warm):.2f} s,"
            f" worst {max(warm):.2f} s, first {first:.2f} s (target {target_s:g} s)"
        )


def load(service, good, bad, expected, n_requests, n_clients):
    """Every fifth file is bad, and every seventh request asks for the explanation. Returns how many were wrong."""

    def request(number):
        path = bad[number // 5 % len(bad)] if number % 5 == 4 else good[(number - number // 5) % len(good)]
        name = f"{number}_{path.name}"
        response = service.upload(path, name=name, explain=number % 7 == 0)
        return is_right(response, expected[path], name), resident_mb(service)

    start = time.perf_counter()
    with ThreadPoolExecutor(n_clients) as pool:
        right, memory_mb = zip(*pool.map(request, range(n_requests)), strict=True)
    print(
        f"{sum(right)} of {n_requests} answers right, from {n_clients} clients in {time.perf_counter() - start:.0f} s"
    )
    tenths = np.array_split(memory_mb, min(10, n_requests))
    print("Most memory in each tenth, MB:", " ".join(f"{tenth.max():.0f}" for tenth in tenths))
    print("Uploads left on disk:", len(list(service.temporary.glob("alzoo*"))))
    return n_requests - sum(right)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("scans", nargs="+", type=Path)
    for option, default in (("--requests", 200), ("--clients", 8), ("--repeats", 10)):
        parser.add_argument(option, type=int, default=default)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        bad = bad_files(args.scans[0], folder)
        rows = alzoo.predict(*args.scans, *bad, model=args.run, out=folder / "expected").table.to_dict("records")
        expected = dict(zip([*args.scans, *bad], rows, strict=True))
        assert [row["status"] for row in rows] == ["ok"] * len(args.scans) + ["refused"] * len(bad)
        with serving(folder, "--model", args.run) as service:
            latency(service, args.scans[0], args.repeats)
            return load(service, args.scans, bad, expected, args.requests, args.clients) > 0


if __name__ == "__main__":
    sys.exit(main())
