"""Rescorla and Wagner (1972): the cues present share one error.

    activation_j = sum of V_ij over the cues i present
    change in V_ij = alpha_i * beta_j * (lambda_j - activation_j)

Lambda is `limit` for an outcome that occurs, and 0 for one that does not. Beta is `rate` and
`rate_absent` in the same way. See Nixon (2020), Eq. 1, and Hoppe et al. (2022), Eqs. 3 to 5.
"""

from typing import Any

import numpy as np

from ..parameters import LIMIT, RATE, RATE_ABSENT
from ..theory import Lesson, Task, Theory


def start(task: Task, p: Any) -> np.ndarray:
    return np.zeros((task.cues, task.outcomes))


def predict(V: np.ndarray, p: Any, cues: np.ndarray, activation: np.ndarray) -> None:
    for i in cues:
        for j in range(len(activation)):
            activation[j] += V[i, j]


def update(V: np.ndarray, p: Any, lesson: Lesson) -> None:
    present, activation = lesson.present, lesson.activation
    rate, rate_absent, limit = p.rate, p.rate_absent, p.limit
    step = activation  # Each outcome's step is worked out once, in the place of its activation.
    for j in lesson.outcomes:
        beta = rate if present[j] else rate_absent
        step[j] = beta * (limit * present[j] - activation[j])
    for i in lesson.cues:
        alpha = lesson.salience[i]
        for j in lesson.outcomes:
            V[i, j] += alpha * step[j]


THEORY = Theory(
    [RATE, RATE_ABSENT, LIMIT],
    start,
    predict,
    update,
    load=np.add,
    weights_only=True,
    equilibrium="regression",
)
