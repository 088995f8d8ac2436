"""The report's figures. Observed is black, published is grey, and each learner keeps a colour."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..comparison.estimates import OBSERVED, PUBLISHED
from ..comparison.models import cell_labels
from .figures import COLOURS, MARKERS, new_figure

MOST_PANELS = 12
# So many points fit side by side on a page. Lines join those of up to so many levels.
DOTS_ACROSS, MOST_JOINED = 90, 4
Styles = dict[str, dict[str, Any]]


def styles_for(names: Sequence[str]) -> Styles:
    """The colour and marker of each source, in the order in which they are drawn."""
    colours = [colour for colour in COLOURS if colour not in ("#000000", "#999999")]
    own = {
        name: {"color": colours[i % len(colours)], "marker": MARKERS[i % len(MARKERS)]}
        for i, name in enumerate(names)
    }
    paper = {"color": "#666666", "marker": "D", "markerfacecolor": "white"}
    return {OBSERVED: {"color": "black", "marker": "o"}, **own, PUBLISHED: paper}


def panels(
    cells: pd.DataFrame, values: pd.DataFrame, styles: Styles, label: str, points: bool = True
) -> Figure:
    """`values` (source, value, and maybe low and high) along the last column of `cells`.

    There is a panel for each combination of the other columns. A numeric axis gets lines, with
    a band for the participants. Any other gets points with bars.
    """
    cells, values = cells.reset_index(drop=True), values.reset_index(drop=True)
    x = cells.iloc[:, -1]
    titles = pd.Series(cell_labels(cells.iloc[:, :-1]))
    shown = titles.unique()[:MOST_PANELS]
    lines = x.dtype.kind in "iuf"
    across = 2 if lines and len(shown) == 4 else min(len(shown), 4)
    if not lines:
        dots = x.groupby(titles).nunique().max() * len(_sources(values, styles))
        across = min(across, max(DOTS_ACROSS // dots, math.ceil(len(shown) / 4)))
    down = math.ceil(len(shown) / across)
    size = (8.0 if across > 1 else 6.4, 1.6 + 2.3 * down)
    figure, axes = new_figure(down, across, sharey=True, figsize=size)
    for number, (ax, title) in enumerate(zip(axes.flat, shown, strict=False)):
        if number + across >= len(shown):
            ax.set_xlabel(str(x.name).replace("_", " ").strip())
        ax.set_title(title.replace(", ", "\n") if across > 2 else title, fontsize=10)
        here = (titles == title).to_numpy()
        if lines:
            _lines(ax, x[here], values[here], styles, points)
        else:
            _dots(ax, x[here].astype(str), values[here], styles, 80 // across)
    for ax in axes.flat[len(shown) :]:
        ax.remove()
    figure.supylabel(label, fontsize=10)
    _legend(figure)
    return figure


def _sources(values: pd.DataFrame, styles: Styles) -> list[tuple[str, pd.DataFrame]]:
    parts = [(source, values[values["source"] == source]) for source in styles]
    return [(source, part) for source, part in parts if len(part)]


def _lines(ax: Axes, x: pd.Series, values: pd.DataFrame, styles: Styles, points: bool) -> None:
    for source, part in _sources(values, styles):
        at, person = x[part.index], source == OBSERVED
        size, every = (3.5 * points, 1) if person else (3.5, max(1, len(part) // 6))
        layer = 3 if person else 2
        ax.plot(
            at,
            part["value"],
            label=source,
            lw=1.4,
            ms=size,
            markevery=every,
            zorder=layer,
            **styles[source],
        )
        if person:
            ax.fill_between(at, part["low"], part["high"], color="black", alpha=0.13, lw=0)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=bool(x.max() - x.min() > 3)))


def _dots(ax: Axes, x: pd.Series, values: pd.DataFrame, styles: Styles, room: int) -> None:
    """`room` is how many letters fit along the axis."""
    levels, sources = pd.Index(x.unique()), _sources(values, styles)
    for shift, (source, part) in zip(_shifts(len(sources)), sources, strict=True):
        at = levels.get_indexer(pd.Index(x[part.index])) + shift
        ax.vlines(at, part["low"], part["high"], color=styles[source]["color"], lw=1.3)
        ax.plot(at, part["value"], label=source, ls="", ms=5, **styles[source])
        if len(levels) > MOST_JOINED:
            continue
        line = {OBSERVED: {"lw": 1.6}, PUBLISHED: {"lw": 1.2, "ls": "--"}}
        faint = {"lw": 0.8, "alpha": 0.45}
        ax.plot(
            at, part["value"], color=styles[source]["color"], zorder=1, **line.get(source, faint)
        )
    ax.set_xticks(range(len(levels)), levels)
    if len(levels) * max(map(len, levels)) > room:
        ax.set_xticks(range(len(levels)), levels, rotation=30, ha="right", rotation_mode="anchor")
    ax.set_xlim(-0.55, len(levels) - 0.45)
    ax.grid(axis="y", color="#eeeeee")


def _shifts(count: int) -> np.ndarray:
    return (np.arange(count) - (count - 1) / 2) * min(0.6 / count, 0.12)


def _legend(figure: Figure) -> None:
    entries = {
        label: handle
        for ax in figure.axes
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    if list(entries) == [OBSERVED]:
        return
    room = figure.get_figwidth() * 15 // (max(map(len, entries)) + 5)
    across = math.ceil(len(entries) / math.ceil(len(entries) / max(room, 1)))
    figure.legend(
        entries.values(),
        entries,
        loc="outside lower center",
        ncols=across,
        frameon=False,
        fontsize=9,
    )


def coefficient_plot(values: pd.DataFrame, styles: Styles, label: str) -> Figure:
    """A row for each term, with each source's value, low and high."""
    terms, sources = pd.Index(values["term"].unique()), _sources(values, styles)
    height = 1.5 + len(terms) * (0.15 + 0.075 * len(sources))
    figure, [[ax]] = new_figure(figsize=(8.0, min(height, 30)))
    for row in range(0, len(terms), 2):
        ax.axhspan(row - 0.5, row + 0.5, color="#f4f5f7", lw=0)
    ax.axvline(0, color="#888888", lw=0.8)
    for shift, (source, part) in zip(_shifts(len(sources)) * 1.35, sources, strict=True):
        at = terms.get_indexer(pd.Index(part["term"])) + shift
        ax.hlines(at, part["low"], part["high"], color=styles[source]["color"], lw=1.3)
        ax.plot(part["value"], at, label=source, ls="", ms=4.5, **styles[source])
    ax.set_yticks(range(len(terms)), [_two_lines(term) for term in terms])
    ax.set(ylim=(len(terms) - 0.5, -0.5), xlabel=label)
    _legend(figure)
    return figure


