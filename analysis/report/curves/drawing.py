"""Figures of learning curves."""

from collections.abc import Iterable, Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ...curves.comparison import Comparison
from ...curves.likelihood import CURVES
from ...curves.training import OBSERVED
from ..figures import COLOURS, new_figure

MOST_PANELS = 12
MOST_CELLS = 24
BLOCKS = 16
GREY = "#777777"


def people_figure(comparisons: Sequence[Comparison], time: str, measure: str) -> Figure:
    """A panel for each person: their trials in blocks, and the five curves, the best in bold."""
    figure, panels = _panels(len(comparisons))
    for axes, comparison in zip(panels, comparisons, strict=True):
        record, best = comparison.record, comparison.best
        levels = [fit.levels() for fit in comparison.fits]
        for phase in range(record.phases):
            rows = np.flatnonzero(record.phase == phase)
            # Some studies number the trials afresh for generalisation.
            restarts = phase and record.time[rows[0]] < record.time[rows[0] - 1]
            times = record.time + restarts * (record.time[rows[0] - 1] - record.time[rows[0]] + 1)
            blocks = np.array_split(rows, np.clip(len(rows) // 5, 2, BLOCKS // (1 + phase)))
            observed = [best.observed(block) for block in blocks]
            axes.plot([times[block].mean() for block in blocks], observed, "o", ms=3, color=GREY)
            shown = rows[np.unique(np.geomspace(1, len(rows), 80).round().astype(int)) - 1]
            for curve, level in enumerate(levels):
                width = 2.0 if curve == best.curve else 0.9
                line = Line2D(
                    times[shown], level[shown], lw=width, c=COLOURS[curve], zorder=2 + width
                )
                # A poor curve may start far away, so only the best one widens the axes.
                (axes.add_line if curve == best.curve else axes.add_artist)(line)
        axes.autoscale_view()
        verdict = "no clear change" if comparison.note else CURVES[best.curve]
        flag = " (at a bound)" if best.at_bound and not comparison.note else ""
        axes.set_title(f"{_name(record.keys.values())}\n{verdict}{flag}", fontsize=9, y=1)
    _legend(figure, dict(zip(CURVES, COLOURS, strict=False)))
    _label(panels, time, measure)
    return figure


def weights_figure(weights: pd.DataFrame, groups: pd.Series) -> Figure:
    """A point for each person and curve. `weights` has a column per curve."""
    figure, grid = new_figure(figsize=(7.5, 3.4))
    axes, levels = grid[0, 0], sorted(groups.unique())
    if len(levels) > len(COLOURS):
        groups, levels = groups.map(lambda _: ""), [""]
    width = 0.7 / len(levels)
    for number, level in enumerate(levels):
        values = weights[groups == level].to_numpy()
        centres = np.arange(len(CURVES)) + (number - (len(levels) - 1) / 2) * width
        spread = np.linspace(-0.3, 0.3, len(values) + 2)[1:-1, None] * width
        places, half = (centres + spread).ravel(), 0.4 * width
        axes.plot(places, values.ravel(), "o", ms=4, mew=0, alpha=0.6, color=COLOURS[number])
        axes.hlines(values.mean(axis=0), centres - half, centres + half, color="black", zorder=3)
    axes.axhline(0.5, color=GREY, ls="--", lw=0.8)
    axes.set_xticks(range(len(CURVES)), CURVES)
    axes.set(ylim=(-0.03, 1.03), ylabel="Schwarz weight")
    if len(levels) > 1:
        _legend(figure, {_name([level]): c for level, c in zip(levels, COLOURS, strict=False)})
    return figure


def training_figure(comparisons: Sequence[Comparison], cells: Sequence[str]) -> Figure:
    """A panel for each phase and group: people's accuracy, and each source's mean curve."""
    grouped: dict[tuple, dict[str, list[Comparison]]] = {}
    for comparison in comparisons:
        keys = comparison.record.keys
        cell = grouped.setdefault(tuple(str(keys[name]) for name in cells), {})
        cell.setdefault(keys["choices_of"], []).append(comparison)
    phases = [cell[0] for cell in grouped]
    shown = sorted(grouped, key=lambda cell: (phases.index(cell[0]), cell))[:MOST_CELLS]
    learners = [source for source in grouped[shown[0]] if source != OBSERVED]
    colours = {OBSERVED: "black"} | dict(zip(learners, cycle(COLOURS[:6]), strict=False))
    figure, panels = _panels(len(shown), sharey=True)
    for axes, cell in zip(panels, shown, strict=True):
        records = [comparison.record for comparison in grouped[cell][OBSERVED]]
        elapsed = np.concatenate([record.elapsed for record in records])
        response = np.concatenate([record.response for record in records])
        blocks = elapsed * BLOCKS // (elapsed.max() + 1)
        means = pd.DataFrame({"trial": elapsed + 1, "mean": response}).groupby(blocks).mean()
        axes.plot(means["trial"], means["mean"], "o", ms=3.5, color=GREY)
        grid = np.geomspace(1, elapsed.max() + 1, 60)
        for source, members in grouped[cell].items():
            curves = [
                np.interp(
                    grid, m.record.elapsed + 1, m.best.levels() if m.fits else m.record.response
                )
                for m in members
            ]
            axes.plot(grid, np.mean(curves, axis=0), color=colours[source], lw=1.6)
        axes.set_title(_name(cell), fontsize=9, y=1)
    _legend(figure, colours)
    _label(panels, "Trial in the phase", "Proportion correct")
    return figure


def _panels(count: int, **options: bool) -> tuple[Figure, list[Axes]]:
    columns = count // 2 if count in (4, 8) else min(count, 3)
    rows = -(-count // columns)
    size = (6.4 if count == 1 else 9.0, 0.9 + (2.6 if columns < 3 else 2.0) * rows)
    figure, grid = new_figure(rows, columns, figsize=size, **options)
    for axes in grid.flat[count:]:
        axes.remove()
    for axes in grid.flat[:count]:
        axes.locator_params(nbins=4)
    return figure, list(grid.flat[:count])


def _label(panels: list[Axes], x: str, y: str) -> None:
    columns = panels[0].get_gridspec().ncols  # type: ignore
    for axes in panels[-columns:]:
        axes.set_xlabel(x)
    for axes in panels[::columns]:
        axes.set_ylabel(y)


def _legend(figure: Figure, colours: dict[str, str]) -> None:
    lines = [Line2D([], [], color=colour, lw=2) for colour in colours.values()]
    columns = (
        len(colours) if sum(len(name) + 8 for name in colours) < 15 * figure.get_figwidth() else 3
    )
    figure.legend(
        lines, list(colours), loc="outside lower center", ncols=columns, frameon=False, fontsize=9
    )


def _name(parts: Iterable[object]) -> str:
    name = ", ".join(filter(None, map(str, parts)))
    return name if len(name) <= 36 else f"{name[:17]}…{name[-18:]}"
