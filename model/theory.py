"""What a file in `learners/` defines, and what its functions are given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from .lists import Lists, listed
from .parameters import Parameter


class Task(NamedTuple):
    """What one participant will meet. Their cues, outcomes and patterns are numbered from 0."""

    cues: int
    outcomes: int  # for a learner of rewards, the options
    showings: np.ndarray  # for each cue, the trials on which it is learned about
    salience: np.ndarray  # for each cue
    background: int  # the number of the background cue, or -1
    patterns: Lists  # the different sets of cues that are learned about: see `pattern_table`


class Lesson(NamedTuple):
    """One trial to learn from."""

    cues: np.ndarray  # the numbers of the cues present
    outcomes: Any  # the numbers of the outcomes to learn about, to loop over
    salience: np.ndarray  # for each cue, present or not
    present: np.ndarray  # for each outcome: 0 if it is absent, else its size (as a rule, 1)
    activation: np.ndarray  # for each outcome, from `predict`; `update` may overwrite it
    pattern: int  # the number of this set of cues
    chosen: int  # for a learner of rewards: the option chosen,
    reward: float  # and what it paid, or NaN if that was not shown


def pattern_table(task: Task) -> np.ndarray:
    """Cues by patterns: 1 where the cue is part of the pattern, else 0."""
    table = np.zeros((task.cues, len(task.patterns.edges) - 1))
    for pattern in range(table.shape[1]):
        for i in listed(task.patterns, pattern):
            table[i, pattern] = 1.0
    return table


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
        outcome. It learns nothing, as it is also called for options and test trials.
    update
        `update(state, p, lesson)` changes the state's arrays in place.
    attention
        `attention(state, p, cues, i)` returns the attention to cue `i` when `cues` are shown.
    learns_from
        With "rewards", it learns what its own choices pay, and its outcomes are the options.
    response, response_parameters
        Its choice rule unless another is asked for, and any parameters of that rule to which it
        gives defaults and bounds of its own.
    load
        For a rule that can overshoot: how the saliences of a trial's cues combine (`np.add` or
        `np.maximum`) into the share of its error that a rate of 1 would correct.
    background
        When replay gives it the background cue. "optional" leaves that to the `Learner`.
    configural
        Whether each compound always has a cue of its own.
    bounded
        Whether its weights stay near lambda, so that one ten times as great means divergence.
    most_cues, most_patterns
        How many one participant may meet, if its time or memory grows faster than they do.
    weights_only
        Whether `learn` can take it: its state is one matrix of cues by outcomes, in which each
        outcome learns apart from the others, and stays at 0 until it first occurs.
    corpus_values
        Values that `learn` uses, whatever it is given.
    equilibrium
        Where slow learning ends, if `equilibrium` can solve for it.
    with_competition
        The learner that differs from it only in that cues compete. A report compares the two.
    """

    parameters: Sequence[Parameter]
    start: Callable[[Task, Any], Any]
    predict: Callable[[Any, Any, np.ndarray, np.ndarray], None]
    update: Callable[[Any, Any, Lesson], None]
    attention: Callable[[Any, Any, np.ndarray, int], float] | None = None
    learns_from: Literal["outcomes", "rewards"] = "outcomes"
    response: Literal["luce", "softmax", "threshold"] = "luce"
    response_parameters: Sequence[Parameter] = ()
    load: np.ufunc | None = None
    background: Literal["optional", "always", "never", "without cues"] = "optional"
    configural: bool = False
    bounded: bool = True
    most_cues: int | None = None
    most_patterns: int | None = None
    weights_only: bool = False
    corpus_values: Mapping[str, float] = field(default_factory=dict)
    equilibrium: Literal["regression", "regression where present", "share", "count"] | None = None
    with_competition: str | None = None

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
