schema: https://github.com/Project-MONAI/MONAI-extra-test-data/releases/download/0.8.1/meta_schema_20240725.json
version: 0.2.0
changelog:
  0.2.0: Stock engines for each fold, and scoring that follows the train config
  0.1.0: First release
monai_version: 1.6.2
pytorch_version: 2.13.0
numpy_version: 2.4.6
required_packages_version:
  alzoo: 0.2.0
  pytorch-ignite: 0.5.5
authors: The alzoo contributors
copyright: Copyright the alzoo contributors, under the Apache License 2.0
data_source: None. The bundle ships without weights.
data_type: nibabel
image_classes: One T1-weighted MRI of the whole head
intended_use: Research only. This is not a medical device.
network_data_format:
  inputs:
    image:
      type: image
      format: magnitude
      modality: MR
      num_channels: 1
      dtype: float32
      value_range: [0, 1]
      is_patch_data: false
      channel_def: {"0": T1}
  outputs:
    pred:
      type: probabilities
      format: classes
      spatial_shape: []
      dtype: float32
      value_range: [0, 1]
      is_patch_data: false
