"""What a file in `learners/` defines, and what its functions are given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from .parameters import Parameter


class Task(NamedTuple):
    """What a participant will meet. Cues and outcomes are numbered from 0."""

    cues: int
    outcomes: int
    showings: np.ndarray  # for each cue, the most trials on which anyone learns about it
    salience: np.ndarray  # for each cue


class Lesson(NamedTuple):
    """One trial to learn from."""

    cues: np.ndarray  # the numbers of the cues present
    salience: np.ndarray  # for each cue, present or not
    present: np.ndarray  # for each outcome: 1 if it occurred, else 0
    activation: np.ndarray  # for each outcome, from `predict`; `update` may overwrite it


@dataclass(frozen=True, eq=False)
class Theory:
    """A learning rule. Its functions are plain Python that Numba can compile.

    Each takes `p`, which holds one person's parameters: `p.rate`.

    Attributes
    ----------
    start
        `start(task, p)` returns the state before learning: an array, or a tuple of arrays.
    predict
        `predict(state, p, cues, activation)` fills in `activation`, which holds a 0 for each
        outcome. It changes no state, as it is also called for options and test trials.
    update
        `update(state, p, lesson)` changes the state's arrays in place.
    load
        For a rule that can overshoot: how the saliences of a trial's cues combine (`np.add` or
        `np.maximum`) into the share of its error that a rate of 1 would correct.
    background
        Whether replay may give it the background cue.
    weights_only
        Whether `learn` can take it: its state is one matrix of cues by outcomes, in which each
        outcome learns apart from the others, and stays at 0 until it first occurs.
    corpus_values
        Values that `learn` uses, whatever it is given.
    equilibrium
        Where slow learning ends, if `equilibrium` can solve for it.
    """

    parameters: Sequence[Parameter]
    start: Callable[[Task, Any], Any]
    predict: Callable[[Any, Any, np.ndarray, np.ndarray], None]
    update: Callable[[Any, Any, Lesson], None]
    load: np.ufunc | None = None
    background: bool = True
    weights_only: bool = False
    corpus_values: Mapping[str, float] = field(default_factory=dict)
    equilibrium: Literal["regression", "regression where present", "share", "count"] | None = None

    def loads(self, salience: np.ndarray, cues: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """The load of each trial, whose cues are `cues[edges[t]:edges[t + 1]]`."""
        if self.load is None:
            return np.zeros(len(edges) - 1)
        loads = self.load.reduceat(np.append(salience[cues], 0.0), edges[:-1])
        return np.where(np.diff(edges) > 0, loads, 0.0)

    def records(self, values: Mapping[str, Any], people: int) -> np.ndarray:
        """Each person's `p`, as compiled code takes it."""
        records = np.zeros(people, [(parameter.name, float) for parameter in self.parameters])
        for parameter in self.parameters:
            records[parameter.name] = values[parameter.name]
        return records


def diverges(values: np.ndarray, limit: float) -> bool:
    """Whether weights or activations have run away: NaN, or beyond ten times `limit`."""
    return not largest(values) <= 10 * limit


def largest(values: np.ndarray) -> float:
    """The greatest absolute value, found without a copy."""
    return max(values.max(initial=0), -values.min(initial=0))
