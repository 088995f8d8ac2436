"""Likelihoods on a grid. The exponent and lapse act after a replay, so one serves all of theirs."""

from collections.abc import Mapping, Sequence

import numpy as np
from numba import njit

from .likelihood import DIVERGED, LEAST_PROBABILITY, Likelihood, choice_shares
from .space import CHOOSING, Point

# This many two-option rows are taken at a time, so that the work stays in the processor's cache.
GRID_ROWS = 4096


def log_likelihoods(
    likelihood: Likelihood, nodes: Sequence[Point], levels: Mapping[str, np.ndarray]
) -> np.ndarray:
    """By participant, node, exponent and lapse. Without `levels`, those two have one value."""
    scanned = {name: x for name, x in levels.items() if name in likelihood.responding}
    shape = [len(scanned.get(name, [0])) for name in reversed(CHOOSING)]
    table = np.zeros((len(nodes), len(likelihood.counts), *shape))
    for node, logs in zip(nodes, table, strict=True):
        replayed, values = (
            likelihood.replayed(node),
            likelihood.response_values({**node, **scanned}),
        )
        exponents, lapses = (np.atleast_1d(values[name]) for name in CHOOSING)
        rated = np.ones(len(likelihood.rows))
        if len(likelihood.rated):
            rated[likelihood.rated] = likelihood.rating_shares(values, replayed)
        size = max(GRID_ROWS // max(len(replayed.leads), 1), 64)
        for first in range(0, len(rated), size):
            part = slice(first, first + size)
            # A rating has no other option, and so a share of 1 as a choice.
            shares = choice_shares(replayed.leads[:, None, part], exponents[:, None])
            if len(likelihood.rated):
                shares *= rated[part]
            edges = np.clip(likelihood.edges - first, 0, shares.shape[1])
            _add_logs(shares, likelihood.guess[part], lapses, edges, logs)
        logs[replayed.diverged] = DIVERGED * likelihood.counts[replayed.diverged, None, None]
    return table.transpose(1, 0, 3, 2)


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _add_logs(
    shares: np.ndarray, guess: np.ndarray, lapses: np.ndarray, edges: np.ndarray, logs: np.ndarray
) -> None:
    """Add the log-probabilities of each participant's rows, for each lapse and exponent."""
    least = 0.5
    for row in range(len(guess)):
        least = min(least, guess[row] * lapses[0])
    # Logs are slow, so take one for as many probabilities as can be multiplied without underflow.
    stretch = int(-690 / np.log(least)) if least > LEAST_PROBABILITY else 1
    for person in range(len(edges) - 1):
        for first in range(edges[person], edges[person + 1], stretch):
            last = min(first + stretch, edges[person + 1])
            for exponent in range(len(shares)):
                for node in range(len(lapses)):
                    lapse, product = lapses[node], 1.0
                    for row in range(np.uint64(first), np.uint64(last)):
                        product *= lapse * guess[row] + (1 - lapse) * shares[exponent, row]
                    logs[person, node, exponent] += np.log(max(product, LEAST_PROBABILITY))
