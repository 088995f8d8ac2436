"""The likelihood of a population's means and SDs, with each participant integrated out."""

from abc import ABC, abstractmethod

import numpy as np

from .optimise import covariance_for, minimise

MOST_SD = 3.0
# A standard error above this, on the link scale, leaves a parameter anywhere within its bounds.
MOST_ERROR = 5.0

# Each parameter's mean and SD, on its link scale.
Moments = dict[str, tuple[float, float]]


class Marginal(ABC):
    """The marginal likelihood of any means and SDs, from each participant's likelihood at points.

    Attributes
    ----------
    names
        The parameters in which people differ.
    limits
        The least and greatest value of the first one's mean, then of its SD, and so on.
    """

    names: list[str]
    limits: np.ndarray

    @abstractmethod
    def nll(self, moments: Moments) -> tuple[float, np.ndarray]:
        """The negative log marginal likelihood, and its gradient in each mean and SD."""

    @abstractmethod
    def log_likelihoods(self, moments: Moments) -> np.ndarray:
        """Each participant's log marginal likelihood."""

    @abstractmethod
    def posterior_means(self, moments: Moments) -> dict[str, np.ndarray]:
        """Each participant's estimates, shrunk towards the population's means."""

    @abstractmethod
    def curvature(self, moments: Moments) -> np.ndarray:
        """The Hessian of `nll`."""

    def flat(self, moments: Moments) -> np.ndarray:
        """The first mean, its SD, the second mean, and so on."""
        return np.ravel([moments[name] for name in self.names])

    def moments_at(self, x: np.ndarray) -> Moments:
        return {name: (float(x[2 * i]), float(x[2 * i + 1])) for i, name in enumerate(self.names)}

    def fit(self, starts: list[Moments], enough: float = 1e-5) -> Moments:
        """The means and SDs of greatest marginal likelihood."""
        if not self.names:
            return {}
        bounds = {str(n): (low, high) for n, (low, high) in enumerate(self.limits)}
        best = minimise(
            lambda x: self.nll(self.moments_at(x)), bounds, map(self.flat, starts), True, enough
        )
        return self.moments_at(np.array(list(best.parameters.values())))

    def errors(self, moments: Moments) -> Moments:
        """Standard errors from the curvature, and NaN at a bound or in a flat direction."""
        x, curvature = self.flat(moments), self.curvature(moments)
        inner = np.abs(self.limits - x[:, None]).min(axis=1) > 1e-4
        most = MOST_ERROR * np.repeat(self.limits[1::2, 1], 2) / MOST_SD
        # A flat direction would swell the other errors too, so its parameter is held fixed.
        while True:
            errors = np.full(len(x), np.nan)
            errors[inner] = np.sqrt(np.diag(covariance_for(curvature[np.ix_(inner, inner)])))
            if not (errors > most).any():
                return self.moments_at(errors)
            inner[np.nanargmax(errors / most)] = False
