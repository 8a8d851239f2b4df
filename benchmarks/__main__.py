"""Every speed benchmark in turn, as Markdown on standard output: python -m benchmarks DATA"""

import os
import platform
import re
import subprocess
import sys
import time
from importlib.metadata import distributions
from pathlib import Path

from benchmarks.processes import carrying_on

LIBRARIES = ("torch", "monai", "onnxruntime", "openvino", "antspyx", "simpleitk")


def hardware() -> str:
    """Linux only."""
    facts = dict(re.findall(r"^(model name|flags)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    features = [name for name in ("avx2", "avx512f", "avx512_bf16") if name in facts.get("flags", "").split()]
    memory_gb = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    limits = [f"{name}={os.environ[name]}" for name in ("OMP_NUM_THREADS", "ONEDNN_MAX_CPU_ISA") if name in os.environ]
    versions = sorted({f"{found.name} {found.version}" for found in distributions() if found.name.lower() in LIBRARIES})
    return (
        f"{len(os.sched_getaffinity(0))} cores of {facts.get('model name', platform.machine())} ({', '.join(features)})"
        f" and {memory_gb:.0f} GB, with {', '.join([*versions, *limits])}."
    )


def main(data: Path) -> None:
    parts = {
        "Networks": ["-m", "benchmarks.networks"],
        "From a raw scan to the network's input": ["-m", "benchmarks.alignment", data, "--turns", "0", "--heads", "2"],
        "Commands": ["-m", "benchmarks.interfaces", data],
        "Importing a cohort": ["-m", "benchmarks.cohort_import", "--scans", "1000", "10000"],
        "Evaluating": ["-c", "from benchmarks.evaluation import time_yee_table; time_yee_table()"],
    }
    print(hardware())
    for title, words in parts.items():
        print(f"\n## {title}\n", flush=True)
        started = time.perf_counter()
        with carrying_on(title):
            subprocess.run([sys.executable, *words], check=True)
        print(f"{title} took {time.perf_counter() - started:.0f} s.", file=sys.stderr)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    main(Path(sys.argv[1]).resolve())
