"""What a set of weights was trained on. It is stored beside them, and every output quotes it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from alzoo.errors import AlzooError
from alzoo.files import read_json, write_json

FORMAT_VERSION = 2
RECORD_FILE = Path("models/training.json")
WEIGHTS_FILE = Path("models/model.pt")
TRAIN_CONFIG_FILE = Path("models/train.json")  # the effective train config
SPLITS_FILE = Path("splits.tsv")
INHERITED_FILE = Path("inherited_participants.tsv")  # of the run that this one was fine-tuned from
CALIBRATION_FILE = Path("calibration.tsv")  # the scans that a run was calibrated on, with their scores before that
DEMENTIA_CLASSES = {"DAT", "AD"}
DIAGNOSIS_COLUMNS = {"diagnosis", "subgroup", "enrolment_group"}
RESEARCH_ONLY = "For research only. This is not a medical device."


@dataclass(frozen=True, kw_only=True)
class TrainingRecord:
    """The facts of one training. It holds no participant ids and no paths.

    Attributes:
        bundle: The bundle's short name, such as ``yee2021``.
        label: The cohort column that was learnt.
        classes: In the order of the network's outputs. Of two, the second is the positive one.
        label_map: The class of each value of ``label`` that was trained on.
        split: The unit that was split: ``participant``, ``image`` or ``slice``.
        folds: Folds in the protocol; 1 is a single split.
        trained_folds: The fold of each member of the ensemble.
        input_settings: The plain settings of the preprocessing, such as ``prepared``.
        input_shape: Of the network's input, with its channel axis.
        prepared_grid: The size of the training images, if they came already prepared. Other sizes are refused.
        n_scans: Scans in the splits, whatever their role; ``n_participants`` likewise.
        n_leaked_participants: Test participants whom the same fold also trained on.
        left_out: The number of the cohort's rows outside the splits, by reason.
        model: The config's entries that define the network and its deterministic preprocessing. Empty in format 1.
        hardware: The device, precision and number of threads of the training.
        methods: A paragraph that says how the weights were trained, from the settings that were used.
        threshold: The probability of the positive class from which it is predicted. None takes the likeliest class.
        overlap_known: Whether the run lists everyone who shaped its weights.
        notes: Caveats of the bundle's own, such as whose weights these are.
    """

    bundle: str
    label: str
    classes: list[str]
    label_map: dict[str, str]
    split: str
    folds: int
    trained_folds: list[int]
    seed: int
    synthetic: bool
    input_settings: dict[str, Any]
    input_shape: list[int] = field(default_factory=list)
    prepared_grid: str | None = None
    n_scans: int
    n_participants: int
    n_test_participants: int
    n_leaked_participants: int
    left_out: dict[str, int] = field(default_factory=dict)
    model: dict[str, Any] = field(default_factory=dict)
    hardware: str = ""
    methods: str = ""
    threshold: float | None = None
    overlap_known: bool = True
    notes: list[str] = field(default_factory=list)
    format_version: int = FORMAT_VERSION

    @property
    def caveats(self) -> list[str]:
        """Sentences that must go wherever the model's results are shown."""
        caveats = list(self.notes)
        if self.synthetic:
            caveats.append("Model trained on synthetic data: its scores say nothing about real people.")
        if self.label not in DIAGNOSIS_COLUMNS and not DEMENTIA_CLASSES & set(self.classes):
            caveats.append(f"Model trained on the column {self.label}: its scores are not dementia scores.")
        if self.split != "participant":
            caveats.append(
                f"Split by {self.split}: {self.n_leaked_participants} of {self.n_test_participants}"
                " test participants were also trained on."
            )
        if not self.overlap_known:
            caveats.append(
                "Some of the people who shaped these weights are not known, so a test set may overlap with them."
            )
        return caveats

    def save(self, bundle_root: Path) -> None:
        write_json(bundle_root / RECORD_FILE, asdict(self))

    @classmethod
    def load(cls, bundle_root: Path) -> Self:
        path = bundle_root / RECORD_FILE
        if not path.is_file():
            raise AlzooError(
                f"{bundle_root} is not a trained run: it has no {RECORD_FILE}. Make a run with"
                " `alzoo download qiu2022`, `alzoo train` or `alzoo demo`."
            )
        content = read_json(path)
        if content.get("format_version", 0) > FORMAT_VERSION:
            raise AlzooError(
                f"{path} has format version {content['format_version']}, and this alzoo reads up to"
                f" {FORMAT_VERSION}. Upgrade alzoo."
            )
        try:
            return cls(**content)
        except TypeError as error:
            raise AlzooError(f"{path}: not a training record ({error}). Restore it from the run's source.") from error
