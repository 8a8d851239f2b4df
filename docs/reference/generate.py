"""A hook for mkdocs that writes the reference pages from the code, so that they cannot drift."""

import re
from pathlib import Path

from mkdocs.structure.files import File

from alzoo.bundle.contents import PREDICTION_COLUMNS, RUN_FILES, SPLIT_COLUMNS
from alzoo.bundle.folders import shipped_bundles
from alzoo.cli.help import command_help, overview
from alzoo.cli.main import VERBS
from alzoo.cli.settings import listed_settings

CONFIGS = Path(__file__).parents[2] / "configs"
PUBLIC = """
    Outcome AlzooError ScanRefused scoring.predictor.Predictor scoring.predictor.Prediction
    handlers.subgroup_metrics.SubgroupMetrics record.TrainingRecord cohorts.table.read_cohort
    evaluation.summary.evaluate_predictions imaging.reading.read_scan imaging.sources.find_scans
    imaging.checks.check_head networks.ensemble.Ensemble transforms
""".split()  # noqa: SIM905


def on_files(files, config):
    for name, page in {"commands": commands, "settings": settings, "api": api, "run": run}.items():
        files.append(File.generated(config, f"reference/{name}.md", content="\n\n".join(page())))
    return files


def commands():
    yield f"# Commands\n\n```text\n{overview(VERBS)}\n```"
    for name, verb in VERBS.items():
        yield f"## alzoo {name}\n\n```text\n{command_help(name, verb, [])}\n```"


def settings():
    yield "# Settings\n\nEach is a flag of `alzoo train`, and an id that a recipe can replace."
    shared = comments(CONFIGS / "shared" / "common.yaml", CONFIGS / "shared" / "train.yaml")
    defaults = {name: listed_settings("train", bundle) for name, bundle in shipped_bundles().items()}
    common = [key for key in shared if all(key in found for found in defaults.values())]
    yield "## All bundles"
    yield table(
        ["Setting", "Meaning", *defaults],
        [[f"`{key}`", shared[key], *(shown(found[key]) for found in defaults.values())] for key in common],
    )
    for name, found in defaults.items():
        own = comments(CONFIGS / f"{name}.yaml")
        yield f"## {name}\n\nNumbers and quoted names are sections of the paper."
        rows = [[f"`{key}`", shown(value), own[key]] for key, value in found.items() if key in own]
        yield table(["Setting", "Default", "Source or meaning"], rows)


def api():
    yield "# Python API\n\nEach command is a function of `alzoo`, which returns an `Outcome`."
    yield from (
        f"::: alzoo.api.{name}.{name}\n    options: {{heading: alzoo.{name}, toc_label: {name}}}" for name in VERBS
    )
    yield from (f"::: alzoo.{name}" for name in PUBLIC)


def run():
    yield "# The files of a run\n\nA run names its participants, so [share an export](../how-to/sharing.md) instead."
    yield table(["Path", "Content"], [[f"`{path}`", text] for path, text in RUN_FILES.items()])
    for name, columns in (("predictions.tsv", PREDICTION_COLUMNS), ("splits.tsv", SPLIT_COLUMNS)):
        yield f"## {name}\n\nIt has the [cohort's columns](../how-to/cohorts.md), with paths relative to the file, and:"
        yield table(["Column", "Content"], [[f"`{column}`", text] for column, text in columns.items()])


def comments(*paths):
    """The comment beside each setting, in the sections of the YAML that hold settings."""
    text = "\n".join(path.read_text(encoding="utf-8") for path in paths)
    sections = "".join(re.findall(r"^\w*settings:.*\n((?:  .*\n)+)", text, re.M))
    found = re.findall(r"^  (\w+):.*?(?: # (.*))?$", sections, re.M)
    return {name: comment[:1].upper() + comment[1:] for name, comment in found}


def shown(value):
    return "" if str(value).startswith(("$", "@")) else f"`{value}`"


def table(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
