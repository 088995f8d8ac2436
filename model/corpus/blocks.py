"""The inner loop of training. Outcomes learn independently, so it takes a block of them."""

import numpy as np

from ..rules import update

# Outcomes in a full block: few enough for the frequent cues' weights to stay in the cache.
WIDTH = 128


def scratch() -> np.ndarray:
    """Room for one number per outcome of a block."""
    return np.empty(WIDTH)


def learn_block(
    weights: np.ndarray,
    first: int,
    awake: bool,
    order: np.ndarray,
    cues: np.ndarray,
    cue_bounds: np.ndarray,
    outcomes: np.ndarray,
    outcome_bounds: np.ndarray,
    salience: np.ndarray,
    arguments: tuple[int, float, float, float],
    watched: np.ndarray,
    history: np.ndarray,
) -> bool:
    """Learn the events numbered in `order`, for the outcomes from `first` on.

    `weights` is cues by outcomes. They stay 0 until one of these outcomes occurs, so events are
    skipped until the block is `awake`, which is returned. After each event, the weights of the
    `watched` cues go into `history`, which is events by outcomes by cues.
    """
    rule, rate, rate_absent, limit = arguments
    width = weights.shape[1]
    present, error = scratch(), scratch()
    for step, event in enumerate(order):
        present[:] = 0.0
        for outcome in outcomes[outcome_bounds[event] : outcome_bounds[event + 1]]:
            if first <= outcome < first + width:
                present[outcome - first] = 1.0
                awake = True
        if not awake:
            continue
        rows = cues[cue_bounds[event] : cue_bounds[event + 1]]
        if width == WIDTH:  # The same call twice: loops of a known length compile to faster code.
            update(weights, rows, present, salience, rule, rate, rate_absent, limit, error)
        else:
            update(weights, rows, present[:width], salience, rule, rate, rate_absent, limit, error)
        for k in range(len(watched)):
            for j in range(width):
                history[step, first + j, k] = weights[watched[k], j]
    return awake
