"""Every speed benchmark in turn: python -m benchmarks DATA"""

import subprocess
import sys
from pathlib import Path

if len(sys.argv) != 2:
    raise SystemExit(__doc__)
data = Path(sys.argv[1]).resolve()
for words in (["alignment", data], ["networks"], ["interfaces", data], ["cohort_import"], ["evaluation"]):
    print(f"\n## {words[0]}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{words[0]}", *words[1:]], check=True)
