"""The one loop that takes each participant through their own trials, whatever the theory."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .borrowing import borrowed
from .lists import Lists, listed
from .theory import Lesson, Task


class Coded(NamedTuple):
    """Trials as numbers. Rows that are alike are of one kind; a pattern is a set of cues."""

    edges: np.ndarray  # participant `i` has the rows from `edges[i]` up to `edges[i + 1]`
    kinds: np.ndarray  # for each row
    taught: np.ndarray  # for each kind: the pattern that learns, or -1,
    present: Lists  # the outcomes that occur,
    sizes: np.ndarray  # their size,
    offered: Lists  # and the outcomes on offer
    patterns: int
    outcomes: int
    background: int  # the number of that cue, or -1


class Probes(NamedTuple):
    """What to read on each kind of row: lists of (pattern, outcome, k).

    The pattern's activation of the outcome is added to the sum `k`. In place of an outcome,
    `-1 - n` asks for the attention to the pattern's cue `n`.
    """

    lists: Lists
    of_kind: np.ndarray


class Own(NamedTuple):
    """What each participant meets. A theory sees only this, numbered afresh for each of them."""

    cues: Lists
    showings: np.ndarray  # for each item of `cues`
    outcomes: Lists
    patterns: Lists  # first those that are learned about,
    taught: np.ndarray  # of which there are this many
    members: Lists  # for each item of `patterns`: its cues, by the participant's own numbers


class Choosing(NamedTuple):
    """What a learner of rewards needs for each row. For other learners, these are empty."""

    choices: np.ndarray  # the place of the choice among the options, or -1
    reward: np.ndarray
    # Only if the learner is to make its own choices, which then replace those two:
    rewards: np.ndarray  # rows by options
    noise: np.ndarray  # rows by options, from Gumbel's distribution
    exponent: np.ndarray  # 0 on a lapse
    threshold: np.ndarray
    response: int  # 0 for Luce's rule, 1 for softmax, 2 for a threshold


def replay_all(
    start: Callable[..., Any],
    predict: Callable[..., None],
    update: Callable[..., None],
    attention: Callable[..., float],
    counted: Callable[..., Any],
    people: np.ndarray,
    salience: np.ndarray,
    trials: Coded,
    own: Own,
    probes: Probes,
    choosing: Choosing,
    slots: np.ndarray,
    sums: np.ndarray,
) -> None:
    """On each row, read the probes into `sums[:, slots[row]]`, unless that slot is -1; then learn.

    Participant `i` has the parameters `people[i]`, and starts afresh. Nothing is learned after
    the last of their rows that is read.
    """
    own_outcome, own_pattern = np.full(trials.outcomes, -1), np.full(trials.patterns, -1)
    for person in range(len(people)):
        first, end = trials.edges[person], trials.edges[person + 1]
        while end > first and slots[end - 1] < 0:
            end -= 1
        if end == first:
            continue
        p, task = people[person], task_of(person, own, salience, trials.background)
        _number(own_outcome, listed(own.outcomes, person))
        _number(own_pattern, listed(own.patterns, person))
        n = task.outcomes
        personal = start(task, p), task, own_outcome, own_pattern, first, end
        scratch = np.zeros(n), np.zeros(n), np.empty(n, np.int64)
        shared = trials, own, probes, choosing, slots, sums
        _replay_one(predict, update, attention, counted, person, p, personal, scratch, shared)
        for outcome in listed(own.outcomes, person):
            own_outcome[outcome] = -1


def _replay_one(
    predict: Callable[..., None],
    update: Callable[..., None],
    attention: Callable[..., float],
    counted: Callable[..., Any],
    person: int,
    p: Any,
    personal: tuple[Any, Task, Any, Any, Any, Any],
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray],
    shared: tuple[Coded, Own, Probes, Choosing, np.ndarray, np.ndarray],
) -> None:
    state, task, own_outcome, own_pattern, first, end = borrowed(personal)
    activation, present, room = borrowed(scratch)
    trials, own, probes, choosing, slots, sums = borrowed(shared)
    (asked, ends), first_pattern = probes.lists, own.patterns.edges[person]
    for row in range(first, end):
        kind, slot, predicted = trials.kinds[row], slots[row], -1
        which = probes.of_kind[kind]
        for n in range(ends[which], ends[which + 1] if slot >= 0 else 0):
            pattern, outcome, k = own_pattern[asked[n, 0]], asked[n, 1], asked[n, 2]
            if outcome < 0:
                cues, predicted = listed(own.members, first_pattern + pattern), -1
                sums[k, slot] = attention(state, p, cues, cues[-1 - outcome])
            elif own_outcome[outcome] >= 0:
                if pattern != predicted:
                    activation[:], predicted = 0.0, pattern
                    predict(state, p, listed(own.members, first_pattern + pattern), activation)
                sums[k, slot] += activation[own_outcome[outcome]]
        if trials.taught[kind] < 0:
            continue
        chosen, reward = -1, np.nan
        if len(choosing.choices):
            offered = listed(trials.offered, kind)
            if len(choosing.noise):
                _choose(choosing, row, sums[: len(offered), slot])
            if choosing.choices[row] < 0:
                continue
            chosen, reward = own_outcome[offered[choosing.choices[row]]], choosing.reward[row]
        pattern = own_pattern[trials.taught[kind]]
        cues = listed(own.members, first_pattern + pattern)
        if pattern != predicted:
            activation[:] = 0.0
            predict(state, p, cues, activation)
        for outcome in listed(trials.present, kind):
            present[own_outcome[outcome]] = trials.sizes[kind]
        outcomes = counted(trials.offered, kind, own_outcome, room, task.outcomes)
        lesson = Lesson(cues, outcomes, task.salience, present, activation, pattern, chosen, reward)
        update(state, p, lesson)
        for outcome in listed(trials.present, kind):
            present[own_outcome[outcome]] = 0.0


def task_of(person: int, own: Own, salience: np.ndarray, background: int) -> Task:
    """One participant's task."""
    cues, first = listed(own.cues, person), own.patterns.edges[person]
    own_salience, own_background = np.empty(len(cues)), -1
    for i in range(len(cues)):
        own_salience[i] = salience[cues[i]]
        if cues[i] == background:
            own_background = i
    showings = listed(Lists(own.showings, own.cues.edges), person)
    patterns = Lists(own.members.items, own.members.edges[first : first + own.taught[person] + 1])
    outcomes = len(listed(own.outcomes, person))
    return Task(len(cues), outcomes, showings, own_salience, own_background, patterns)


