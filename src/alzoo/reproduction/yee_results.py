"""The tables and plots of Yee et al. 2021. ``tests`` is the ``metrics.json`` of the independent tests, if any."""

from functools import partial

import pandas as pd

from alzoo.cohorts.subgroups import SUBGROUP_TARGETS
from alzoo.evaluation.formatting import LABELS
from alzoo.evaluation.groups import CONTRASTS, group
from alzoo.evaluation.results import result
from alzoo.evaluation.scored import Scored, number_column, text_column
from alzoo.reports.document import Block, Section, Table
from alzoo.reports.result_tables import UNDEFINED, Result, groups_table
from alzoo.reports.sections import violins
from alzoo.reproduction.comparison_tables import BASELINE, HERE, NO_DATA, PUBLISHED, Pair, beside, without_repeats
from alzoo.reproduction.published import published, published_table

DATASETS = ("ADNI", "AIBL", "OASIS", "MIRIAD")
OWN_ROW = "Our method"
paper, paper_table = partial(published, "yee2021"), partial(published_table, "yee2021")


def missing_parts(tests: Result | None) -> dict[str, str]:
    if tests is None:
        return {"All independent tests": "No data: no labelled scan is outside the cross-validation."}
    missing = {}
    if absent := [name for name in DATASETS if name not in tests["by_dataset"]]:
        missing["The paper's Table 3"] = f"No data: no independent test scans from {', '.join(absent)}."
    if absent := [" and ".join(pair) for pair in CONTRASTS if "_vs_".join(pair) not in tests["contrasts"]]:
        missing["The paper's Table 4"] = (
            f"No data: the independent tests do not have both {', nor both '.join(absent)}."
        )
    if not tests["by_subgroup"]:
        missing["The paper's Figure 2"] = "No data: the independent test scans have no subgroups."
    if "pMCI" not in tests["by_subgroup"] or not tests.get("by_years_to_conversion"):
        missing["The paper's Figure 3"] = "No data: no pMCI scan has its years to conversion."
    if "MIRIAD" not in _repeats(tests):
        missing["MIRIAD consistency"] = "No data: no participant of MIRIAD has two test scans."
    return missing


def demographics(scans: pd.DataFrame) -> Section:
    subgroups = pd.Series(text_column(scans, "subgroup")).replace("", None).fillna(scans["target"])
    ours = {key: _describe(rows) for key, rows in scans.groupby([scans["dataset"], subgroups])}
    printed = {(row.pop("Dataset"), row.pop("Subgroup")): row for row in paper_table("demographics").to_dict("records")}
    datasets = list(dict.fromkeys([name for name, _ in ours if name not in DATASETS] + list(DATASETS)))
    order = list(dict.fromkeys([*SUBGROUP_TARGETS, *subgroups]))
    rows = []
    for key in sorted({*ours, *printed}, key=lambda key: (datasets.index(key[0]), order.index(key[1]))):
        here = ours.get(key, {"Participants": NO_DATA})
        theirs = {f"{PUBLISHED}: {name}": text for name, text in printed.get(key, {}).items()}
        rows.append({"Dataset": key[0], "Subgroup": key[1], **here, **theirs})
    headings = list(paper_table("demographics"))
    table = pd.DataFrame(rows, columns=headings + [f"{PUBLISHED}: {name}" for name in headings[2:]]).fillna("")
    caption = "The scans that were scored, with women and men, and age in years (mean ± SD over scans)."
    return Section("Participants (the paper's Table 1)", [Table("table1", caption, without_repeats(table), table, 2)])


def cross_validation(metrics: Result) -> Section:
    pairs = [Pair({"Measure": "AUC"}, "auc", metrics, paper("cross_validation", OWN_ROW, column="AUC"))]
    for name in ("accuracy", "sensitivity", "specificity"):
        printed = paper("cross_validation", OWN_ROW, column=f"{LABELS[name]} (%)", unit="%")
        pairs.append(Pair({"Measure": LABELS[name]}, name, metrics, printed))
    caption = "NC against DAT, each scan scored by the fold that held its participant out."
    blocks = [beside("table2", caption, pairs), _quoted("cross_validation", "table2_quoted", "results")]
    return Section("Cross-validation (the paper's Table 2)", blocks)


