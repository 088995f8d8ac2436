"""From a likelihood to estimates: the starts, the search and the verdict."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from .family import Estimate, Likelihood
from .search import Point, search

# A standard deviation below this, in the search's coordinates, is zero.
ZERO = 1e-3
# No search starts nearer to zero than this, and one that ends nearer may be on a saddle.
SMALL = 0.1


def one_thread() -> Any:
    """A context in which BLAS keeps to one thread, so that no digit depends on the core count."""
    return _libraries().limit(limits=1, user_api="blas")


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def estimate(
    likelihood: Likelihood, size: int, start: np.ndarray | None, standard_errors: bool
) -> Estimate:
    """Maximise a likelihood of `size` parameters, from `start` or else from the data alone."""

    def steps(x: np.ndarray) -> np.ndarray:
        measured = standard_errors | (likelihood.is_theta & (np.abs(x) < SMALL))
        return measured * likelihood.steps(x)

    nothing = np.full(size, np.nan)
    if obstacle := likelihood.obstacle():
        return Estimate(nothing, failure=obstacle, hopeless=True)
    for x in _starts(likelihood, start):
        point = Point(x, *likelihood(x))
        if not np.isfinite(point.value):
            continue
        try:
            best = search(likelihood, point, likelihood.rough_hessian, steps, likelihood.close)
        except np.linalg.LinAlgError:
            continue
        if best.found:
            best.x[likelihood.is_theta & (np.abs(best.x) < ZERO)] = 0
            result = likelihood.conclude(best)
            if standard_errors and not result.failure:
                return result
            return replace(result, hessian=None, covariance_slopes=None)
    return Estimate(nothing, failure=likelihood.why_lost() or "no maximum was found from any start")


def _starts(likelihood: Likelihood, given: np.ndarray | None) -> Iterator[np.ndarray]:
    """The given parameters, kept clear of zero variances; then the likelihood's own starts."""
    if given is not None:
        x, is_sd = likelihood.coordinates(given), likelihood.is_theta.copy()
        is_sd[likelihood.is_theta] = np.equal(*likelihood.design.theta_places)
        yield np.where(is_sd & (np.abs(x) < SMALL), np.copysign(SMALL, x), x)
    yield from likelihood.starts()
