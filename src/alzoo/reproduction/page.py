"""The page of a reproduction. It opens with what was run, what was not, and how the protocols differ."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from alzoo.bundle.configs import read_config
from alzoo.evaluation.formatting import baseline_name, counted
from alzoo.reports.demographics import demographics
from alzoo.reports.document import Block, Facts, Section, Table, write_report
from alzoo.reports.overview import decision_rule, methods_section, summary_section
from alzoo.reports.result_tables import cell, flat, size_cells
from alzoo.reproduction.experiments import Experiments
from alzoo.reproduction.figures import draw
from alzoo.reproduction.protocol import COHORT, FIRST, PaperFigure, PaperTable
from alzoo.reproduction.results import Result
from alzoo.reproduction.tables import Comparison
from alzoo.tables import as_text

NOT_A_REPRODUCTION = (
    "Published values are quoted from the paper. They come from other scans and another protocol, so agreement with"
    " them does not show that the paper's accuracy was reproduced."
)


class Page:
    """The sections of finished experiments.

    Attributes:
        trained_on: What the first training learnt from.
        not_run: The reason for each training, table and figure that is missing or incomplete.
    """

    def __init__(self, experiments: Experiments) -> None:
        self.experiments, self.plan = experiments, experiments.plan
        self.first: Result = experiments.results[FIRST]
        self.used = as_text(pd.concat(experiments.used, ignore_index=True)).drop_duplicates("image")
        self.results = experiments.results | {COHORT: _demographics(self.used, self.plan.protocol.demographics)}
        self.not_run = {f"The training {name}": reason for name, reason in self.plan.not_run.items()}
        self.sections = [
            Section(title, [block for entry in entries for block in self._blocks(entry)])
            for title, entries in self.plan.protocol.sections.items()
        ]

    @property
    def caveats(self) -> list[str]:
        own = (text for result in self.experiments.results.values() if result for text in result.get("caveats", ()))
        return [*dict.fromkeys(own), *([NOT_A_REPRODUCTION] if self.sections else [])]

    @property
    def trained_on(self) -> str:
        name, record, rows = self.experiments.origin[FIRST], self.experiments.record(FIRST), self.experiments.used[0]
        people = rows.groupby("target")["participant_id"].nunique()
        counts = ", ".join(f"{people.get(target, 0):,} {target}" for target in record.classes)
        datasets = ", ".join(sorted(set(rows.get("dataset", ())) - {""}))
        differences = "".join(f" Note that {text}." for text in self.plan.trainings[name].differences if self.sections)
        return f"{datasets or 'The cohort'}; {counts} participants, counting those held out.{differences}"

    def write(self, out: Path) -> Path:
        name, record = self.experiments.origin[FIRST], self.experiments.record(FIRST)
        differences, rule = self.plan.protocol.differences, decision_rule(self.first["scored"])
        sections = [
            Section("Overview", [Facts(self._overview())]),
            Section(f"Test result of the training {name}", summary_section(self.first, record).blocks),
            Section("Not run on this cohort", [Facts(self.not_run) if self.not_run else None]),
            Section("How the protocols differ", [Facts(differences) if differences else None]),
            *self.sections,
            Section("Runs", self._runs()),
            replace(methods_section(self.first, rule, record.methods), title=f"Methods of the training {name}"),
        ]
        title = f"The experiments of {self.plan.protocol.title} on this cohort"
        return write_report(out, title, sections, warnings=self.first["warnings"], caveats=self.caveats)

    def _blocks(self, entry: str | PaperTable | PaperFigure) -> list[Block]:
        if isinstance(entry, str):
            return [entry]
        if isinstance(entry, PaperFigure):
            if not (blocks := draw(entry, self.experiments)) and entry.needs:
                self.not_run[entry.label or entry.figure] = f"It needs {entry.needs}."
            return blocks
        comparison = Comparison(entry, self.results)
        if comparison.missing and entry.needs:
            lacking = counted(comparison.missing, "published value")
            self.not_run[entry.label or entry.table] = f"No result for {lacking}. The whole of it needs {entry.needs}."
        reasons = []
        for name in (name for name in comparison.compared if name != COHORT):
            reasons += self.plan.trainings[self.experiments.origin[name]].differences
            if entry.split not in (None, split := self.experiments.record(name).split):
                reasons.append(f"the paper splits by {entry.split}, and this training by {split} (see --split)")
        warning = f" These values cannot be compared with the published ones: {'; '.join(dict.fromkeys(reasons))}."
        return [comparison.table(baseline_name(self.first), warning if reasons else "")]

    def _overview(self) -> dict[str, str]:
        plan, refused, own = self.plan, len(self.experiments.refused), read_config(self.plan.bundle, "train")
        changes = [f"the recipe {plan.recipe_names}"] if plan.recipes else []
        changes += [f"--{name} {value}" for name, value in plan.chosen.items() if value != own.get(name)]
        scans = f"{len(self.used):,} of the cohort's {len(plan.cohort):,} were trained or tested on."
        if refused:
            scans += f" Refused: {refused:,}, with the reasons in runs/*/left_out.tsv and scores/*/predictions.tsv."
        if others := len(plan.cohort) - len(self.used) - refused:
            scans += f" The other {others:,} have no class of a task, are copies, or are of people who were trained on."
        return {
            "Paper": " ".join(read_config(plan.bundle, "metadata").get("references", [plan.protocol.title])),
            "Scans": scans,
            "Settings": f"The bundle's, changed by {', '.join(changes)}." if changes else "The bundle's own.",
            "Trained on": self.trained_on,
        }

    def _runs(self) -> list[Block]:
        runs = {name: self.results[name] for name in self.plan.trainings}
        shown = [
            {
                "Training": name,
                "Folder": f"runs/{self.experiments.folder(name).name}",
                "Classes": ", ".join(run["classes"]),
            }
            | size_cells(run)
            | {"AUC": cell("auc", run), f"{baseline_name(run)}: AUC": cell("auc", run["baseline"])}
            for name, run in runs.items()
        ]
        data = pd.DataFrame([{"run": name} | flat(run) for name, run in runs.items()])
        caption = "Each training, on its test scans. Every folder is a complete run with a report of its own."
        warnings = {
            name: " ".join(r["warnings"])
            for name, r in self.results.items()
            if name != FIRST and r and r.get("warnings")
        }
        return [Table("runs", caption, pd.DataFrame(shown), data, 3, label=""), Facts(warnings) if warnings else None]


def _demographics(rows: pd.DataFrame, by: list[str]) -> Result:
    """The rows of the demographics table, nested by their groups. A scan without a subgroup goes under its class."""
    groups = rows.reindex(columns=by, fill_value="").apply(lambda column: column.mask(column == "", rows["target"]))
    tree: Result = {}
    for row in demographics(rows.assign(**groups).reset_index(drop=True), by).to_dict("records"):
        branch = tree
        for heading in list(row)[: len(by)]:
            branch = branch.setdefault(row.pop(heading), {})
        branch |= row
    return tree
