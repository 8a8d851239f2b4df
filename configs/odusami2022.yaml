# Odusami et al. 2022: concatenated ResNet18 and DenseNet121 features of slices. Numbers are sections of the paper.

metadata:
  name: odusami2022_classification
  task: Five stages from normal cognition to Alzheimer's disease, from slices of a T1 MRI
  description: Concatenated ResNet18 and DenseNet121 features of 2D slices, pooled by scan (Odusami et al. 2022)
  references:
    - >-
      Odusami M, Maskeliūnas R, Damaševičius R. An intelligent system for early recognition of Alzheimer's disease
      using neuroimaging. Sensors 22(3):740, 2022.
  network_data_format:
    inputs:
      image:
        spatial_shape: [20, 224, 224]
    outputs:
      pred:
        num_channels: 5
        channel_def: {"0": AD, "1": CN, "2": EMCI, "3": LMCI, "4": MCI}

model_settings:
  plane: axial # our choice; or coronal, or sagittal, which is the only one that the paper mentions (5, on Grad-CAM)
  slices: 20 # 4: as in testing. Training had about 54 a scan
  span_mm: 80.0 # our choice: the thickness that the slices cover
  dropout: 0.4 # 3.6
  normalise: false # not in the paper: remove shading, gain and gamma, and keep only the brain
  head_init: kaiming # 3.4; or xavier

model:
  bundle_name: odusami2022
  paper_classes: [AD, CN, EMCI, LMCI, MCI] # 4: ADNI's enrolment groups
  preprocessing:
    _target_: Compose
    transforms:
      - _target_: alzoo.transforms.LoadImageScand
        keys: image
      - _target_: alzoo.transforms.CheckHeadd
        _disabled_: "@prepared"
        keys: image
        skull: "@skull"
      - _target_: alzoo.transforms.TakeSlicesd
        keys: image
        plane: "@plane"
        slices: "@slices"
        span_mm: "@span_mm"
        centre_mm: [0, -18, 5] # our choice: axial slices then reach from below the hippocampus to above the ventricles
        size: 224 # 3.6
        prepared: "@prepared"
      - _target_: alzoo.transforms.NormaliseBraind
        _disabled_: "$not @normalise"
        keys: image
      - _target_: ScaleIntensityd
        _disabled_: "@normalise"
        keys: image
        minv: 0.0
        maxv: 1.0
  # 3.2 to 3.4. Both backbones are fine-tuned, as 3.6 reads.
  member:
    _target_: alzoo.networks.ConcatenatedNet
    _mode_: callable
    num_classes: "@num_classes"
    dropout: "@dropout"
    init: "@head_init"
    imagenet: "@pretrained"

training_settings:
  epochs: 10 # 3.6
  batch_size: 10 # 3.6, in slices
  learning_rate: 0.0001 # 3.6
  weight_decay: 0.002 # 3.6
  momentum: 0.9 # our choice
  test_fraction: 0.2 # our choice: 3.1 tests on other subjects, without saying how many
  validation_fraction: 0.3 # 3.1
  imagenet: huggingface.co # or a folder that holds <model>/model.safetensors

training:
  pretrained: "@imagenet"
  by_slice: true
  paper_tasks:
    enrolment_group: "@paper_classes"
    diagnosis: [NC, MCI, DAT] # our choice, for a cohort without enrolment groups
  optimizer: # 4: SGD did better than Adam
    _target_: torch.optim.SGD
    params: "@parameters"
    lr: "@learning_rate"
    momentum: "@momentum"
    weight_decay: "@weight_decay"
  search_space: # for `alzoo tune`. 3.6 gives these three after a Bayesian search; the ranges are our choices
    learning_rate: {low: 0.00001, high: 0.01, log: true}
    dropout: {low: 0.0, high: 0.7}
    weight_decay: {low: 0.00001, high: 0.1, log: true}

recipes:
  # 4: the three tasks. Five-way is the default.
  five_way:
    paper_tasks:
      enrolment_group: [AD, CN, EMCI, LMCI, MCI]
  four_way:
    paper_tasks:
      enrolment_group: [AD, CN, EMCI, LMCI]
  three_way:
    paper_tasks:
      enrolment_group: [AD, CN, MCI]
      diagnosis: [DAT, NC, MCI]
  # 3.2 reads as if each backbone ran once. The features are cached, and the head, a logistic regression on
  # standardised features, is fitted to convergence in one full batch. The numbers are our choices.
  frozen: &frozen
    trunk:
      _target_: alzoo.networks.SliceFeatures
      imagenet: "@pretrained"
    member:
      _target_: alzoo.networks.SliceHead
      _mode_: callable
      num_classes: "@num_classes"
      dropout: 0.0
      init: "@head_init"
      standardise: true
    loss:
      _target_: alzoo.training.RidgeCrossEntropy
      network: "@network"
      strength: "@weight_decay"
    optimizer:
      _target_: torch.optim.LBFGS
      params: "@parameters"
      max_iter: 500
      history_size: 20
      line_search_fn: strong_wolfe
    weight_decay: 1.0
    epochs: 1
    batch_size: 1000000000
    validation_fraction: 0.0
    train_precision: float32
    search_space:
      weight_decay: {low: 0.001, high: 100.0, log: true}
  # Ours: the frozen recipe on coronal slices through the hippocampus, with intensities that do not depend on the scanner.
  improved:
    <<: *frozen
    plane: coronal
    slices: 10
    span_mm: 30.0
    normalise: true
  # For `alzoo demo`: two classes, a few slices through the ventricles, and few epochs.
  demo:
    paper_tasks:
      subgroup: {sNC: NC, sDAT: DAT}
    slices: 4
    span_mm: 40.0
    epochs: 4
    learning_rate: 0.001
