"""The likelihood of a population's means and SDs, with each participant integrated out."""

from functools import reduce

import numpy as np
from scipy.special import ndtr

from .lattice import Lattice
from .optimise import minimise
from .pooled import covariance_for

MOST_SD = 3.0
# A standard error above this, on the link scale, leaves a parameter anywhere within its bounds.
MOST_ERROR = 5.0

# Each parameter's mean and SD, on its link scale.
Moments = dict[str, tuple[float, float]]


def level_masses(levels: np.ndarray, mean: float, sd: float) -> np.ndarray:
    """Three rows: the normal probability nearest each level, and its slopes in mean and SD."""
    z = ((levels[1:] + levels[:-1]) / 2 - mean) / sd
    slope = -np.exp(-(z**2) / 2) / (sd * np.sqrt(2 * np.pi))
    mass = np.diff(ndtr(z), prepend=0, append=1) + 1e-14
    return np.vstack([mass, np.diff([slope, z * slope], prepend=0, append=0)])


class Marginal:
    """The marginal likelihood of any means and SDs, from participants' likelihoods on one grid."""

    def __init__(self, lattice: Lattice, logs: np.ndarray) -> None:
        self.lattice = lattice
        peaks = logs.max(axis=(1, 2, 3), keepdims=True)
        table = np.subtract(logs, peaks, order="C").reshape(len(logs), -1)
        self.table = np.exp(np.maximum(table, -300, out=table), out=table)
        self.peaks = peaks.ravel()
        self.bounds = {}
        for name, x in lattice.levels.items():
            self.bounds[f"mean {name}"] = (x[0], x[-1])
            # A grid cannot tell an SD from 0 once it is well below one step.
            self.bounds[f"sd {name}"] = (0.4 * (x[1] - x[0]), MOST_SD)
        # For each parameter, its level in each column of the table.
        choosing = [name for name in lattice.levels if name not in lattice.learning]
        shape = len(lattice.nodes), *(len(lattice.levels[name]) for name in choosing)
        self.node, *others = np.indices(shape).reshape(len(shape), -1)
        self.level = dict(zip(lattice.levels, [*lattice.nodes[self.node].T, *others], strict=True))

    def _prior(self, moments: Moments) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The share of people in each column of the table, and each parameter's `level_masses`."""
        masses = {name: level_masses(x, *moments[name]) for name, x in self.lattice.levels.items()}
        each = (mass[0][self.level[name]] for name, mass in masses.items())
        prior = reduce(np.multiply, each, self.lattice.stands_for[self.node])
        return prior / prior.sum(), masses

    def nll(self, moments: Moments) -> tuple[float, np.ndarray]:
        """The negative log marginal likelihood, and its gradient in each mean and SD."""
        prior, masses = self._prior(moments)
        each = self.table @ prior
        # How many more people each column has, given their choices, than the prior would put there.
        surplus = ((1 / each) @ self.table - len(each)) * prior
        gradient = [
            -(mass[1:] / mass[0]) @ np.bincount(self.level[name], surplus, mass.shape[1])
            for name, mass in masses.items()
        ]
        return -float(np.log(each).sum()) - self.peaks.sum(), np.ravel(gradient)

    def _moments(self, x: np.ndarray) -> Moments:
        return {name: (float(x[2 * i]), float(x[2 * i + 1])) for i, name in enumerate(self.level)}

    def fit(self, starts: list[Moments]) -> Moments:
        """The means and SDs of greatest marginal likelihood."""
        if not self.level:
            return {}
        flat = [np.ravel(list(start.values())) for start in starts]
        best = minimise(lambda x: self.nll(self._moments(x)), self.bounds, flat, gradient=True)
        return self._moments(np.array(list(best.parameters.values())))

    def errors(self, moments: Moments) -> Moments:
        """Standard errors from the curvature, and NaN at a bound or in a flat direction."""
        x, step = np.ravel(list(moments.values())), 0.02
        limits = np.reshape(list(self.bounds.values()), (-1, 2))
        inner = np.abs(limits - x[:, None]).min(axis=1) > 1e-4
        # An SD near 0 makes the likelihood wobble between nodes, so look at least a step away.
        steps = np.maximum(step, np.ravel([limits[1::2, 0] * 2.5, limits[1::2, 0] / 2], "F"))
        steps[1::2] = np.minimum(steps[1::2], x[1::2] / 2)
        slopes = [
            self.nll(self._moments(x + shift))[1] - self.nll(self._moments(x - shift))[1]
            for shift in np.diag(steps)
        ]
        curvature = np.reshape(slopes, (len(x), len(x))) / (2 * steps[:, None])
        # A flat direction would swell the other errors too, so its parameter is held fixed.
        while True:
            errors = np.full(len(x), np.nan)
            errors[inner] = np.sqrt(np.diag(covariance_for(curvature[np.ix_(inner, inner)])))
            if not (errors > MOST_ERROR).any():
                return self._moments(errors)
            inner[np.nanargmax(errors)] = False

    def log_likelihoods(self, moments: Moments) -> np.ndarray:
        """Each participant's log marginal likelihood."""
        return np.log(self.table @ self._prior(moments)[0]) + self.peaks

    def posterior_means(self, moments: Moments) -> dict[str, np.ndarray]:
        """Each participant's estimates, shrunk towards the population's means."""
        prior = self._prior(moments)[0]
        each = self.table @ prior
        return {
            name: self.table @ (prior * x[self.level[name]]) / each
            for name, x in self.lattice.levels.items()
        }

    def effective_nodes(self, moments: Moments) -> float:
        """Kish's effective number of learning nodes in the median participant's integral."""
        prior = self._prior(moments)[0].reshape(len(self.lattice.nodes), -1)
        shares = np.einsum("pnc,nc->pn", self.table.reshape(-1, *prior.shape), prior)
        shares /= shares.sum(axis=1, keepdims=True)
        return float(np.median(1 / (shares**2).sum(axis=1)))
