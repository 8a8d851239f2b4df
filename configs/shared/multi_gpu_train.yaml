# After train.json, under torchrun. Each process takes its own GPU, or the CPU, and its own batch of batch_size.
initialize:
  - _target_: alzoo.cli.monai_bundle.initialize
  - _target_: alzoo.training.join_processes
    device: "@device"
finalize:
  - _target_: alzoo.training.leave_processes
