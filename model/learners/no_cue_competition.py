"""Each cue has an error of its own (Hoppe et al. 2022, Eq. 6).

    change in V_ij = alpha_i * beta_j * (lambda_j - V_ij)

Lambda and beta are as in Rescorla-Wagner.
"""

from typing import Any

import numpy as np

from ..parameters import LIMIT, RATE, RATE_ABSENT
from ..theory import Lesson, Theory
from .rescorla_wagner import predict, start


def update(V: np.ndarray, p: Any, lesson: Lesson) -> None:
    present, rate, rate_absent, limit = lesson.present, p.rate, p.rate_absent, p.limit
    for i in lesson.cues:
        alpha = lesson.salience[i]
        for j in lesson.outcomes:
            beta = rate if present[j] else rate_absent
            V[i, j] += alpha * beta * (limit * present[j] - V[i, j])


THEORY = Theory(
    [RATE, RATE_ABSENT, LIMIT],
    start,
    predict,
    update,
    load=np.maximum,
    weights_only=True,
    equilibrium="share",
    with_competition="rescorla-wagner",
)
