# The evaluate config is the inference config with these entries replaced. It runs alone, or after train.json.

settings:
  dataset_dir: null # a labelled cohort: a table, a folder that holds cohort.tsv, or a study's download
  output_dir: "$@bundle_root + '/eval/evaluation'"
  participant_pattern: null # finds the participant in each path of a datalist that names none
  baseline: [age, sex] # the columns that the model must beat
  by: [] # more columns to break the results down by

scoring:
  scans:
    _target_: alzoo.scoring.inputs.labelled_inputs
    source: "@dataset_dir"
    participant_pattern: "@participant_pattern"
  explainer:
    _target_: alzoo.scoring.group_maps.GroupMapWriter
    _disabled_: "$not @explain"
    predictor: "@predictor"
    output_dir: "@output_dir"
    target: "@target"
  job: # each scan is scored only by the folds that have not seen its participant
    _target_: alzoo.scoring.held_out.EvaluationJob
    predictor: "@predictor"
    rows: "$@dataset.data"
    output_dir: "@output_dir"
    overwrite: "@overwrite"
    explainer: "@explainer"
    baseline: "@baseline"
    by: "@by"
  evaluating: "@run"
