# The train config: one trainer and one evaluator, which CrossValidation runs on each fold.

# Where and how to run. These do not change the result.
settings:
  bundle_root: "." # gets the weights, their record and the splits
  dataset_dir: null # a cohort table, a folder that holds cohort.tsv, or a study's download
  output_dir: "@bundle_root" # gets checkpoints, held-out predictions and the report
  cache_dir: null # by default ALZOO_CACHE_DIR, or the user's cache folder
  fold: null # train this fold alone
  overwrite: false
  workers: "$4 if torch.device(@device).type == 'cuda' else 0" # processes that prefetch batches

# A paper's file adds epochs, batch_size and learning_rate.
training_settings:
  label: null # the column to learn; by default the first of paper_tasks that the cohort has
  classes: null # keep only these classes
  init: null # a run to fine-tune, instead of starting from fresh weights
  seed: 0
  split: participant # or image, or slice: the papers' own protocols, which leak
  folds: 1 # 1 is a single split
  test_fraction: 0.25 # of a single split
  validation_fraction: 0.0 # of the rest; with three folds or more, any value above 0 means one partition
  val_interval: 1
  select_by: log_loss # the validation metric that picks the best epoch
  train_precision: auto
  tuned_split: null # set by `alzoo tune`: the only split in which its search has met no test participant

# A paper's file adds paper_tasks and optimizer.
training:
  by_slice: false # each slice is a sample
  one_scan_per_participant: false # in each epoch
  weigh_classes: false
  augmentation: []
  search_space: # for `alzoo tune`
    learning_rate: {low: 0.00001, high: 0.1, log: true}
  loss:
    _target_: torch.nn.CrossEntropyLoss
  lr_scheduler:
    _target_: torch.optim.lr_scheduler.ConstantLR
    optimizer: "@optimizer"
    factor: 1.0

engines:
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
    paper_tasks: "@paper_tasks"
    label: "@label"
    classes: "@classes"
    by_slice: "@by_slice"
    prepared: "@prepared"
  class_names: "$@study.classes"
  members: 1 # one fold is trained at a time
  network: "$@network_def.to(@device)"
  parameters: "$list(@network.members.parameters())"

  train:
    preprocessing: "@preprocessing"
    dataset:
      _target_: alzoo.data.datasets.CachedDataset
      data: "$@study.data('train', @fold)"
      cache: "@cache"
    dataloader:
      _target_: torch.utils.data.DataLoader
      dataset: "@train#dataset"
      sampler:
        _target_: alzoo.data.datasets.EpochSampler
        dataset: "@train#dataset"
        one_per_participant: "@one_scan_per_participant"
        seed: "@seed"
      batch_size: "@batch_size"
      num_workers: "@workers"
      pin_memory: "$@workers > 0"
    inferer:
      _target_: alzoo.networks.PrecisionInferer
      precision: "@train_precision"
    handlers:
      - _target_: alzoo.training.ClassWeights
        _disabled_: "$not @weigh_classes"
        loss: "@loss"
        dataset: "@train#dataset"
      - _target_: ValidationHandler
        _disabled_: "$not @validation_fraction"
        validator: "@validate#evaluator"
        interval: "@val_interval"
      - _target_: LrScheduleHandler
        lr_scheduler: "@lr_scheduler"
        print_lr: false
      - _target_: alzoo.training.History
        validator: "@validate#evaluator"
      - _target_: alzoo.training.BestWeights
        validator: "@validate#evaluator"
        metric: "@select_by"
      - _target_: alzoo.training.EpochProgress
        log_dir: "$@output_dir + '/folds/tensorboard'"
    trainer:
      _target_: SupervisedTrainer
      device: "@device"
      max_epochs: "@epochs"
      train_data_loader: "@train#dataloader"
      network: "@network"
      optimizer: "@optimizer"
      loss_function: "@loss"
      inferer: "@train#inferer"
      iteration_update:
        _target_: alzoo.training.TrainingStep
        augmentation: "@augmentation"
      train_handlers: "@train#handlers"
      decollate: false

  validate:
    preprocessing: "@preprocessing"
    dataset:
      _target_: alzoo.data.datasets.CachedDataset
      data: "$@study.data('validation', @fold)"
      cache: "@cache"
    dataloader:
      _target_: torch.utils.data.DataLoader
      dataset: "@validate#dataset"
      sampler:
        _target_: alzoo.data.datasets.ShardSampler
        dataset: "@validate#dataset"
      batch_size: "@batch_size"
      num_workers: "@workers"
      pin_memory: "$@workers > 0"
    inferer:
      _target_: alzoo.networks.PrecisionInferer
      precision: "@precision"
    handlers:
      - _target_: alzoo.training.CollectLogits
    evaluator:
      _target_: SupervisedEvaluator
      device: "@device"
      val_data_loader: "@validate#dataloader"
      network: "@network"
      inferer: "@validate#inferer"
      iteration_update:
        _target_: alzoo.training.ValidationStep
      val_handlers: "@validate#handlers"
      decollate: false

  earlier_run:
    _target_: alzoo.training.fine_tuning.EarlierRun
    _disabled_: "$not @init"
    run: "@init"
    study: "@study"
    network: "@network"
    input_settings: "@input_settings"
  store:
    _target_: alzoo.training.store.FoldStore
    bundle_root: "@bundle_root"
    output_dir: "@output_dir"
    settings: "@settings"
    overwrite: "@overwrite"
  cross_validation:
    _target_: alzoo.training.CrossValidation
    study: "@study"
    store: "@store"
    trainer: "@train#trainer"
    evaluator: "@validate#evaluator"
    member: "@member"
    handlers: "$@train#handlers + @validate#handlers"
    stateful:
      optimizer: "@optimizer"
      lr_scheduler: "@lr_scheduler"
    initial_weights: "$@earlier_run.members if @init else []"
    fold: "@fold"
    tuned_split: "@tuned_split"
  run_writer:
    _target_: alzoo.training.run_writer.RunWriter
    bundle: "@bundle_name"
    study: "@study"
    network: "@network"
    input_settings: "@input_settings"
    earlier: "@earlier_run"
  run: "$@run_writer.write(@cross_validation.run())"
  training: "@run"
