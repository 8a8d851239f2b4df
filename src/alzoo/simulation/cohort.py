"""Scan the invented people and write their images."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from alzoo.imaging.writing import write_scan
from alzoo.simulation.atrophy import Atrophy
from alzoo.simulation.people import invent_person
from alzoo.simulation.scanner import acquire, healthy_head

_MAX_THREADS = 8


def write_scans(folder: Path, *, subjects: int, seed: int, spacing_mm: float) -> pd.DataFrame:
    """Write every scan into ``folder`` and return the cohort table, with absolute ``image`` paths."""
    atrophy = Atrophy(healthy_head())

    def scan_person(number: int) -> list[dict[str, str]]:
        person = invent_person(number, seed)
        rng = np.random.default_rng([seed, 2, number])
        rows = []
        for row in person.rows:
            path = folder.absolute() / f"{row['participant_id']}_{row['session_id']}.nii.gz"
            head = atrophy.at(float(row["atrophy"]))
            write_scan(acquire(head, person.anatomy, person.site, rng, spacing_mm=spacing_mm), path, dtype=np.int16)
            rows.append({"image": str(path), **row})
        return rows

    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        people = pool.map(scan_person, range(subjects))
        progress = tqdm(people, "Simulating", total=subjects, unit="person", leave=False, disable=None)
        return pd.DataFrame([row for rows in progress for row in rows])
