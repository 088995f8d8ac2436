"""The Kalman filter (Dayan and Kakade 2001; Kruschke 2008; Gershman 2015).

The learner is unsure of its weights, and C is their covariance. With x the cues, as 0 or 1:

    1. C = C + diffusion * I
    2. k = Cx / (x'Cx + noise)
    3. change in V_ij = k_i * (t_j - activation_j), for all cues, present or not
    4. C = C - k x'C

The target t_j is lambda (`limit`) if the outcome occurs, else 0. C starts at prior * I, and serves
all outcomes. We let a cue's salience scale its prior and its diffusion.
"""

from typing import Any, NamedTuple

import numpy as np

from ..parameters import LIMIT, Parameter
from ..theory import Lesson, Task, Theory
from .mackintosh import predict

# The plausible ranges, and the bounds of a fit, are our assumptions.
PARAMETERS = [
    Parameter("prior", 1.0, bounds=(0.001, 100.0), plausible=(0.1, 3.0)),
    Parameter("diffusion", 0.01, bounds=(1e-6, 1.0), plausible=(0.001, 0.1)),
    # Only the ratios of the three move the weights, so this one is not fitted.
    Parameter("noise", 1.0, allowed=(0.001, 1000.0), personal=False),
    LIMIT,
]


class State(NamedTuple):
    V: np.ndarray
    C: np.ndarray
    Cx: np.ndarray  # room for one trial's product


def start(task: Task, p: Any) -> State:
    C = np.zeros((task.cues, task.cues))
    for i in range(task.cues):
        C[i, i] = p.prior * task.salience[i]
    return State(np.zeros((task.cues, task.outcomes)), C, np.zeros(task.cues))


def update(state: State, p: Any, lesson: Lesson) -> None:
    V, C, Cx = state
    for i in range(len(C)):
        C[i, i] += p.diffusion * lesson.salience[i]
        Cx[i] = 0.0
    for i in lesson.cues:
        for other in range(len(C)):
            Cx[other] += C[i, other]
    variance = p.noise
    for i in lesson.cues:
        variance += Cx[i]
    for i in range(len(C)):
        k = Cx[i] / variance
        if k:
            for j in lesson.outcomes:
                V[i, j] += k * (p.limit * lesson.present[j] - lesson.activation[j])
            for other in range(len(C)):
                C[i, other] -= k * Cx[other]


THEORY = Theory(PARAMETERS, start, predict, update, most_cues=1000)
