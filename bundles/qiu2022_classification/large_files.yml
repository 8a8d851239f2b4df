# The authors' weights, under their paths in github.com/vkola-lab/ncomms2022. LICENSE_WEIGHTS applies to them.
large_files:
  - path: checkpoint_dir/CNN_baseline_new_cross0/COG_58.pth
    url: https://raw.githubusercontent.com/vkola-lab/ncomms2022/e68d9b651e4200f56b5970458be417df82167a7b/checkpoint_dir/CNN_baseline_new_cross0/COG_58.pth
    hash_val: "35227808679e0b3910519fea07a7fa73d08f2fd52a81c19fbcd37e80828be373"
    hash_type: sha256
  - path: checkpoint_dir/CNN_baseline_new_cross0/backbone_58.pth
    url: https://raw.githubusercontent.com/vkola-lab/ncomms2022/e68d9b651e4200f56b5970458be417df82167a7b/checkpoint_dir/CNN_baseline_new_cross0/backbone_58.pth
    hash_val: "24ce7f650572844881d7233745f0ca8778f7fadd1b5129541b0deadc85eb0976"
    hash_type: sha256
  - path: checkpoint_dir/CNN_baseline_new_cross1/COG_39.pth
    url: https://raw.githubusercontent.com/vkola-lab/ncomms2022/e68d9b651e4200f56b5970458be417df82167a7b/checkpoint_dir/CNN_baseline_new_cross1/COG_39.pth
    hash_val: "e3eaec321f18dc874d947b26982cf188f183a8c449f3d283941db21eedb34cc1"
    hash_type: sha256
  - path: checkpoint_dir/CNN_baseline_new_cross1/backbone_39.pth
    url: https://raw.githubusercontent.com/vkola-lab/ncomms2022/e68d9b651e4200f56b5970458be417df82167a7b/checkpoint_dir/CNN_baseline_new_cross1/backbone_39.pth
    hash_val: "cdf980224801f97b2261abff5ca0ff16b6e341c2a0ba8f60b90bdc9497523e5c"
    hash_type: sha256
  - path: checkpoint_dir/CNN_baseline_new_cross2/COG_62.pth
    url: https://raw.githubusercontent.com/vkola-lab/ncomms2022/e68d9b651e4200f56b5970458be417df82167a7b/checkpoint_dir/CNN_baseline_new_cross2/COG_62.pth
    hash_val: "11dfed8892f874181911fc2a52944ac474880e418f64dbf7284f92fcfa8e7113"
    hash_type: sha256
  - path: checkpoint_dir/CNN_baseline_new_cross2/backbone_62.pth
    url: https://raw.githubusercontent.com/vkola-lab/ncomms2022/e68d9b651e4200f56b5970458be417df82167a7b/checkpoint_dir/CNN_baseline_new_cross2/backbone_62.pth
    hash_val: "ab885baff2ce528e744392bf33278dba3bc18286a8702526b5bd6090aaa3eac3"
    hash_type: sha256
  - path: checkpoint_dir/CNN_baseline_new_cross3/COG_51.pth
    url: https://raw.githubusercontent.com/vkola-lab/ncomms2022/e68d9b651e4200f56b5970458be417df82167a7b/checkpoint_dir/CNN_baseline_new_cross3/COG_51.pth
    hash_val: "4090be3a5ee91f25902ea489adbac0bd7749c89e33e6df7d83809e67694cf0b5"
    hash_type: sha256
  - path: checkpoint_dir/CNN_baseline_new_cross3/backbone_51.pth
    url: https://raw.githubusercontent.com/vkola-lab/ncomms2022/e68d9b651e4200f56b5970458be417df82167a7b/checkpoint_dir/CNN_baseline_new_cross3/backbone_51.pth
    hash_val: "c23d36d8a90575d56cdf45bb271ad7e9694264a5be70afc5e5a6b2f3e8b8d7c8"
    hash_type: sha256
  - path: checkpoint_dir/CNN_baseline_new_cross4/COG_75.pth
    url: https://raw.githubusercontent.com/vkola-lab/ncomms2022/e68d9b651e4200f56b5970458be417df82167a7b/checkpoint_dir/CNN_baseline_new_cross4/COG_75.pth
    hash_val: "c060495f1e6b990c2e8f5c1e77c89d9931ad01162af1d9ee4daffbd7764562b4"
    hash_type: sha256
  - path: checkpoint_dir/CNN_baseline_new_cross4/backbone_75.pth
    url: https://raw.githubusercontent.com/vkola-lab/ncomms2022/e68d9b651e4200f56b5970458be417df82167a7b/checkpoint_dir/CNN_baseline_new_cross4/backbone_75.pth
    hash_val: "8026e6de86524b68b924e628da2ce1dfc60b1251f67142683da3999de8baffaa"
    hash_type: sha256
