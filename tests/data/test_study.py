"""From a cohort to its splits, and from a run's splits to who it has seen. Small cubes of noise stand in for heads."""

import gzip
import json
import logging
import shutil

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from monai.transforms import Compose, EnsureChannelFirstd

from alzoo import AlzooError
from alzoo.bundle.leakage import UNLISTED, SeenParticipants
from alzoo.cohorts import read_cohort, use_prepared, without_results, write_cohort
from alzoo.data.cache import InputCache
from alzoo.data.splits import SplitPlan
from alzoo.data.study import Study
from alzoo.record import INHERITED_FILE, TrainingRecord
from alzoo.scoring.prediction_table import prediction_table
from alzoo.tables import write_table
from alzoo.transforms import CheckHeadd, LoadImageScand

SPELLINGS = ["{:03d}", "{}", "sub-{:03d}", "SUB-{}", "Subject {}", "{:03d}_V2", "sub-{:02d}_ses-M12", "A_{:03d}"]


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    """Two visits each of the twelve participants 001 to 012. The odd ones have dementia."""
    folder, random, rows = tmp_path_factory.mktemp("scans"), np.random.default_rng(0), []
    for number in range(1, 13):
        for visit in ("V1", "V2"):
            path = folder / f"{number}_{visit}.nii.gz"
            nib.Nifti1Image(random.uniform(1, 99, (8, 9, 10)).astype(np.float32), np.eye(4)).to_filename(path)
            rows.append((str(path), f"{number:03d}", visit, ["NC", "DAT"][number % 2], "A"))
    return pd.DataFrame(rows, columns=["image", "participant_id", "session_id", "diagnosis", "dataset"])


@pytest.fixture(scope="module")
def study():
    cache = InputCache(
        preprocessing=Compose([LoadImageScand("image"), EnsureChannelFirstd("image", channel_dim="no_channel")])
    )

    def make(source, *, folds=3, test_fraction=0.25, validation_fraction=0.0, seed=0, cache=cache, **options):
        plan = SplitPlan(folds=folds, test_fraction=test_fraction, validation_fraction=validation_fraction, seed=seed)
        return Study(source=source, cache=cache, plan=plan, paper_tasks={"diagnosis": ["NC", "DAT"]}, **options)

    return make


def copy_of(image, folder, kind):
    path = folder / f"copy{len(list(folder.iterdir()))}{('.nii.gz', '.nii', '.mgz')[kind]}"
    if kind == 0:
        shutil.copy(image, path)
    elif kind == 1:
        with gzip.open(image) as packed:
            path.write_bytes(packed.read())
    else:
        nib.save(nib.load(image).as_reoriented([[1, -1], [0, 1], [2, 1]]), path)
    return str(path)


def record_of(study):
    counts = dict.fromkeys(("n_scans", "n_participants", "n_test_participants", "n_leaked_participants", "seed"), 0)
    return TrainingRecord(
        **counts,
        **vars(study.task),
        bundle="x",
        split="participant",
        folds=study.plan.folds,
        trained_folds=list(range(study.plan.folds)),
        synthetic=True,
        input_settings={},
    )


def run_of(study, folder, drop=()):
    write_cohort(study.splits.drop(columns=list(drop)), folder / "splits.tsv")
    return SeenParticipants(folder, record_of(study))


def roles_of(study):
    return study.splits.groupby(["fold", "role"])["participant_id"].agg(lambda ids: sorted(set(map(int, ids))))


def test_a_tidy_cohort_is_split_by_its_ids_whatever_the_order_of_its_rows(study, scans):
    found = study(scans)
    expected = found.plan.roles(scans["participant_id"], scans["diagnosis"])
    assert found.splits["role"].tolist() == pd.concat(expected).tolist() and not found.notes
    assert study(scans.sample(frac=1, random_state=0)).data("train", 1) == found.data("train", 1)


@pytest.mark.parametrize("seed", range(6))
def test_respelling_copying_and_reordering_never_put_a_person_on_both_sides(study, scans, tmp_path, seed):
    random, rows = np.random.default_rng(seed), []
    for row in scans.assign(truth=scans["participant_id"]).to_dict("records"):
        rows.append(row | {"participant_id": random.choice(SPELLINGS).format(int(row["truth"]))})
        if row["session_id"] == "V2" and random.random() < 0.5:  # known by a new id, and by a copy of the first scan
            rows[-1]["participant_id"] = f"new{random.integers(10**6)}x"
            copy = copy_of(rows[-2]["image"], tmp_path, random.integers(3))
            rows.append(rows[-1] | {"image": copy})
    found = study(pd.DataFrame(rows).sample(frac=1, random_state=seed), seed=seed, validation_fraction=0.2)
    assert found.splits.groupby(["fold", "truth"])["role"].nunique().max() == 1
    assert (len(found.splits), found.splits["person"].nunique()) == (3 * 24, 12)
    assert "kept together" in found.notes[0]

    # Later, each spelling is held out by just the fold that tested its owner, even without any known file.
    tested = found.splits.query("role == 'test'").groupby("truth")["fold"].first()
    later = pd.DataFrame(rows)[["participant_id", "truth"]]
    assert run_of(found, tmp_path).unseen_by(later) == [[tested[name]] for name in later["truth"]]


