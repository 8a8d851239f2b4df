"""What a run holds. Training refuses to replace a user's file of these names, and the manual lists them from here."""

MODEL_FILES = {
    "models/model.pt": "The weights of all trained folds, as the state dict of one ensemble",
    "models/training.json": "The classes, counts, methods, hardware, network and preprocessing, and `format_version`",
    "models/train.json": "The effective train config, with every recipe and flag applied",
    "docs/README.md": "The model's card: its data, methods and held-out results",
    "docs/bundle.md": "The card of the bundle that was trained",
}
PARTICIPANT_FILES = {
    "splits.tsv": "Each scan's role in each fold",
    "inherited_participants.tsv": "After `--init`, the participants seen by the earlier run",
    "calibration.tsv": "After `alzoo calibrate`, the scans that it was fitted on, with their earlier scores",
}
RESULT_FILES = {
    "predictions.tsv": "The score of each held-out scan",
    "slice_predictions.tsv": "The same for each slice, if the model learns from slices",
    "metrics.json": "The evaluation of those scores",
    "report.html": "The same as a page, whose parts are in `figures/` and `tables/`",
    "history.tsv": "Each epoch's losses, accuracies and seconds",
    "left_out.tsv": "Each row of the cohort that was not used, and why",
    "folds/fold*.pt": "Finished folds and checkpoints. Only resuming needs them",
}
RUN_FILES = {
    "configs/*": "The configs for MONAI. Inference and evaluation follow the training",
    **MODEL_FILES,
    **PARTICIPANT_FILES,
    **RESULT_FILES,
}

PREDICTION_COLUMNS = {
    "status": "`ok` or `refused`",
    "reason": "Why the scan was refused",
    "target": "The true class, where the table gives one",
    "prediction": "The likeliest class or, for a calibrated run, the class by its threshold",
    "p_<class>": "The probability of each class. `p_DAT` is the dementia score",
    "threshold": "The threshold of a calibrated run",
    "caveat": "What a reader must know, such as that the model was trained on synthetic data",
    "fold": "The fold that held the participant out",
    "trained_on": "From `predict`: `yes` if the model has seen the participant. Such rows cannot be evaluated",
    "explanation": "With `--explain`: the scan's page",
    "log_odds_difference": "With `--explain`: the scan's log odds minus those of the reference",
    "attribution_sum": "With `--explain`: the sum of the map, which should be close to that difference",
    "saliency_outside_brain": "With `--explain`: the share of the saliency map that lies outside the brain",
}
SPLIT_COLUMNS = {
    "fold": "Counting from 0",
    "role": "`train`, `validation` or `test`",
    "target": "The class that is learnt",
    "person": "The same for all rows that may be of one person",
    "aliases": "Other ids of that person",
    "digest": "Of the scan's files",
    "scan_digest": "Of its voxels, so the same for a copy in another format",
}
