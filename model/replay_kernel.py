"""The compiled loop that takes each participant through their own trials."""

from typing import NamedTuple

import numpy as np
from numba import njit

from .adaptive_memory import follow
from .corpus.compiled import update

# In place of a rule's number: the weights are not learned here but given, by `remembered`.
GIVEN = -1
# The steps p and s by which memory grows and shrinks: those that the filter's source favours.
MEMORY_STEPS = (1, 2)


class Lists(NamedTuple):
    """Lists of whole numbers, end to end. List `i` is `items[edges[i]:edges[i + 1]]`."""

    items: np.ndarray
    edges: np.ndarray


# The kernel allocates nothing, so it can do without reference counts, which double its time.
@njit(cache=True, nogil=True, _nrt=False)  # pyright: ignore[reportCallIssue]
def run(
    edges: np.ndarray,
    kinds: np.ndarray,
    cues: Lists,
    present: np.ndarray,
    probes: Lists,
    slots: np.ndarray,
    rule: int,
    rate: np.ndarray,
    rate_absent: np.ndarray,
    salience: np.ndarray,
    limit: float,
    given: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray],
    sums: np.ndarray,
) -> None:
    """On each row, add up some weights and then learn. Each participant starts from zero.

    Participant `i` has the rows from `edges[i]` up to `edges[i + 1]`. A row's kind selects its
    `cues`, its `present` outcomes and `len(sums)` consecutive `probes`, which list places in the
    flattened weights. Each probe's sum goes to the column `slots[row]` of `sums`, unless that is
    -1. `scratch` holds the weights, a flat view of them, and room for one error per outcome.
    """
    outcomes, width = present.shape[1], len(sums)
    weights, flat, error = scratch
    cue_items, cue_edges = cues
    probe_items, probe_edges = probes
    taken = 0
    for person in range(len(edges) - 1):
        for place in range(len(flat)):
            flat[place] = 0.0
        beta, beta_absent = rate[person], rate_absent[person]
        for row in range(edges[person], edges[person + 1]):
            kind, slot = kinds[row], slots[row]
            for option in range(width if slot >= 0 else 0):
                probe, total = kind * width + option, 0.0
                for item in range(probe_edges[probe], probe_edges[probe + 1]):
                    total += flat[probe_items[item]]
                sums[option, slot] = total
            first, last = cue_edges[kind], cue_edges[kind + 1]
            if rule == GIVEN:
                for item in range(first, last):
                    cue = cue_items[item]
                    for outcome in range(outcomes):
                        weights[cue, outcome] = salience[cue] * given[taken, outcome]
                    taken += 1
            elif first < last:
                shown, seen = cue_items[first:last], present[kind]
                update(weights, shown, seen, salience, rule, beta, beta_absent, limit, error)


def remembered(
    people: np.ndarray,
    kinds: np.ndarray,
    cues: Lists,
    present: np.ndarray,
    critical_error: np.ndarray,
) -> np.ndarray:
    """The adaptive-memory learner's weights: a row for each cue of each trial, after that trial.

    Applying the filter to choices is our own idea; its source applies it only to tracking. One
    filter for each cue and outcome follows the outcome's presence (1 or 0) on the trials that show
    the cue. Its next prediction, held within 0 and 1, is the weight.
    """
    counts = np.diff(cues.edges)[kinds]
    rows = np.repeat(np.arange(len(kinds)), counts)
    places = np.arange(len(rows)) + (cues.edges[kinds] - np.cumsum(counts) + counts)[rows]
    series = cues.items[places].astype(np.int64) * len(critical_error) + people[rows]
    order = np.argsort(series, kind="stable")
    edges = np.flatnonzero(np.diff(series[order], prepend=-1, append=-1))
    signals = np.ascontiguousarray(present[kinds[rows[order]]].T)
    # Errors on series of 0 and 1 are simple fractions. Rounding must not decide a tie with one.
    _follow_each(signals, edges, critical_error[people[rows[order[edges[:-1]]]]] + 1e-9)
    weights = np.empty((len(rows), present.shape[1]))
    weights[order] = signals.T
    return np.where(weights > 1e-9, np.minimum(weights, 1.0), 0.0)


@njit(cache=True, nogil=True)
def _follow_each(signals: np.ndarray, edges: np.ndarray, critical_error: np.ndarray) -> None:
    """Replace each sample by the filter's prediction of the one after it."""
    for outcome in range(len(signals)):
        for series in range(len(critical_error)):
            signal = signals[outcome, edges[series] : edges[series + 1]]
            within = critical_error[series]
            prediction = follow(signal, within, within, MEMORY_STEPS[0], MEMORY_STEPS[1])[0]
            for sample in range(len(signal)):
                signal[sample] = prediction[sample + 1]
