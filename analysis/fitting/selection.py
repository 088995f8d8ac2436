"""Random-effects model selection: how common is each learner, if people may follow different ones?

The variational method of Stephan et al. (2009), with the omnibus risk and protected exceedance of
Rigoux et al. (2014). The prior on frequencies is Dirichlet, with a count of 1/K for each of K.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.integrate import quad
from scipy.special import digamma, entr, expit, gammainc, gammaincinv, gammaln, logsumexp, softmax

from ...model.errors import InputError
from .fit import LearnerFit

SETTLED, MOST_STEPS = 1e-9, 100_000


@dataclass(frozen=True)
class Selection:
    """Which learners people follow.

    Attributes
    ----------
    table
        For each `learner`, commonest first: its expected `frequency` among people, the probability
        that it is the commonest (`exceedance`), the same allowing that all may be equally common
        (`protected_exceedance`), and the number of people whose evidence is `best_for` it.
    omnibus_risk
        The probability that all the learners are equally common.
    people
        For each `participant` and `learner`: the `log_evidence`, whether it is that person's
        `best`, and the `probability` that they follow it, given the frequencies.
    """

    table: pd.DataFrame
    omnibus_risk: float
    people: pd.DataFrame


def select_learners(fits: Iterable[LearnerFit]) -> Selection | None:
    """Select on each person's `log_evidence`.

    None unless there are two people and two learners, and the same trials scored every fit.
    """
    fits = list(fits)
    if len(fits) < 2 or any((fit.scored != fits[0].scored).any() for fit in fits):
        return None
    evidence = pd.DataFrame({fit.spec.label: fit.log_evidence for fit in fits})
    return select_by_evidence(evidence) if len(evidence) > 1 else None


def select_by_evidence(evidence: pd.DataFrame, prior_count: float | None = None) -> Selection:
    """Select on log evidence, with a row for each participant and a column for each learner."""
    logs = evidence.to_numpy(float)
    if not (logs.size and np.isfinite(logs).all()):
        raise InputError("evidence must hold a finite number for each participant and learner.")
    learners = logs.shape[1]
    prior = np.full(learners, prior_count or 1 / learners)
    counts, follows = _posterior(logs, prior)
    differ = (follows * logs + entr(follows)).sum() + _log_beta(counts) - _log_beta(prior)
    alike = np.sum(logsumexp(logs, axis=1, b=1 / learners))
    risk, exceedance = float(expit(alike - differ)), _exceedance(counts)
    best = np.arange(learners) == logs.argmax(axis=1)[:, None]
    table = pd.DataFrame(
        {
            "learner": evidence.columns,
            "frequency": counts / counts.sum(),
            "exceedance": exceedance,
            "protected_exceedance": exceedance * (1 - risk) + risk / learners,
            "best_for": best.sum(axis=0),
        }
    )
    people = pd.DataFrame(
        {"log_evidence": logs.ravel(), "best": best.ravel(), "probability": follows.ravel()},
        pd.MultiIndex.from_product(
            [evidence.index, evidence.columns], names=["participant", "learner"]
        ),
    )
    ordered = table.sort_values("frequency", ascending=False, kind="stable", ignore_index=True)
    return Selection(ordered, risk, people.reset_index())


def _posterior(logs: np.ndarray, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Dirichlet's counts, and the probability that each person follows each learner."""
    counts, follows = prior, softmax(logs, axis=1)
    for _ in range(MOST_STEPS):
        before, counts = counts, prior + follows.sum(axis=0)
        if np.abs(counts - before).max() < SETTLED:
            break
        follows = softmax(logs + digamma(counts), axis=1)
    return counts, follows


def _exceedance(counts: np.ndarray) -> np.ndarray:
    """A Dirichlet's shares are independent gamma variables over their sum. Which is greatest?"""

    def others_below(quantile: float, k: int) -> float:
        return gammainc(np.delete(counts, k), gammaincinv(counts[k], quantile)).prod()

    # An outsider wins only in its own far tail, which the integral must not step over.
    tail = 1 - np.logspace(-1, -6, 6)
    each = [quad(others_below, 0, 1, (k,), points=tail, limit=200)[0] for k in range(len(counts))]
    return np.array(each) / sum(each)


def _log_beta(counts: np.ndarray) -> float:
    return gammaln(counts).sum() - gammaln(counts.sum())
