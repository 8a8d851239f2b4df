"""The ways in which a training participant could reach a result unreported, through the commands themselves."""

import gzip
from pathlib import Path

import pandas as pd
import pytest

import alzoo
from alzoo import AlzooError
from alzoo.cohorts import read_cohort, write_cohort
from alzoo.tables import read_table

QUICK = {"epochs": 1, "folds": 1}


@pytest.fixture(scope="module")
def visits(cohort_dir):
    """The first scan of each stable participant of clinic A, and their later ones."""
    rows = read_cohort(cohort_dir / "cohort.tsv").query("subgroup in ['sNC', 'sDAT']")
    rows = rows.assign(participant_id="sub-" + rows["participant_id"].str[-3:], dataset="clinicA")
    return rows.query("session_id == 'M000'"), rows.query("session_id != 'M000'")


@pytest.fixture(scope="module")
def run(small_bundle, visits, tmp_path_factory):
    return alzoo.train(small_bundle, cohort=visits[0], out=tmp_path_factory.mktemp("run"), **QUICK).path


@pytest.fixture(scope="module")
def seen(run, visits):
    """The first and a later scan of one training participant."""
    trained = read_table(run / "splits.tsv").query("role == 'train'")["participant_id"]
    later = visits[1][visits[1]["participant_id"].isin(trained)][:1]
    return pd.concat([visits[0][visits[0]["participant_id"].isin(later["participant_id"])], later])


def test_two_joined_clinics_are_told_apart(run, seen, cohort_dir, tmp_path):
    name = seen["participant_id"].iloc[0]
    stranger = read_cohort(cohort_dir / "cohort.tsv").query("subgroup not in ['sNC', 'sDAT']")[:1]
    write_cohort(seen[1:], tmp_path / "a.tsv")
    write_cohort(stranger.assign(participant_id=name, dataset="clinicB"), tmp_path / "b.tsv")
    both = alzoo.cohort(tmp_path / "a.tsv", tmp_path / "b.tsv", out=tmp_path / "both.tsv").path
    outcome = alzoo.evaluate(model=run, cohort=both, out=tmp_path / "results")
    statuses = dict(zip(outcome.table["participant_id"], outcome.table["status"], strict=True))
    assert statuses == {f"clinicA_{name}": "refused", f"clinicB_{name}": "ok"}


def test_an_unzipped_training_file_under_a_new_id_gives_away_the_whole_person(run, seen, tmp_path):
    (tmp_path / "copy.nii").write_bytes(gzip.decompress(Path(seen["image"].iloc[0]).read_bytes()))
    renamed = seen.assign(participant_id="ann", image=[str(tmp_path / "copy.nii"), seen["image"].iloc[1]])
    write_cohort(renamed, tmp_path / "cohort.tsv")
    evaluated = alzoo.evaluate(model=run, cohort=tmp_path / "cohort.tsv", out=tmp_path / "results")
    assert evaluated.table["status"].tolist() == ["refused"] * 2
    scored = alzoo.predict(tmp_path / "cohort.tsv", model=run, out=tmp_path / "scores")
    assert scored.table["trained_on"].tolist() == ["yes"] * 2


def test_two_spellings_of_a_studys_id_stay_on_one_side(small_bundle, visits, tmp_path):
    first, later = (rows.assign(number=rows["participant_id"].str[-3:]) for rows in visits)
    first["participant_id"], later["participant_id"] = "901_S_0" + first["number"], "sub-ADNI901S0" + later["number"]
    outcome = alzoo.train(small_bundle, cohort=pd.concat([first, later]), out=tmp_path, **QUICK)
    splits = read_table(tmp_path / "splits.tsv")
    assert splits.groupby("number")["role"].nunique().max() == 1
    assert outcome.metrics["n_participants"] == splits.query("role == 'test'")["number"].nunique()


def test_fine_tuning_refuses_seen_participants_or_says_that_overlap_is_unknown(small_bundle, run, visits, tmp_path):
    respelt = visits[1].assign(participant_id=visits[1]["participant_id"].str.upper())
    with pytest.raises(AlzooError, match="cannot be in the test set"):
        alzoo.train(
            small_bundle, cohort=respelt, init=run, out=tmp_path / "refused", epochs=1, folds=2, validation_fraction=0
        )
    export = alzoo.export(model=run, out=tmp_path / "export").path
    outcome = alzoo.train(small_bundle, cohort=visits[0], init=export, out=tmp_path / "tuned", **QUICK)
    assert "may overlap" in outcome.summary
    assert (outcome.metrics["leakage"] or {}).get("n_participants_in_train") is None


def test_the_users_split_and_a_final_model(small_bundle, visits, tmp_path):
    cohort = visits[0].assign(split=["test"] * 2 + ["train"] * 8, status=visits[0]["diagnosis"])
    given = alzoo.train(small_bundle, cohort=cohort, out=tmp_path / "given", epochs=1, label="status")
    assert given.table["participant_id"].tolist() == cohort["participant_id"][:2].tolist()
    alzoo.train(small_bundle, cohort=cohort, out=tmp_path / "final", epochs=1, test_fraction=0)
    refused = alzoo.evaluate(model=tmp_path / "final", cohort=cohort, out=tmp_path / "results").refused
    assert len(refused) == len(cohort)
