"""Laplace's approximation: each person's posterior as a normal distribution about its peak."""

from typing import NamedTuple

import numpy as np

from .climbing import climb
from .likelihood import Likelihood
from .marginal import Moments


class Normal(NamedTuple):
    """A mean and a covariance for each participant. Points are participants by names by points."""

    mean: np.ndarray
    covariance: np.ndarray

    @classmethod
    def of(cls, moments: Moments, people: int) -> "Normal":
        """The population, for each of its people."""
        mean, sd = np.transpose(list(moments.values()))
        return cls(np.tile(mean, (people, 1)), np.tile(np.diag(sd**2), (people, 1, 1)))

    def draw(self, z: np.ndarray) -> np.ndarray:
        """The points for standard normal `z`."""
        return self.mean[:, :, None] + np.linalg.cholesky(self.covariance) @ z

    def density(self, points: np.ndarray) -> np.ndarray:
        """Without the constant that all normal densities share."""
        factor = np.linalg.cholesky(self.covariance)
        z = np.linalg.inv(factor) @ (points - self.mean[:, :, None])
        volume = factor.diagonal(axis1=1, axis2=2).prod(axis=1, keepdims=True)
        return np.exp(-np.einsum("pds,pds->ps", z, z) / 2) / volume

    def blended(self, other: "Normal", share: np.ndarray) -> "Normal":
        """The mean and covariance of a mixture that has each person's `share` of this one."""
        apart, share = self.mean - other.mean, share[:, None, None]
        between = share * (1 - share) * apart[:, :, None] * apart[:, None]
        covariance = share * self.covariance + (1 - share) * other.covariance + between
        return Normal(other.mean + share[:, 0] * apart, covariance)


def laplace(
    likelihood: Likelihood, moments: Moments, shared: dict[str, float], start: np.ndarray
) -> Normal:
    """About a point one step from `start` towards each person's peak, in this population."""
    names, (mean, sd) = list(moments), np.transpose(list(moments.values()))
    low, high = np.transpose([likelihood.bounds[name] for name in names])
    precision = np.empty((*start.shape, len(names)))

    def point(z: np.ndarray) -> dict[str, np.ndarray | float]:
        return shared | dict(zip(names, (mean + sd * z).clip(low, high).T, strict=True))

    def nll(z: np.ndarray, which: np.ndarray) -> np.ndarray:
        return likelihood.of(which).nll(point(z)) + (z**2).sum(axis=1) / 2

    def slopes(z: np.ndarray, _: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gradient, information = likelihood.own_slopes(point(z), names, sd)
        precision[:] = information + np.eye(len(names))
        return gradient + z, precision

    limits = np.transpose([(low - mean) / sd, (high - mean) / sd])
    z = climb(nll, slopes, (start - mean) / sd, limits, 0.1, steps=1, tries=2)[0]
    return Normal(mean + sd * z, np.linalg.inv(precision) * np.outer(sd, sd))
