# The train config. It describes one fold; `run` builds all of it afresh for each.

# Where to run and what to report. These do not change the weights.
settings:
  bundle_root: "." # gets the weights, their record and the splits
  dataset_dir: null # a cohort table, a folder that holds cohort.tsv, a Decathlon datalist or a study's download
  output_dir: "@bundle_root" # gets checkpoints, held-out predictions and the report
  cache_dir: null # by default ALZOO_CACHE_DIR, or the user's cache folder
  fold: null # train this fold alone
  overwrite: false # replace another training's results
  workers: "$4 if torch.device(@device).type == 'cuda' else 0" # processes that prefetch batches
  baseline: [age, sex] # the columns that the model must beat
  by: [] # more columns to break the results down by

# A paper's file adds epochs, batch_size and learning_rate.
training_settings:
  label: null # the column to learn; by default the first of paper_tasks that the cohort has
  classes: null # keep only these classes
  init: null # a run or a file of weights to fine-tune
  seed: 0 # fixes the split, the first weights and every random draw
  split: participant # what is kept whole; image and slice are the papers' own protocols, which leak
  split_column: split # if the cohort has this column, it gives the split
  participant_pattern: null # finds the participant in each path of a datalist that names none
  folds: 1 # the number of folds; 1 is a single split
  test_fraction: 0.25 # the share that a single split tests; 0 trains on everyone
  validation_fraction: 0.0 # the share of the rest that validates; with three folds or more, any value above 0 means one partition
  val_interval: 1 # epochs between validations
  select_by: log_loss # the validation metric that picks the best epoch
  train_precision: auto # the precision of training
  tuned_split: null # set by `alzoo tune`: the only split in which its search has seen no test participant

# A paper's file adds paper_tasks and optimizer.
training:
  by_slice: false # each slice is a sample
  one_scan_per_participant: false # in each epoch
  weigh_classes: false
  augmentation: [] # random dictionary transforms, for training samples only
  search_space: # for `alzoo tune`
    learning_rate: {low: 0.00001, high: 0.1, log: true}
  loss:
    _target_: torch.nn.CrossEntropyLoss
  lr_scheduler:
    _target_: torch.optim.lr_scheduler.ConstantLR
    optimizer: "@optimizer"
    factor: 1.0

