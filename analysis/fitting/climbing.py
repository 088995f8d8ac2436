"""Climbs of a likelihood within bounds: several at once, and each in few steps.

The products of single responses' slopes estimate the curvature at no further cost (Berndt, Hall,
Hall and Hausman 1974). The last few steps correct that estimate as in BFGS. Each step is Newton's,
damped until it gains.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

MOST_STEPS, MOST_TRIES = 200, 30
REMEMBERED = 6

# Each takes a row of parameters for each climb, and whether that climb needs the result. `Slopes`
# gives the gradients and curvatures of `Nll`.
Nll = Callable[[np.ndarray, np.ndarray], np.ndarray]
Slopes = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def climb(
    nll: Nll,
    slopes: Slopes,
    x: np.ndarray,
    limits: np.ndarray,
    enough: float,
    steps: int = MOST_STEPS,
    tries: int = MOST_TRIES,
) -> tuple[np.ndarray, np.ndarray]:
    """Where each row of `x` leads, and `nll` there.

    `limits` holds the least and greatest value of each parameter. A climb ends when a step promises
    less than `enough`, or after so many `steps`, each of which has so many `tries`.
    """
    low, high = limits.T
    x, identity = x.clip(low, high), np.eye(x.shape[1])
    value, damping = nll(x, np.ones(len(x), bool)), np.full(len(x), 0.5)
    going = np.full(len(x), x.size > 0)
    path: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=REMEMBERED + 1)
    for _ in range(steps if going.any() else 0):
        gradient, curvature = slopes(x, going)
        path.append((x, gradient))
        free = ~(((x <= low) & (gradient > 0)) | ((x >= high) & (gradient < 0)))
        curvature = _corrected(curvature, path) * (free[:, :, None] & free[:, None, :])
        gradient, trying = gradient * free, going.copy()
        steepness = np.linalg.norm(gradient, axis=1) + 1e-9
        least = 1e-12 * curvature.trace(axis1=1, axis2=2)
        for _ in range(tries):
            damped = curvature + (damping * steepness + least)[:, None, None] * identity
            step = -np.linalg.solve(damped, gradient[:, :, None])[:, :, 0]
            going &= ~trying | (-(step * gradient).sum(axis=1) / 2 > enough)
            if not (trying := trying & going).any():
                break
            tried = np.where(trying[:, None], (x + step).clip(low, high), x)
            there = nll(tried, trying)
            gains = trying & (there < value)
            x, value = np.where(gains[:, None], tried, x), np.where(gains, there, value)
            trying &= ~gains
            damping = np.where(gains, np.maximum(damping / 3, 0.01), damping * 4.0**trying)
            if not trying.any():
                break
        if not going.any():
            break
    return x, value


def _corrected(curvature: np.ndarray, path: deque[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """BFGS's update for each step along `path`, where that step found the slope rising."""
    points, gradients = np.diff(np.array(path), axis=0).swapaxes(0, 1)
    for step, change in zip(points, gradients, strict=True):
        expected = np.einsum("bij,bj->bi", curvature, step)
        found, foreseen = (change * step).sum(axis=1), (expected * step).sum(axis=1)
        sound = (foreseen > 1e-12) & (found > 0.02 * foreseen)
        for vector, size in (change, found), (expected, -foreseen):
            weight = sound / np.where(sound, size, 1)
            curvature = curvature + np.einsum("b,bi,bj->bij", weight, vector, vector)
    return curvature