def test_one_scan_under_two_classes_is_refused(study, scans):
    with pytest.raises(AlzooError, match=r"lines 0 and 24: .* one is DAT and the other NC"):
        study(pd.concat([scans, scans[:1].assign(diagnosis="NC")])).splits  # noqa: B018


@pytest.mark.parametrize(("kind", "format_1"), [(0, True), (0, False), (1, False), (2, False)])
def test_a_training_file_under_a_new_id_holds_out_the_whole_person(study, scans, tmp_path, kind, format_1):
    trained = study(scans.query("session_id == 'V1'"))
    run = run_of(trained, tmp_path, drop=["scan_digest", "person", "aliases"] * format_1)
    images = [copy_of(scans["image"][0], tmp_path, kind), scans["image"][1], scans["image"][3], "missing.nii"]
    new = pd.DataFrame({"image": images, "participant_id": ["ann", "ann", "bob", "cy"]})
    [fold] = trained.splits.query("participant_id == '001' and role == 'test'")["fold"]
    assert run.unseen_by(run.with_digests(new)) == [[fold], [fold], [0, 1, 2], [0, 1, 2]]


def test_another_clinics_namesake_is_unseen_with_a_caveat(study, scans, tmp_path):
    run = run_of(study(scans), tmp_path)
    new = pd.DataFrame({"participant_id": ["A_001", "B_001", "002"], "dataset": ["A", "B", "B"]})
    assert list(map(len, run.unseen_by(new))) == [1, 3, 3]
    assert "taken for other people" in run.caveats(new)[0] and not run.caveats(new[:1])


def test_an_id_that_was_kept_with_a_person_but_left_out_is_remembered(study, scans, tmp_path):
    later_wave = scans[:1].assign(dataset="A2", diagnosis="MCI")
    assert len(run_of(study(pd.concat([scans[1:], later_wave])), tmp_path).unseen_by(later_wave)[0]) == 1


def test_fine_tuning_hands_on_who_was_seen_and_what_is_unknown(study, scans, tmp_path):
    first, second = study(scans[:12]), study(scans[12:])
    earlier = run_of(first, tmp_path / "first")
    earlier.refuse_testing(second.splits, "first")
    with pytest.raises(AlzooError, match="first has seen 6 of them"):
        earlier.refuse_testing(study(scans).splits, "first")
    write_table(earlier.seen, tmp_path / "second" / INHERITED_FILE)
    later = run_of(second, tmp_path / "second")
    assert later.complete and later.unseen_by(scans[:1]) == [[]]

    export = SeenParticipants(tmp_path, record_of(first))
    assert not export.complete and export.unseen_by(export.with_digests(scans[:1])) == [[0, 1, 2]]
    for inherited in (export.seen, UNLISTED):
        write_table(inherited, tmp_path / "second" / INHERITED_FILE)
        assert not run_of(second, tmp_path / "second").complete
    (tmp_path / "first" / "configs").mkdir()
    (tmp_path / "first" / "configs" / "train.json").write_text('{"init": "an export"}')  # as format 1 left it
    assert not run_of(first, tmp_path / "first").complete


def test_a_split_column_is_followed(study, scans):
    named = scans.assign(Split=np.repeat(["Train", "val", "test", ""], [12, 4, 6, 2]))
    found = study(named)
    assert roles_of(found)[0].to_dict() == {"train": [1, 2, 3, 4, 5, 6], "validation": [7, 8], "test": [9, 10, 11]}
    assert found.plan.folds == 1 and found.left_out["reason"].tolist() == ["split is empty"] * 2
    assert roles_of(study(named, split_column="None")).equals(roles_of(study(scans)))
    assert roles_of(study(named, test_fraction=0))[0]["train"] == [1, 2, 3, 4, 5, 6, 9, 10, 11]
    drawn = roles_of(study(named.replace("val", "train"), validation_fraction=0.25))[0]
    assert (len(drawn["validation"]), drawn["test"]) == (2, [9, 10, 11])


