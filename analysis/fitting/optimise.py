"""Maximum likelihood within bounds, from several starts."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize


@dataclass(frozen=True)
class Optimum:
    """The best parameters found, their negative log-likelihood, and those that ended at a bound."""

    parameters: dict[str, float]
    nll: float
    at_bound: tuple[str, ...]

    @property
    def aic(self) -> float:
        return 2 * self.nll + 2 * len(self.parameters)

    def bic(self, observations: int) -> float:
        return 2 * self.nll + len(self.parameters) * float(np.log(observations))


def minimise(
    nll: Callable[[np.ndarray], float] | Callable[[np.ndarray], tuple[float, np.ndarray]],
    bounds: Mapping[str, tuple[float, float]],
    starts: Iterable[np.ndarray],
    gradient: bool = False,
    enough: float = 1e-5,
) -> Optimum:
    """Run L-BFGS-B from each start and keep the best. With `gradient`, `nll` returns that too.

    A run also stops once no slope is steeper than `enough`.
    """
    limits = np.array(list(bounds.values()))
    runs = [
        minimize(nll, x, jac=gradient, bounds=limits, method="L-BFGS-B", options={"gtol": enough})
        for x in starts
    ]
    best = min(runs, key=lambda run: run.fun)
    touches = np.isclose(best.x[:, None], limits, rtol=0, atol=1e-4).sum(axis=1)
    return Optimum(
        parameters=dict(zip(bounds, best.x.tolist(), strict=True)),
        nll=float(best.fun),
        at_bound=tuple(name for name, touch in zip(bounds, touches, strict=True) if touch),
    )


def covariance_for(curvature: np.ndarray) -> np.ndarray:
    """The covariance for a Hessian. A flat direction gets a very large variance."""
    sizes, directions = np.linalg.eigh((curvature + curvature.T) / 2)
    return directions / np.maximum(sizes, 1e-6) @ directions.T
