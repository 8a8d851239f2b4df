# Solano-Rojas and Villalón-Fonseca 2021: a 3D DenseNet-121 for five stages. Numbers are sections of the paper.

metadata:
  name: solano2021_classification
  task: Five stages from normal cognition to Alzheimer's disease, from a T1 MRI
  description: A 3D DenseNet-121 on the unregistered head (Solano-Rojas and Villalón-Fonseca 2021)
  references:
    - >-
      Solano-Rojas B, Villalón-Fonseca R. A low-cost three-dimensional DenseNet neural network for Alzheimer's
      disease early discovery. Sensors 21(4):1302, 2021.
  network_data_format:
    inputs:
      image:
        spatial_shape: [87, 75, 100]
        value_range: [-1, 1]
    outputs:
      pred:
        num_channels: 5
        channel_def: {"0": CN, "1": EMCI, "2": MCI, "3": LMCI, "4": AD}

model_settings:
  dropout: 0.7 # 4.3; element-wise, as in the authors' code
  normalise: false # not in the paper: align, remove shading, gain and gamma, and keep only the brain

model:
  bundle_name: solano2021
  paper_classes: [CN, EMCI, MCI, LMCI, AD] # ADNI's enrolment groups
  # 4.2. The head is aligned only to check and centre it; the input is neither turned nor scaled.
  preprocessing:
    _target_: Compose
    transforms:
      - _target_: alzoo.transforms.LoadImageScand
        keys: image
      - _target_: alzoo.transforms.CheckHeadd
        _disabled_: "@prepared"
        keys: image
        skull: "@skull"
      - _target_: alzoo.transforms.CropCubed
        _disabled_: "$@prepared or @normalise"
        keys: image
        cube: 256
        start: [40, 50, 40] # slice, row, column
        stop: [214, 200, 240]
        step: 2
        field_of_view_mm: [211, 256] # our choice: ADNI's usual one, placed on the brain so that padding does not count
      - _target_: alzoo.transforms.ResliceToMNId
        _disabled_: "$@prepared or not @normalise"
        keys: image
        spacing_mm: 2.5
      - _target_: alzoo.transforms.ResliceUnalignedd
        _disabled_: "$not @prepared"
        keys: image
        spacing_mm: 2.0 # our choice: about the size of the paper's voxels
        axcodes: RIP
        keep_shape: [87, 75, 100]
      - _target_: alzoo.transforms.NormaliseBraind
        _disabled_: "$not @normalise"
        keys: image
      - _target_: ScaleIntensityd
        _disabled_: "@normalise"
        keys: image
        minv: -1.0
        maxv: 1.0
  member:
    _target_: alzoo.networks.VolumeDenseNet
    _mode_: callable
    num_classes: "@num_classes"
    dropout: "@dropout"
    stem_stride: [1, 2, 2] # as in the authors' code

# All from 4.3. There is no validation, and the final weights are kept.
training_settings:
  epochs: 110
  learning_rate: 0.1
  lr_drop_epoch: 80
  momentum: 0.9
  batch_size: 5
  test_fraction: 0.25

training:
  paper_tasks:
    enrolment_group: "@paper_classes"
    diagnosis: [NC, MCI, DAT] # our choice, for a cohort without enrolment groups
  optimizer:
    _target_: torch.optim.SGD
    params: "@parameters"
    lr: "@learning_rate"
    momentum: "@momentum"
  lr_scheduler:
    _target_: torch.optim.lr_scheduler.MultiStepLR
    optimizer: "@optimizer"
    milestones: ["@lr_drop_epoch"]
    gamma: 0.1
  search_space: # for `alzoo tune`; our choices
    learning_rate: {low: 0.001, high: 0.2, log: true}
    dropout: {low: 0.0, high: 0.8}
    momentum: {low: 0.8, high: 0.95}

recipes:
  # 5: the first experiment, before significant memory concern was dropped.
  six_classes:
    paper_tasks:
      enrolment_group: [CN, SMC, EMCI, MCI, LMCI, AD]
    epochs: 50
  # Ours: the aligned brain alone, as 6.1 proposes, with flips, class weights and an optimiser that needs fewer epochs.
  improved:
    normalise: true
    dropout: 0.0
    epochs: 30
    learning_rate: 0.0003
    weigh_classes: true
    augmentation:
      - _target_: alzoo.transforms.RandomFlip
        axis: 0
      - _target_: alzoo.transforms.RandomShift
        max_voxels: 2
    optimizer:
      _target_: torch.optim.AdamW
      params: "@parameters"
      lr: "@learning_rate"
    lr_scheduler:
      _target_: torch.optim.lr_scheduler.CosineAnnealingLR
      optimizer: "@optimizer"
      T_max: "@epochs"
    search_space:
      learning_rate: {low: 0.00003, high: 0.003, log: true}
      dropout: {low: 0.0, high: 0.5}
  # For `alzoo demo`: two classes and few epochs, with a rate and dropout that can learn in so few steps.
  demo:
    paper_tasks:
      subgroup: {sNC: NC, sDAT: DAT}
    epochs: 6
    lr_drop_epoch: 4
    learning_rate: 0.003
    dropout: 0.0