def test_fold_numbers_are_followed(study, scans):
    found = study(scans.assign(fold=np.repeat([1, 2, 3, 10], 6)), split_column="fold", validation_fraction=0.2)
    assert found.plan.folds == 4
    assert roles_of(found)[3].to_dict() == {"train": [4, 5, 6, 7, 8, 9], "validation": [1, 2, 3], "test": [10, 11, 12]}


def test_a_split_that_cannot_be_followed_is_refused_by_line(study, scans, tmp_path):
    named = scans.assign(split=np.repeat(["train", "test"], 12))
    look_alike, copy, misspelt = named.copy(), named.copy(), named.copy()
    look_alike.loc[23, "participant_id"], misspelt.loc[3, "split"] = "sub-2", "tset"
    copy.loc[23, "image"] = copy_of(scans["image"][2], tmp_path, 1)
    for table, message in [
        (look_alike, "lines 4 and 25: the column split divides the scans of 002 and sub-2"),
        (copy, "divides the scans of 002 and 012"),
        (misspelt, "line 5: split is 'tset'"),
        (named.assign(split=named["diagnosis"].map({"NC": "train", "DAT": "test"})), "class DAT to train"),
    ]:
        write_cohort(table, tmp_path / "cohort.tsv")
        with pytest.raises(AlzooError, match=message):
            study(tmp_path).splits  # noqa: B018


def test_no_test_fraction_trains_one_fold_on_everyone(study, scans):
    found = study(scans, folds=5, test_fraction=0)
    assert (found.plan.folds, len(found.data("train", 0)), found.data("test", 0)) == (1, 24, [])


def test_a_datalist_gives_the_cohort_and_its_split(study, scans, tmp_path):
    entries = [{"image": row.image, "label": int(row.diagnosis == "DAT")} for row in scans.itertuples()]
    datalist = {"labels": {"0": "CN", "1": "AD"}, "training": entries[:16], "validation": entries[16:20]}
    path = tmp_path / "datalist.json"
    path.write_text(json.dumps(datalist | {"test": entries[20:]}))
    with pytest.raises(AlzooError, match="--participant_pattern"):
        study(path).splits  # noqa: B018
    found = study(path, participant_pattern=r"(\d+)_V\d")
    assert found.classes == ["NC", "DAT"] and roles_of(found)[0]["test"] == [11, 12]
    path.write_text(json.dumps({"training": [e | {"subject": n // 2, "fold": n // 12} for n, e in enumerate(entries)]}))
    assert roles_of(study(path))[1]["test"] == [6, 7, 8, 9, 10, 11]
    path.write_text("[1]")
    with pytest.raises(AlzooError, match="not a Decathlon datalist"):
        study(path).splits  # noqa: B018


@pytest.mark.parametrize("name", ["status", "role", "fold", "target", "Status"])
def test_a_users_column_may_have_the_name_of_one_of_ours(study, scans, name):
    cohort = scans.assign(**{name: scans["diagnosis"].map({"NC": "control", "DAT": "case"})})
    found = study(cohort, label=name)
    assert (found.task.label, found.classes) == (name, ["control", "case"])
    for rows in (found.samples("test", 0), without_results(cohort)):
        table = prediction_table(rows, np.full((len(rows), 2), 0.5), record_of(found))
        assert table["target"].tolist() == rows["diagnosis"].map({"NC": "control", "DAT": "case"}).tolist()
        assert without_results(table).columns.tolist() == [*scans, f"cohort_{name}"]


def test_the_table_of_prepare_gives_its_prepared_files(study, scans, tmp_path, caplog):
    (tmp_path / "prepared").mkdir()
    files = [copy_of(image, tmp_path / "prepared", 0) for image in scans["image"][1:]]
    names = ["", *(f"prepared/{name.rpartition('prepared')[2][1:]}" for name in files)]
    write_cohort(scans.assign(status="ok", prepared=names), tmp_path / "scans.tsv")
    write_cohort(read_cohort(tmp_path / "scans.tsv"), tmp_path / "moved" / "scans.tsv")
    found = study(tmp_path / "moved" / "scans.tsv", prepared=True)
    assert set(found.splits["image"]) == set(files) and found.left_out["kind"].tolist() == ["scan refused"]
    assert set(found.splits["source_image"]) == set(scans["image"][1:])
    with caplog.at_level(logging.WARNING):
        assert use_prepared(read_cohort(tmp_path / "scans.tsv"))["image"].tolist() == files
    assert "1_V1" in caplog.text


def test_images_that_are_no_heads_get_a_hint_of_prepared(study, scans):
    cache = InputCache(preprocessing=Compose([LoadImageScand("image"), CheckHeadd("image")]))
    with pytest.raises(AlzooError, match=r"Every scan was refused.*--prepared"):
        study(scans[:8:2], folds=2, cache=cache).splits  # noqa: B018
