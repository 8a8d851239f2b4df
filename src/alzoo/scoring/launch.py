"""Run a trained bundle's inference or evaluate config, as ``alzoo predict`` and ``alzoo evaluate`` do."""

from typing import Any, Literal

from alzoo.bundle.parsing import parsed, run_workflow
from alzoo.files import PathLike
from alzoo.scoring.predictor import scoring_config


def score_scans(run: PathLike, name: Literal["inference", "evaluate"], settings: dict[str, Any]) -> Any:
    """Returns the config's finished ``job``. ``settings`` replace its top-level ones."""
    with parsed(scoring_config(run, name, settings)) as parser:
        parser.get_parsed_content("predictor").network  # noqa: B018  (bad weights are refused first)
        run_workflow(parser)
        return parser.get_parsed_content("job")
