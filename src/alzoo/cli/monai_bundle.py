"""The ``initialize`` of every config: it gives ``python -m monai.bundle`` the manners of ``alzoo``."""

import sys
from pathlib import Path
from types import TracebackType
from typing import Any

from monai.bundle import ConfigParser, create_workflow
from monai.utils import ensure_tuple

from alzoo.bundle.configs import apply_overlay, check_ids, checked_value, is_code, literal
from alzoo.bundle.migration import migrate
from alzoo.bundle.model import follow_training
from alzoo.bundle.parsing import callers, running_parser
from alzoo.bundle.references import Config, map_texts
from alzoo.errors import user_error
from alzoo.jobs.allocator import keep_freed_memory
from alzoo.record import RECORD_FILE

# Programs that run one config and end. MONAI Label shows the last lines of the second as a training's status.
_PROGRAMS = ("monai.bundle.__main__", "monailabel.interfaces.utils.app")


def initialize() -> None:
    """Migrate an old config, check the flags, and make a scoring config fit the weights."""
    if getattr(getattr(sys.modules["__main__"], "__spec__", None), "name", None) in _PROGRAMS:
        sys.excepthook = _show  # MONAI would bury the message between two tracebacks
    keep_freed_memory()
    parser = running_parser()
    files, flags = _command(parser)
    config = migrate(parser.get())
    if files:
        config = apply_overlay(config, _as_meant(flags, migrate(ConfigParser.load_config_files(files)), config))
    root = Path(ConfigParser(dict(config)).get_parsed_content("bundle_root"))
    if "predictor" in config and (root / RECORD_FILE).is_file():
        config = follow_training(config, root, flags=flags)
    elif files and not (root / "configs" / "inference.json").is_file():
        config["source_bundle"] = literal(Path(files[0]).absolute().parents[1])
    parser.set(config)
    parser.parse()


show_mistakes_plainly = initialize  # its name in configs of format 1


def _command(parser: ConfigParser) -> tuple[list[str], dict[str, Any]]:
    """The config files and the flags that MONAI was given, if it was MONAI that made this parser."""
    for frame in callers():
        if frame.f_code is ConfigParser.get_parsed_content.__code__ and frame.f_locals["self"] is not parser:
            break
        if frame.f_code is create_workflow.__code__:
            files = ensure_tuple(frame.f_locals["config_file"])
            files = files[0].split(",") if len(files) == 1 and not Path(files[0]).is_file() else files
            flags = {name: value for name, value in frame.f_locals["kwargs"].items() if name in parser}
            return list(map(str, files)), flags
    return [], {}


def _as_meant(flags: dict[str, Any], defaults: Config, config: Config) -> dict[str, Any]:
    """MONAI would ignore a misspelt flag, take ``false`` for text, and turn the ``#`` of a path into ``::``."""
    check_ids(defaults | {"_used_": config}, flags)
    plain = {name: value for name, value in flags.items() if not is_code(value)}
    meant = flags | {name: checked_value(defaults, name, value) for name, value in plain.items()}
    return map_texts(meant, lambda text: text if is_code(text) else literal(text))


def _show(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
    if mistake := user_error(error):
        print(f"Error: {mistake}", file=sys.stderr)
    else:
        sys.__excepthook__(kind, error, traceback)
    sys.exit(130 if kind is KeyboardInterrupt else 2)
