"""Learners, ranked by how well they predict people whom their fits did not see."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from .fit import LearnerFit


def rank_fits(fits: Sequence[LearnerFit], participants: pd.Series) -> pd.DataFrame | None:
    """`rank_by_losses`, for fits to a table with these `participants` on its rows.

    None unless the rows that scored every fit come from two people or more.
    """
    if not fits:
        return None
    losses = heldout_losses(fits)
    people = losses.groupby(participants.to_numpy()[losses.index], sort=False).sum()
    return rank_by_losses(people) if len(people) > 1 else None


def heldout_losses(fits: Iterable[LearnerFit]) -> pd.DataFrame:
    """Each learner's held-out negative log probability of each response that scored them all.

    The index holds the positions of those rows in the trial table.
    """
    fits = list(fits)
    rows = np.flatnonzero(np.logical_and.reduce([fit.scored for fit in fits]))
    return pd.DataFrame({f.spec.label: -f.heldout_log_probabilities[rows] for f in fits}, rows)


def rank_by_losses(people: pd.DataFrame) -> pd.DataFrame:
    """From each participant's summed losses, a row for each learner, best first.

    `behind` is how far its `heldout_nll` is from the best, with a 95% interval (`low`, `high`).
    """
    totals = people.sum().sort_values(kind="stable")
    best = people[totals.index[0]]
    rows = [(label, total, *lead(best, people[label])) for label, total in totals.items()]
    return pd.DataFrame(rows, columns=["learner", "heldout_nll", "behind", "low", "high"])


def lead(better: pd.Series, worse: pd.Series) -> tuple[float, float, float]:
    """The log-likelihood gained, from each participant's two losses, with its 95% interval."""
    gains = worse - better
    margin = stdtrit(len(gains) - 1, 0.975) * gains.std() * np.sqrt(len(gains))
    return gains.sum(), gains.sum() - margin, gains.sum() + margin
