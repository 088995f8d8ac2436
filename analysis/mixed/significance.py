"""Every p-value and interval of a fixed effect: t tests of contrasts, and F tests of several.

The small-sample correction can make a standard error smaller as well as larger. No test here is
allowed to be bolder than Wald's, which treats the variances as known.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc, chdtri, fdtrc, fdtri, ndtr, ndtri, stdtr, stdtrit

from ...model.errors import InputError
from .model import FittedModel

CRITICAL_Z = float(ndtri(0.975))
# With fewer degrees of freedom, an effect cannot be told from the random effects, and has no test.
LEAST_DF = 0.1


class Tests(NamedTuple):
    """Arrays with a value for each contrast. `estimate`, `se`, `z` and `p_wald` are lme4's.

    `p` is the two-sided t test on `df` degrees of freedom; `low` and `high` are its 95% interval.
    """

    estimate: np.ndarray
    se: np.ndarray
    z: np.ndarray
    p: np.ndarray
    low: np.ndarray
    high: np.ndarray
    df: np.ndarray
    p_wald: np.ndarray


class JointTest(NamedTuple):
    """An F test on `df_term` and `df` degrees of freedom, and Wald's chi-squared test."""

    F: float
    df_term: int
    df: float
    p: float
    p_wald: float


def t_tests(fit: FittedModel, rows: Any) -> Tests:
    """See `MixedFit.test`."""
    rows, uncertainty = _checked(fit, rows), fit.uncertainty
    estimate = rows @ fit.estimates
    with np.errstate(all="ignore"):  # a contrast of all zeros has no test
        se, errors = np.sqrt(_variances(rows, fit.covariance)), _variances(rows, uncertainty.errors)
        df = 2 * _variances(rows, uncertainty.reference) ** 2 / (errors**2).sum(axis=0)
        df = np.minimum(df, uncertainty.most_df)
        critical = stdtrit(np.where(df < LEAST_DF, np.nan, df), 0.975)
        corrected = np.sqrt(np.maximum(_variances(rows, uncertainty.covariance), 0))
        margin = np.maximum(critical * corrected, CRITICAL_Z * se)
        z, p = estimate / se, 2 * upper_tail(np.abs(estimate), se, margin / critical, df)
    return Tests(estimate, se, z, p, estimate - margin, estimate + margin, df, 2 * ndtr(-np.abs(z)))


def upper_tail(distance: Any, se: Any, corrected_se: Any, df: Any) -> np.ndarray:
    """The one-sided p-value of an estimate that lies `distance` above the value tested."""
    return np.maximum(stdtr(df, -distance / corrected_se), ndtr(-distance / se))


def f_test(fit: FittedModel, rows: Any) -> JointTest:
    """See `MixedFit.joint_test`."""
    rows, uncertainty = _checked(fit, rows), fit.uncertainty
    count = int(np.linalg.matrix_rank(rows))
    if not count or np.isnan(fit.covariance).any():
        return JointTest(np.nan, count, np.nan, np.nan, np.nan)
    # Independent contrasts, each with a standard error of 1.
    variances, axes = np.linalg.eigh(rows @ fit.covariance @ rows.T)
    rows = (axes[:, -count:] / np.sqrt(variances[-count:])).T @ rows
    estimates = rows @ fit.estimates
    chi2 = estimates @ estimates
    p_wald = float(chdtrc(count, chi2))
    df, scale = _hotelling_df(rows, fit)
    if not df >= LEAST_DF:
        return JointTest(np.nan, count, max(df, 0.0), np.nan, p_wald)
    variances, axes = np.linalg.eigh(rows @ uncertainty.covariance @ rows.T)
    statistic = scale * np.sum((estimates @ axes) ** 2 / np.maximum(variances, 1e-12)) / count
    statistic = min(statistic, chi2 * fdtri(count, df, 0.95) / chdtri(count, 0.05))
    p = float(fdtrc(count, df, statistic))
    return JointTest(
        float(statistic), count, df, p if uncertainty.linear else max(p, p_wald), p_wald
    )


def _hotelling_df(rows: np.ndarray, fit: FittedModel) -> tuple[float, float]:
    """Degrees of freedom, and a factor for F, that match its mean and variance to first order.

    They are exact both for an analysis of variance, where the contrasts share one variance, and
    for Hotelling's test, where every variance and covariance of theirs is estimated.
    """
    uncertainty, count = fit.uncertainty, len(rows)
    relative = np.linalg.solve(
        rows @ uncertainty.reference @ rows.T, rows @ uncertainty.errors @ rows.T
    )
    overall = np.sum(relative.trace(axis1=1, axis2=2) ** 2)
    apart = np.sum(relative * relative.mT)
    per_df = (overall + 2 * apart) / (2 * count * (count + 2))
    scale = float(1 - apart / count + 2 * per_df)
    return float(scale / max(per_df, 1 / uncertainty.most_df)), scale


def _variances(rows: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    return (rows @ covariance * rows).sum(axis=-1)


def _checked(fit: FittedModel, rows: Any) -> np.ndarray:
    try:
        matrix = np.array(rows, dtype=float, ndmin=2)
    except (TypeError, ValueError):
        matrix = np.empty((0, 0))
    if matrix.shape[1:] != (len(fit.names),) or not np.isfinite(matrix).all():
        raise InputError(
            f"A contrast is a row of numbers, one for each of: {', '.join(fit.names)}."
        )
    return matrix
