"""One look for every figure, and its way into SVG."""

import io
import textwrap
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import matplotlib as mpl
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
GREY = "#6b747e"
SETTINGS: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.wspace": 0.06,
    "legend.frameon": False,
    "legend.fontsize": 8,
    # A user's label with two dollar signs is text, not a formula.
    "text.parse_math": False,
    "text.usetex": False,
    # Text stays text, which a journal's artwork desk can edit; and the same figure gives the same bytes.
    "svg.fonttype": "none",
    "svg.hashsalt": "alzoo",
}
FOOTNOTE_CHARACTERS_PER_INCH = 19
FOOTNOTE_LINE_INCHES = 0.12

P = ParamSpec("P")


def styled(draw: Callable[P, Figure]) -> Callable[P, Figure]:
    """Decorate a function that builds a figure, leaving the caller's own matplotlib settings alone."""

    @wraps(draw)
    def draw_styled(*args: P.args, **kwargs: P.kwargs) -> Figure:
        with mpl.rc_context(SETTINGS):
            return draw(*args, **kwargs)

    return draw_styled


def to_svg(figure: Figure, *, footnote: str = "") -> str:
    """The figure as SVG text. A footnote is added to the figure, in small print under the axes."""
    with mpl.rc_context(SETTINGS), warnings.catch_warnings():
        # The reader's own fonts draw the text, so a letter that matplotlib's font lacks does no harm.
        warnings.filterwarnings("ignore", message="Glyph .* missing from")
        if footnote:
            lines = textwrap.wrap(footnote, int(figure.get_figwidth() * FOOTNOTE_CHARACTERS_PER_INCH))
            figure.set_figheight(figure.get_figheight() + FOOTNOTE_LINE_INCHES * len(lines))
            figure.supxlabel("\n".join(lines), x=0.01, ha="left", fontsize=6.5, color=GREY)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return text.getvalue()


def short(label: str, width: int = 24) -> str:
    """A user's label, cut to fit an axis and without the control characters that XML forbids."""
    label = "".join(letter if letter.isprintable() else " " for letter in label)
    return label if len(label) <= width else label[: width - 1] + "\N{HORIZONTAL ELLIPSIS}"
