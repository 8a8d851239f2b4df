"""What a reader must know before reading any number."""

from collections.abc import Mapping

import numpy as np

from alzoo.evaluation.columns import number_column
from alzoo.evaluation.groups import NO_FOLD, group
from alzoo.evaluation.scored import Scored


def warnings(scored: Scored, leakage: Mapping[str, int | None] | None = None) -> list[str]:
    """Faults of the model or of the test, the gravest first."""
    found = []
    predicted, present = np.unique(scored.predicted), np.unique(scored.targets)
    # Calling everyone a control is no fault if everyone is one.
    if len(predicted) == 1 and predicted.tolist() != present.tolist():
        found.append(
            f"The model predicts one class, {scored.classes[predicted[0]]}, for every scan. Its accuracy is only that"
            " class's share of the scans."
        )
    elif ignored := [scored.classes[k] for k in present if k not in predicted]:
        found.append(f"The model never predicts {' or '.join(ignored)}.")
    if len(predicted) > 1:
        found += [
            f"Fold {fold} predicts one class, {scored.classes[rows.predicted[0]]}, for every scan."
            for fold, rows in group(scored, "fold").items()
            if fold not in NO_FOLD and len(set(rows.predicted)) == 1 < len(set(rows.targets))
        ]
    if leakage and leakage["n_participants_in_train"]:
        found.append(
            f"Leakage: {leakage['n_participants_in_train']:,} of the {scored.n_participants:,} evaluated participants"
            " were also trained on, so these results overstate the performance on new people."
        )
    if len(present) == 1:
        found.append(f"Every evaluated scan is {scored.classes[present[0]]}: AUC and balanced accuracy are undefined.")
    images = [image for image in scored.column("image") if image]
    if repeats := len(images) - len(set(images)):
        found.append(f"{repeats:,} rows repeat the image of another row. Each row is counted as a scan.")
    ages = scored.column("age")
    if len(unread := ages[(ages != "") & np.isnan(number_column(scored.rows, "age"))]):
        found.append(
            f"Ages such as {unread[0]!r} are not a number of years, and count as not given ({len(unread):,} in all)."
        )
    stated = scored.column("prediction")
    named = np.isin(stated, scored.classes)
    if differing := (stated != np.array(scored.classes, dtype=object)[scored.predicted])[named].sum():
        found.append(
            f"The table's prediction column disagrees with its probabilities in {differing:,} rows. The results here"
            " follow the probabilities. For another threshold than 0.5, add a column 'threshold'."
        )
    return found


def caveats(scored: Scored) -> list[str]:
    """Limits on what the results mean: the record's, the table's own, and that the scans are synthetic."""
    found = list(scored.record.caveats) if scored.record else []
    for text in dict.fromkeys(scored.column("caveat")):
        if text and not any(caveat in text for caveat in found):
            found.append(text)
    if (scored.column("synthetic") == "yes").any() and not any("synthetic" in text.lower() for text in found):
        found.append("Evaluated on synthetic data: these results say nothing about real people.")
    return found
