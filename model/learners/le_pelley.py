"""Le Pelley's (2004) hybrid: Mackintosh's attention alpha, times Pearce and Hall's sigma.

    R_j = t_j - activation_j
    if R_j > 0: change in V_ij = alpha_i * sigma_i * betaE * (1 - V_ij) * R_j
                d_ij = thetaE * (|t_j - O_ij| - |t_j - V_ij|)
    if R_j < 0: change in V_ij = alpha_i * sigma_i * betaI * (1 + V_ij) * R_j
                d_ij = thetaI * (|R_j - O_ij| - |R_j - V_ij|)
    change in alpha_i = sum over j of d_ij, within 0.05 and 1
    sigma_i = gamma * sum over j of |R_j| + (1 - gamma) * sigma_i, within 0.5 and 1

The target t_j is lambda (`limit`) if the outcome occurs, else 0. O_ij is the summed weight of the
other cues present. The sums over outcomes are our own extension.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..parameters import LIMIT, Parameter, share
from ..theory import Lesson, Task, Theory
from .mackintosh import attention, predict

# The plausible ranges, and the bounds of a fit, are our assumptions.
PARAMETERS = [
    Parameter("alpha0", 0.9, bounds=(0.05, 1.0), plausible=(0.5, 1.0), allowed=(0.05, 1.0)),
    Parameter("sigma0", 0.9, bounds=(0.5, 1.0), plausible=(0.6, 1.0), allowed=(0.5, 1.0)),
    share("betaE", 0.3, plausible=(0.1, 0.5)),
    share("betaI", 0.1, plausible=(0.03, 0.3)),
    share("thetaE", 0.3, plausible=(0.1, 0.5)),
    share("thetaI", 0.1, plausible=(0.03, 0.3)),
    share("gamma", 0.2, plausible=(0.05, 0.6)),
    replace(LIMIT, default=0.8, allowed=(0.001, 1.0)),
]


class State(NamedTuple):
    V: np.ndarray
    alpha: np.ndarray
    sigma: np.ndarray


def start(task: Task, p: Any) -> State:
    V = np.zeros((task.cues, task.outcomes))
    return State(V, np.full(task.cues, p.alpha0), np.full(task.cues, p.sigma0))


def update(state: State, p: Any, lesson: Lesson) -> None:
    V, alpha, sigma = state
    for i in lesson.cues:
        associability = lesson.salience[i] * alpha[i] * sigma[i]
        d, surprise = 0.0, 0.0
        for j in lesson.outcomes:
            target, own = p.limit * lesson.present[j], V[i, j]
            R, others = target - lesson.activation[j], lesson.activation[j] - own
            if R > 0:
                V[i, j] += associability * p.betaE * (1 - own) * R
                d += p.thetaE * (abs(target - others) - abs(target - own))
            elif R < 0:
                V[i, j] += associability * p.betaI * (1 + own) * R
                d += p.thetaI * (abs(R - others) - abs(R - own))
            surprise += abs(R)
        alpha[i] = min(max(alpha[i] + d, 0.05), 1.0)
        sigma[i] = min(max(p.gamma * surprise + (1 - p.gamma) * sigma[i], 0.5), 1.0)


THEORY = Theory(PARAMETERS, start, predict, update, attention)
