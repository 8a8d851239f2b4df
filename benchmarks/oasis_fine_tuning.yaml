# A recipe for `benchmarks.oasis`: both backbones of odusami2022 are fine-tuned whole, on every slice.
# The slices are cut to 64 x 128 mm around the temporal lobes, which is a sixth of the work of the paper's 224 x 224.
slices: 10
span_mm: 30.0
preprocessing:
  _target_: Compose
  transforms:
    - _target_: alzoo.transforms.LoadImageScand
      keys: image
    - _target_: alzoo.transforms.TakeSlicesd
      keys: image
      plane: "@plane"
      slices: "@slices"
      span_mm: "@span_mm"
      centre_mm: [0, -18, 5]
      size: 176 # the slabs' own, so pixels are 1 mm
      prepared: true
    - _target_: alzoo.transforms.NormaliseBraind
      keys: image
    - _target_: SpatialCropd
      keys: image
      roi_start: [0, 80, 24]
      roi_end: [10, 144, 152]
augmentation:
  - _target_: alzoo.transforms.RandomFlip
    axis: 2 # left to right
  - _target_: alzoo.transforms.RandomShift
    max_voxels: [0, 6, 6]
epochs: 4
batch_size: 32
learning_rate: 0.0001
validation_fraction: 0.0
optimizer:
  _target_: torch.optim.AdamW
  params: "@parameters"
  lr: "@learning_rate"
  weight_decay: 0.01
lr_scheduler:
  _target_: torch.optim.lr_scheduler.CosineAnnealingLR
  optimizer: "@optimizer"
  T_max: "@epochs"