def _two_lines(term: str) -> str:
    return term.replace(":", ":\n", term.count(":") // 2).replace(" at ", "\nat ", 1)


def ranking_plot(ranks: pd.DataFrame, styles: Styles) -> Figure:
    """A row for each learner. Those that no other figure shows are grey."""
    figure, [[ax]] = new_figure(figsize=(8.0, 1.0 + 0.22 * len(ranks)))
    ax.axvline(0, color="#888888", lw=0.8)
    for row, (label, behind, low, high) in enumerate(
        ranks[["learner", "behind", "low", "high"]].to_numpy()
    ):
        style = styles.get(label, {"color": "#999999", "marker": "o"})
        ax.hlines(row, low, high, color=style["color"], lw=1.3)
        ax.plot(behind, row, ms=5, **style)
    ax.set_yticks(range(len(ranks)), ranks["learner"])
    ax.set(ylim=(len(ranks) - 0.5, -0.5), xlabel="held-out log-likelihood behind the best")
    ax.grid(axis="y", color="#eeeeee")
    return figure


def prediction_plot(calibration: pd.DataFrame, losses: pd.DataFrame, styles: Styles) -> Figure:
    """Calibration on the left. On the right, each participant's loss a trial under each learner."""
    figure, [[left, right]] = new_figure(1, 2, figsize=(8.0, 4.0))
    left.plot([0, 1], [0, 1], color="#bbbbbb", lw=1)
    order = losses.sort_values(losses.columns[0])
    for learner in (name for name in styles if name in losses):
        bins = calibration[(calibration["learner"] == learner) & (calibration["trials"] >= 20)]
        left.plot(bins["predicted"], bins["observed"], lw=1, ms=4, label=learner, **styles[learner])
        ranks, top = np.arange(1, len(order) + 1), 2 + (learner == losses.columns[0])
        right.plot(ranks, order[learner], ls="", ms=2.5, zorder=top, **styles[learner])
    left.set(xlabel="predicted probability of the target", ylabel="proportion choosing it")
    right.set(xlabel="participants, from the best predicted", ylabel="held-out loss per trial")
    right.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    _legend(figure)
    return figure
