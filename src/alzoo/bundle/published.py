"""Make a run from weights that a paper's authors published.

The bundle says everything: ``large_files.yml`` lists the files as in MONAI's model zoo, and ``configs/published.yaml``
gives the run's record and the arguments of each member's ``load_published``.
"""

import hashlib
import io
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import torch
import yaml
from tqdm import tqdm

from alzoo.bundle.configs import read_config
from alzoo.bundle.folders import find_bundle, shipped_bundles
from alzoo.bundle.model import input_settings, model_of
from alzoo.bundle.parsing import import_scripts_from, parsed
from alzoo.bundle.references import Config
from alzoo.bundle.writing import bundle_files, bundle_outputs, write_bundle
from alzoo.errors import AlzooError
from alzoo.files import PathLike
from alzoo.jobs import Job
from alzoo.record import TrainingRecord

LARGE_FILES, PUBLISHED = Path("large_files.yml"), Path("configs/published.yaml")
TIMEOUT_SECONDS = 30


def write_published_run(name: PathLike, out: Path, *, source: Path | None, overwrite: bool) -> TrainingRecord:
    """Nothing is written until every file has arrived and matches its hash."""
    bundle = find_bundle(name)
    if not (bundle / PUBLISHED).is_file():
        others = ", ".join(short for short, path in shipped_bundles().items() if (path / PUBLISHED).is_file())
        raise AlzooError(f"{name} has no published weights. Train it with `alzoo train`, or download one of: {others}.")
    published, listed = (yaml.safe_load((bundle / path).read_bytes()) for path in (PUBLISHED, LARGE_FILES))
    own_files = [bundle / path for path in bundle_files(bundle)]
    job = Job(out, "download", overwrite=overwrite, outputs=bundle_outputs(bundle), inputs=own_files)
    job.check()
    entries = tqdm(listed["large_files"], unit="file", leave=False, disable=None)
    tensors = {entry["path"]: _tensors(entry, source, bundle) for entry in entries}

    # monai.bundle.load builds the train config's network. Until that is given data, it has the published classes.
    classes = f"${published['record']['classes']} if @dataset_dir is None else @study.classes"
    folds = len(published["members"])
    train: Config = read_config(bundle, "train") | {"class_names": classes, "members": folds}
    import_scripts_from(bundle)
    with parsed(train) as parser:
        network, model = parser.get_parsed_content("network_def"), model_of(parser)
    for member, arguments in zip(network.members, published["members"], strict=True):
        files = {argument: tensors[path] for argument, path in arguments.pop("files").items()}
        member.load_published(**files, **arguments)
    record = TrainingRecord(
        bundle=train["bundle_name"],
        split="participant",
        folds=folds,
        trained_folds=list(range(folds)),
        seed=0,
        synthetic=False,
        input_settings=input_settings(train, model),
        n_scans=0,
        n_participants=0,
        n_test_participants=0,
        n_leaked_participants=0,
        model=model,
        overlap_known=False,
        **published["record"],
    )
    with job:
        write_bundle(bundle, out, train=train, record=record, weights=network.state_dict(), metrics=None)
    return record


def _tensors(entry: dict[str, str], source: Path | None, bundle: Path) -> Any:
    place = entry["url"] if source is None else source / entry["path"]
    fix = f"{bundle / LARGE_FILES} gives each file's address, and its path under the folder of --source."
    if source is None:
        fix = f"Try again, or fetch the files on another machine and pass --source DIR. {fix}"
    try:
        with place.open("rb") if isinstance(place, Path) else urlopen(place, timeout=TIMEOUT_SECONDS) as stream:
            content = stream.read()
    except (OSError, HTTPException) as error:
        cause = "the connection broke off" if isinstance(error, HTTPException) else getattr(error, "strerror", None)
        raise AlzooError(f"{place} cannot be read ({cause or error}). {fix}") from error
    if (found := hashlib.new(entry["hash_type"], content).hexdigest()) != entry["hash_val"]:
        raise AlzooError(
            f"{place} is not the published file: its {entry['hash_type']} hash begins {found[:12]}, not"
            f" {entry['hash_val'][:12]}. It is damaged, or a web page has taken its place. {fix}"
        )
    return torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
