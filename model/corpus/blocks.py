"""The inner loop of training. Outcomes learn independently, so it takes a block of them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..theory import Lesson, Theory
from .encoding import Batch

# Outcomes in a full block: few enough for the frequent cues' weights to stay in the cache.
WIDTH = 128


class Work(NamedTuple):
    """The events of `batch` that are numbered in `order`, for the outcomes from `first` on."""

    batch: Batch
    order: np.ndarray
    first: int
    awake: bool  # Weights stay 0 until one of these outcomes occurs, so events can be skipped.
    p: Any
    salience: np.ndarray
    watched: np.ndarray  # After each event, the weights of these cues go into `history`,
    history: np.ndarray  # which is events by outcomes by cues.


def learn_plainly(theory: Theory, weights: np.ndarray, work: Work) -> bool:
    """`learn_block`, not compiled."""
    present, activation = np.empty((2, weights.shape[1]))
    return learn_block(theory.predict, theory.update, present, activation, weights, work)


def learn_block(
    predict: Callable[..., None],
    update: Callable[..., None],
    present: np.ndarray,
    activation: np.ndarray,
    weights: np.ndarray,
    work: Work,
) -> bool:
    """Do the `work` on `weights`, cues by outcomes, and return whether they are now awake.

    `present` and `activation` are room for one number per outcome.
    """
    batch, order, first, awake, p, salience, watched, history = work
    width = len(present)
    for step, event in enumerate(order):
        present[:] = 0.0
        for outcome in batch.outcomes[
            batch.outcome_bounds[event] : batch.outcome_bounds[event + 1]
        ]:
            if first <= outcome < first + width:
                present[outcome - first] = 1.0
                awake = True
        if not awake:
            continue
        cues = batch.cues[batch.cue_bounds[event] : batch.cue_bounds[event + 1]]
        for j in range(len(activation)):
            activation[j] = 0.0
        predict(weights, p, cues, activation)
        update(weights, p, Lesson(cues, range(width), salience, present, activation, -1, -1, 0.0))
        for k in range(len(watched)):
            for j in range(width):
                history[step, first + j, k] = weights[watched[k], j]
    return awake
