"""How well a fit knows its own standard errors: what turns a z test into a t test."""

from dataclasses import dataclass

import numpy as np

from .design import Design
from .family import Estimate, Modes
from .working_model import WorkingModel

# Satterthwaite's degrees of freedom are too many just when a variance with few levels comes out
# low. So they are taken where the variances have had REML's correction this many times.
# In simulations, 1 left effects between 6 items too bold, and 3 to 6 did about equally well.
CAUTION = 4
# Information below this, for each random effect, is rounding error.
NO_INFORMATION = 1e-14


@dataclass(frozen=True)
class Uncertainty:
    """Covariance matrices of a fit's coefficients, for its tests.

    Attributes
    ----------
    covariance
        What tests divide by. It is unbiased rather than positive: see `significance.py`.
    reference, errors
        For degrees of freedom: a covariance matrix, and how far it moves for an error of one
        standard error in each of some independent combinations of the variances.
    most_df
        A limit, for effects that depend on no variance.
    linear
        Whether the model is linear, where an F test that is exact may have a p below Wald's.
    """

    covariance: np.ndarray
    reference: np.ndarray
    errors: np.ndarray
    most_df: float = np.inf
    linear: bool = False


def satterthwaite(
    covariance: np.ndarray, jacobian: np.ndarray, hessian: np.ndarray, slopes: np.ndarray
) -> Uncertainty:
    """A linear model's, from the observed information, as in lmerTest (Kuznetsova et al. 2017)."""
    fixed = slopes.shape[1]
    whiten = np.linalg.inv(np.linalg.cholesky(hessian[fixed:, fixed:]))
    listed = jacobian[:, :fixed]
    errors = listed @ _combine(whiten, slopes) @ listed.T
    return Uncertainty(covariance, covariance, errors, linear=True)


def corrected(
    design: Design, result: Estimate, jacobian: np.ndarray, modes: Modes, responses: float
) -> Uncertainty:
    """Any other model's: Kenward and Roger's (1997) method, on its working linear model.

    Maximum likelihood takes variances too small. One scoring step of REML mends that, and in a
    balanced design it gives the mean squares of an analysis of variance. Like those, it may pass
    below a variance of zero, which is what keeps the test's size when variances are small.
    """
    working = WorkingModel(design, result.parameters, modes)
    amounts, axes = np.linalg.eigh(working.information)
    least = NO_INFORMATION * design.layout.unknowns
    known, whiten = amounts > least, (axes / np.sqrt(np.maximum(amounts, least))).T
    spread = whiten[known].T @ whiten[known]
    steps = np.array([working.score, CAUTION * working.restriction]) @ spread
    covariance, reference = working.covariance + _combine(steps, working.slopes)
    covariance += 2 * working.inflation(spread)

    # A variance's error grows with it, by the same share as its mean square.
    first, second = design.theta_places
    share = (working.restriction / np.maximum(working.expected, least**0.5))[first == second]
    growth = np.sqrt(1 + CAUTION * share)
    whiten[known] *= growth[first] * growth[second]
    errors = _combine(whiten, working.slopes)

    listed, rest = jacobian[:, : len(design.names)], _from_extras(design, result, jacobian)
    return Uncertainty(
        listed @ covariance @ listed.T + rest,
        listed @ reference @ listed.T + rest,
        listed @ errors @ listed.T,
        max(responses - len(jacobian), 1),
    )


def _from_extras(design: Design, result: Estimate, jacobian: np.ndarray) -> np.ndarray | float:
    """The coefficients' covariance that is due to the family's extras, such as thresholds' gaps."""
    first = len(design.names) + len(design.theta_places[0])
    if first == len(result.parameters) or result.hessian is None:
        return 0.0
    with_extras = np.linalg.inv(result.hessian)[:, first:]
    shared = jacobian @ with_extras
    return shared @ np.linalg.solve(with_extras[first:], shared.T)


def _combine(weights: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """A weighted sum of `matrices` for each row of `weights`."""
    return (weights @ matrices.reshape(len(matrices), -1)).reshape(-1, *matrices.shape[1:])
