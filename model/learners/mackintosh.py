"""Mackintosh (1975): attention goes to the cue that predicts better than the others do.

    change in V_ij = alpha_i * beta * (t_j - V_ij)
    change in alpha_i = theta * sum over j of (|t_j - O_ij| - |t_j - V_ij|), within 0.1 and 1

The target t_j is lambda (`limit`) if the outcome occurs, else 0. O_ij is the summed weight of the
other cues present. The rule for attention is that of Le Pelley et al. (2016), as in calmr.
"""

from typing import Any, NamedTuple

import numpy as np

from ..parameters import LIMIT, Parameter, share
from ..theory import Lesson, Task, Theory
from .rescorla_wagner import predict as summed_weights

# The plausible ranges, and the bounds of a fit, are our assumptions.
PARAMETERS = [
    Parameter("alpha0", 0.5, bounds=(0.1, 1.0), plausible=(0.3, 0.9), allowed=(0.1, 1.0)),
    share("beta", 0.3, plausible=(0.1, 0.5), is_rate=True),
    share("theta", 0.3, plausible=(0.1, 0.5)),
    LIMIT,
]


class State(NamedTuple):
    V: np.ndarray
    alpha: np.ndarray


def start(task: Task, p: Any) -> State:
    return State(np.zeros((task.cues, task.outcomes)), np.full(task.cues, p.alpha0))


def predict(state: Any, p: Any, cues: np.ndarray, activation: np.ndarray) -> None:
    summed_weights(state.V, p, cues, activation)


def update(state: State, p: Any, lesson: Lesson) -> None:
    V, alpha = state
    for i in lesson.cues:
        advantage = 0.0
        for j in lesson.outcomes:
            target, others = p.limit * lesson.present[j], lesson.activation[j] - V[i, j]
            advantage += abs(target - others) - abs(target - V[i, j])
            V[i, j] += lesson.salience[i] * alpha[i] * p.beta * (target - V[i, j])
        alpha[i] = min(max(alpha[i] + p.theta * advantage, 0.1), 1.0)


def attention(state: Any, p: Any, cues: np.ndarray, i: int) -> float:
    return state.alpha[i]


THEORY = Theory(PARAMETERS, start, predict, update, attention, load=np.maximum)
