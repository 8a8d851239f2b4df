"""The metadata and the model card of a trained bundle."""

from typing import Any

from alzoo.bundle.references import Config, copied
from alzoo.evaluation.formatting import LABELS, format_estimate
from alzoo.record import RESEARCH_ONLY, TrainingRecord

HEADLINE = ("auc", "accuracy", "balanced_accuracy", "sensitivity", "specificity")
NO_RESULT = "It was tested on nobody, so it has no held-out result."


def trained_metadata(metadata: Config, record: TrainingRecord, metrics: dict[str, Any] | None) -> Config:
    """MONAI Label and Deploy read the classes and the input's shape from here, and Label shows the description."""
    metadata = copied(metadata)
    formats = metadata["network_data_format"]
    formats["inputs"]["image"] |= {"num_channels": record.input_shape[0], "spatial_shape": record.input_shape[1:]}
    formats["outputs"]["pred"] |= {"num_channels": len(record.classes), "channel_def": dict(enumerate(record.classes))}
    summary = f"{_title(record)} to tell apart {', '.join(record.classes)}."
    return metadata | {
        "description": " ".join([summary, RESEARCH_ONLY, *record.caveats]),
        "format_version": record.format_version,
        "synthetic": record.synthetic,
        "caveats": record.caveats,
        "threshold": record.threshold,
        "data_source": _data(record),
        "pred_classes": ", ".join(record.classes),
        "eval_metrics": {name: metrics[name]["value"] for name in HEADLINE if metrics and metrics.get(name)},
    }


def card(metadata: Config, record: TrainingRecord, metrics: dict[str, Any] | None) -> str:
    """What these weights were trained on, how, and with what result."""
    results = [NO_RESULT] if record.n_scans else []
    if metrics:
        tested = f"{metrics['n_scans']} scans of {metrics['n_participants']} participants"
        results = [
            f"| Held out, {tested} | Value (95% interval) |",
            "|---|---|",
            *(f"| {LABELS[name]} | {format_estimate(name, metrics[name])} |" for name in HEADLINE if metrics.get(name)),
        ]
    learnt = f"It learnt the column {record.label}" if record.n_scans else "Classes"
    bundle = "bundle's defaults, which this training need not have followed" if record.n_scans else "bundle"
    paragraphs = [
        f"# {_title(record)}",
        *(f"**{_plain(caveat)}**" for caveat in record.caveats),
        RESEARCH_ONLY,
        _plain(f"Data: {_data(record)} {learnt}: {', '.join(record.classes)}."),
        _plain(record.methods),
        "\n".join(results),
        f"[bundle.md](bundle.md) describes the {bundle}.",
        *metadata.get("references", []),
        metadata.get("copyright"),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _title(record: TrainingRecord) -> str:
    return f"{record.bundle}, {'trained' if record.n_scans else 'with published weights'}"


def _data(record: TrainingRecord) -> str:
    if not record.n_scans:
        return "The authors' own, which alzoo has not seen."
    kind = "synthetic scans" if record.synthetic else "scans"
    return f"{record.n_scans} {kind} of {record.n_participants} participants."


def _plain(text: str) -> str:
    """A user's column and class names stay text in Markdown."""
    return "".join(f"\\{character}" if character in "\\<>[]*`" else character for character in text)
