"""Two variants of odusami2022's improved recipe that are not shipped, each beside its frozen counterpart.

Run from the repository's root: python -m benchmarks.oasis_variants COHORT calibrated|tuned [--seeds S...]

COHORT is a table of prepared coronal slabs with a ``diagnosis``. The five folds are those of ``alzoo train``.
``calibrated`` gives each fold a Platt map, fitted by an inner cross-validation of its training participants.
``tuned`` starts from the fitted head, and trains the last stage of both backbones with it on three of the ten slices.
"""

import argparse
import copy
from collections.abc import Iterator

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from torch import nn

from alzoo.bundle.configs import configured
from alzoo.bundle.folders import find_bundle
from alzoo.bundle.parsing import parsed
from alzoo.data.cache import InputCache
from alzoo.data.splits import TEST, SplitPlan
from alzoo.networks import SliceFeatures

TUNED_SLICES, EPOCHS, BATCH_SIZE, LEARNING_RATE = [1, 4, 7], 2, 16, 3e-5
Scores = Iterator[tuple[str, np.ndarray]]  # a variant's name, and its log odds for each tested scan


def fitted_head(features: torch.Tensor, labels: np.ndarray) -> nn.Linear:
    """The recipe's ridge regression on (scans, slices, features), with its standardisation folded in."""
    rows = features.flatten(0, 1).double().numpy()
    mean, deviation = rows.mean(0), np.sqrt(rows.var(0, ddof=1) + 1e-5)
    model = LogisticRegression(C=2 / len(rows)).fit((rows - mean) / deviation, labels.repeat(features.shape[1]))
    head = nn.Linear(rows.shape[1], 1).requires_grad_(False)
    head.weight[:] = torch.tensor(model.coef_ / deviation)
    head.bias[:] = torch.tensor(model.intercept_ - model.coef_ @ (mean / deviation))
    return head


def log_odds(head: nn.Linear, features: torch.Tensor) -> np.ndarray:
    return head(features).mean((1, 2)).numpy()


def calibrated(features: torch.Tensor, labels: np.ndarray, test: np.ndarray) -> Scores:
    known, truth, inner = features[~test], labels[~test], np.zeros((~test).sum())
    for fit, held_out in StratifiedKFold(4).split(inner, truth):
        inner[held_out] = log_odds(fitted_head(known[fit], truth[fit]), known[held_out])
    scores = log_odds(fitted_head(known, truth), features[test])
    yield "frozen", scores
    yield "calibrated", LogisticRegression().fit(inner[:, None], truth).decision_function(scores[:, None])


class LastStages(nn.Module):
    """From ResNet18's third stage and DenseNet121's third transition to the features. Batch norms keep their means."""

    def __init__(self, trunk: SliceFeatures) -> None:
        super().__init__()
        self.resnet = copy.deepcopy(trunk.resnet.layer4)
        self.densenet = copy.deepcopy(nn.Sequential(*list(trunk.densenet.features)[-2:], nn.ReLU()))
        self.eval()

    def forward(self, resnet: torch.Tensor, densenet: torch.Tensor) -> torch.Tensor:
        return torch.cat([self.resnet(resnet).mean((2, 3)), self.densenet(densenet).mean((2, 3))], dim=1)


@torch.no_grad()
def activations(trunk: SliceFeatures, images: list[torch.Tensor]) -> list[torch.Tensor]:
    """The inputs of both last stages and the features, each (scans, slices, ...)."""
    found: list[list[torch.Tensor]] = [[], []]
    for stage, kept in zip((trunk.resnet.layer4, trunk.densenet.features.denseblock4), found, strict=True):
        stage.register_forward_pre_hook(lambda _, inputs, kept=kept: kept.append(inputs[0]))
    features = [trunk(image[None, :, TUNED_SLICES])[0].T for image in images]
    return [torch.stack(part) for part in (*found, features)]


def tuned(stages: LastStages, inputs: list[torch.Tensor], labels: np.ndarray, test: np.ndarray) -> Scores:
    *maps, features = inputs
    head = fitted_head(features[~test], labels[~test])
    yield "frozen, three slices", log_odds(head, features[test])
    stages = copy.deepcopy(stages).requires_grad_()
    optimizer = torch.optim.Adam([*stages.parameters(), *head.requires_grad_().parameters()], LEARNING_RATE)
    rows = [part[~test].flatten(0, 1) for part in maps]
    targets = torch.tensor(labels[~test].repeat(len(TUNED_SLICES))).float()
    for epoch in range(1, EPOCHS + 1):
        for batch in torch.randperm(len(targets)).split(BATCH_SIZE):
            optimizer.zero_grad()
            logits = head(stages(*(part[batch] for part in rows)))[:, 0]
            nn.functional.binary_cross_entropy_with_logits(logits, targets[batch]).backward()
            optimizer.step()
        with torch.no_grad():
            now = stages(*(part[test].flatten(0, 1) for part in maps)).unflatten(0, (-1, len(TUNED_SLICES)))
            scores = log_odds(head, now)
        yield f"tuned for {epoch}", scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohort")
    parser.add_argument("variant", choices=["calibrated", "tuned"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    settings = {"dataset_dir": options.cohort, "prepared": True}
    with parsed(configured(find_bundle("odusami2022"), "train", "improved", settings)) as config:
        study = config.get_parsed_content("study")
        cohort, cache = study.cohort, study.cache
    labels = (cohort["diagnosis"] == "DAT").to_numpy(int)
    if options.variant == "tuned":
        stages, slices = LastStages(cache.trunk), InputCache(preprocessing=cache.preprocessing)
        inputs = activations(cache.trunk.eval(), [slices.entry(image).load() for image in cohort["image"]])
    else:
        features = torch.stack([cache.entry(image).load().T for image in cohort["image"]])
    for seed in options.seeds:
        torch.manual_seed(seed)
        roles = SplitPlan(folds=5, seed=seed).roles(cohort["participant_id"], cohort["diagnosis"])
        tests, pooled = [(role == TEST).to_numpy() for role in roles], {}
        for test in tests:
            is_tuned = options.variant == "tuned"
            for name, scores in tuned(stages, inputs, labels, test) if is_tuned else calibrated(features, labels, test):
                pooled.setdefault(name, np.zeros(len(labels)))[test] = scores
        for name, scores in pooled.items():
            by_fold = np.mean([roc_auc_score(labels[test], scores[test]) for test in tests])
            print(
                f"Seed {seed}, {name}: pooled AUC {roc_auc_score(labels, scores):.3f}, by fold {by_fold:.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
