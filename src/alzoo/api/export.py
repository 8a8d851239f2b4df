"""``alzoo export``."""

from pathlib import Path

from alzoo.api.outcome import Outcome
from alzoo.files import PathLike


def export(*, model: PathLike, out: PathLike, overwrite: bool = False) -> Outcome:
    """Write a run as a bundle fit to share: weights, configs, card, TorchScript and ONNX, with no ids or paths.

    Nothing is written unless TorchScript and ONNX give the same probabilities as the run.

    Args:
        model: A run.
        out: The bundle's folder. For MONAI Label's stock app, its name must contain "classification".
        overwrite: Replace an earlier export in the folder.
    """
    from alzoo.exporting.sharing import export_bundle

    out = Path(out)
    record, differences = export_bundle(model, out, overwrite=overwrite)
    lines = [f"{name} agrees with the run: largest difference {gap:.1g}." for name, gap in differences.items()]
    return Outcome(path=out, summary="\n".join([*record.caveats, *lines, f"Bundle: {out}"]))