def independent(tests: Result | None) -> Section:
    found = tests or {"by_dataset": {}, "subgroups_by_dataset": {}, "contrasts": {}}
    datasets = [name for name in found["by_dataset"] if name not in DATASETS] + list(DATASETS)
    rows = [(name, "accuracy") for name in SUBGROUP_TARGETS]
    rows += [
        (f"Overall {name.replace('_', ' ')}", name) for name in ("balanced_accuracy", "specificity", "sensitivity")
    ]
    table3 = []
    for name in datasets:
        for label, metric in rows:
            within = found["subgroups_by_dataset"].get(name, {})
            ours = within.get(label) if metric == "accuracy" else found["by_dataset"].get(name)
            printed = paper("independent", label, column=name) if name in DATASETS else ""
            table3.append(Pair({"Dataset": name, "Subgroup": label}, metric, ours, printed))
    pooled = [Pair({"Measure": LABELS[name]}, name, tests, value) for name, value in paper_table("pooled").to_numpy()]
    table4 = []
    for pair in CONTRASTS:
        label, within = " v ".join(pair), found["contrasts"].get("_vs_".join(pair), {}).get("by_dataset", {})
        for name in datasets:
            printed = paper("contrasts", OWN_ROW, column=f"{label}, {name}", unit="%")
            table4.append(Pair({"Task": label, "Dataset": name}, "balanced_accuracy", within.get(name), printed))
    blocks = [
        beside("table3", "Accuracy of the folds' ensemble on people whom no fold has met.", table3),
        beside("pooled", "All independent test scans together.", pooled),
        beside("table4", "Balanced accuracy on independent test scans.", table4),
        _quoted("contrasts", "table4_quoted", "balanced accuracies in percent"),
    ]
    return Section("Independent tests (the paper's Tables 3 and 4)", blocks)


def score_plots(metrics: Result, tests: Result | None, tested: Scored | None) -> Section:
    means = []
    for stage, of in (("Cross-validation", metrics), ("Independent tests", tests)):
        for name in ("sNC", "sDAT"):
            ours = f"{of['by_subgroup'][name]['mean_score']:.2f}" if of and name in of["by_subgroup"] else NO_DATA
            means.append(
                {"Scans": stage, "Subgroup": name, HERE: ours, PUBLISHED: paper("mean_scores", name, column=stage)}
            )
    blocks: list[Block] = [Table("mean_scores", "Mean probability of DAT.", pd.DataFrame(means), text_columns=2)]
    if tested is not None and tests and tests["by_subgroup"]:
        blocks += ["The plots show the independent test scans.", violins(tested, "subgroup", "Subgroup")]
        progressing = tested[tested.column("subgroup") == "pMCI"]
        if bands := group(progressing, "years_to_conversion"):
            heading = "Years to conversion"
            caption = (
                "pMCI scans by years to conversion. The paper reports over 70% accuracy within three years, and less"
                " than chance at five."
            )
            results = {label: result(rows) for label, rows in bands.items()}
            blocks += [
                violins(progressing, "years_to_conversion", heading),
                groups_table("years_to_conversion", caption, heading, results, baseline=BASELINE),
            ]
    return Section("Scores (the paper's Figures 2 and 3)", blocks)


def consistency(tests: Result | None) -> Section:
    printed = paper_table("consistency").set_index("Class")
    counts = {(name, HERE): found["consistency"] for name, found in _repeats(tests).items()}
    counts.setdefault(("MIRIAD", HERE), {})
    counts["MIRIAD", PUBLISHED] = printed.to_dict("index")
    rows = [
        {"Dataset": name, "Source": source, "Class": target}
        | {key.replace("_", " ").capitalize(): str(of[target][key]) if target in of else NO_DATA for key in printed}
        for (name, source), of in sorted(counts.items(), key=lambda item: item[0][0] != "MIRIAD")
        for target in printed.index
    ]
    caption = (
        "Participants with two or more independent test scans, by how many are classified rightly. MIRIAD's scans are"
        " close together in time; in other datasets the brain may change between them."
    )
    return Section("Consistency over repeat scans", [Table("consistency", caption, pd.DataFrame(rows), text_columns=3)])


def _repeats(tests: Result | None) -> dict[str, Result]:
    return tests["repeat_scans"]["by_dataset"] if tests and tests["repeat_scans"] else {}


def _describe(scans: pd.DataFrame) -> dict[str, str]:
    people = scans.drop_duplicates("participant_id")
    sexes, ages = list(text_column(people, "sex")), pd.Series(number_column(scans, "age")).dropna()
    spread = f"±{ages.std():.2f}" if len(ages) > 1 else ""
    return {
        "Participants": str(len(people)),
        "Scans": str(len(scans)),
        "F/M": f"{sexes.count('F')}/{sexes.count('M')}" if {"F", "M"} & set(sexes) else UNDEFINED,
        "Age": f"{ages.mean():.2f}{spread}" if len(ages) else UNDEFINED,
    }


def _quoted(table: str, name: str, what: str) -> Table:
    rows = paper_table(table).replace(OWN_ROW, "Yee et al., 2021")
    return Table(name, f"Published {what}, as the paper quotes them. None was measured here.", rows)
