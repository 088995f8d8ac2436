"""Learning from events one after another, from a handful to a corpus."""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError
from ..events import BACKGROUND, Events, Features, features
from .encoding import Corpus, JoinedEvents, Track, untracked
from .network import SMALL_JOB, Network
from .rule import Rule
from .weights import Matrix, check_memory

if TYPE_CHECKING:
    from xarray import DataArray

# While a file of this many bytes is read, a throwaway job loads the compiled loop.
LARGE_FILE = 10**6


def learn(
    events: Events,
    rate: float = 0.01,
    *,
    learner: str = "rescorla-wagner",
    rate_absent: float | None = None,
    limit: float = 1.0,
    salience: Mapping[str, float] | None = None,
    background: bool = False,
    weights: DataArray | None = None,
) -> DataArray:
    """The weights after learning `events` in order (Rescorla and Wagner 1972).

    The defaults give the delta rule (Hoppe et al. 2022, Eq. 4); the options, their Eq. 5.

    Parameters
    ----------
    events
        `(cues, outcomes)` or `(cues, outcomes, frequency)`, such as `("tone+light", "food")`,
        or what `read_events` returns. They are read once, and not held in memory.
    rate, rate_absent
        Beta for outcomes that are present, and for those that are absent (by default the same).
    learner
        `rescorla-wagner`, `positive-only`, `no-cue-competition` or `counts`. The last gives raw
        co-occurrence counts, whatever the rates and the limit.
    limit
        Lambda, the activation that a present outcome supports.
    salience
        Alpha for cues or whole dimensions, by name. The rest have 1. A configural cue is in no
        dimension.
    background
        Add a cue that is always present.
    weights
        Earlier weights to go on from. If they have a background cue, it stays on.

    Returns
    -------
    Weights with the dimensions `outcomes` and `cues`, as in pyndl.
    """
    rule = Rule(learner, rate, rate_absent, limit, salience or {})
    return train(events, rule, background, weights).labelled()


def learn_over_trials(
    events: Events,
    cues: Features | None = None,
    outcomes: Features | None = None,
    *,
    background: bool = False,
    weights: DataArray | None = None,
    **rule: Any,
) -> DataArray:
    """The weights from `cues` to `outcomes` (by default, all) after every trial.

    Every cue takes part in learning, but only the chosen weights are stored. The other options
    are those of `learn`.

    Returns
    -------
    Weights with the dimensions `trial`, `outcomes` and `cues`. Trial 0 is before any learning.
    """
    from xarray import DataArray

    checked, start = Rule(**rule), None if weights is None else Matrix.of(weights)
    with _read(events, checked, background, start, untracked) as corpus:
        watched = _numbers("cue", cues, corpus.cues)
        chosen = _numbers("outcome", outcomes, corpus.outcomes)
        shape = corpus.trials + 1, len(chosen), len(watched)
        size = shape[0] * shape[1] * shape[2]
        check_memory(size, f"{shape[1] * shape[2]:,} weights over {corpus.trials:,} trials")
        history = np.zeros(shape)
        Network(corpus, checked, start, chosen, watched, history).learn(untracked)
    coordinates = [
        ("trial", np.arange(len(history))),
        ("outcomes", [corpus.outcomes[j] for j in chosen]),
        ("cues", [corpus.cues[i] for i in watched]),
    ]
    return DataArray(history, coordinates, name="weights")


def train(
    events: Events,
    rule: Rule,
    background: bool = False,
    weights: DataArray | None = None,
    track: Track = untracked,
) -> Matrix:
    """`learn`, without xarray and with a way to `track` progress."""
    start = None if weights is None else Matrix.of(weights)
    with _read(events, rule, background, start, track) as corpus:
        chosen = np.arange(len(corpus.outcomes))
        no_history = np.zeros((0, len(chosen), 0))
        values = Network(corpus, rule, start, chosen, chosen[:0], no_history).learn(track)
    attrs = {"learner": rule.learner, **rule.values}
    attrs |= {"salience": str(dict(rule.salience)), "trials": float(corpus.trials)}
    return Matrix(values, corpus.outcomes, corpus.cues, attrs | {"continued": int(bool(start))})


def _read(
    events: Events, rule: Rule, background: bool, start: Matrix | None, track: Track
) -> Corpus:
    cues, outcomes = (start.cues, start.outcomes) if start else ((), ())
    with ThreadPoolExecutor(1) as meanwhile:
        if isinstance(events, JoinedEvents) and events.size > LARGE_FILE:
            meanwhile.submit(train, [("cue", "outcome", SMALL_JOB)], Rule(rule.learner))
        return Corpus(events, background or BACKGROUND in cues, cues, outcomes, track)


def _numbers(side: str, wanted: Features | None, names: list[str]) -> np.ndarray:
    number = {name: i for i, name in enumerate(names)}
    try:
        return np.array([number[n] for n in (names if wanted is None else features(wanted))], int)
    except KeyError as error:
        raise InputError(f"The events have no {side} {error}.") from None
