"""Make a bundle's metadata and model card describe the weights that it now holds."""

from pathlib import Path
from typing import Any

from alzoo.evaluation.formatting import LABELS, format_estimate
from alzoo.files import read_json, write_json, write_text
from alzoo.record import RESEARCH_ONLY, TrainingRecord

HEADLINE = ("auc", "accuracy", "balanced_accuracy", "sensitivity", "specificity")
_END_OF_TRAINING = "<!-- The bundle's own card follows. -->\n"


def stamp_metadata(root: Path, record: TrainingRecord, metrics: dict[str, Any]) -> None:
    """MONAI Label and Deploy read the classes and the input's shape from here."""
    path = root / "configs" / "metadata.json"
    if not path.is_file():
        return
    metadata = read_json(path)
    formats = metadata["network_data_format"]
    formats["inputs"]["image"]["spatial_shape"] = record.input_shape[1:]
    formats["outputs"]["pred"] |= {"num_channels": len(record.classes), "channel_def": dict(enumerate(record.classes))}
    metadata |= {
        "format_version": record.format_version,
        "synthetic": record.synthetic,
        "caveats": record.caveats,
        "data_source": _data(record),
        "pred_classes": ", ".join(record.classes),
        "eval_metrics": {name: metrics[name]["value"] for name in HEADLINE if metrics.get(name)},
    }
    write_json(path, metadata)


def write_card(source: Path, root: Path, record: TrainingRecord, metrics: dict[str, Any]) -> None:
    """This training's data and held-out results, above the card of the bundle at ``source``."""
    card = source / "docs" / "README.md"
    own = card.read_text(encoding="utf-8").rpartition(_END_OF_TRAINING)[2] if card.is_file() else ""
    split = "a single split" if record.folds == 1 else f"{len(record.trained_folds)} of {record.folds} folds"
    lines = [
        f"# {record.bundle}, trained",
        "",
        *(f"**{_plain(caveat)}**\n" for caveat in record.caveats),
        RESEARCH_ONLY,
        "",
        _plain(f"Data: {_data(record)} It learnt the column {record.label}: {', '.join(record.classes)}."),
        f"Protocol: {split} by {record.split}, seed {record.seed}.",
        "",
        f"| Held out, {metrics['n_scans']} scans of {metrics['n_participants']} participants | Value (95% interval) |",
        "|---|---|",
        *(f"| {LABELS[name]} | {format_estimate(name, metrics[name])} |" for name in HEADLINE if metrics.get(name)),
        "",
    ]
    write_text(root / "docs" / "README.md", "\n".join([*lines, _END_OF_TRAINING + own]))


def _data(record: TrainingRecord) -> str:
    kind = "synthetic scans" if record.synthetic else "scans"
    return f"{record.n_scans} {kind} of {record.n_participants} participants."


def _plain(text: str) -> str:
    """A user's column and class names stay text in Markdown."""
    return "".join(f"\\{character}" if character in "\\<>[]*`" else character for character in text)
