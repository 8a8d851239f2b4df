# In every config of every bundle. A paper's file adds to these sections, and may replace any entry.

model_settings:
  prepared: false # the images are already in a standard space: no alignment and no head checks
  skull: true # scans must have their skull; false trains a model for skull-stripped scans
  precision: float32 # the precision of scoring: float32, bfloat16, or auto for bfloat16 where the hardware has it

model:
  initialize:
    - _target_: alzoo.cli.monai_bundle.initialize
  device:
    _target_: alzoo.networks.pick_device
  num_classes: "$len(@class_names)"
  trunk: null # a frozen network that all folds share
  network_def: # one member for each fold, averaged
    _target_: alzoo.networks.Ensemble
    member: "@member"
    size: "@members"
    trunk: "@trunk"
