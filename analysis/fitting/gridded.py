"""Participants integrated out on one grid, for a learner with at most one parameter of learning.

A grid needs no assumption about the likelihood's shape: it may be flat, skewed or a ridge. It
follows the distribution, so that its step stays small beside each SD.
"""

from functools import reduce

import numpy as np
from scipy.special import ndtr

from . import grid
from .likelihood import Likelihood
from .marginal import MOST_SD, Marginal, Moments

# Levels of the learning parameter, the exponent and the lapse. The rough grid is for searching.
FINE = (21, 17, 13)
ROUGH = (11, 9, 7)
# A grid reaches this many SDs either side of the mean, and at least this far on the link scale.
REACH, LEAST_REACH = 3.5, 0.5
MOST_ROUNDS = 5

Levels = dict[str, np.ndarray]


class Gridded(Marginal):
    """`logs` holds each participant's log-likelihood at every combination of the `levels`."""

    def __init__(self, likelihood: Likelihood, levels: Levels, logs: np.ndarray) -> None:
        self.likelihood, self.levels, self.names = likelihood, levels, list(levels)
        peaks = logs.max(axis=(1, 2, 3), keepdims=True)
        table = np.subtract(logs, peaks, order="C").reshape(len(logs), -1)
        self.table = np.exp(np.maximum(table, -300, out=table), out=table)
        self.peaks = peaks.ravel()
        limits = []
        for name, x in levels.items():
            # A grid cannot tell an SD from 0 once it is well below one step.
            limits += [(x[0], x[-1]), (0.4 * (x[1] - x[0]), MOST_SD * likelihood.units[name])]
        self.limits = np.reshape(limits, (-1, 2))
        # For each parameter, its level in each column of the table.
        each = np.indices([len(x) for x in levels.values()]).reshape(-1, self.table.shape[1])
        self.level = dict(zip(levels, each, strict=True))

    @classmethod
    def on(cls, likelihood: Likelihood, levels: Levels, shared: dict[str, float]) -> "Gridded":
        nodes = [shared | {name: x} for name in likelihood.learning for x in levels[name]]
        return cls(likelihood, levels, grid.log_likelihoods(likelihood, nodes or [shared], levels))

    def given(self, shared: dict[str, float]) -> "Gridded":
        return self.on(self.likelihood, self.levels, shared)

    def _prior(self, moments: Moments) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The share of people in each column of the table, and each parameter's `_masses`."""
        masses = {name: _masses(x, *moments[name]) for name, x in self.levels.items()}
        prior = reduce(np.outer, (mass[0] for mass in masses.values()), np.ones(1)).ravel()
        return prior / prior.sum(), masses

    def nll(self, moments: Moments) -> tuple[float, np.ndarray]:
        prior, masses = self._prior(moments)
        each = self.table @ prior
        # How many more people each column has, given their choices, than the prior would put there.
        surplus = ((1 / each) @ self.table - len(each)) * prior
        gradient = [
            -(mass[1:] / mass[0]) @ np.bincount(self.level[name], surplus, mass.shape[1])
            for name, mass in masses.items()
        ]
        return -float(np.log(each).sum() + self.peaks.sum()), np.ravel(gradient)

    def curvature(self, moments: Moments) -> np.ndarray:
        # An SD near 0 makes the likelihood wobble between nodes, so look at least a step away.
        x, least_sds = self.flat(moments), self.limits[1::2, 0]
        steps = np.maximum(0.02, np.ravel([least_sds * 2.5, least_sds / 2], "F"))
        steps[1::2] = np.minimum(steps[1::2], x[1::2] / 2)
        slopes = [
            self.nll(self.moments_at(x + shift))[1] - self.nll(self.moments_at(x - shift))[1]
            for shift in np.diag(steps)
        ]
        return np.reshape(slopes, (len(x), len(x))) / (2 * steps[:, None])

    def log_likelihoods(self, moments: Moments) -> np.ndarray:
        return np.log(self.table @ self._prior(moments)[0]) + self.peaks

    def posterior_means(self, moments: Moments) -> dict[str, np.ndarray]:
        prior = self._prior(moments)[0]
        each = self.table @ prior
        return {n: self.table @ (prior * x[self.level[n]]) / each for n, x in self.levels.items()}


def fit_on_grid(
    likelihood: Likelihood, moments: Moments, shared: dict[str, float], rough: bool = False
) -> tuple[Gridded, Moments]:
    """Lay a grid over the distribution and fit it again, until the grid suits the result."""
    rounds, counts = 0, ROUGH if rough else FINE
    while True:
        marginal = Gridded.on(likelihood, _levels(likelihood, moments, counts), shared)
        moments, rounds = marginal.fit([moments]), rounds + 1
        wanted = _levels(likelihood, moments, counts)
        suits = (
            max(x[0] - wanted[name][0], wanted[name][-1] - x[-1]) <= 0.08 * np.ptp(x)
            and np.ptp(x) <= 1.5 * np.ptp(wanted[name])
            for name, x in marginal.levels.items()
        )
        if all(suits) or rounds == MOST_ROUNDS:
            return marginal, moments


def _levels(likelihood: Likelihood, moments: Moments, counts: tuple[int, int, int]) -> Levels:
    ranges = {}
    for name, (mean, sd) in moments.items():
        reach = max(REACH * sd, LEAST_REACH * likelihood.units[name])
        ranges[name] = tuple(np.clip([mean - reach, mean + reach], *likelihood.bounds[name]))
    return likelihood.levels(ranges, counts)


def _masses(levels: np.ndarray, mean: float, sd: float) -> np.ndarray:
    """Three rows: the normal probability nearest each level, and its slopes in mean and SD."""
    z = ((levels[1:] + levels[:-1]) / 2 - mean) / sd
    slope = -np.exp(-(z**2) / 2) / (sd * np.sqrt(2 * np.pi))
    mass = np.diff(ndtr(z), prepend=0, append=1) + 1e-14
    return np.vstack([mass, np.diff([slope, z * slope], prepend=0, append=0)])
