# How `alzoo download` makes a run of the files in large_files.yml.

# What the run says of itself, as in models/training.json.
record:
  label: subgroup
  classes: [NC, DAT]
  label_map: {sNC: NC, sDAT: DAT}
  input_shape: [1, 182, 218, 182]
  notes:
    - >-
      Weights by Qiu et al. 2022 (MIT licence), trained on NACC data, on which results may be too good. alzoo's
      preprocessing replaces theirs, so their accuracy cannot be assumed until someone measures it.
    - >-
      The score is for dementia of any cause. Unless it is calibrated on a local cohort, the probability assumes that
      half of the people scanned have dementia.
  methods: >-
    Scans were scored with the five MRI networks that Qiu et al. (Nature Communications 13:3404, 2022) trained on data of
    the National Alzheimer's Coordinating Center (NACC) and published, without further training. In place of the
    authors' FSL pipeline, each head was aligned to the MNI152 template with 12 parameters, resliced to 182x218x182
    voxels of 1 mm, cut out with the template's brain mask, corrected for its bias field, limited in contrast, divided by
    the volume's mean and clipped to [0, 8]. Each network's cognition score became a probability by a logistic
    regression, fitted with balanced classes to the scores that the authors released for 2,026 controls and 658 people
    with Alzheimer's dementia in their external cohorts. The five probabilities were averaged.

# For each fold, the arguments of the member's `load_published`. Those under `files` are passed as their tensors.
# The slope and intercept are those of the logistic regression above.
members:
  - files:
      backbone: checkpoint_dir/CNN_baseline_new_cross0/backbone_58.pth
      head: checkpoint_dir/CNN_baseline_new_cross0/COG_58.pth
    slope: 4.79
    intercept: -3.96
  - files:
      backbone: checkpoint_dir/CNN_baseline_new_cross1/backbone_39.pth
      head: checkpoint_dir/CNN_baseline_new_cross1/COG_39.pth
    slope: 5.46
    intercept: -4.65
  - files:
      backbone: checkpoint_dir/CNN_baseline_new_cross2/backbone_62.pth
      head: checkpoint_dir/CNN_baseline_new_cross2/COG_62.pth
    slope: 4.48
    intercept: -4.06
  - files:
      backbone: checkpoint_dir/CNN_baseline_new_cross3/backbone_51.pth
      head: checkpoint_dir/CNN_baseline_new_cross3/COG_51.pth
    slope: 5.11
    intercept: -4.14
  - files:
      backbone: checkpoint_dir/CNN_baseline_new_cross4/backbone_75.pth
      head: checkpoint_dir/CNN_baseline_new_cross4/COG_75.pth
    slope: 5.00
    intercept: -4.27
