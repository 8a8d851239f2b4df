"""What the Deploy application says about a series, as text and as a PDF. This does not need Deploy."""

import io
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pydicom
from matplotlib.figure import Figure
from matplotlib.image import imread

from alzoo.errors import ScanRefused
from alzoo.imaging.addresses import open_address, refusing, walk
from alzoo.imaging.formats.dicom_headers import read_header
from alzoo.imaging.formats.dicom_series import group_series
from alzoo.imaging.sources import split_series
from alzoo.record import RESEARCH_ONLY
from alzoo.reports.captions import class_in_words, decision_rule, model_title
from alzoo.scoring.explaining import Explainer
from alzoo.scoring.predictor import Predictor

TITLE = "alzoo research report"
_A4_INCHES = (8.27, 11.69)
_MARGIN = 0.08
_MAP_CAPTION = "The map shows what moved the network, for (red) and against (blue). It does not outline a lesion."


@dataclass(frozen=True, kw_only=True)
class SeriesReport:
    """One series' result.

    Attributes:
        source: The header of one of its files, which names the patient and the study.
        warnings: The research notice and the model's caveats.
        result: The decision and then each probability, or the refusal and then its reason.
        context: Which series, and which model.
        refusal: The reason, if there is no score.
        heat_map: A PNG.
    """

    source: pydicom.Dataset
    warnings: list[str]
    result: list[str]
    context: list[str]
    refusal: str = ""
    heat_map: bytes | None = None

    @property
    def text(self) -> str:
        return "\r\n".join([*self.warnings, *self.result, *self.context])

    @property
    def pdf(self) -> bytes:
        page = Figure(figsize=_A4_INCHES)
        top = _write(page, 0.95, [TITLE], size=18, weight="bold")
        top = _write(page, top, self.warnings, size=10, weight="bold", color="#a4260e")
        top = _write(page, top, self.result[:1], size=15, weight="bold")
        top = _write(page, top, self.result[1:], size=11)
        if self.heat_map is not None:
            picture = imread(io.BytesIO(self.heat_map))
            width = 1 - 2 * _MARGIN
            height = width * picture.shape[0] / picture.shape[1] * _A4_INCHES[0] / _A4_INCHES[1]
            panel = page.add_axes((_MARGIN, top - height, width, height))
            panel.imshow(picture, interpolation="none")
            panel.set_axis_off()
            top = _write(page, top - height, [_MAP_CAPTION], size=9)
        _write(page, top, self.context, size=9)
        content = io.BytesIO()
        page.savefig(content, format="pdf", metadata={"Title": TITLE})
        return content.getvalue()


def examine(address: str, predictor: Predictor) -> SeriesReport:
    """Score the series at an address.

    Raises:
        ScanRefused: It belongs to no study, so there is nowhere to file even a refusal.
    """
    source, record = _source_header(address), predictor.record
    warnings = [RESEARCH_ONLY, *record.caveats]
    context = [
        f"Patient ID: {source.get('PatientID', '')}",
        f"Study date: {source.get('StudyDate', '')}",
        f"Series: {source.get('SeriesNumber') or ''} {source.get('SeriesDescription', '')}",
        f"Series UID: {source.get('SeriesInstanceUID', '')}",
        f"Model: {model_title(record, record.bundle, predictor.weights_digest)}",
    ]
    try:
        prediction = predictor.predict(address)
    except ScanRefused as refusal:
        result = ["Not scored", f"Reason: {refusal.reason}"]
        return SeriesReport(source=source, warnings=warnings, result=result, context=context, refusal=refusal.reason)
    scores = [f"p_{name}: {probability:.4f}" for name, probability in prediction.probabilities.items()]
    scores += [f"{name}: {value:.4f}" for name, value in prediction.extras.items()]
    explainer = Explainer(predictor)
    heat_map = explainer.picture(explainer.explain(prediction, {"image": address}, published=False))
    meaning = f"The model's choice is {class_in_words(prediction.label)}. {decision_rule(record)}"
    result = [f"Prediction: {prediction.label}", *scores, meaning]
    return SeriesReport(source=source, warnings=warnings, result=result, context=context, heat_map=heat_map)


def _source_header(address: str) -> pydicom.Dataset:
    """From the series that the address names or, for a study with no T1 series, its largest."""
    place, label = split_series(address)
    with refusing(address):
        found = group_series(header for file in walk(place) if (header := read_header(file)) and header.study_uid)
        if label:
            found = [series for series in found if series.label == label and Path(series.home) == Path(place)]
        if len({series.headers[0].study_uid for series in found}) != 1:
            raise ScanRefused(address, "it is not readable as part of a DICOM study. Give the study's DICOM files.")
        with open_address(max(found, key=lambda series: series.slices).headers[0].address) as stream:
            return pydicom.dcmread(stream, stop_before_pixels=True, force=True)


def _write(page: Figure, top: float, paragraphs: list[str], *, size: int, **style: Any) -> float:
    """Set text below ``top``, a fraction of the page's height, and return where the next block starts."""
    lines = [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, 820 // size)]
    page.text(_MARGIN, top, "\n".join(lines), va="top", size=size, linespacing=1.4, parse_math=False, **style)
    return top - (len(lines) * size * 1.4 + 12) / 72 / _A4_INCHES[1]
