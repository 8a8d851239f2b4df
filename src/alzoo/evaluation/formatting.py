"""Results in words."""

from collections.abc import Mapping, Sequence
from typing import Any

from alzoo.evaluation.groups import NO_FOLD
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
# The pooled AUC is called lowered if it is this far below the folds' mean.
POOLING_LOSS = 0.02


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


def joined(names: Sequence[str]) -> str:
    """Such as ``nWBV, age and sex``."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def sample_size(result: Mapping[str, Any], unit: str = "scan") -> str:
    return f"{counted(result['n_scans'], unit)} of {counted(result['n_participants'], 'participant')}"


def key_figures(result: Mapping[str, Any], *, signed: bool = False) -> str:
    """AUC and balanced accuracy, or the accuracy where there is one true class."""
    if result["auc"] is None:
        return f"accuracy {format_estimate('accuracy', result['accuracy'], signed=signed)}"
    auc, balanced = (format_estimate(name, result[name], signed=signed) for name in ("auc", "balanced_accuracy"))
    return f"AUC {auc}, balanced accuracy {balanced}"


def baseline_name(metrics: Mapping[str, Any]) -> str:
    """Such as ``Age and sex alone``. A name such as nWBV keeps its case."""
    names = metrics["baseline_method"]["predictors"]
    text = f"{joined(names)} alone" if names else "Baseline"
    return text[0].upper() + text[1:] if text.split()[0].islower() else text


def excludes_zero(difference: Mapping[str, Any] | None) -> bool:
    return bool(difference and difference["low"] is not None and not difference["low"] <= 0 <= difference["high"])


def main_metric(result: Mapping[str, Any]) -> tuple[str, str]:
    """The key and word of AUC, or of accuracy where there is one true class."""
    return ("auc", "AUC") if result["auc"] else ("accuracy", "accuracy")


def findings(metrics: Mapping[str, Any]) -> dict[str, str]:
    """The main results of a ``metrics.json``, each under its heading, for the terminal and the report alike."""
    found = {"Model": key_figures(metrics)}
    if len(metrics["classes"]) == 2 and metrics["auc"]:
        rates = ", ".join(f"{name} {format_estimate(name, metrics[name])}" for name in ("sensitivity", "specificity"))
        threshold = "" if metrics.get("threshold") is None else f", at a threshold of {metrics['threshold']:.3f}"
        found[f"For {metrics['classes'][1]}"] = rates + threshold
    if (mean := metrics.get("mean_fold_auc")) is not None:
        folds = (fold for name, fold in metrics["by_fold"].items() if name not in NO_FOLD)
        aucs = (f"{fold['auc']['value']:.3f}" if fold["auc"] else "undefined" for fold in folds)
        found["AUC by fold"] = f"{', '.join(aucs)}; mean {mean:.3f}"
        if mean > max(metrics["auc"]["value"] + POOLING_LOSS, 0.5):
            found["AUC by fold"] += ". The pooled AUC is lower, as happens when the folds score at different levels"
    if metrics["slices"]:
        found["By slice"] = key_figures(metrics["slices"])
    if metrics["baseline"]:
        found[baseline_name(metrics)] = key_figures(metrics["baseline"])
        found["Model's gain"] = _gain(metrics["gain_over_baseline"])
    if metrics.get("combined"):
        gain = _gain(metrics["combined_gain_over_baseline"])
        found["Both combined"] = f"{key_figures(metrics['combined'])}; gain in {gain}"
    return found


def headline(metrics: Mapping[str, Any]) -> str:
    """A few lines for the terminal: warnings and caveats, then the main results with their 95% intervals."""
    lines = [*metrics["warnings"], *metrics["caveats"]]
    lines.append(f"Evaluated {sample_size(metrics)}, with 95% intervals over participants.")
    if metrics["left_out"]:
        lines.append(f"Rows left out: {describe_counts(metrics['left_out'])}.")
    return "\n".join(lines + [f"{heading}: {text}" for heading, text in findings(metrics).items()])


def _gain(gain: Mapping[str, Any]) -> str:
    name, word = main_metric(gain)
    verdict = "significantly better" if gain[name]["value"] > 0 else "significantly worse"
    verdict = verdict if excludes_zero(gain[name]) else "not significant"
    return f"{word} {format_estimate(name, gain[name], signed=True)}, {verdict}"
