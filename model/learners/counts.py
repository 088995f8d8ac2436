"""Counts of co-occurrence, with no error: the statistical learner of Nixon (2020), Table 1.

    change in V_ij = alpha_i * rate * limit, only if the outcome j occurs

The rate scales all weights alike, as the limit does, so choices cannot identify it.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ..parameters import LIMIT, RATE
from ..theory import Lesson, Theory
from .rescorla_wagner import predict, start


def update(V: np.ndarray, p: Any, lesson: Lesson) -> None:
    for i in lesson.cues:
        step = lesson.salience[i] * (p.rate * p.limit)
        for j in lesson.outcomes:
            V[i, j] += step * lesson.present[j]


THEORY = Theory(
    [replace(RATE, bounds=None), LIMIT],
    start,
    predict,
    update,
    background="never",
    bounded=False,
    weights_only=True,
    corpus_values={"rate": 1.0, "rate_absent": 1.0, "limit": 1.0},
    equilibrium="count",
)
