# The evaluate config is the inference config with these entries replaced. It runs alone, or after train.json.

settings:
  dataset_dir: null # a labelled cohort: a table, a folder that holds cohort.tsv, or a study's download
  output_dir: "$@bundle_root + '/eval/evaluation'"
  by: [] # more columns to break the results down by

scoring:
  scans:
    _target_: alzoo.scoring.inputs.labelled_inputs
    source: "@dataset_dir"
  job:
    _target_: alzoo.scoring.job.ScoringJob
    predictor: "@predictor"
    rows: "$@dataset.data"
    output_dir: "@output_dir"
    overwrite: "@overwrite"
    held_out: true # nobody is scored by a fold that met them
    by: "@by"
  evaluating: "@run"
