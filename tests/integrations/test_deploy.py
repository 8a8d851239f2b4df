import json
import re
import shutil
import subprocess
from pathlib import Path

import pydicom
import pytest
from pydicom.uid import BasicTextSRStorage, EncapsulatedPDFStorage

from alzoo.imaging.reading import read_scan
from tests.imaging.dicom_writer import T2, write_series
from tests.integrations.exports import MODELS, SCORES, TOLERANCE

each_model = pytest.mark.parametrize("name", MODELS)
CYRILLIC = {"SpecificCharacterSet": "ISO_IR 144", "PatientName": "Выдуманная^Ада"}


def in_study(number):
    return {"StudyInstanceUID": f"2.25.10{number}", "PatientID": f"X{number}"}


def results(folder):
    """For each study, its one SR and its one PDF."""
    found = [pydicom.dcmread(path) for path in folder.iterdir()]
    studies = {
        uid: [
            [dataset for dataset in found if (dataset.StudyInstanceUID, dataset.SOPClassUID) == (uid, kind)]
            for kind in (BasicTextSRStorage, EncapsulatedPDFStorage)
        ]
        for uid in {dataset.StudyInstanceUID for dataset in found}
    }
    return {uid: (report, document) for uid, ((report,), (document,)) in studies.items()}


def poppler(tool, document, *words):
    done = subprocess.run([tool, *words], input=document.EncapsulatedDocument, capture_output=True, check=True)
    return done.stdout.decode()


def texts(report, document):
    return [
        " ".join(text.split())
        for text in (report.ContentSequence[0].TextValue, poppler("pdftotext", document, "-", "-"))
    ]


@pytest.fixture(scope="module")
def dicom(deploy_env, two_scans, tmp_path_factory):
    """`whole/` has studies 0 and 1. `faulty/` has study 2, which lacks a slice, and study 3, which has only a T2."""
    folder, scans = tmp_path_factory.mktemp("dicom"), [read_scan(path) for path in two_scans]
    for number, scan in enumerate(scans):
        files = write_series(scan, folder / "whole" / str(number), **in_study(number), **CYRILLIC)
        assert len(set(pydicom.dcmread(files[0]).PixelSpacing)) == 2
    write_series(scans[0], folder / "faulty" / "2", **in_study(2))[40].unlink()
    write_series(scans[0], folder / "faulty" / "3", description="T2 SPACE", **in_study(3), **T2)
    return folder


@pytest.fixture(scope="module")
def ran(deploy_env, dicom, exported, two_scans, tmp_path_factory):
    """The folder with each job's output."""
    out, yee = tmp_path_factory.mktemp("deploy"), exported("yee2021").bundle
    jobs = [
        ["own", dicom / "faulty", out / "own-faulty", yee],
        ["own", two_scans[0], out / "own-nifti", yee],
        ["own", dicom / "whole", out / "own-untrained", dicom],
        ["stock", dicom / "faulty" / "2", out / "stock-faulty", yee / "models" / "model.ts"],
    ]
    for name in MODELS:
        bundle = exported(name).bundle
        jobs.append(["own", dicom / "whole", out / f"own-{name}", bundle])
        jobs += [
            ["stock", dicom / "whole" / n, out / f"stock-{name}-{n}", bundle / "models" / "model.ts"] for n in "01"
        ]
    command = ["python", Path(__file__).with_name("deploy_jobs.py")]
    subprocess.run(command, input=json.dumps(jobs, default=str), text=True, env=deploy_env, cwd=out, check=True)
    return out


@each_model
def test_each_study_gets_its_score_and_heat_map(name, ran):
    assert (ran / f"own-{name}.status").read_text() == "0"
    studies = results(ran / f"own-{name}")
    assert len(studies) == 2
    for number, expected in enumerate(SCORES):
        report, document = studies[in_study(number)["StudyInstanceUID"]]
        for dataset in (report, document):
            assert (dataset.PatientID, dataset.PatientName) == (f"X{number}", CYRILLIC["PatientName"])
            assert "research use only" in dataset.SeriesDescription
        for text in texts(report, document):
            assert float(re.search(r"p_DAT: (\S+)", text)[1]) == pytest.approx(expected, abs=TOLERANCE / 2)
            assert f"Prediction: {('NC', 'DAT')[number]}" in text
            assert "not a medical device" in text
            assert "trained on synthetic data" in text
        assert " image " in poppler("pdfimages", document, "-list", "-")


def test_a_refused_series_gets_a_reason_and_no_score(ran):
    assert (ran / "own-faulty.status").read_text() == "2"
    studies = results(ran / "own-faulty")
    for number, reason in ((2, "slices missing"), (3, "no T1-weighted volume")):
        report, document = studies[in_study(number)["StudyInstanceUID"]]
        assert report.PatientID == document.PatientID == f"X{number}"
        for text in texts(report, document):
            assert reason in text
            assert not re.search("p_DAT|Prediction", text)


@pytest.mark.parametrize("job", ["own-nifti", "own-untrained"])
def test_without_a_study_or_a_model_nothing_is_written(job, ran):
    assert (ran / f"{job}.status").read_text() == "2"
    assert not list((ran / job).glob("*"))


def test_the_documented_command_scores_one_study_and_refuses_another(deploy_env, dicom, exported, tmp_path):
    for study in ("whole/0", "faulty/2"):
        shutil.copytree(dicom / study, tmp_path / "study", dirs_exist_ok=True, copy_function=_copy_renamed(study))
    command = [
        "python",
        "-m",
        "alzoo.integrations.deploy",
        "-i",
        "study",
        "-o",
        "out",
        "-m",
        exported("yee2021").bundle,
    ]
    done = subprocess.run(command, env=deploy_env, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    assert "slices missing" in done.stderr
    found = {report.PatientID: report.ContentSequence[0].TextValue for report, _ in results(tmp_path / "out").values()}
    assert "Prediction: NC" in found["X0"]
    assert "Not scored" in found["X2"]


def _copy_renamed(study):
    """So that two patients' files share one folder."""
    return lambda source, target: shutil.copy(source, f"{target}-{Path(study).name}")


@each_model
def test_the_stock_operator_agrees(name, ran):
    for number, expected in enumerate(SCORES):
        found = json.loads((ran / f"stock-{name}-{number}" / "probabilities.json").read_text())
        assert found == pytest.approx([1 - expected, expected], abs=TOLERANCE / 2)


def test_the_stock_operator_gives_no_score_over_a_missing_slice(ran):
    assert [path.name for path in (ran / "stock-faulty").iterdir()] == ["refusal.txt"]
    assert "slices are missing" in (ran / "stock-faulty" / "refusal.txt").read_text()
