"""Write a scan as a classic DICOM series, one file a slice, for an invented patient."""

from pathlib import Path

import numpy as np
from pydicom import Dataset, FileDataset
from pydicom.dataset import FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, MRImageStorage, generate_uid

STUDY_UID = "2.25.1"
MPRAGE = {"ScanningSequence": ["GR", "IR"], "RepetitionTime": 2300, "EchoTime": 3, "InversionTime": 900}
T2 = {"ScanningSequence": "SE", "RepetitionTime": 3200, "EchoTime": 100, "InversionTime": None}


def write_series(scan, folder, *, number=2, description="MPRAGE", compression=None, **tags):
    """Write ``scan.voxels[:, :, k]`` as slice k, in shuffled files without extensions, and return them by slice.

    Voxels are rounded to int16. Any orthogonal affine works. ``tags`` are DICOM keywords to set in every file, with
    ``None`` to leave one out.
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    lps = np.diag([-1, -1, 1, 1]) @ scan.affine
    spacing_mm = scan.spacing_mm
    columns, rows, slices = scan.voxels.shape
    shared = {
        "SOPClassUID": MRImageStorage,
        "Modality": "MR",
        "ImageType": ["ORIGINAL", "PRIMARY", "M", "ND"],
        "PatientName": "Invented^Ada",
        "PatientID": "X0042",
        "PatientPosition": "HFS",
        "StudyDate": "20200102",
        "StudyTime": "101500",
        "StudyInstanceUID": STUDY_UID,
        "SeriesInstanceUID": generate_uid(),
        "FrameOfReferenceUID": "2.25.2",
        "SeriesNumber": number,
        "SeriesDescription": description,
        "MRAcquisitionType": "3D",
        **MPRAGE,
        "ImageOrientationPatient": _decimals((lps[:3, :2] / spacing_mm[:2]).T.ravel()),
        "PixelSpacing": _decimals(spacing_mm[[1, 0]]),  # between rows, then between columns
        "SliceThickness": _decimals(spacing_mm)[2],
        "Rows": rows,
        "Columns": columns,
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": 15,
        "PixelRepresentation": 1,
    }
    paths = [folder / f"S{number}I{place:04d}" for place in np.random.default_rng(0).permutation(slices)]
    for k, path in enumerate(paths):
        own = {
            "SOPInstanceUID": generate_uid(),
            "InstanceNumber": k + 1,
            "ImagePositionPatient": _decimals(lps[:3] @ (0, 0, k, 1)),
            "PixelData": np.rint(scan.voxels[:, :, k]).astype("<i2").T.tobytes(),
        }
        dataset = FileDataset(path, Dataset(), file_meta=FileMetaDataset(), preamble=bytes(128), is_implicit_VR=False)
        dataset.update({keyword: value for keyword, value in (shared | own | tags).items() if value is not None})
        dataset.file_meta.MediaStorageSOPClassUID = dataset.SOPClassUID
        dataset.file_meta.MediaStorageSOPInstanceUID = dataset.SOPInstanceUID
        dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        dataset.file_meta.FileMetaInformationGroupLength = 0
        if compression:
            dataset.compress(compression)
        dataset.save_as(path)
    return paths


def _decimals(values):
    return [f"{value:.6f}" for value in values]
