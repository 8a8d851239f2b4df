"""Downloads of invented people. The images are empty files, so a reader that opened one would fail."""

import zipfile

from alzoo.api.cohort import cohort
from alzoo.tables import read_table

COLLECTION_HEADER = "Image Data ID,Subject,Group,Sex,Age,Visit,Modality,Description,Type,Acq Date,Format,Downloaded"


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def write(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def zipped(path, *names):
    with zipfile.ZipFile(path, "w") as archive:
        for name in names:
            archive.writestr(name, b"")
    return path


def adni_file(ptid, date, image_id, *, series_id=None, description="MPRAGE", suffix="nii", time="09_30_00"):
    name = f"ADNI_{ptid}_MR_{description}_br_raw_20200101120000000_1_S{series_id or image_id}_I{image_id}.{suffix}"
    return f"ADNI/{ptid}/{description}/{date}_{time}.0/I{image_id}/{name}"


class Imported:
    """The result of ``alzoo cohort``, as read back from its two files."""

    def __init__(self, folder, *sources, **options):
        self.outcome = cohort(*sources, out=folder / "out" / "cohort.tsv", overwrite=True, **options)
        self.table = read_table(self.outcome.path)
        self.left_out = read_table(folder / "out" / "cohort.left_out.tsv")
        self.summary = self.outcome.summary

    def rows(self, *columns):
        return [tuple(row) for row in self.table[list(columns)].to_numpy()]

    def column(self, name):
        return self.table[name].tolist()

    @property
    def reasons(self):
        return sorted(zip(self.left_out["participant_id"], self.left_out["reason"], strict=True))
