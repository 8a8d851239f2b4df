"""Run a trained bundle's inference or evaluate config, as ``alzoo predict`` and ``alzoo evaluate`` do."""

from typing import Any, Literal

from alzoo.bundle.parsing import parsed, run_workflow
from alzoo.files import PathLike
from alzoo.scoring.predictor import loaded_predictor, scoring_config


def score_scans(run: PathLike, name: Literal["inference", "evaluate"], settings: dict[str, Any]) -> Any:
    """Returns the config's finished ``job``. ``settings`` replace its top-level ones."""
    with parsed(scoring_config(run, name, settings)) as parser:
        if "initialize" in parser:
            parser.get_parsed_content("initialize")  # first, since it has the config parsed anew
        loaded_predictor(parser)  # bad weights are refused before any scan is read
        run_workflow(parser)
        return parser.get_parsed_content("job")
