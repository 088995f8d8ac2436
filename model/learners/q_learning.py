"""Q-learning (Wilson and Collins 2019): only the option chosen learns, from what it paid.

    Q_a = Q0 + sum of V_ia over the cues i present
    delta = reward - Q_a, for the option a chosen
    change in V_ia = (rate_gain if delta >= 0, else rate_loss) * delta
    change in K_b = trace_rate * ([b was chosen] - K_b), for every option b
    P(a) is in proportion to exp(exponent * Q_a + stickiness * K_a)

Both rates are `rate` unless they are set. The sum over cues is our own extension: a new cue starts
afresh, and a trial without cues has the background.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..choice import SOFTMAX_EXPONENT
from ..parameters import RATE, Parameter, share
from ..theory import Lesson, Task, Theory

# Q0's default, the plausible ranges, and the bounds of a fit, are our assumptions.
Q_RATE = replace(RATE, default=0.3, plausible=(0.1, 0.7))
Q_EXPONENT = replace(SOFTMAX_EXPONENT, default=5.0, plausible=(1.0, 10.0))
STICKINESS = Parameter(
    "stickiness", 0.0, (-5.0, 5.0), (-0.5, 1.5), (-100.0, 100.0), "identity", free=False
)
PARAMETERS = [
    Q_RATE,
    replace(Q_RATE, name="rate_gain", follows="rate", free=False),
    replace(Q_RATE, name="rate_loss", follows="rate", free=False),
    STICKINESS,
    share("trace_rate", 1.0, plausible=(0.3, 1.0), free=False),
    Parameter("Q0", 0.0, allowed=(-1e9, 1e9), scale="identity", personal=False),
    Q_EXPONENT,
]


class State(NamedTuple):
    V: np.ndarray
    K: np.ndarray


def start(task: Task, p: Any) -> State:
    return State(np.zeros((task.cues, task.outcomes)), np.zeros(task.outcomes))


def Q(state: State, p: Any, cues: np.ndarray, a: int) -> float:
    value = p.Q0
    for i in cues:
        value += state.V[i, a]
    return value


def predict(state: State, p: Any, cues: np.ndarray, activation: np.ndarray) -> None:
    for a in range(len(activation)):
        # Softmax will multiply both terms by the exponent.
        activation[a] = Q(state, p, cues, a) + p.stickiness / p.exponent * state.K[a]


def update(state: State, p: Any, lesson: Lesson) -> None:
    V, K = state
    if not np.isnan(lesson.reward):
        delta = lesson.reward - Q(state, p, lesson.cues, lesson.chosen)
        rate = p.rate_gain if delta >= 0 else p.rate_loss
        for i in lesson.cues:
            V[i, lesson.chosen] += lesson.salience[i] * rate * delta
    for b in range(len(K)):
        K[b] += p.trace_rate * ((b == lesson.chosen) - K[b])


THEORY = Theory(
    PARAMETERS,
    start,
    predict,
    update,
    learns_from="rewards",
    response="softmax",
    response_parameters=[Q_EXPONENT],
    load=np.add,
    background="without cues",
    bounded=False,
)
