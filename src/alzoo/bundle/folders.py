"""Where the bundles are."""

from difflib import get_close_matches
from pathlib import Path

from alzoo.errors import AlzooError
from alzoo.files import PathLike
from alzoo.record import RECORD_FILE

SUFFIX = "_classification"


def shipped_bundles() -> dict[str, Path]:
    """By short name. A wheel has them inside the package; a checkout has them at its top."""
    package = Path(__file__).parents[1]
    folder = package / "bundles" if (package / "bundles").is_dir() else package.parents[1] / "bundles"
    return {path.name.removesuffix(SUFFIX): path for path in sorted(folder.glob(f"*{SUFFIX}"))}


def is_shipped(root: Path) -> bool:
    """Whether this is one of alzoo's own bundles, installed or in a checkout. Training leaves its files as they are."""
    folder = root.resolve().parent
    in_checkout = folder.name == "bundles" and (folder.parent / "configs" / "assemble.py").is_file()
    return in_checkout or root.resolve() in map(Path.resolve, shipped_bundles().values())


def find_bundle(name: PathLike) -> Path:
    """A shipped bundle's name, or the path of a bundle or a run."""
    shipped = shipped_bundles()
    if (short := str(name).removesuffix(SUFFIX)) in shipped:
        return shipped[short]
    if (Path(name) / "configs" / "inference.json").is_file():
        return Path(name).absolute()
    nearest = "".join(f" Did you mean {match}?" for match in get_close_matches(str(name), shipped, n=1))
    raise AlzooError(
        f"{name} is not one of {', '.join(shipped)}, nor a folder that holds configs/inference.json.{nearest}"
    )


def find_run(name: PathLike) -> Path:
    """As ``find_bundle``, but a trained folder comes before the shipped bundle of the same name."""
    return Path(name).absolute() if Path(name, RECORD_FILE).is_file() else find_bundle(name)
