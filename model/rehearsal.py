"""A few trials in plain Python, to see how a theory behaves before it is compiled."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from .lists import as_lists, listed
from .parameters import Parameter
from .theory import Lesson, Task, Theory

# Cue 0 is the background. Cues and outcomes differ in number, so that swapped indices show.
PATTERNS, OUTCOMES, ROUNDS = [[1, 0], [1, 2, 0], [3, 4, 0], [4, 0]], 3, 4


class Rehearsal(NamedTuple):
    activations: np.ndarray  # trials by outcomes
    learned: bool  # whether any update changed the state


class PlainValues(SimpleNamespace):
    """One person's `p`, which explains a misspelt name."""

    def __getattr__(self, name: str) -> Any:
        listed = ", ".join(vars(self)) or "none"
        raise AttributeError(f"p.{name} is not among the parameters given to Theory ({listed})")

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"p.{name} cannot change: keep what is learned in the state")


def rehearse(theory: Theory) -> Rehearsal:
    """Parameters are in the middle of their ranges, as a default of 0 may switch off a step."""
    p = PlainValues(**{parameter.name: _middle(parameter) for parameter in theory.parameters})
    patterns = as_lists(PATTERNS)
    showings = np.bincount(patterns.items) * ROUNDS
    patterns.items.flags.writeable = False
    task = Task(len(showings), OUTCOMES, showings, np.ones(len(showings)), 0, patterns)
    state, activations, learned = theory.start(task, p), [], False
    if state is None:
        raise ValueError("start() must return the state, such as an array of weights")
    for trial in range(ROUNDS * len(PATTERNS)):
        pattern, outcome = trial % len(PATTERNS), trial % OUTCOMES
        cues, activation = listed(patterns, pattern), np.zeros(OUTCOMES)
        if theory.attention:
            theory.attention(state, p, cues, cues[0])
        theory.predict(state, p, cues, activation)
        activations.append(activation.copy())
        before = [array.tobytes() for array in arrays_in(state)]
        present, choice = np.eye(OUTCOMES)[outcome], (-1, np.nan)
        if theory.learns_from == "rewards":
            present, choice = np.zeros(OUTCOMES), (outcome, float(trial % 2))
        lesson = Lesson(cues, range(OUTCOMES), task.salience, present, activation, pattern, *choice)
        theory.update(state, p, lesson)
        learned |= before != [array.tobytes() for array in arrays_in(state)] or not before
    return Rehearsal(np.array(activations), learned)


def _middle(parameter: Parameter) -> np.float64:
    ends = parameter.plausible or parameter.bounds
    return np.float64(parameter.unlink(parameter.link(ends).mean()) if ends else parameter.default)


def arrays_in(state: Any) -> Iterator[np.ndarray]:
    """The arrays that make up a state."""
    if isinstance(state, np.ndarray):
        yield state
    elif isinstance(state, tuple | list):
        for part in state:
            yield from arrays_in(part)
