"""EXIT (Kruschke 2001): attention shifts to lessen the error, and exemplars learn where it went.

    1. e_m = exp(-c * sum of s_i * |X_mi - x_i|), for each exemplar m
    2. gain g_i = x_i * s_i * exp(sum of U_mi * e_m); its value here is g0_i
    3. N = (sum of g_i ** P) ** (1 / P);  a_i = g_i / N;  y_j = sum of a_i * V_ij
    4. ten times: g_i = max(0, g_i + shift * sum of R_j * (V_ij - a_i ** (P - 1) * y_j) / N),
       and then step 3 again, where R_j = t_j - y_j
    5. change in V_ij = rate * R_j * a_i
       change in U_mi = exemplar_rate * (g_i - g0_i) * g0_i * e_m * X_mi

x_i and X_mi are 1 if the trial or the exemplar has cue i, and s_i is its salience. The target t_j
is lambda (`limit`) if the outcome occurs, else 0. As in catlearn, each pattern that a participant
will learn about is an exemplar from their first trial. Kruschke's phi is softmax's `exponent`.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..choice import EXPONENT
from ..parameters import LIMIT, RATE, Parameter, share
from ..theory import Lesson, Task, Theory, pattern_table

# The defaults are catlearn's for Kruschke (1996). The ranges and bounds are our assumptions.
PARAMETERS = [
    replace(RATE, default=0.222, plausible=(0.05, 0.4), allowed=(0.0, 1.0), is_rate=False),
    Parameter("c", 2.87, bounds=(0.01, 20.0), plausible=(1.0, 5.0)),
    Parameter("P", 2.48, bounds=(1.01, 20.0), plausible=(1.5, 4.0), allowed=(1.001, 20.0)),
    Parameter("shift", 4.42, bounds=(0.01, 20.0), plausible=(1.0, 6.0)),
    Parameter("exemplar_rate", 1.13, bounds=(0.01, 20.0), plausible=(0.3, 2.0)),
    share("background_salience", 0.401, plausible=(0.1, 0.6)),
    LIMIT,
]
PHI = replace(EXPONENT, default=4.42, bounds=(0.01, 20.0), plausible=(2.0, 6.0))
SHIFTS = 10
# Within this limit on its logarithm, a gain can neither overflow nor vanish.
MOST_LOG_GAIN = 100.0


class State(NamedTuple):
    V: np.ndarray
    U: np.ndarray  # cues by exemplars
    X: np.ndarray  # cues by exemplars
    s: np.ndarray
    size: np.ndarray  # for each exemplar, the summed salience of its cues
    # Room for one trial's working. `predict` comes just before `update`, and leaves it there.
    e: np.ndarray
    g0: np.ndarray
    g: np.ndarray
    a: np.ndarray
    raised: np.ndarray  # in proportion to g ** P


def start(task: Task, p: Any) -> State:
    X, s, n = pattern_table(task), task.salience.copy(), task.cues
    if task.background >= 0:
        s[task.background] *= p.background_salience
    size = np.zeros(X.shape[1])
    for i in range(n):
        for m in range(len(size)):
            size[m] += s[i] * X[i, m]
    V, U, e = np.zeros((n, task.outcomes)), np.zeros(X.shape), np.zeros(len(size))
    return State(V, U, X, s, size, e, np.zeros(n), np.zeros(n), np.zeros(n), np.zeros(n))


def predict(state: State, p: Any, cues: np.ndarray, activation: np.ndarray) -> None:
    set_gains(state, p, cues)
    attend(state, p, cues)
    activate(state, cues, activation)


def set_gains(state: State, p: Any, cues: np.ndarray) -> None:
    """Steps 1 and 2."""
    e, s = state.e, state.s
    for m in range(len(e)):
        distance = state.size[m]
        for i in cues:
            distance += s[i] * (1 - 2 * state.X[i, m])
        e[m] = np.exp(-p.c * distance)
    for i in cues:
        learned = 0.0
        for m in range(len(e)):
            learned += state.U[i, m] * e[m]
        state.g[i] = state.g0[i] = s[i] * np.exp(min(max(learned, -MOST_LOG_GAIN), MOST_LOG_GAIN))


def attend(state: State, p: Any, cues: np.ndarray) -> tuple[Any, Any]:
    """Step 3's attention. Returns N, and the sum of `raised`."""
    g, greatest, total = state.g, 0.0, 0.0
    for i in cues:
        greatest = max(greatest, g[i])
    for i in cues:
        # As shares of the greatest gain, no power overflows, and one is spared.
        state.raised[i] = (
            0.0 if g[i] == 0 else 1.0 if g[i] == greatest else (g[i] / greatest) ** p.P
        )
        total += state.raised[i]
    N = greatest * total ** (1 / p.P) if total > 1 else greatest
    for i in cues:
        state.a[i] = g[i] / N if N else 0.0
    return N, total


def activate(state: State, cues: np.ndarray, y: np.ndarray) -> None:
    """Step 3's activations."""
    for j in range(len(y)):
        total = 0.0
        for i in cues:
            total += state.a[i] * state.V[i, j]
        y[j] = total


def update(state: State, p: Any, lesson: Lesson) -> None:
    V, g, a, cues, y = state.V, state.g, state.a, lesson.cues, lesson.activation
    N, total = attend(state, p, cues)
    for _ in range(SHIFTS):
        moved = False
        for i in cues:
            # This is a_i ** (P - 1), as a_i ** P is raised_i / total.
            lowered = state.raised[i] / (total * a[i]) if a[i] else 0.0
            slope = 0.0
            for j in lesson.outcomes:
                slope += (p.limit * lesson.present[j] - y[j]) * (V[i, j] - lowered * y[j])
            shifted = max(0.0, g[i] + p.shift * slope / N) if N else 0.0
            g[i], moved = shifted, moved or shifted != g[i]
        if not moved:
            break
        N, total = attend(state, p, cues)
        activate(state, cues, y)
    for i in cues:
        for j in lesson.outcomes:
            V[i, j] += p.rate * (p.limit * lesson.present[j] - y[j]) * a[i]
        step = p.exemplar_rate * (g[i] - state.g0[i]) * state.g0[i]
        for m in range(len(state.e)):
            state.U[i, m] += step * state.e[m] * state.X[i, m]


def attention(state: State, p: Any, cues: np.ndarray, i: int) -> float:
    set_gains(state, p, cues)
    attend(state, p, cues)
    return state.a[i]


THEORY = Theory(
    PARAMETERS,
    start,
    predict,
    update,
    attention,
    response="softmax",
    response_parameters=[PHI],
    background="always",
    most_cues=2000,
    most_patterns=2000,
)
