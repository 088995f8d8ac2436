"""Pearce (1987, 1994): the whole pattern learns, and generalises to patterns like it.

    S(p, q) = (shared cues / sqrt(cues in p * cues in q)) ** d
    activation_j = sum over the patterns q of S(p, q) * E_qj
    change in E_pj = rate * (t_j - activation_j), for the pattern p shown

The target t_j is lambda (`limit`) if the outcome occurs, else 0. Each cue counts as its salience.
Pearce's d is 2; Kinder and Lachnit (2003) free it.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..parameters import LIMIT, RATE, Parameter
from ..theory import Lesson, Task, Theory, pattern_table

# The plausible ranges, and the bounds of a fit, are our assumptions.
PARAMETERS = [
    replace(RATE, default=0.2, plausible=(0.05, 0.4)),
    Parameter("d", 2.0, bounds=(1.0, 20.0), plausible=(1.5, 4.0), allowed=(1.0, 20.0)),
    LIMIT,
]


class State(NamedTuple):
    E: np.ndarray  # outcomes by patterns
    X: np.ndarray  # cues by patterns
    salience: np.ndarray
    norm: np.ndarray  # for each pattern q: sqrt(cues in q) ** -d
    powers: np.ndarray  # 0, 1, 2 ... to the power d, as looking them up is faster
    S: np.ndarray  # room for each pattern's similarity to the one shown


def start(task: Task, p: Any) -> State:
    X = pattern_table(task)
    patterns = X.shape[1]
    norm, powers = np.zeros(patterns), np.zeros(16)
    for q in range(patterns):
        size = 0.0
        for i in range(task.cues):
            size += task.salience[i] * X[i, q]
        norm[q] = size ** (-p.d / 2) if size else 0.0
    for n in range(len(powers)):
        powers[n] = n**p.d
    E = np.zeros((task.outcomes, patterns))
    return State(E, X, task.salience, norm, powers, np.zeros(patterns))


def predict(state: State, p: Any, cues: np.ndarray, activation: np.ndarray) -> None:
    E, X, salience, norm, powers, S = state
    shared, size = S, 0.0
    shared[:] = 0.0
    for i in cues:
        size += salience[i]
        for q in range(len(S)):
            shared[q] += salience[i] * X[i, q]
    own_norm = 1 / np.sqrt(raised(size, p.d, powers)) if size else 0.0
    for q in range(len(S)):
        S[q] = raised(shared[q], p.d, powers) * own_norm * norm[q]
    for j in range(len(activation)):
        total = 0.0
        for q in range(len(S)):
            total += S[q] * E[j, q]
        activation[j] = total


def raised(x: Any, d: float, powers: np.ndarray) -> float:
    return powers[int(x)] if x == int(x) and x < len(powers) else x**d


def update(state: State, p: Any, lesson: Lesson) -> None:
    for j in lesson.outcomes:
        state.E[j, lesson.pattern] += p.rate * (p.limit * lesson.present[j] - lesson.activation[j])


THEORY = Theory(PARAMETERS, start, predict, update, most_cues=2000, most_patterns=2000)