def all_outcomes(offered: Lists, kind: int, own: np.ndarray, room: np.ndarray, n: int) -> range:
    """The outcomes to learn about, as a rule."""
    return range(n)


def offered_outcomes(
    offered: Lists, kind: int, own: np.ndarray, room: np.ndarray, n: int
) -> np.ndarray:
    """Only those on offer, if the trial has any."""
    if not len(listed(offered, kind)):
        for j in range(n):
            room[j] = j
        return room[:n]
    found = 0
    for outcome in listed(offered, kind):
        if own[outcome] >= 0:
            room[found] = own[outcome]
            found += 1
    return room[:found]


def no_attention(state: Any, p: Any, cues: np.ndarray, i: int) -> float:
    """For a theory that has none."""
    return np.nan


def _number(numbers: np.ndarray, items: np.ndarray) -> None:
    for n in range(len(items)):
        numbers[items[n]] = n


def _choose(choosing: Choosing, row: int, support: np.ndarray) -> None:
    """Adding Gumbel's noise to the log-odds, and taking the greatest, draws as `choose` says."""
    best, choice = (-np.inf, -np.inf), 0
    for k in range(len(support)):
        utility = support[k]
        if choosing.response == 0:
            utility = np.log(utility) if utility > 0 else -np.inf
        elif choosing.response == 2:
            utility = 0.0 if utility > choosing.threshold[row] else -np.inf
        exponent, noise = choosing.exponent[row], choosing.noise[row, k]
        score = noise + exponent * utility if exponent else noise, noise
        if score > best:
            best, choice = score, k
    choosing.choices[row], choosing.reward[row] = choice, choosing.rewards[row, choice]
