"""Pearce, Kaye and Hall (1982): attention goes to cues whose outcomes have been surprising.

    R_j = t_j - activation_j
    change in V_ij = alpha_i * betaE * t_j if R_j > 0, else alpha_i * betaI * R_j
    alpha_i = gamma * sum over j of |R_j| + (1 - gamma) * alpha_i, within 0.1 and 1

The target t_j is lambda (`limit`) if the outcome occurs, else 0. One net weight gives the same
numbers as calmr's excitatory and inhibitory pair.
"""

from dataclasses import replace
from typing import Any

from ..parameters import LIMIT, Parameter, share
from ..theory import Lesson, Theory
from .mackintosh import State, attention, predict, start

# The plausible ranges, and the bounds of a fit, are our assumptions.
PARAMETERS = [
    Parameter("alpha0", 0.9, bounds=(0.1, 1.0), plausible=(0.5, 1.0), allowed=(0.1, 1.0)),
    share("betaE", 0.06, plausible=(0.02, 0.2)),
    share("betaI", 0.02, plausible=(0.01, 0.1)),
    share("gamma", 0.2, plausible=(0.05, 0.6)),
    replace(LIMIT, default=0.8),
]


def update(state: State, p: Any, lesson: Lesson) -> None:
    V, alpha = state
    for i in lesson.cues:
        surprise = 0.0
        for j in lesson.outcomes:
            target = p.limit * lesson.present[j]
            R = target - lesson.activation[j]
            V[i, j] += lesson.salience[i] * alpha[i] * (p.betaE * target if R > 0 else p.betaI * R)
            surprise += abs(R)
        alpha[i] = min(max(p.gamma * surprise + (1 - p.gamma) * alpha[i], 0.1), 1.0)


THEORY = Theory(PARAMETERS, start, predict, update, attention)
