"""Tiny prepared images and a tiny network, on which the bundles' own protocols run in moments."""

import json

import nibabel
import numpy as np
import pandas as pd
import torch
from torch import nn


class Network(nn.Module):
    """Scores each plane of the first axis if ``by_slice``, and otherwise the volume."""

    def __init__(self, num_classes, by_slice=False, dropout=0.0, init="kaiming"):
        super().__init__()
        self.by_slice = by_slice
        self.features = nn.Sequential(nn.Conv3d(1, 4, (1, 3, 3), padding=(0, 1, 1)), nn.ReLU())
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(4, num_classes))
        getattr(nn.init, f"{init}_uniform_")(self.head[1].weight)

    def forward(self, image: torch.Tensor):
        logits = self.head(self.features(image).mean((3, 4)).transpose(1, 2)).transpose(1, 2)
        return logits if self.by_slice else logits.mean(-1)


def recipe(folder, **network):
    steps = [
        {"_target_": "alzoo.transforms.LoadImageScand", "keys": "image"},
        {"_target_": "alzoo.transforms.ResliceUnalignedd", "keys": "image", "spacing_mm": 10.0},
    ]
    member = {"_target_": "tests.reproduction.stand_ins.Network", "_mode_": "callable", "num_classes": "@num_classes"}
    overlay = {"preprocessing": {"_target_": "Compose", "transforms": steps}, "member": member | network}
    (folder / "tiny.json").write_text(json.dumps(overlay | {"prepared": True, "augmentation": [], "epochs": 1}))
    return folder / "tiny.json"


def people(folder, prefix, count, *, scans=1, **columns):
    """Rows of a cohort, each with an image of noise."""
    rows = []
    for person, visit in np.ndindex(count, scans):
        image = folder / f"{prefix}{person}_{visit}.nii"
        random = np.random.default_rng(list(image.name.encode()))
        nibabel.save(nibabel.Nifti1Image(random.random((8, 8, 8), np.float32), np.diag([10.0, 10, 10, 1])), image)
        own = {"participant_id": f"{prefix}{person}", "age": str(60 + 3 * person + visit), "sex": "FM"[person % 2]}
        rows.append({"image": str(image), **own, "synthetic": "yes", **columns})
    return pd.DataFrame(rows)
