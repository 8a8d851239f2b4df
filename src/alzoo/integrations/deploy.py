"""A MONAI Deploy application: ``python -m alzoo.integrations.deploy -i STUDY -o OUT -m BUNDLE``."""

import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from monai.deploy.conditions import CountCondition
from monai.deploy.core import Application, Fragment, Operator, OperatorSpec
from monai.deploy.core.domain.dicom_series import DICOMSeries
from monai.deploy.core.domain.dicom_series_selection import SelectedSeries, StudySelectedSeries
from monai.deploy.core.domain.dicom_study import DICOMStudy
from monai.deploy.operators.dicom_encapsulated_pdf_writer_operator import DICOMEncapsulatedPDFWriterOperator
from monai.deploy.operators.dicom_text_sr_writer_operator import DICOMTextSRWriterOperator
from monai.deploy.operators.dicom_utils import ModelInfo
from pydicom import Dataset

from alzoo.errors import AlzooError, ScanRefused
from alzoo.imaging.sources import find_scans
from alzoo.integrations.findings import TITLE, examine
from alzoo.scoring.predictor import Predictor

SERIES = "study_selected_series_list"
# The writers declare Latin-1, which would spoil other patients' names.
_TAGS = {"SpecificCharacterSet": "ISO_IR 192"}


class ScoreSeriesOperator(Operator):
    """Takes one image address at each tick, and emits what Deploy's SR and PDF writers take.

    It reads the files itself. Deploy's loader merges repeats, and its volume has the pixel sizes swapped and
    hides missing slices.

    Attributes:
        refused: One line for each series without a score.
    """

    def __init__(self, fragment: Fragment, *, addresses: Sequence[str], predictor: Predictor, name: str) -> None:
        self.waiting = iter(addresses)
        self.predictor = predictor
        self.scored = 0
        self.refused: list[str] = []
        super().__init__(fragment, CountCondition(fragment, len(addresses)), name=name)

    def setup(self, spec: OperatorSpec) -> None:
        for port in ("text", "pdf_bytes", SERIES):
            spec.output(port)

    def compute(self, op_input: Any, op_output: Any, context: Any) -> None:
        address = next(self.waiting)
        try:
            finding = examine(address, self.predictor)
        except ScanRefused as refusal:
            self.refused.append(str(refusal))
            return
        if finding.refusal:
            self.refused.append(f"{address}: {finding.refusal}")
        else:
            self.scored += 1
        op_output.emit([_selection(finding.source)], SERIES)
        op_output.emit(finding.text, "text")
        op_output.emit(finding.pdf, "pdf_bytes")


class AlzooApplication(Application):
    """DICOM studies in. Out, for each T1 series, an SR and an encapsulated PDF in its study."""

    def __init__(self, argv: Sequence[str]) -> None:
        self.context = Application.init_app_context(list(argv))
        self.predictor = Predictor.load(self.context.model_path)
        super().__init__()

    def compose(self) -> None:
        addresses = find_scans(self.context.input_path)
        self.scoring = ScoreSeriesOperator(self, addresses=addresses, predictor=self.predictor, name="score")
        shared = {
            "output_folder": Path(self.context.output_path),
            "model_info": ModelInfo("alzoo", self.predictor.record.bundle, version("alzoo")),
        }
        pdf_tags = {**_TAGS, "Modality": "DOC", "DocumentTitle": TITLE}
        report = DICOMTextSRWriterOperator(self, custom_tags=_TAGS, name="sr", **shared)
        document = DICOMEncapsulatedPDFWriterOperator(self, custom_tags=pdf_tags, name="pdf", **shared)
        self.add_flow(self.scoring, report, {("text", "text"), (SERIES, SERIES)})
        self.add_flow(self.scoring, document, {("pdf_bytes", "pdf_bytes"), (SERIES, SERIES)})


def _selection(source: Dataset) -> StudySelectedSeries:
    """The form in which the writers take the header whose patient and study they copy."""
    series = DICOMSeries(source.get("SeriesInstanceUID", ""))
    series.add_sop_instance(source)
    selection = StudySelectedSeries(DICOMStudy(source.StudyInstanceUID))
    selection.add_selected_series(SelectedSeries("T1", series))
    return selection


def main(argv: Sequence[str]) -> int:
    """Returns the exit status: 0 all scored, 1 some series refused, 2 none scored."""
    try:
        application = AlzooApplication(argv)
        application.run()
    except (AlzooError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    scoring = application.scoring
    for line in scoring.refused:
        print(f"Refused {line}", file=sys.stderr)
    print(
        f"Scored {scoring.scored} of {scoring.scored + len(scoring.refused)} series: {application.context.output_path}"
    )
    return 2 if not scoring.scored else 1 if scoring.refused else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv))
