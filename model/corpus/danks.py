"""Where learning ends up: the equilibrium of Danks (2003)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import linalg, sparse

from ..errors import InputError
from ..events import Events
from .encoding import Batch, Corpus, Track, untracked
from .rule import Rule
from .weights import Matrix, check_memory

if TYPE_CHECKING:
    from xarray import DataArray


def equilibrium(
    events: Events, *, learner: str = "rescorla-wagner", background: bool = False
) -> DataArray:
    """The weights at which the expected change is zero (Danks 2003).

    For Rescorla-Wagner these are the least-squares weights, with each event weighted by its
    frequency. Where cues are collinear they are the solution of least norm, which is the one that
    slow learning from zero approaches. `positive-only` gives the same over just the events with
    each outcome, `no-cue-competition` gives P(outcome | cue), and `counts` gives the counts.

    Returns
    -------
    Weights with the dimensions `outcomes` and `cues`, as from `learn`.
    """
    return solve_equilibrium(events, learner, background).labelled()


def solve_equilibrium(
    events: Events, learner: str, background: bool, track: Track = untracked
) -> Matrix:
    """`equilibrium`, without xarray and with a way to `track` progress."""
    form = Rule(learner).theory.equilibrium
    if form is None:
        raise InputError(f"No equilibrium is known for {learner}. Learn the events one by one.")
    with Corpus(events, background, track=track) as corpus:
        cues, outcomes = len(corpus.cues), len(corpus.outcomes)
        squared = cues if form == "regression" else 0
        check_memory(
            3 * cues * (outcomes + squared),
            f"The equilibrium weights from {cues:,} cues to {outcomes:,} outcomes",
        )
        together, with_outcome = np.zeros((squared, squared)), np.zeros((outcomes, cues))
        alone, kept = np.zeros(cues), []
        for batch in corpus.batches():
            x, y = _indicators(batch, cues, outcomes)
            counted = sparse.csr_array(x * batch.frequencies[:, None])
            _add(with_outcome, y.T @ counted)
            alone += counted.sum(axis=0)
            if form == "regression":
                _add(together, x.T @ counted)
            elif form == "regression where present":
                kept.append((x, counted, y))

    values = with_outcome
    if form == "regression":
        values = _least_norm(together, with_outcome.T).T
    elif form == "share":
        values /= np.maximum(alone, 1)
    elif form == "regression where present":
        x, counted, y = (sparse.csr_array(sparse.vstack(part)) for part in zip(*kept, strict=True))
        y = sparse.csc_array(y)
        for j in track(range(outcomes), "Solving", outcomes):
            rows, met = y.indices[y.indptr[j] : y.indptr[j + 1]], np.flatnonzero(values[j])
            check_memory(3 * len(met) ** 2, f"The equations for {len(met):,} cues")
            together = (x[rows][:, met].T @ counted[rows][:, met]).toarray()
            values[j, met] = _least_norm(together, values[j, met, None])[:, 0]
    attrs = {"learner": learner, "equilibrium": 1, "trials": float(corpus.trials)}
    return Matrix(values, corpus.outcomes, corpus.cues, attrs)


def _indicators(batch: Batch, cues: int, outcomes: int) -> list[sparse.csr_array]:
    """Events by cues and events by outcomes, with 1 for present."""
    sides = (batch.cues, batch.cue_bounds, cues), (batch.outcomes, batch.outcome_bounds, outcomes)
    return [
        sparse.csr_array((np.ones(len(found)), found, bounds), (len(bounds) - 1, columns))
        for found, bounds, columns in sides
    ]


def _add(total: np.ndarray, counts: sparse.csr_array) -> None:
    entries = counts.tocoo()
    total[entries.row, entries.col] += entries.data


def _least_norm(together: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The w of least norm that solves `together @ w = targets`. Overwrites `together`.

    A pivoted Cholesky factor finds the independent cues at a fraction of a pseudo-inverse's cost.
    It is taken with a unit diagonal, so that a rare cue is not mistaken for a collinear one.
    """
    weights = np.zeros(targets.shape)
    if not together.any():
        return weights
    scale = np.maximum(together.diagonal(), 1)[:, None] ** -0.5
    together *= scale
    together *= scale.T
    tolerance = 10 * max(len(together), 100) * np.finfo(float).eps
    pivoted_cholesky: Any = linalg.get_lapack_funcs("pstrf")
    factor, pivots, rank, _ = pivoted_cholesky(together.T, tolerance, overwrite_a=True)
    independent, collinear = pivots[:rank] - 1, pivots[rank:] - 1
    upper = np.asfortranarray(factor[:rank, :rank])
    targets = np.asfortranarray(targets[independent] * scale[independent])
    weights[independent] = linalg.cho_solve((upper, False), targets, True, check_finite=False)
    weights *= scale
    if len(collinear):  # Take off the part of the weights that changes no activation.
        idle = np.zeros((len(together), len(collinear)))
        idle[independent] = -linalg.solve_triangular(upper, factor[:rank, rank:])
        idle[collinear, np.arange(len(collinear))] = 1
        basis = np.linalg.qr(idle * scale).Q
        weights -= basis @ (basis.T @ weights)
    return weights
