# Yee et al. 2021: a dilated 3D CNN that gives a dementia score. Quoted names are sections of the paper.

metadata:
  name: yee2021_classification
  task: Dementia of the Alzheimer's type against normal controls, from a T1 MRI
  description: A dilated 3D CNN on the rigidly aligned head, averaged over the trained folds (Yee et al. 2021)
  references:
    - >-
      Yee E, Ma D, Popuri K, Wang L, Beg MF. Construction of MRI-based Alzheimer's disease score based on efficient
      3D convolutional neural network: comprehensive validation on 7,902 images from a multi-center dataset.
      Journal of Alzheimer's Disease 79(1):47-58, 2021.
  network_data_format:
    inputs:
      image:
        spatial_shape: [121, 145, 121]
    outputs:
      pred:
        num_channels: 2
        channel_def: {"0": NC, "1": DAT}

model_settings:
  normalise: false # not in the paper: remove shading, gain and gamma, and keep only the brain
  head_gain: null # not in the paper: centre the pooled features and multiply them by this

model:
  bundle_name: yee2021
  paper_classes: [NC, DAT]
  # "MRI image pre-processing": six degrees of freedom from the brain alone, 1.5 mm, skull kept, min-max scaling.
  preprocessing:
    _target_: Compose
    transforms:
      - _target_: alzoo.transforms.LoadImageScand
        keys: image
      - _target_: alzoo.transforms.CheckHeadd
        _disabled_: "@prepared"
        keys: image
        skull: "@skull"
      - _target_: alzoo.transforms.ResliceToMNId
        _disabled_: "@prepared"
        keys: image
        spacing_mm: 1.5
      - _target_: alzoo.transforms.ResliceUnalignedd
        _disabled_: "$not @prepared"
        keys: image
        spacing_mm: 1.5
      - _target_: alzoo.transforms.NormaliseBraind
        _disabled_: "$not @normalise"
        keys: image
      - _target_: ScaleIntensityd
        _disabled_: "@normalise"
        keys: image
        minv: 0.0
        maxv: 1.0
  # "Network architecture": 137,418 parameters and a last feature map of 9x15x9.
  member:
    _target_: alzoo.networks.DilatedNet
    _mode_: callable
    num_classes: "@num_classes"
    filters: [8, 8, 16, 16, 32, 32, 32, 32, 32] # k = 8, doubled every n = 2 blocks, up to l = 32
    strides: [2, 1, 1, 2, 1, 1, 1, 1, 1]
    dilations: [1, 1, 1, 1, 1, 1, 2, 2, 3]
    negative_slope: 0.01 # our choice: PyTorch's default
    head_gain: "@head_gain"

training_settings:
  epochs: 50 # "Network training"
  learning_rate: 0.0005 # "Network training"
  batch_size: 4 # our choice
  max_shift: 10 # voxels, "Network training"
  folds: 5 # "Experiments": three partitions train, one validates, one tests
  validation_fraction: 0.25

training:
  # "Database stratification": only stable controls and stable patients are trained on.
  paper_tasks:
    subgroup: {sNC: NC, sDAT: DAT}
    diagnosis: [NC, DAT]
  # The rest is from "Network training".
  one_scan_per_participant: true
  weigh_classes: true
  augmentation:
    - _target_: alzoo.transforms.RandomFlip
      axis: 0 # left to right
    - _target_: alzoo.transforms.RandomShift
      max_voxels: "@max_shift"
  optimizer:
    _target_: torch.optim.Adam
    params: "@parameters"
    lr: "@learning_rate"
  search_space: # for `alzoo tune`; our choices
    learning_rate: {low: 0.00005, high: 0.005, log: true}
    batch_size: [2, 4, 8]
    max_shift: {low: 0, high: 15}

recipes:
  # For `alzoo demo`: one split, and few epochs, which suffice for synthetic atrophy.
  demo:
    folds: 1
    epochs: 20
  # Ours: intensities that do not depend on the scanner, and an optimiser that needs half the epochs.
  improved:
    normalise: true
    head_gain: 20.0
    epochs: 25
    learning_rate: 0.001
    max_shift: 4
    optimizer:
      _target_: torch.optim.AdamW
      params: "@parameters"
      lr: "@learning_rate"
      weight_decay: 0.01
    lr_scheduler:
      _target_: torch.optim.lr_scheduler.CosineAnnealingLR
      optimizer: "@optimizer"
      T_max: "@epochs"
