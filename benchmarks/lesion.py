"""Do the maps find a planted lesion? Trains each bundle, and reads the files of `alzoo predict --explain`.

    python -m benchmarks.lesion OUT [BUNDLE...]

New heads with the lesion are saved in four axis orders, and explained with the trained weights, and each with its own
random weights.
"""

import sys
from pathlib import Path

import pandas as pd

import alzoo
from tests.explain.lesions import peaks, randomise, write_study

SETTINGS = {
    "yee2021": {"folds": 1, "epochs": 40, "learning_rate": 0.002},
    "solano2021": {"epochs": 12, "lr_drop_epoch": 9, "learning_rate": 0.003, "dropout": 0.0, "batch_size": 4},
    "odusami2022": {"recipe": "frozen", "slices": 4, "span_mm": 80.0},
}


def main(out, *bundles):
    out = Path(out)
    out.mkdir(parents=True, exist_ok=True)
    poses = write_study(out, n_training=24, orders=("RAS", "LPI", "PIR", "ASL"))
    for name in bundles or SETTINGS:
        run = alzoo.train(name, cohort=out, out=out / name, label="group", overwrite=True, **SETTINGS[name])
        print(f"\n{name}: held-out AUC {run.metrics['auc']['value']:.2f}")
        trained = list(peaks(run.path, poses, out / f"{name}_maps"))
        untrained = []
        for seed, (head, pose) in enumerate(poses.items()):
            model = randomise(run.path, out / f"{name}_random", seed)
            untrained += peaks(model, {head: pose}, out / f"{name}_random_maps")
        for weights, found in (("trained", pd.DataFrame(trained)), ("random", pd.DataFrame(untrained))):
            for heat, rows in found.groupby("map"):
                print(
                    f"  {weights:8}{heat:16} p {rows['p_lesion'].mean():.2f}, on the right {rows['right'].sum()} of"
                    f" {len(rows)}, mm from the centre: {', '.join(rows['mm'].map('{:.0f}'.format))}",
                    flush=True,
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
