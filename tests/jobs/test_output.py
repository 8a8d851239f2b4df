import random
import shutil
from contextlib import suppress

import pytest

from alzoo.errors import AlzooError
from alzoo.files import write_text
from alzoo.jobs import Job


def write(folder, names, kind="report", *, fail=False, **options):
    with Job(folder, kind, **{"overwrite": False} | options) as job:
        for name in names:
            write_text(folder / name, kind)
        if fail:
            write_text(job.work / "progress", "half")
            raise KeyboardInterrupt
    return job


def contents(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and ".alzoo" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in found}


def test_overwriting_removes_what_is_stale_and_spares_the_users_files(tmp_path):
    write(tmp_path, ["a.txt", "tables/b c#é.txt", "old/d.txt"])
    (tmp_path / "tables" / "mine.txt").write_text("mine")
    with pytest.raises(AlzooError, match="already exists"):
        write(tmp_path, ["a.txt"])
    write(tmp_path, ["a.txt"], overwrite=True)
    assert contents(tmp_path) == {"a.txt": "report", "tables/mine.txt": "mine"}
    assert not (tmp_path / "old").exists()


def test_a_clash_is_refused_before_any_work(tmp_path):
    (tmp_path / "LICENSE").write_text("mine")
    with pytest.raises(AlzooError, match="LICENSE is in the way"):
        write(tmp_path, ["a.txt"], overwrite=True, outputs=["LICENSE"])
    assert contents(tmp_path) == {"LICENSE": "mine"}
    write(tmp_path, ["a.txt"])


def test_an_input_is_neither_replaced_nor_removed(tmp_path):
    write(tmp_path, ["a.txt"])
    with pytest.raises(AlzooError, match="is an input"):
        write(tmp_path, ["a.txt"], overwrite=True, inputs=[tmp_path / "a.txt"])
    write(tmp_path, ["b.txt"], overwrite=True, inputs=[tmp_path / "a.txt"])
    assert set(contents(tmp_path)) == {"a.txt", "b.txt"}


@pytest.mark.parametrize("overwrite", [False, True])
def test_the_same_command_resumes_and_another_is_refused(tmp_path, overwrite):
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, ["a.txt"], settings={"epochs": 3}, overwrite=overwrite, fail=True)
    with pytest.raises(AlzooError, match="epochs was 3, now 4"):
        write(tmp_path, [], settings={"epochs": 4})
    with Job(tmp_path, "report", settings={"epochs": 3}, overwrite=overwrite) as job:
        assert job.resumed and (job.work / "progress").is_file()


def test_one_job_owns_a_folder_but_its_parts_share_it(tmp_path):
    with Job(tmp_path, "report", overwrite=False, part="fold0"):
        for other in ({}, {"part": "fold0"}, {"part": "fold1", "settings": {"seed": 1}}, {"part": "x", "kind": "run"}):
            with pytest.raises(AlzooError, match="Another job"):
                write(tmp_path, [], overwrite=True, **other)
        write(tmp_path, ["a.txt"], part="fold1")


def test_a_moved_folder_is_still_owned(tmp_path):
    write(tmp_path / "a", ["a.txt"])
    write(shutil.move(tmp_path / "a", tmp_path / "b"), ["b.txt"], overwrite=True)
    assert set(contents(tmp_path / "b")) == {"b.txt"}


@pytest.mark.parametrize("seed", range(10))
def test_no_sequence_of_jobs_changes_a_file_that_it_did_not_write(tmp_path, seed):
    draw, names, mine = random.Random(seed), ["a", "b", "c", "d/e", "d/f", "g/h"], set()
    for _ in range(25):
        if not (tmp_path / (name := draw.choice(names))).exists() and draw.random() < 0.2:
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text("mine")
            mine.add(name)
        kind, before = draw.choice(["report", "run"]), contents(tmp_path)
        with suppress(AlzooError, KeyboardInterrupt):
            write(tmp_path, draw.sample(names, 2), kind, overwrite=draw.random() < 0.7, fail=draw.random() < 0.3)
        assert {name: text for name, text in before.items() if text != kind}.items() <= contents(tmp_path).items()
        assert all(contents(tmp_path)[name] == "mine" for name in mine)
