"""The one loop that takes each participant through their own trials, whatever the theory."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .theory import Lesson, Task


class Lists(NamedTuple):
    """Lists, end to end. List `i` is `items[edges[i]:edges[i + 1]]`."""

    items: np.ndarray
    edges: np.ndarray


class Coded(NamedTuple):
    """Trials as numbers. Rows that are alike are of one kind; a pattern is a set of cues."""

    kinds: np.ndarray  # for each row
    patterns: Lists
    taught: np.ndarray  # for each kind: the pattern that learns, or -1
    present: np.ndarray  # kinds by outcomes


def replay_all(
    start: Callable[..., Any],
    predict: Callable[..., None],
    update: Callable[..., None],
    people: np.ndarray,
    edges: np.ndarray,
    task: Task,
    trials: Coded,
    probes: Lists,
    slots: np.ndarray,
    sums: np.ndarray,
) -> None:
    """On each row, add up some activations and then learn. Each participant starts afresh.

    Participant `i` has the parameters `people[i]`, and the rows from `edges[i]` up to
    `edges[i + 1]`. Each kind has a list of `probes`, (pattern, outcome, k): the pattern's
    activation of the outcome is added to `sums[k, slots[row]]`, unless that slot is -1.
    """
    activation = np.empty(task.outcomes)
    for person in range(len(people)):
        p = people[person]
        state = start(task, p)
        for row in range(edges[person], edges[person + 1]):
            kind, slot, predicted = trials.kinds[row], slots[row], -1
            for n in range(probes.edges[kind], probes.edges[kind + 1] if slot >= 0 else 0):
                pattern, outcome, k = probes.items[n, 0], probes.items[n, 1], probes.items[n, 2]
                if pattern != predicted:
                    activation[:], predicted = 0.0, pattern
                    predict(state, p, _cues(trials.patterns, pattern), activation)
                sums[k, slot] += activation[outcome]
            pattern = int(trials.taught[kind])
            if pattern >= 0:
                cues = _cues(trials.patterns, pattern)
                if pattern != predicted:
                    activation[:] = 0.0
                    predict(state, p, cues, activation)
                update(state, p, Lesson(cues, task.salience, trials.present[kind], activation))


def _cues(patterns: Lists, pattern: int) -> np.ndarray:
    return patterns.items[patterns.edges[pattern] : patterns.edges[pattern + 1]]
