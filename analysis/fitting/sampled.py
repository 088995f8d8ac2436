"""Participants integrated out by importance sampling, for any number of parameters.

One replay tries one point for everyone, each at a point of their own. Points come in rounds. After
each, the population is fitted again, and each person's next points are drawn from a normal
distribution that matches their posterior. Every point counts, weighted by the mixture of all the
distributions so far (adaptive multiple importance sampling: Cornuet et al. 2012).
"""

from copy import copy

import numpy as np
from scipy.special import ndtri

from .laplace import Normal, laplace
from .likelihood import Likelihood
from .marginal import MOST_SD, Marginal, Moments
from .optimise import minimise

# Points in a round, and how many come from the population, to find what a posterior has missed.
ROUND, FROM_POPULATION = 64, 12
LEAST_ROUNDS, MOST_ROUNDS = 4, 16
# Rounds end once the median person's integral rests on this many points.
ENOUGH_POINTS = 100
# Below this SD, in a parameter's units, earlier points would be of no use.
LEAST_SD = 0.1
# A posterior's SDs are widened by this, since a narrow source would miss its tails.
WIDER = 1.15
# How firmly a round holds the population back, against the noise of its points. Late rounds
# hold it more firmly, so that it settles.
CAUTION = 3


class Sampled(Marginal):
    """Each participant's log-likelihood at their own `points`: participants by names by points."""

    def __init__(self, likelihood: Likelihood, shared: dict[str, float]) -> None:
        self.likelihood, self.shared, self.names = likelihood, shared, likelihood.personal
        self.bounds = np.array([likelihood.bounds[name] for name in self.names])
        sds = np.outer([likelihood.units[name] for name in self.names], [LEAST_SD, MOST_SD])
        self.limits = np.hstack([self.bounds, sds]).reshape(-1, 2)
        people = len(likelihood.counts)
        self.points = np.empty((people, len(self.names), 0))
        self.logs, self.mixture = np.empty((people, 0)), np.empty((people, 0))
        self.sources: list[tuple[Normal, int]] = []

    def add(self, source: Normal, z: np.ndarray) -> None:
        """Draw further points from `source`, one for each of the standard normal `z`."""
        points, count = source.draw(z), z.shape[-1]
        self.sources.append((source, count))
        mixture = sum(n * each.density(points) for each, n in self.sources)
        self.mixture = np.hstack([self.mixture + count * source.density(self.points), mixture])
        self.log_mixture = np.log(self.mixture)
        self.points = np.dstack([self.points, points])
        self.logs = np.hstack([self.logs, self._logs_at(points)])
        self.powers = np.hstack([self.points, self.points**2])

    def _logs_at(self, points: np.ndarray) -> np.ndarray:
        within = points.clip(*self.bounds.T[:, :, None]).T
        each = (self.shared | dict(zip(self.names, x, strict=True)) for x in within)
        return -np.transpose([self.likelihood.nll(point) for point in each])

    def given(self, shared: dict[str, float]) -> "Sampled":
        other = copy(self)
        other.shared = shared
        other.logs = other._logs_at(self.points)
        return other

    def _posterior(self, moments: Moments) -> tuple[np.ndarray, np.ndarray]:
        """Each person's log marginal likelihood, and the share of each of their points in it."""
        mean, sd = self.flat(moments).reshape(-1, 2).T
        # A normal log density is linear in the points and their squares.
        logs = np.append(mean / sd**2, -0.5 / sd**2) @ self.powers + self.logs - self.log_mixture
        peaks = logs.max(axis=1, keepdims=True)
        weights = np.exp(np.maximum(logs - peaks, -300))
        sums = weights.sum(axis=1, keepdims=True)
        constant = np.sum(np.log(sd) + (mean / sd) ** 2 / 2)
        return (np.log(sums) + peaks).ravel() - constant, weights / sums

    def log_likelihoods(self, moments: Moments) -> np.ndarray:
        return self._posterior(moments)[0] * (self.likelihood.counts > 0)

    def nll(self, moments: Moments) -> tuple[float, np.ndarray]:
        logs, weights = self._posterior(moments)
        mean, sd = self.flat(moments).reshape(-1, 2).T
        first, second = (self.powers @ weights[:, :, None]).mean(axis=0).reshape(2, -1)
        spread = second - 2 * mean * first + mean**2
        slopes = np.ravel([(first - mean) / sd**2, (spread / sd**2 - 1) / sd], "F")
        return -float(logs.sum()), -len(logs) * slopes

    def curvature(self, moments: Moments) -> np.ndarray:
        """Louis's (1982) identity, less the curvature that sampling error alone would give."""
        weights, (mean, sd) = self._posterior(moments)[1], self.flat(moments).reshape(-1, 2).T
        curvature = np.zeros((2 * len(sd), 2 * len(sd)))
        for points, w in zip(self.points, weights, strict=True):
            z = (points - mean[:, None]) / sd[:, None]
            scores = np.stack([z, z**2 - 1], axis=1).reshape(len(curvature), -1)
            scores -= (scores @ w)[:, None]
            curvature -= scores * (w + w**2) @ scores.T
            for i, (first, second) in enumerate(zip(z @ w, z**2 @ w, strict=True)):
                own = slice(2 * i, 2 * i + 2)
                curvature[own, own] += [[1, 2 * first], [2 * first, 3 * second - 1]]
        return curvature / np.outer(sd.repeat(2), sd.repeat(2))

    def posterior_means(self, moments: Moments) -> dict[str, np.ndarray]:
        within = self.points.clip(*self.bounds.T[:, :, None])
        means = np.einsum("pds,ps->dp", within, self._posterior(moments)[1])
        return dict(zip(self.names, means, strict=True))

    def effective_points(self, moments: Moments) -> np.ndarray:
        """Kish's effective number of points in each participant's integral."""
        return 1 / (self._posterior(moments)[1] ** 2).sum(axis=1)

    def posteriors(self, moments: Moments) -> Normal:
        """Each participant's posterior mean and covariance."""
        weights = self._posterior(moments)[1]
        mean = np.einsum("pds,ps->pd", self.points, weights)
        apart = self.points - mean[:, :, None]
        return Normal(mean, (apart * weights[:, None]) @ apart.mT)

    def step(self, moments: Moments, caution: float) -> Moments:
        """Towards the maximum, but no further than the points can vouch for."""
        now, sds = self.flat(moments), self.flat(moments)[1::2].repeat(2)
        caution *= np.sqrt(len(self.logs) / np.median(self.effective_points(moments)))
        weights = caution * np.tile([1, 2], len(self.names))

        def held(z: np.ndarray) -> tuple[float, np.ndarray]:
            nll, gradient = self.nll(self.moments_at(now + z * sds))
            return nll + float(weights @ z**2) / 2, gradient * sds + weights * z

        # In SDs, how far a mean and an SD may fall or rise in one round.
        least, most = np.tile([[-2, -0.3], [2, 1]], len(self.names))[:, :, None]
        reach = ((self.limits - now[:, None]) / sds[:, None]).clip(least, most)
        bounds = {str(n): (low, high) for n, (low, high) in enumerate(reach)}
        # The tolerance must be below an SD's reach, or the optimiser takes no step down.
        z = minimise(held, bounds, [0 * now], True, 0.1).parameters.values()
        return self.moments_at(now + np.array(list(z)) * sds)


