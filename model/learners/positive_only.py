"""Rescorla-Wagner without unlearning (Hoppe et al. 2022, Eq. 7).

change in V_ij = alpha_i * rate * (limit - activation_j), only if the outcome j occurs
"""

from typing import Any

import numpy as np

from ..parameters import LIMIT, RATE
from ..theory import Lesson, Theory
from .rescorla_wagner import predict, start


def update(V: np.ndarray, p: Any, lesson: Lesson) -> None:
    cues, salience, present, activation = lesson
    step = activation  # Each outcome's step is worked out once, in the place of its activation.
    for j in range(len(present)):
        step[j] = present[j] * p.rate * (p.limit - activation[j])
    for i in cues:
        alpha = salience[i]
        for j in range(len(present)):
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
