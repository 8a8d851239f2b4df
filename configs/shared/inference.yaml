# The inference config. It stands alone, as MONAI Label and MONAI Deploy need.
# In a run, the preprocessing, the network and their settings are those of the training.

settings:
  bundle_root: "."
  dataset_dir: null # a scan, a folder, a zip or a cohort table, or a list of them
  output_dir: "$@bundle_root + '/eval/inference'"
  overwrite: false
  explain: false # write maps too
  atlas: null # a label image in MNI space, whose regions are ranked
  target: null # the class to explain

scoring:
  # A run's own config has these two as plain values.
  class_names:
    _target_: alzoo.bundle.weights.trained_classes
    bundle_root: "@bundle_root"
    default: "@paper_classes"
  members:
    _target_: alzoo.bundle.weights.trained_members
    bundle_root: "@bundle_root"
    default: 1
  pretrained: null # the trained weights replace everything, so nothing is downloaded
  network: "$@predictor.network" # network_def with the trained weights, or an error
  inferer:
    _target_: alzoo.networks.PrecisionInferer
    precision: "@precision"
  # For Label and Deploy. The network already returns probabilities.
  postprocessing:
    _target_: Compose
    transforms:
      - _target_: EnsureTyped
        keys: pred
        track_meta: true
      - _target_: DeleteItemsd
        keys: [image, image_meta_dict]
  predictor:
    _target_: alzoo.scoring.Predictor
    bundle_root: "@bundle_root"
    preprocessing: "@preprocessing"
    network_def: "@network_def"
    inferer: "@inferer"
    device: "@device"

  scans:
    _target_: alzoo.scoring.inputs.collect_inputs
    inputs: "@dataset_dir"
  dataset:
    _target_: Dataset
    data: "$@scans.to_dict('records')"
    transform: "@preprocessing"
  explainer:
    _target_: alzoo.scoring.explaining.ExplanationWriter
    _disabled_: "$not @explain"
    predictor: "@predictor"
    output_dir: "@output_dir"
    atlas: "@atlas"
    target: "@target"
  job:
    _target_: alzoo.scoring.job.ScoringJob
    predictor: "@predictor"
    rows: "$@dataset.data"
    output_dir: "@output_dir"
    overwrite: "@overwrite"
    explainer: "@explainer"
  # The job scores whole scans side by side, so that one refusal stops no other, and hands each result to the engine.
  dataloader: "$@job.batches"
  handlers: []
  evaluator:
    _target_: SupervisedEvaluator
    device: "@device"
    val_data_loader: "@dataloader"
    network: "@network_def"
    inferer: "@inferer"
    iteration_update: "$@job.iteration"
    postprocessing: "@postprocessing"
    val_handlers: "@handlers"
    decollate: false
  run: "$@job.run(@evaluator)"
  inference: "@run"
