"""A paired comparison of two or more models on the scans that all of them scored."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

import pandas as pd

from alzoo.evaluation import warnings
from alzoo.evaluation.baseline import Baseline
from alzoo.evaluation.bootstrap import REPLICATES
from alzoo.evaluation.columns import DEFAULT_BASELINE, Names
from alzoo.evaluation.formatting import (
    baseline_name,
    counted,
    excludes_zero,
    format_estimate,
    joined,
    key_figures,
    main_metric,
    sample_size,
)
from alzoo.evaluation.groups import contrasts, groupings
from alzoo.evaluation.leakage import count_leaks
from alzoo.evaluation.pairing import Paired
from alzoo.evaluation.results import Resampled, counts
from alzoo.evaluation.scored import Scored, describe_counts

# A corrected interval ends further out in the tails, where it takes more replicates to place it.
REPLICATES_PER_PAIR, MAX_REPLICATES = 500, 20_000
MAX_NAMED_ROWS = 5


def compare_models(
    paired: Paired,
    *,
    splits: Mapping[str, pd.DataFrame] | None = None,
    baseline: Names = DEFAULT_BASELINE,
    by: Names = (),
) -> dict[str, Any]:
    """The content of ``comparison.json``. ``splits`` has the ``splits.tsv`` of each model that is a run."""
    models, splits = paired.models, splits or {}
    pairs = list(combinations(models, 2))
    replicates = min(max(REPLICATES, REPLICATES_PER_PAIR * len(pairs)), MAX_REPLICATES)
    fitted = Baseline(paired.shared, baseline, list(splits.values()))
    shared = replace(paired.shared, baseline=fitted.scores)
    grouped = groupings(shared, by)
    tested = {name: groups for name, groups in grouped.items() if len(groups) > 1 and name != "fold"}
    n_tests = len(pairs) * sum(map(len, tested.values()))
    differing_groups: list[dict[str, Any]] = []

    def compared(rows: Scored, grouping: str = "", label: str = "") -> dict[str, Any]:
        # A subset keeps its rows' index, which finds the same rows in each model.
        drawn = {n: Resampled(rows, s.scores[rows.rows.index], replicates=replicates) for n, s in models.items()}
        content: dict[str, Any] = counts(rows) | {
            "models": {name: samples.estimates() for name, samples in drawn.items()},
            "differences": [{"a": a, "b": b} | drawn[b].minus(drawn[a], comparisons=len(pairs)) for a, b in pairs],
            "baseline": None if rows.baseline is None else Resampled(rows, rows.baseline).estimates(),
        }
        for a, b in pairs if grouping in tested else ():
            difference = drawn[b].minus(drawn[a], comparisons=n_tests)
            if excludes_zero(difference[main_metric(difference)[0]]):
                differing_groups.append({"grouping": grouping, "group": label, "a": a, "b": b} | difference)
        if len(pairs) == 1:
            content |= dict(zip("ab", content["models"].values(), strict=True))
            content["difference"] = {k: v for k, v in content["differences"][0].items() if k not in ("a", "b")}
        return content

    leakage = {name: count_leaks(scored, splits.get(name)) for name, scored in models.items()}
    comparison = {
        "warnings": _by_model({name: warnings.warnings(scored, leakage[name]) for name, scored in models.items()})
        + [_unmatched(name, rows) for name, rows in paired.unmatched.items() if len(rows)],
        "caveats": _by_model({name: warnings.caveats(scored) for name, scored in models.items()}),
        "classes": shared.classes,
        "thresholds": {name: scored.threshold for name, scored in models.items()},
        "matched_on": paired.matched_on,
        "left_out": {
            name: models[name].left_out | ({"not scored by every model": len(rows)} if len(rows) else {})
            for name, rows in paired.unmatched.items()
        },
        "leakage": leakage,
        **compared(shared),
        **_against_baseline(shared, models, fitted),
        "baseline_method": fitted.method,
        "bootstrap_replicates": replicates,
        "by_dataset": {},
        "by_subgroup": {},
        **{
            f"by_{name}": {label: compared(rows, name, label) for label, rows in groups.items()}
            for name, groups in grouped.items()
        },
        "contrasts": {name: compared(rows) for name, rows in contrasts(shared).items()},
        "differing_groups": differing_groups,
    }
    return comparison | (_of_two(paired) if len(pairs) == 1 else {})


def conclusions(comparison: Mapping[str, Any]) -> dict[str, str]:
    """The main results, each under its heading, for the terminal and the report alike."""
    found = {name: key_figures(result) for name, result in comparison["models"].items()}
    if comparison["baseline"]:
        found[baseline_name(comparison)] = key_figures(comparison["baseline"])
    for difference in comparison["differences"]:
        found[f"{difference['b']} minus {difference['a']}"] = key_figures(difference, signed=True)
    return found


def verdict(comparison: Mapping[str, Any]) -> str:
    """Which differences in AUC, or in accuracy for one true class, have an interval that leaves out zero.

    A group is named only where it shows something that all the scans together do not.
    """
    differences = comparison["differences"]
    metric, word = main_metric(differences[0])
    overall = [found for found in differences if excludes_zero(found[metric])]
    sentences = [f"{_winner(found)}." for found in overall] or [
        f"Taken together, these scans do not show that any model has a higher {word}."
    ]
    if len(differences) > 1:
        sentences.append(f"The differences' intervals are corrected for {len(differences)} comparisons.")
    sentences += [
        f"Where {found['grouping'].replace('_', ' ')} is {found['group']}, {_winner(found)}."
        for found in comparison["differing_groups"]
        if _ranked(found) not in map(_ranked, overall)
    ]
    return " ".join(sentences)


def rows_used(comparison: Mapping[str, Any]) -> str:
    left_out = [f"{name} ({describe_counts(rows)})" for name, rows in comparison["left_out"].items() if rows]
    text = f"{sample_size(comparison)}, matched on {joined(comparison['matched_on'])}."
    return f"{text} Rows left out of {joined(left_out)}." if left_out else text


def comparison_headline(comparison: Mapping[str, Any]) -> str:
    """A few lines for the terminal."""
    lines = [*comparison["warnings"], *comparison["caveats"], f"Compared on {rows_used(comparison)}"]
    lines += [f"{heading}: {text}" for heading, text in conclusions(comparison).items()]
    return "\n".join([*lines, verdict(comparison)])


def _ranked(difference: Mapping[str, Any]) -> list[str]:
    """The better model's name, then the other's."""
    return [difference[key] for key in ("ba" if difference[main_metric(difference)[0]]["value"] > 0 else "ab")]


def _winner(difference: Mapping[str, Any]) -> str:
    (metric, word), (better, worse) = main_metric(difference), _ranked(difference)
    size = format_estimate(metric, {"value": abs(difference[metric]["value"]), "low": None}, signed=True)
    return f"{better} has a higher {word} than {worse} ({size})"


def _against_baseline(shared: Scored, models: Mapping[str, Scored], fitted: Baseline) -> dict[str, Any]:
    found: dict[str, Any] = {"gain_over_baseline": {}, "combined": {}, "combined_gain_over_baseline": {}}
    if fitted.scores is not None:
        baseline = Resampled(shared, fitted.scores)
        for name, scored in models.items():
            found["gain_over_baseline"][name] = Resampled(shared, scored.scores).minus(baseline)
            if (scores := fitted.combined_with(scored.scores)) is not None:
                both = Resampled(shared, scores)
                found["combined"][name] = both.estimates()
                found["combined_gain_over_baseline"][name] = both.minus(baseline)
    return found


def _of_two(paired: Paired) -> dict[str, Any]:
    a, b = (scored.predicted == scored.targets for scored in paired.models.values())
    outcomes = {"both_right": a & b, "only_a_right": a & ~b, "only_b_right": ~a & b, "both_wrong": ~a & ~b}
    only_a, only_b = map(len, paired.unmatched.values())
    return {"n_only_a": only_a, "n_only_b": only_b, "outcomes": {k: int(rows.sum()) for k, rows in outcomes.items()}}


def _by_model(sentences: Mapping[str, list[str]]) -> list[str]:
    """Each sentence once, after the models of which it is said."""
    distinct = dict.fromkeys(text for texts in sentences.values() for text in texts)
    return [f"{joined([name for name, texts in sentences.items() if text in texts])}: {text}" for text in distinct]


def _unmatched(name: str, rows: Scored) -> str:
    ids = list(dict.fromkeys(rows.column("participant_id")))
    named = ids if len(ids) <= MAX_NAMED_ROWS else [*ids[:MAX_NAMED_ROWS], f"{len(ids) - MAX_NAMED_ROWS:,} more"]
    return f"{name}: left out {counted(len(rows), 'scan')} not found in every other table, of {joined(named)}."
