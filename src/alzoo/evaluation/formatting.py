"""Results in words."""

from collections.abc import Mapping
from typing import Any

from alzoo.evaluation.scored import describe_counts

LABELS = {
    "auc": "AUC",
    "auc_micro": "AUC, micro-averaged",
    "auc_macro": "AUC, macro-averaged",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "f1": "F1",
    "brier": "Brier score",
    "log_loss": "Log loss",
    "same_prediction": "Same prediction",
    "icc": "ICC of the logit",
}
PERCENTAGES = frozenset({"accuracy", "balanced_accuracy", "sensitivity", "specificity", "precision", "same_prediction"})


def format_number(name: str, value: float, *, signed: bool = False) -> str:
    """A value of the metric ``name`` on the scale in which papers print it, without a unit."""
    sign = "+" if signed else ""
    return f"{100 * value:{sign}.1f}" if name in PERCENTAGES else f"{value:{sign}.3f}"


def format_estimate(name: str, estimate: Mapping[str, Any] | None, *, signed: bool = False) -> str:
    """Such as ``88.1% (85.0 to 90.9)``, or with ``signed``, for a difference, ``+2.1 points (-0.3 to +4.4)``."""
    if estimate is None:
        return "undefined"
    unit = "" if name not in PERCENTAGES else " points" if signed else "%"
    text = format_number(name, estimate["value"], signed=signed) + unit
    if estimate["low"] is None:
        return text
    low, high = (format_number(name, estimate[end], signed=signed) for end in ("low", "high"))
    return f"{text} ({low} to {high})"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def sample_size(result: Mapping[str, Any], unit: str = "scan") -> str:
    return f"{counted(result['n_scans'], unit)} of {counted(result['n_participants'], 'participant')}"


def key_figures(result: Mapping[str, Any], *, signed: bool = False) -> str:
    """AUC and balanced accuracy, or the accuracy where there is one true class."""
    if result["auc"] is None:
        return f"accuracy {format_estimate('accuracy', result['accuracy'], signed=signed)}"
    auc, balanced = (format_estimate(name, result[name], signed=signed) for name in ("auc", "balanced_accuracy"))
    return f"AUC {auc}, balanced accuracy {balanced}"


def baseline_name(metrics: Mapping[str, Any]) -> str:
    return f"{' and '.join(metrics['baseline_method']['predictors']) or 'age and sex'} alone".capitalize()


def headline(metrics: Mapping[str, Any]) -> str:
    """A few lines for the terminal: warnings and caveats, then the main results with their 95% intervals."""
    lines = [*metrics["warnings"], *metrics["caveats"]]
    lines.append(f"Evaluated {sample_size(metrics)}, with 95% intervals over participants.")
    if metrics["left_out"]:
        lines.append(f"Rows left out: {describe_counts(metrics['left_out'])}.")
    lines.append(f"Model: {key_figures(metrics)}")
    if len(metrics["classes"]) == 2 and metrics["auc"]:
        rates = (f"{name} {format_estimate(name, metrics[name])}" for name in ("sensitivity", "specificity"))
        lines.append(f"For {metrics['classes'][1]}: {', '.join(rates)}")
    if metrics["slices"]:
        lines.append(f"By slice: {key_figures(metrics['slices'])}")
    if metrics["baseline"]:
        lines.append(f"{baseline_name(metrics)}: {key_figures(metrics['baseline'])}")
    return "\n".join(lines)
