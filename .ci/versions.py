"""Keep the ranges in pyproject.toml within what has been run. The Makefile calls each of these.

floors  This environment has the oldest release that each range admits.
record  Note this environment's releases as the newest that have been run.
check   The pins on standard input, and the caps, go no further than those.
"""

import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

RECORD = Path(__file__).with_name("newest-run.txt")
# These break things in minor releases, as does anything below version 1. The rest are trusted within a major release.
BY_MINOR = {"itk", "matplotlib", "monai", "nibabel", "numpy", "onnx", "onnxruntime", "pandas", "scikit-learn", "scipy"}
BY_MINOR |= {"torch"}


def declared() -> dict[str, Requirement]:
    project = tomllib.loads(RECORD.parents[1].joinpath("pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [line for extra in ("export", "serve", "tune") for line in project["optional-dependencies"][extra]]
    return {canonicalize_name(each.name): each for each in map(Requirement, project["dependencies"] + extras)}


def pins(text: str) -> dict[str, Version]:
    pairs = (line.split("==") for line in text.splitlines() if "==" in line and not line.startswith(("#", " ")))
    return {name: Version(release) for name, release in pairs}


def floors() -> list[str]:
    return [
        f"{requirement} was resolved to {version(name)}, so its floor is not run. Raise the floor."
        for name, requirement in declared().items()
        if Version(Version(version(name)).base_version) not in [Version(each.version) for each in requirement.specifier]
    ]


def record() -> list[str]:
    lines = ["# Written by `make test-newest` when every test passes."]
    lines += [f"{name}=={Version(version(name)).public}" for name in sorted(declared())]
    RECORD.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return []


def check() -> list[str]:
    run, resolved, faults = pins(RECORD.read_text(encoding="utf-8")), pins(sys.stdin.read()), []
    for name, requirement in declared().items():
        if name not in run or name not in resolved:
            faults.append(f"{name} has not been run, or does not resolve. Run `make test-newest`.")
            continue
        major, minor = run[name].major, run[name].minor
        cap = Version(f"{major}.{minor + 1}" if name in BY_MINOR or major == 0 else f"{major + 1}")
        if resolved[name] >= cap or cap in requirement.specifier:
            faults.append(
                f"{requirement} resolves to {resolved[name]}, and the newest that has been run is {run[name]}."
                f" Cap it below {cap}, or run `make test-newest`."
            )
    return faults


if __name__ == "__main__":
    sys.exit("\n".join({"floors": floors, "record": record, "check": check}[sys.argv[1]]()) or 0)