def fit_by_sampling(
    likelihood: Likelihood, moments: Moments, shared: dict[str, float], rough: bool = False
) -> tuple[Sampled, Moments]:
    """Add rounds of points and fit again, until the population stays where it is."""
    from scipy.stats.qmc import Sobol  # Slow to import, and few learners need it.

    marginal, people, size = Sampled(likelihood, shared), len(likelihood.counts), len(moments)
    sobol, rng = Sobol(size, rng=0), np.random.default_rng(0)
    # Everyone has the same evenly spread points, shifted at random so that errors do not add up.
    shifts = rng.random((people, size, 1))
    own = Normal.of(moments, people)
    for rounds in range(1, (LEAST_ROUNDS if rough else MOST_ROUNDS) + 1):
        z = ndtri((sobol.random(ROUND).T + shifts) % 1)
        marginal.add(Normal.of(moments, people), z[:, :, :FROM_POPULATION])
        marginal.add(Normal(own.mean, WIDER**2 * own.covariance), z[:, :, FROM_POPULATION:])
        before, moments = (
            moments,
            marginal.step(moments, CAUTION * max(1, rounds / LEAST_ROUNDS) ** 2),
        )
        gain = marginal.nll(before)[0] - marginal.nll(moments)[0]
        points = marginal.effective_points(moments)
        if rounds >= LEAST_ROUNDS and gain < 0.5 and np.median(points) >= ENOUGH_POINTS:
            break
        # Where few points count, Laplace's approximation is the better guide.
        own = marginal.posteriors(moments)
        peaks = laplace(likelihood, moments, shared, own.mean)
        own = own.blended(peaks, points / (points + size))
    return marginal, moments
