"""Van Hamme and Wasserman (1994): a cue that is expected, but absent, learns the opposite.

    R_j = t_j - activation_j
    change in V_ij = rate * R_j for a cue that is present
                   = -kappa * rate * R_j for an absent cue that has appeared with a present one

The target t_j is lambda (`limit`) if the outcome occurs, else 0. That the cues must have appeared
together follows Dickinson and Burke (1996). We assume that the background links nothing. Learning
can diverge once kappa times the number of such absent cues exceeds 1.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..parameters import LIMIT, RATE, share
from ..theory import Lesson, Task, Theory
from .mackintosh import predict

# Kappa's default, the plausible ranges, and the bounds of a fit, are our assumptions.
PARAMETERS = [
    replace(RATE, default=0.2, plausible=(0.05, 0.4)),
    share("kappa", 0.5, plausible=(0.1, 0.8)),
    LIMIT,
]


class State(NamedTuple):
    V: np.ndarray
    linked: np.ndarray  # cues by cues: whether they have appeared together
    background: int
    factor: np.ndarray  # room for each cue's factor on one trial: 1, -kappa or 0


def start(task: Task, p: Any) -> State:
    V, linked = np.zeros((task.cues, task.outcomes)), np.zeros((task.cues, task.cues), np.bool_)
    return State(V, linked, task.background, np.zeros(task.cues))


def update(state: State, p: Any, lesson: Lesson) -> None:
    V, linked, background, factor = state
    factor[:], kappa = 0.0, p.kappa
    for i in lesson.cues:
        for k in range(len(V)):
            factor[k] = -kappa if linked[i, k] else factor[k]
    for i in lesson.cues:
        factor[i] = 1.0
        for k in lesson.cues:
            linked[i, k] = i != background and k != background
    for i in range(len(V)):
        if factor[i]:
            for j in lesson.outcomes:
                R = p.limit * lesson.present[j] - lesson.activation[j]
                V[i, j] += lesson.salience[i] * factor[i] * p.rate * R


THEORY = Theory(PARAMETERS, start, predict, update, load=np.add, most_cues=5000)
