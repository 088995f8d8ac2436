"""Weights or attention over trials: a panel for each learner, and a line for each cue.

The panels are laid out in inches on one hidden pair of axes. A pair for each, with ticks and a
layout to find, would take longer than all the predicting.
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ....experiments.design.design import Design
from ..figures import COLOURS, new_figure
from .sentences import NOTICE

# Cues that are trained alike lie on one another, and then their dashes tell them apart.
DASHES = ("-", (0, (4, 2)), (0, (1, 1.5)), (0, (5, 1.5, 1, 1.5)), (0, (2, 3)))
UNNAMED = {"color": "#aaaaaa", "linewidth": 0.8}
MOST_NAMED = 24
# A learner whose values go beyond this, as one that counts does, has a scale of its own.
MOST_SHARED = 1.5
WIDTH, LEFT, GAP, TITLE, LEGEND_ROW = 7.4, 0.65, 0.28, 0.36, 0.2


def draw_courses(rows: pd.DataFrame, measure: str, design: Design, group: str) -> Figure:
    """`rows` holds one group's `measure` by learner, trial and cue."""
    mixtures = list(design.phases_of(group).values())
    ends = np.cumsum([mixture.trials for mixture in mixtures])
    ends = ends[[not all(kind.probe for kind in mixture.types) for mixture in mixtures]]
    rows = rows[rows["trial"] <= ends[-1]]
    cues = sorted(set(design.cues) & set(rows["cue"].unique()))[:MOST_NAMED]
    styles = {
        cue: {"color": COLOURS[n % 7], "linestyle": DASHES[n % 5], "linewidth": 1.5}
        for n, cue in enumerate(cues)
    }
    learners = list(rows.groupby("learner", sort=False))
    across = min(len(learners), 3 if len(learners) in (5, 6, 9) else 4)
    down = -(-len(learners) // across)
    size = (WIDTH - LEFT - 0.15 + GAP) / across - GAP, 1.15 if across > 2 else 2.0
    in_a_row = max(1, min(10, int(WIDTH / (0.65 + 0.08 * max(map(len, cues))))))
    top = 0.5 + down * (size[1] + TITLE)
    height = top + 0.3 + LEGEND_ROW * -(-len(cues) // in_a_row)

    figure, [[axes]] = new_figure(figsize=(WIDTH, height))
    figure.set_layout_engine(None)
    axes.set(position=(0, 0, 1, 1), xlim=(0, WIDTH), ylim=(0, height))
    axes.set_axis_off()
    is_large = rows[measure].abs().groupby(rows["learner"]).transform("max") > MOST_SHARED
    for n, (learner, own) in enumerate(learners):
        row, column = divmod(n, across)
        corner = LEFT + column * (size[0] + GAP), top - (row + 1) * (size[1] + TITLE)
        apart = own[measure].abs().max() > MOST_SHARED
        panel = _Panel(axes, corner, size, ends, (own if apart else rows[~is_large])[measure])
        panel.frame(f"{learner}{' (own scale)' * bool(apart)}", apart or not column)
        if n + across >= len(learners):
            panel.number_trials()
        for cue, course in sorted(own.groupby("cue"), key=lambda part: part[0] in styles):
            panel.line(course["trial"], course[measure], **styles.get(str(cue), UNNAMED))
    middle = (LEFT + WIDTH) / 2
    axes.text(middle, height - 0.05, NOTICE[:-1], size=9, color="#8a4b00", ha="center", va="top")
    axes.text(middle, 0.08, "Trial", ha="center")
    axes.text(0.04, (top + 0.14) / 2, measure.capitalize(), rotation=90, va="center")
    place = {"loc": "upper center", "bbox_to_anchor": (middle / WIDTH, 1 - 0.15 / height)}
    handles = [Line2D([], [], **style) for style in styles.values()]
    figure.legend(handles, cues, ncols=in_a_row, fontsize=9, frameon=False, **place)
    return figure


class _Panel:
    """A rectangle that takes in the trials up to the last of the phases' `ends`, 0 and `values`."""

    def __init__(self, axes: Axes, corner: Any, size: Any, ends: np.ndarray, values: Any) -> None:
        self.axes, self.corner, self.size, self.ends = axes, corner, size, ends
        low, high = min(0.0, values.min()), max(0.05, values.max())
        self.low, self.high = low - 0.06 * (high - low), high + 0.06 * (high - low)

    def _at(self, trial: Any, value: Any) -> tuple[Any, Any]:
        shares = (
            np.divide(trial, self.ends[-1]),
            np.subtract(value, self.low) / (self.high - self.low),
        )
        return self.corner[0] + shares[0] * self.size[0], self.corner[1] + shares[1] * self.size[1]

    def line(self, trials: Any, values: Any, **style: Any) -> None:
        self.axes.add_artist(Line2D(*self._at(np.asarray(trials), np.asarray(values)), **style))

    def frame(self, title: str, numbered: bool) -> None:
        last, low, high = self.ends[-1], self.low, self.high
        ticks = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high)
        for tick in (tick for tick in ticks if low <= tick <= high):
            self.line([0, last], [tick, tick], color="#e4e4e4", linewidth=0.6)
            if numbered:
                x, y = self._at(0, tick)
                text = f"{tick:zg}".replace("-", "−")
                self.axes.text(x - 0.04, y, text, size=8.5, ha="right", va="center_baseline")
        for end in self.ends[:-1]:
            self.line([end, end], [low, high], color="#777777", linestyle=":", linewidth=0.8)
        self.line([0, 0, last], [high, low, low], color="black", linewidth=0.7)
        x, y = self._at(last / 2, high)
        self.axes.text(x, y + 0.05, title, size=9, ha="center")

    def number_trials(self) -> None:
        for trial in 0, self.ends[-1]:
            x, y = self._at(trial, self.low)
            self.axes.text(x, y - 0.04, str(trial), size=8.5, ha="center", va="top")
