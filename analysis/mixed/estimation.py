"""From a design and a response to estimates: the estimator, the starts and the verdict."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.special import gammaln
from threadpoolctl import ThreadpoolController

from ...model.errors import InputError
from .design import Design
from .laplace import Laplace
from .search import Minimum, Point, search
from .separation import fit_fixed, jeffreys, separated_patterns

ESTIMATORS = ("auto", "ml", "penalised")
# A standard deviation below this, in log-odds for standardised columns, is zero.
ZERO = 1e-3
# No search starts nearer to zero than this, and one that ends nearer may be on a saddle.
SMALL = 0.1
# Above this one, the approximation has run away on groups that are all right or all wrong.
RUNAWAY = 15.0


@dataclass(frozen=True)
class Estimate:
    """The numbers of a fit, for the standardised columns. `failure` says why they are no answer."""

    parameters: np.ndarray
    hessian: np.ndarray | None
    llf: float
    penalised: bool
    separated: np.ndarray  # by pattern; see separated_patterns
    failure: str = ""


def one_thread() -> Any:
    """A context in which BLAS keeps to one thread, so that no digit depends on the core count."""
    return _libraries().limit(limits=1, user_api="blas")


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def count_successes(design: Design, response: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Each cell's successes and total, and the rows' summed log binomial coefficients."""
    if response.shape != design.usable.shape:
        raise InputError(
            f"The response has {response.size:,} values, for {design.usable.size:,} rows of data."
        )
    response = response[design.usable]
    answered = ~np.isnan(response)
    successes = np.where(answered, response, 0)
    totals = answered if design.row_totals is None else answered * design.row_totals[design.usable]
    if ((successes < 0) | (successes > totals) | (successes != successes.round())).any():
        raise InputError("Each response must be NaN, or a whole number from 0 to its row's total.")
    constant = 0.0
    if design.row_totals is not None:
        ways = gammaln(totals + 1) - gammaln(successes + 1) - gammaln(totals - successes + 1)
        constant = ways.sum()
    return design.by_cell(successes), design.by_cell(totals), constant


def estimate(
    design: Design,
    response: np.ndarray,
    estimator: str,
    start: np.ndarray | None = None,
    standard_errors: bool = True,
) -> Estimate:
    """Maximise the Laplace likelihood, penalised if `estimator` or separation calls for it."""
    if estimator not in ESTIMATORS:
        raise InputError(f"The estimator must be auto, ml or penalised, not {estimator!r}.")
    successes, totals, constant = count_successes(design, response)
    x, hits, tries = design.x, design.by_pattern(successes), design.by_pattern(totals)
    with one_thread(), np.errstate(all="ignore"):
        separated = separated_patterns(x, hits, tries)
        penalised = estimator == "penalised" or (estimator == "auto" and bool(separated.any()))
        nothing = np.full(len(design.names) + len(design.theta_places[0]), np.nan)
        if hits.sum() in (0, tries.sum()):
            return Estimate(nothing, None, np.nan, penalised, separated, "the response is constant")
        if not tries.all() and np.linalg.matrix_rank(x[tries > 0], tol=1e-9) < x.shape[1]:
            failure = "some combination of levels has no responses"
            return Estimate(nothing, None, np.nan, penalised, separated, failure)

        laplace = Laplace(design, successes, totals)

        def with_penalty(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = laplace(parameters)
            penalty, slope = jeffreys(x, tries, parameters[: len(design.names)])
            gradient[: len(slope)] += slope
            return value + penalty, gradient

        def probed(parameters: np.ndarray) -> np.ndarray:
            is_theta = np.arange(len(parameters)) >= len(design.names)
            return standard_errors | (is_theta & (np.abs(parameters) < SMALL))

        objective = with_penalty if penalised else laplace
        best = Minimum(nothing, np.inf, nothing, False)
        for parameters in _starts(design, hits, tries, start):
            point = Point(parameters, *objective(parameters))
            try:
                if np.isfinite(point.value):
                    best = search(objective, point, laplace.rough_hessian, probed)
            except np.linalg.LinAlgError:
                continue
            if best.found:
                break
        if not best.found:
            failure = "no maximum was found from any start"
            return Estimate(best.x, None, np.nan, penalised, separated, failure)
        parameters = best.x.copy()
        beta, theta = np.split(parameters, [len(design.names)])
        theta[np.abs(theta) < ZERO] = 0
        llf = float(constant - best.value + (jeffreys(x, tries, beta)[0] if penalised else 0))
    failure = _runaway(design, parameters)
    if separated.any() and not penalised:
        failure = "maximum likelihood has no finite answer under separation"
    hessian = best.hessian if standard_errors and not failure else None
    return Estimate(parameters, hessian, llf, penalised, separated, failure)


def _runaway(design: Design, parameters: np.ndarray) -> str:
    _, root = design.unpack(parameters)
    for component in design.components:
        if np.linalg.norm(root[component.rows]) > RUNAWAY:
            return (
                f"the random effects by {component.group} predict the responses almost perfectly, "
                "so their variance cannot be estimated; try fewer random slopes, or the penalised "
                "estimator"
            )
    return ""


def _starts(
    design: Design, hits: np.ndarray, tries: np.ndarray, given: np.ndarray | None
) -> Iterator[np.ndarray]:
    """The given parameters, kept clear of zero variances; then starts from the data alone."""
    diagonal = np.equal(*design.theta_places)
    if given is not None:
        beta, theta = np.split(given, [len(design.names)])
        theta = np.where(diagonal & (np.abs(theta) < SMALL), np.copysign(SMALL, theta), theta)
        yield np.concatenate([beta, theta])
    # Half a success and half a failure for each coefficient keep these estimates finite.
    extra = (tries > 0) * len(design.names) / np.count_nonzero(tries)
    beta, _ = fit_fixed(design.x, hits + extra / 2, tries + extra, tolerance=1.0)
    for sd in (0.6, 0.2, 2.0):
        # Random effects flatten the average curve, so the conditional slopes are steeper.
        steeper = np.sqrt(1 + 0.35 * sd**2 * diagonal.sum())
        yield np.concatenate([beta * steeper, sd * diagonal])
