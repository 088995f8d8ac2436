"""One set of parameters for everyone, by maximum likelihood."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from .lattice import Lattice
from .likelihood import CHOOSING, Likelihood
from .optimise import Optimum, minimise

# Levels of the scan for starting values: of each learning parameter, the exponent and the lapse.
SCAN = (13, 8, 6)
STEPWISE_SCAN = 40
MOST_SCANNED = 128
FOLDS = 5
# A climb ends when every slope is below about this much log-likelihood per standard error.
FLAT = 0.001


class Pooled:
    """Pooled fits of one likelihood to any subset of its participants."""

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood = likelihood
        self.bounds = likelihood.bounds
        self.counted = np.diff(likelihood.edges) > 0
        levels = likelihood.levels(self.bounds, SCAN)
        levels |= {n: np.linspace(*self.bounds[n], STEPWISE_SCAN) for n in likelihood.stepwise}
        self.lattice = Lattice.of(levels, likelihood.learning, most=MOST_SCANNED)
        self.smooth = [name for name in self.bounds if name not in likelihood.stepwise]
        self.shared = {
            name: float(np.clip(parameter.link(parameter.default), *self.bounds[name]))
            for name, parameter in likelihood.free.items()
            if name not in levels
        }

    @cached_property
    def scan(self) -> np.ndarray:
        """Each participant's log-likelihood on a coarse grid that spans the bounds."""
        return self.likelihood.grid(self.lattice, self.shared)

    def starts(self, people: np.ndarray) -> list[dict[str, float]]:
        """The best nodes of the scan, well apart in the learning parameters."""
        table, levels = self.scan[people].sum(axis=0), self.lattice.levels
        best = np.argsort(-table.max(axis=(1, 2)), kind="stable")
        count = 2 + len(self.lattice.learning)
        if not self.likelihood.stepwise:
            # Separate peaks come first. After them, the best of the other nodes.
            peaks = ~np.tril(self.lattice.adjacent()[np.ix_(best, best)], -1).any(axis=1)
            best, count = np.append(best[peaks], best[~peaks]), max(2, min(peaks.sum(), count))
        starts = []
        for node in best[:count]:
            at = zip(
                CHOOSING, np.unravel_index(table[node].argmax(), table[node].shape), strict=True
            )
            choosing = {name: float(levels[name][level]) for name, level in at if name in levels}
            starts.append(self.shared | self.lattice.point(node) | choosing)
        return starts

    def fit(self, people: np.ndarray, starts: list[dict[str, float]] | None = None) -> Optimum:
        """The best optimum for `people`, on the link scale."""
        fits = [self._climb(people, start) for start in starts or self.starts(people)]
        return min(fits, key=lambda fit: fit.nll)

    def _climb(self, people: np.ndarray, start: dict[str, float]) -> Optimum:
        # Roughly the curvature. Dividing by it makes the first step about the right length.
        scale = 0.05 * np.diff(self.likelihood.edges)[people].sum()

        def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
            nll, gradient = self.nll_and_gradient(start | dict(zip(self.smooth, x, strict=True)))
            return nll[people].sum() / scale, gradient[people].sum(axis=0) / scale

        point = start
        if self.smooth:
            bounds = {name: self.bounds[name] for name in self.smooth}
            x = np.array([start[name] for name in self.smooth])
            enough = FLAT / np.sqrt(scale)
            point = start | minimise(objective, bounds, [x], True, enough).parameters
        limited = [name for name, x in self.likelihood.too_fast(point).items() if x > 0.999]
        at_bound = tuple(
            name
            for name, bounds in self.bounds.items()
            if name in limited or np.abs(np.subtract(bounds, point[name])).min() < 0.001
        )
        nll = float(self.likelihood.nll(point)[people].sum())
        return Optimum({name: point[name] for name in self.bounds}, nll, at_bound)

    def nll_and_gradient(
        self, point: dict[str, float], step: float = 1e-7
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each participant's negative log-likelihood, and its gradient in the smooth parameters."""

        def nll(at: dict[str, float], leads: np.ndarray | None) -> np.ndarray:
            # Beyond the stable limit the likelihood is flat. A penalty leads the search back.
            excess = np.log(max([1.0, *map(float, self.likelihood.too_fast(at).values())]))
            return self.likelihood.nll(at, leads) + excess**2

        leads = self.likelihood.leads(point)
        here = nll(point, leads)
        gradient = np.empty((len(here), len(self.smooth)))
        for column, name in enumerate(self.smooth):
            reusable = leads if name in CHOOSING else None
            gradient[:, column] = (nll(point | {name: point[name] + step}, reusable) - here) / step
        return here, gradient

    def uncertainty(self, best: Optimum) -> "Uncertainty":
        """The curvature at `best`, in the smooth parameters that are not at a bound."""
        point, step = best.parameters, 0.02
        inner = [i for i, name in enumerate(self.smooth) if name not in best.at_bound]
        names = [self.smooth[i] for i in inner]

        def gradient(name: str, shift: float) -> np.ndarray:
            return self.nll_and_gradient(point | {name: point[name] + shift})[1].sum(axis=0)[inner]

        curvature = [(gradient(n, step) - gradient(n, -step)) / (2 * step) for n in names]
        covariance = covariance_for(np.reshape(curvature, (len(names), len(names))))
        return Uncertainty(
            names, covariance, self.nll_and_gradient(point)[1][self.counted][:, inner]
        )

    def folds(
        self, best: Optimum, around: "Uncertainty"
    ) -> tuple[np.ndarray, list[dict[str, float]]]:
        """Each participant's fold, and for each fold the parameters fitted to all the others."""
        people = self.counted.sum()
        fold = (np.cumsum(self.counted) - 1) % min(FOLDS, people)
        fits, near_best = [], self.lattice.adjacent()[self._best_node(self.counted)]
        for number in range(fold.max() + 1 if people > 1 else 0):
            others = self.counted & (fold != number)
            # A climb may start near the full fit, but must not be told by it which peak to climb.
            same_peak = near_best[self._best_node(others)] and not self.likelihood.stepwise
            starts = [self._newton_steps(others, best.parameters, around)] if same_peak else None
            fits.append(self.fit(others, starts).parameters)
        return fold, fits

    def _best_node(self, people: np.ndarray) -> int:
        return int(self.scan[people].sum(axis=0).max(axis=(1, 2)).argmax())

    def _newton_steps(
        self, people: np.ndarray, point: dict[str, float], around: "Uncertainty"
    ) -> dict[str, float]:
        """A few steps with the curvature of the full fit, which save most of a climb."""
        inner = [self.smooth.index(name) for name in around.names]
        covariance = around.covariance * self.counted.sum() / people.sum()
        gradient = around.scores[people[self.counted]].sum(axis=0)
        for remaining in (2, 1, 0):
            steps = covariance @ gradient
            if np.abs(steps).max(initial=0) > 0.5:
                break
            point = point | {
                name: float(np.clip(point[name] - step, *self.bounds[name]))
                for name, step in zip(around.names, steps, strict=True)
            }
            if remaining:
                gradient = self.nll_and_gradient(point)[1][people].sum(axis=0)[inner]
        return point


class Uncertainty(NamedTuple):
    """Some parameters, the inverse of their Hessian, and each participant's gradient in them."""

    names: list[str]
    covariance: np.ndarray
    scores: np.ndarray

    def margins(self) -> dict[str, float]:
        """Half the width of each 95% Wald interval, on the link scale.

        A participant's choices are not independent when people differ, so the variance is the
        larger of the usual one and the sandwich estimate clustered by participant.
        """
        freedom = len(self.scores) - 1
        usual = ndtri(0.975) * np.sqrt(np.diag(self.covariance))
        sandwich = ((self.scores @ self.covariance) ** 2).sum(axis=0)
        robust = stdtrit(freedom, 0.975) * np.sqrt(sandwich * (1 + 1 / freedom)) if freedom else 0
        return dict(zip(self.names, np.maximum(usual, robust).tolist(), strict=True))


def covariance_for(curvature: np.ndarray) -> np.ndarray:
    """The covariance for a Hessian. A flat direction gets a very large variance."""
    sizes, directions = np.linalg.eigh((curvature + curvature.T) / 2)
    return directions / np.maximum(sizes, 1e-6) @ directions.T
