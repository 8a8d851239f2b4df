"""A fourth paper, made by following the manual. Its stock MONAI network trains in moments."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def assemble_small_bundle(folder):
    page = (ROOT / "docs" / "how-to" / "adding-a-paper.md").read_text(encoding="utf-8")
    (folder / "small.yaml").write_text(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1], encoding="utf-8")
    bundle = folder / "small_classification"
    subprocess.run([sys.executable, ROOT / "configs" / "assemble.py", folder / "small.yaml", bundle], check=True)
    return bundle
