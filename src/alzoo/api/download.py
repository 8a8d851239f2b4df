"""``alzoo download``."""

from pathlib import Path

from alzoo.api.outcome import Outcome
from alzoo.files import PathLike


def download(bundle: PathLike, *, out: PathLike, source: PathLike | None = None, overwrite: bool = False) -> Outcome:
    """Make a run from the weights that a paper's authors published, ready to score without training.

    Each file is checked against its hash. The run carries the authors' licence and citation.

    Args:
        bundle: The name or folder of a bundle that has published weights.
        out: The run's folder.
        source: A folder that holds the authors' files under their own paths, for a machine without a network.
        overwrite: Replace an earlier download in the folder.
    """
    from alzoo.bundle.published import write_published_run
    from alzoo.bundle.writing import CARD

    out, source = Path(out), None if source is None else Path(source).expanduser()
    record = write_published_run(bundle, out, source=source, overwrite=overwrite)
    lines = [*record.caveats, f"Licence and citation: {out / CARD}", f"Run: {out}"]
    return Outcome(path=out, summary="\n".join(lines))
