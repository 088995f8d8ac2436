"""A straight-line filter whose memory grows while it predicts well, and shrinks when it errs.

Applying it to choices is our own idea; its source applies it only to tracking. One filter for each
cue and outcome follows the outcome's presence (1 or 0) on the trials that show the cue.

    V_ij = alpha_i * the filter's next prediction, held within 0 and 1
"""

from typing import Any, NamedTuple

import numpy as np

from ..parameters import Parameter
from ..theory import Lesson, Task, Theory
from .rescorla_wagner import predict as summed_weights

# Two samples are the fewest that fix a line.
SHORTEST_MEMORY = 2
# The steps by which memory changes, p + 1 and s: those that the filter's source favours.
GROW, SHRINK = 2, 2
# Errors on series of 0 and 1 are simple fractions. Rounding must not decide a tie with one.
ROUNDING = 1e-9

CRITICAL_ERROR = Parameter(
    "critical_error", 0.5, bounds=(0.05, 2.0), plausible=(0.2, 1.2), stepwise=True
)
# A filter's memory f, the sum of the last f samples, that of each times its age, the samples since
# both were summed afresh, and the line's value at the last sample and at the next.
FILTER = np.dtype(
    [("f", int), ("total", float), ("aged", float), ("stale", int), ("now", float), ("next", float)]
)


class State(NamedTuple):
    V: np.ndarray
    filters: np.ndarray  # cues by outcomes
    samples: np.ndarray  # for each outcome, the cues' series end to end
    first: np.ndarray  # where each cue's series begins
    seen: np.ndarray  # and how long it is so far, for each outcome


def start(task: Task, p: Any) -> State:
    shape = task.cues, task.outcomes
    samples = np.zeros((task.outcomes, task.showings.sum()))
    first, seen = np.cumsum(task.showings) - task.showings, np.zeros(shape, np.int64)
    return State(np.zeros(shape), np.zeros(shape, FILTER), samples, first, seen)


def predict(state: State, p: Any, cues: np.ndarray, activation: np.ndarray) -> None:
    summed_weights(state.V, p, cues, activation)


def update(state: State, p: Any, lesson: Lesson) -> None:
    for i in lesson.cues:
        for j in lesson.outcomes:
            t = int(state.seen[i, j])
            line, series = state.filters[i, j], state.samples[j, state.first[i] :]
            series[t] = lesson.present[j]
            error = abs(series[t] - line["next"])
            refit(line, series, t, GROW if error <= p.critical_error + ROUNDING else -SHRINK)
            expected = min(line["next"], 1.0) if line["next"] > ROUNDING else 0.0
            state.V[i, j] = lesson.salience[i] * expected
            state.seen[i, j] += 1


def refit(line: Any, samples: np.ndarray, t: int, change: int) -> None:
    """Change the memory f, and fit the least-squares line to the f samples that end with t.

    Samples enter and leave the sums one by one, so the cost does not depend on f.
    """
    wanted = min(max(line["f"] + change, SHORTEST_MEMORY), t + 1)
    f, total, aged = line["f"] + 1, line["total"] + samples[t], line["aged"] + line["total"]
    line["stale"] += 1
    if line["stale"] > wanted:
        # Summing afresh once per memory length keeps rounding errors from building up.
        f, total, aged, line["stale"] = 0, 0.0, 0.0, 0
    while f < wanted:
        total += samples[t - f]
        aged += f * samples[t - f]
        f += 1
    while f > wanted:
        f -= 1
        total -= samples[t - f]
        aged -= f * samples[t - f]

    middle = (f - 1) / 2
    slope = (middle * total - aged) * 12 / (f * (f * float(f) - 1)) if f > 1 else 0.0
    line["f"], line["total"], line["aged"] = f, total, aged
    line["now"] = total / f + slope * middle
    line["next"] = line["now"] + slope


THEORY = Theory([CRITICAL_ERROR], start, predict, update)
