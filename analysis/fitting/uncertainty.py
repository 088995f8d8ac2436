"""How well the responses determine the pooled estimates."""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from .likelihood import Likelihood, Replayed
from .optimise import Optimum, covariance_for

# Wide enough to pass over small kinks, in the units of each parameter.
STEP = 0.02
# A point whose log-likelihood is this close to the peak's lies within the 95% likelihood interval.
NEAR_PEAK = 1.92


class Uncertainty(NamedTuple):
    """Some parameters, the inverse of their Hessian, and each scored participant's gradient."""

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


def margins(likelihood: Likelihood, best: Optimum) -> dict[str, float]:
    """Wald's margins, doubled for as long as the likelihood at twice the margin is near its peak.

    The curvature at a kink or a jump is that of the kink, and can claim far too much precision.
    """
    found = uncertainty(likelihood, best)
    margins = found.margins()

    def is_near_peak(name: str, distance: float) -> bool:
        (low, high), number = likelihood.bounds[name], found.names.index(name)
        if not low < best.parameters[name] + distance < high:
            return False
        steps = distance * found.covariance[number] / found.covariance[number, number]
        point = best.parameters | {
            other: float(np.clip(best.parameters[other] + step, *likelihood.bounds[other]))
            for other, step in zip(found.names, steps, strict=True)
        }
        return likelihood.nll(point).sum() < best.nll + NEAR_PEAK

    for name in [name for name in likelihood.learning if margins.get(name)]:
        while any(is_near_peak(name, side * 2 * margins[name]) for side in (-1, 1)):
            margins[name] *= 2
    return margins


def uncertainty(likelihood: Likelihood, best: Optimum) -> Uncertainty:
    """The curvature at `best`, in the smooth parameters that are not at a bound."""
    names = [n for n in likelihood.free if n not in (*likelihood.stepwise, *best.at_bound)]
    steps = {name: STEP * likelihood.units[name] for name in names}

    def moved(sign: int, names: tuple[str, ...]) -> dict[str, float]:
        return best.parameters | {n: best.parameters[n] + sign * steps[n] for n in names}

    @cache
    def replayed(sign: int, names: tuple[str, ...]) -> Replayed:
        return likelihood.replayed(moved(sign, names))

    def nll(sign: int, *names: str) -> np.ndarray:
        learning = tuple(name for name in names if name not in likelihood.responding)
        again = replayed(sign * len(learning), learning) if len(learning) < 2 else None
        return likelihood.nll(moved(sign, names), again)[likelihood.counts > 0]

    here = nll(0)
    either_side = np.reshape([(nll(1, name), nll(-1, name)) for name in names], (-1, 2, len(here)))
    along = either_side.sum(axis=(1, 2)) - 2 * here.sum()
    curvature = np.diag(along)
    for (i, one), (j, other) in combinations(enumerate(names), 2):
        both = np.sum(nll(1, one, other) + nll(-1, one, other) - 2 * here)
        curvature[i, j] = curvature[j, i] = (both - along[i] - along[j]) / 2
    sizes = np.array(list(steps.values()))
    scores = (either_side[:, 0] - either_side[:, 1]).T / (2 * sizes)
    return Uncertainty(names, covariance_for(curvature / np.outer(sizes, sizes)), scores)
