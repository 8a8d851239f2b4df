"""Does the default map find simulated atrophy, does it add up, and what does it cost?

    python -m benchmarks.lesion OUT [BUNDLE...]

Each bundle is trained briefly on 24 synthetic heads. Four new heads with atrophy are explained with the trained
weights, and each with its own random weights.
"""

import sys
import time
from pathlib import Path

import alzoo
from alzoo.scoring import Predictor
from tests.explain.atrophy import attribute, enrichment, patient, with_random_weights, write_cohort

SETTINGS = {
    "yee2021": {"epochs": 6, "learning_rate": 0.002, "head_gain": 20.0},
    "solano2021": {"epochs": 12, "lr_drop_epoch": 9, "learning_rate": 0.003, "dropout": 0.0, "batch_size": 4},
    "odusami2022": {"recipe": "frozen", "slices": 8},
}
SHARED = {"label": "group", "classes": ["NC", "DAT"], "fold": 0, "validation_fraction": 0.0, "overwrite": True}


def report(run):
    predictor = Predictor.load(run)
    for seed in range(100, 104):
        prediction = predictor.predict(patient(seed))
        start = time.process_time()
        found, in_mni = attribute(predictor, prediction)
        seconds = time.process_time() - start
        random = attribute(predictor, prediction, with_random_weights(predictor.network, seed))[1]
        print(
            f"  p(DAT) {prediction.probabilities['DAT']:.2f}, enrichment {enrichment(in_mni):.1f}"
            f" (random weights {enrichment(random):.1f}), sum {found.total:.2f} of {found.difference:.2f},"
            f" {found.passes} passes, {seconds:.1f} s of processor time",
            flush=True,
        )


def main(out, *bundles):
    out = Path(out)
    out.mkdir(parents=True, exist_ok=True)
    write_cohort(out, 12)
    for name in bundles or SETTINGS:
        run = alzoo.train(name, cohort=out, out=out / name, **SHARED, **SETTINGS[name])
        print(f"\n{name}")
        report(run.path)


if __name__ == "__main__":
    main(*sys.argv[1:])
