"""The one way to start and save a figure. Matplotlib's global settings are left alone."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import cycler, rc_context  # type: ignore
from matplotlib.figure import Figure
from matplotlib.text import Text

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = ("s", "^", "v", "P", "X", "<", ">", "*")
STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "cuelab",
    "pdf.fonttype": 42,
}


def new_figure(rows: int = 1, columns: int = 1, **options: Any) -> tuple[Figure, np.ndarray]:
    """A figure as wide as a page, and its 2-D array of axes.

    `figsize` sets another size in inches; other options go to `Figure.subplots`.
    """
    size = options.pop("figsize", (6.4 if columns == 1 else 9.0, 0.8 + 2.6 * rows))
    with rc_context(STYLE):
        figure = Figure(figsize=size, layout="constrained")
        return figure, figure.subplots(rows, columns, squeeze=False, **options)


def save_figure(figure: Figure, folder: Path, name: str) -> Path:
    """Save `name`.svg and `name`.pdf, the same bytes each time. Returns the SVG's path."""
    folder.mkdir(parents=True, exist_ok=True)
    with rc_context(STYLE | {"text.parse_math": False}), warnings.catch_warnings():
        # The SVG keeps text as text, so a browser draws the scripts that Matplotlib's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        for text in figure.findobj(Text):
            text.set_parse_math(False)
        figure.savefig(folder / f"{name}.svg", metadata={"Date": None})
        figure.set_layout_engine("none")
        figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
    return folder / f"{name}.svg"