engines:
  # These two are made once, and shared by the folds.
  cache:
    _target_: alzoo.data.cache.InputCache
    preprocessing: "@train#preprocessing"
    trunk: "@trunk"
    device: "@device"
    folder: "@cache_dir"
  study:
    _target_: alzoo.data.study.Study
    source: "@dataset_dir"
    cache: "@cache"
    plan:
      _target_: alzoo.data.splits.SplitPlan
      unit: "@split"
      folds: "@folds"
      test_fraction: "@test_fraction"
      validation_fraction: "@validation_fraction"
      seed: "@seed"
    split_column: "@split_column"
    participant_pattern: "@participant_pattern"
    paper_tasks: "@paper_tasks"
    label: "@label"
    classes: "@classes"
    by_slice: "@by_slice"
    prepared: "@prepared"

  class_names: "$@study.classes"
  members: 1
  fold_member: "$@network_def.members[0].to(@device)" # returns logits
  network: # in DistributedDataParallel under torchrun
    _target_: alzoo.training.across_processes
    network: "@fold_member"
  parameters: "$list(@network.parameters())"

  train:
    preprocessing: "@preprocessing"
    transform: # cached as far as the first random transform
      _target_: alzoo.data.pipeline.training_pipeline
      cache: "@cache"
      rows: "@train#dataset#data"
      preprocessing: "@train#preprocessing"
      augmentation: "@augmentation"
    dataset:
      _target_: Dataset
      data: "$@study.data('train', @fold)"
      transform: "$@train#transform"
    dataloader:
      _target_: DataLoader
      dataset: "@train#dataset"
      sampler:
        _target_: alzoo.data.sampling.EpochSampler
        rows: "@train#dataset#data"
        one_per_participant: "@one_scan_per_participant"
        seed: "@seed"
      batch_size: "@batch_size"
      num_workers: "@workers"
      pin_memory: "$@workers > 0"
    inferer:
      _target_: alzoo.training.LogitInferer
      precision: "@train_precision"
    loss:
      _target_: alzoo.training.weighted_by_class
      loss: "@loss"
      rows: "$@train#dataset#data if @weigh_classes else []"
      num_classes: "@num_classes"
      device: "@device"
    postprocessing: null
    key_metric: null
    additional_metrics: {}
    handlers:
      - _target_: ValidationHandler
        validator: "@validate#evaluator"
        interval: "@val_interval"
        _disabled_: "$not @validate#dataset#data"
      - _target_: LrScheduleHandler
        lr_scheduler: "@lr_scheduler"
        print_lr: false
      - _target_: ignite.handlers.ProgressBar
        disable: null # shown only on a terminal
    trainer:
      _target_: SupervisedTrainer
      device: "@device"
      max_epochs: "@epochs"
      train_data_loader: "@train#dataloader"
      network: "@network"
      optimizer: "@optimizer"
      loss_function: "@train#loss"
      inferer: "@train#inferer"
      iteration_update: # MONAI's own, unless the optimiser needs a closure
        _target_: alzoo.training.closure_iteration
        _mode_: callable
        _disabled_: "$not isinstance(@optimizer, torch.optim.LBFGS)"
      postprocessing: "@train#postprocessing"
      key_train_metric: "@train#key_metric"
      additional_metrics: "@train#additional_metrics"
      train_handlers: "@train#handlers"

  validate:
    preprocessing: "@train#preprocessing"
    transform: # without the random transforms
      _target_: alzoo.data.pipeline.scoring_pipeline
      cache: "@cache"
      rows: "@validate#dataset#data"
      preprocessing: "@validate#preprocessing"
    dataset:
      _target_: Dataset
      data: "$@study.data('validation', @fold)"
      transform: "$@validate#transform"
    dataloader:
      _target_: DataLoader
      dataset: "@validate#dataset"
      sampler:
        _target_: alzoo.data.sampling.shard
        rows: "@validate#dataset#data"
      batch_size: "@batch_size"
      num_workers: "@workers"
      pin_memory: "$@workers > 0"
    inferer:
      _target_: alzoo.training.LogitInferer
      precision: "@precision"
    postprocessing: null
    key_metric: # picks the best epoch
      val:
        _target_: alzoo.handlers.SubgroupMetrics
        classes: "@class_names"
        key: "@select_by"
    additional_metrics: {}
    handlers: []
    evaluator:
      _target_: SupervisedEvaluator
      device: "@device"
      val_data_loader: "@validate#dataloader"
      network: "@network"
      inferer: "@validate#inferer"
      postprocessing: "@validate#postprocessing"
      key_val_metric: "@validate#key_metric"
      additional_metrics: "@validate#additional_metrics"
      metric_cmp_fn: # lower is better for a loss, and higher for the rest
        _target_: alzoo.handlers.comparison_for
        key_metric: "@validate#key_metric"
      val_handlers: "@validate#handlers"

  # Runs once, on the weights that are kept. It shares no metric or handler with the engines above.
  test:
    dataset:
      _target_: Dataset
      data: "$@study.data('test', @fold)"
      transform:
        _target_: alzoo.data.pipeline.scoring_pipeline
        cache: "@cache"
        rows: "@test#dataset#data"
        preprocessing: "@train#preprocessing"
    evaluator:
      _target_: SupervisedEvaluator
      device: "@device"
      val_data_loader:
        _target_: DataLoader
        dataset: "@test#dataset"
        batch_size: "@batch_size"
      network: "@fold_member"
      inferer:
        _target_: alzoo.training.LogitInferer
        precision: "@precision"
      decollate: false

  run:
    _target_: alzoo.training.cross_validate
  training: "@run"
