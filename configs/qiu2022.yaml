# Qiu et al. 2022: a 3D CNN with published weights, which `alzoo download` fetches. The facts are from the authors'
# repository. docs/concepts/published-weights.md says how our choices were made.

metadata:
  name: qiu2022_classification
  task: Dementia against normal cognition, from a T1 MRI
  description: A 3D CNN on the stripped brain in MNI space, averaged over five published folds (Qiu et al. 2022)
  authors: The alzoo contributors. The network and its published weights are by Qiu et al.
  copyright: >-
    Copyright the alzoo contributors, under the Apache License 2.0. The published weights, which any weights fine-tuned
    from them contain, are copyright 2021 Kolachalama laboratory, under the MIT License in LICENSE_WEIGHTS.
  data_source: The National Alzheimer's Coordinating Center (NACC), for the weights that `alzoo download` fetches.
  references:
    - >-
      Qiu S, et al. Multimodal deep learning for Alzheimer's disease dementia assessment. Nature Communications
      13:3404, 2022. doi:10.1038/s41467-022-31037-5
  network_data_format:
    inputs:
      image:
        spatial_shape: [182, 218, 182]
        value_range: [0, 8]
    outputs:
      pred:
        num_channels: 2
        channel_def: {"0": NC, "1": DAT}

model_settings:
  dropout: 0.5 # the authors'
  freeze_norm: true # our choice: batch norm keeps its statistics. Without --init, use false and a large batch

model:
  bundle_name: qiu2022
  paper_classes: [NC, DAT]
  preprocessing:
    _target_: Compose
    transforms:
      - _target_: alzoo.transforms.LoadImageScand
        keys: image
      - _target_: alzoo.transforms.CheckHeadd
        _disabled_: "@prepared"
        keys: image
      - _target_: alzoo.transforms.ExtractBraind # in place of FSL's FLIRT and BET
        _disabled_: "@prepared"
        keys: image
        skull: "@skull"
        to_template: # measured by aligning FSL's MNI152_T1_1mm_brain, which is a little smaller than our template
          - [1.001, 0, 0, -0.6]
          - [0, 1.006, 0, -0.1]
          - [0, 0, 1.016, 0]
      - _target_: alzoo.transforms.StandardiseBraind # in place of FSL's FAST, and then the authors' scaling
        _disabled_: "@prepared"
        keys: image
        bias_sigma_mm: 10.0 # our choice, after FAST's smoothing extent of 20 mm
        max_contrast: 1.55 # ours alone: the contrast that best fits the first batch norm's stored statistics
        maximum: 8.0 # the authors'
      - _target_: alzoo.transforms.ResliceUnalignedd
        _disabled_: "$not @prepared"
        keys: image
        spacing_mm: 1.0
        axcodes: LAS
        keep_shape: [182, 218, 182]
  member:
    _target_: alzoo.networks.CognitionNet
    _mode_: callable
    num_classes: "@num_classes"
    dropout: "@dropout"
    freeze_norm: "@freeze_norm"

# All ours, for fine-tuning with --init. Each fold starts from one of the authors' five.
training_settings:
  epochs: 10
  learning_rate: 0.0001 # a tenth of the authors'
  batch_size: 4
  folds: 5
  validation_fraction: 0.25

training:
  paper_tasks:
    subgroup: {sNC: NC, sDAT: DAT}
    diagnosis: [NC, DAT]
  one_scan_per_participant: true
  weigh_classes: true # the published probabilities are for balanced classes too
  augmentation:
    - _target_: alzoo.transforms.RandomShift
      max_voxels: 2
  optimizer:
    _target_: torch.optim.Adam
    params: "@parameters"
    lr: "@learning_rate"
  search_space: # for `alzoo tune`
    learning_rate: {low: 0.000003, high: 0.001, log: true}
    dropout: {low: 0.0, high: 0.7}
