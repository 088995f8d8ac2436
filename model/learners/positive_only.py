"""Rescorla-Wagner without unlearning (Hoppe et al. 2022, Eq. 7).

change in V_ij = alpha_i * rate * (limit - activation_j), only if the outcome j occurs
"""

from typing import Any

import numpy as np

from ..parameters import LIMIT, RATE
from ..theory import Lesson, Theory
from .rescorla_wagner import predict, start


def update(V: np.ndarray, p: Any, lesson: Lesson) -> None:
    present, activation, rate, limit = lesson.present, lesson.activation, p.rate, p.limit
    step = activation  # Each outcome's step is worked out once, in the place of its activation.
    for j in lesson.outcomes:
        beta = rate if present[j] else 0.0
        step[j] = beta * (limit * present[j] - activation[j])
    for i in lesson.cues:
        alpha = lesson.salience[i]
        for j in lesson.outcomes:
            V[i, j] += alpha * step[j]


THEORY = Theory(
    [RATE, LIMIT],
    start,
    predict,
    update,
    load=np.add,
    weights_only=True,
    equilibrium="regression where present",
)
