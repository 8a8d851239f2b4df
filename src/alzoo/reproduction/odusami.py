"""Odusami et al. 2022: three tasks with two initialisations each, and the first again with less regularisation."""

from alzoo.reports.document import Plot, Section
from alzoo.reports.figures import history_figure
from alzoo.reproduction import odusami_results
from alzoo.reproduction.experiments import Experiments
from alzoo.reproduction.maps import map_blocks
from alzoo.reproduction.report import Findings, class_counts
from alzoo.reproduction.results import Run

# The paper's name for each task, with its recipe and enrolment groups.
TASKS = {
    "5 ways": ("five_way", ["AD", "CN", "EMCI", "LMCI", "MCI"]),
    "4 ways": ("four_way", ["AD", "CN", "EMCI", "LMCI"]),
    "3 ways": ("three_way", ["AD", "CN", "MCI"]),
}
AS_GROUPS = {"DAT": "AD", "NC": "CN"}
DIFFERENCES = {
    "Slices": "The paper has about 54 slices of each of 138 scans, and gives neither their plane nor their place. The"
    " bundle takes the same number of slices from every scan, in a plane and span of our choice.",
    "Test set": "The paper tests on 20 slices of each class. Here every test participant counts, except in the table"
    " of test samples. As in the paper, results are by slice unless a row says by scan.",
    "Epochs": "The paper's tables stop at epoch 6 of 10. The weights tested here are those of the epoch that validates"
    " best, if there is validation.",
    "Network": "No code was published. The head and the momentum are our reading of the text.",
    "Initialisation": "With 1,536 features and at most five classes, the ranges of Kaiming's and Xavier's uniform"
    " weights differ by under 0.2%. From one seed, the two can be expected to give nearly the same results here.",
}
LEAKS = (
    "The paper deals slices at random into training and validation, so slices of one scan lie on both sides and its"
    " validation accuracy leaks."
)
SPLITS = {
    "participant": f"{LEAKS} Here each participant is on one side only; --split slice gives the paper's split.",
    "image": f"{LEAKS} Here whole scans are dealt, so a participant with several can still lie on both sides.",
    "slice": f"{LEAKS} The same is done here, and for the test slices too, which the paper takes from other people."
    " Every validation and test result on this page therefore leaks, and says nothing about new people.",
}


def reproduce(experiments: Experiments) -> Findings:
    recipes, missing = {}, {}
    for task, (recipe, groups) in TASKS.items():
        found = [AS_GROUPS.get(name, name) for name in experiments.trainable_classes(experiments.cohort, recipe)]
        if absent := [name for name in groups if name not in found]:
            missing[task] = f"No data: too few participants in the enrolment group {', '.join(absent)}."
        else:
            recipes[task] = recipe

    def train(recipe: str | None, variant: str, **settings: object) -> Run:
        if recipe is None:
            return experiments.train_what_there_is(f"own_classes_{variant}", **settings)
        return experiments.train(f"{recipe}_{variant}", experiments.cohort, recipe, **settings)

    chosen: dict[str, str | None] = {**recipes} or {"Own classes": None}
    runs = {
        init: {task: train(recipe, init, head_init=init) for task, recipe in chosen.items()}
        for init in odusami_results.INITIALISATIONS
    }
    kaiming = runs["kaiming"]
    first, main = next(iter(kaiming.items()))
    curves = None
    if experiments.uses("dropout") and experiments.uses("weight_decay"):
        variants = {
            "Neither": train(chosen[first], "no_dropout", head_init="kaiming", dropout=0.0, weight_decay=0.0),
            "Dropout alone": train(chosen[first], "no_decay", head_init="kaiming", weight_decay=0.0),
            "Dropout and weight decay": main,
        }
        config = experiments.config()
        caption = (
            f"{first}, Kaiming: training (dashed) and validation (solid) with and without a dropout of"
            f" {config['dropout']} and a weight decay of {config['weight_decay']}. The paper finds the least"
            " overfitting with both."
        )
        curves = Plot("regularisation", caption, history_figure({name: run.history for name, run in variants.items()}))
    else:
        missing["Dropout and weight decay"] = "The recipe in use does not take both settings."

    differences = {"Split": SPLITS[main.record.split], **DIFFERENCES}
    trained_on = f"{class_counts(main)}. The summary is of this task ({first}), with Kaiming initialisation."
    findings = Findings("Odusami et al. (2022)", main, trained_on, differences, missing)
    findings.sections = [
        odusami_results.training(runs),
        Section("Dropout and weight decay (the paper's Figure 6)", [curves]),
        odusami_results.tests(runs),
        odusami_results.classes(kaiming),
        odusami_results.embeddings(kaiming),
        Section(
            "Grad-CAM (the paper's Figures 10 to 14)",
            map_blocks(experiments, main, main.record.classes, ["grad_cam"]),
        ),
    ]
    return findings
