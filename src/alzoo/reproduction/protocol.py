"""A bundle's ``configs/reproduce.yaml``, whose keys docs/how-to/reproduce.md describes."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self, get_args, get_origin, get_type_hints

import yaml

from alzoo.errors import AlzooError

FIRST, COHORT = "first", "cohort"  # results that every protocol has: the first training that ran, and demographics


@dataclass(frozen=True, kw_only=True)
class Training:
    recipe: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    run: Literal["always", "with_every_class", "as_fallback"] = "always"
    like_first: bool = False
    dataset: str | None = None


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    of: str
    scans: Literal["test", "unseen", "all"] = "test"
    where: dict[str, str] = field(default_factory=dict)
    parts: Literal["whole", "folds", "random", "one_of_each_class"] = "whole"
    count: int = 1
    rounds: int = 1


@dataclass(frozen=True, kw_only=True)
class PaperTable:
    table: str
    caption: str
    columns: dict[str, str]
    rows: str
    label: str = ""
    needs: str = ""
    split: str | None = None
    sources: dict[str, str] = field(default_factory=lambda: {"This cohort": ""})
    published_as: str = "Published"

    def cells(self) -> list[list[str]]:
        """The heading, then each row. A row's last cell is the path of its results."""
        return [[cell.strip() for cell in line.split("|")] for line in self.rows.splitlines()]


@dataclass(frozen=True, kw_only=True)
class PaperFigure:
    figure: str
    kind: Literal["confusion_and_roc", "history", "violins", "tsne", "maps"]
    of: str | dict[str, str]
    caption: str = ""
    label: str = ""
    needs: str = ""
    by: str = "target"
    classes: list[str] | None = None

    @property
    def panels(self) -> dict[str, str]:
        return self.of if isinstance(self.of, dict) else {"": self.of}


@dataclass(frozen=True, kw_only=True)
class Protocol:
    title: str
    trainings: dict[str, Training]
    evaluations: dict[str, Evaluation] = field(default_factory=dict)
    sections: dict[str, list[str | PaperTable | PaperFigure]] = field(default_factory=dict)
    differences: dict[str, str] = field(default_factory=dict)
    datasets: dict[str, str] = field(default_factory=dict)
    demographics: list[str] = field(default_factory=lambda: ["target"])
    fixed: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, bundle: Path, name: str) -> Self:
        """A bundle without the file gets its default training, and no published values."""
        path = bundle / "configs" / "reproduce.yaml"
        try:
            content: dict[str, Any] = {"title": name, "trainings": {"default": {}}}
            content.update(yaml.safe_load(path.read_bytes()) if path.is_file() else {})
            for key, kind in (("trainings", Training), ("evaluations", Evaluation)):
                content[key] = {name: _built(kind, entry) for name, entry in content.get(key, {}).items()}
            content["sections"] = {k: list(map(_block, v)) for k, v in content.get("sections", {}).items()}
            protocol = cls(**content)
            protocol._check()
        except (yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
            raise AlzooError(f"{path}: {error}. The manual's page on `alzoo reproduce` gives the format.") from error
        return protocol

    def _check(self) -> None:
        """A misspelt name would otherwise show as a lack of data, after all the training."""
        paths = [evaluation.of for evaluation in self.evaluations.values()]
        for block in (block for blocks in self.sections.values() for block in blocks):
            if isinstance(block, PaperFigure):
                paths += block.panels.values()
            elif isinstance(block, PaperTable):
                heading, *rows = block.cells()
                if block.columns.keys() - set(heading) or any(len(row) != len(heading) for row in rows):
                    raise ValueError(f"{block.table} needs a heading for each column, and a cell for each heading")
                paths += [row[-1].replace("{source}", key) for row in rows for key in block.sources.values()]
        if unknown := {path.split("/")[0] for path in paths} - {FIRST, COHORT, *self.trainings, *self.evaluations}:
            raise ValueError(f"{min(unknown)!r} is neither a training nor an evaluation")


def _block(entry: Any) -> Any:
    return entry if isinstance(entry, str) else _built(PaperTable if "table" in entry else PaperFigure, entry)


def _built(kind: Any, entry: dict[str, Any]) -> Any:
    if isinstance(entry.get("columns"), list):
        entry = entry | {"columns": {heading: heading for heading in entry["columns"]}}
    built = kind(**entry)
    for name, hint in get_type_hints(kind).items():
        if get_origin(hint) is Literal and getattr(built, name) not in get_args(hint):
            raise ValueError(f"{name} must be one of {', '.join(get_args(hint))}, not {entry[name]!r}")
    return built
