"""Minimisation by BFGS, ended by a check of the real Hessian.

No parameter is bounded. A Cholesky factor's signs are free, so a variance of zero is an ordinary
stationary point: a minimum if the Hessian says so, and otherwise a saddle to slide off.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]
# A cheap, positive definite guess at the Hessian where the objective was last called.
Guess = Callable[[], np.ndarray]
# At a point, the step over which to measure each parameter's curvature, or 0 to keep BFGS's.
Steps = Callable[[np.ndarray], np.ndarray]

# Squared distances from the minimum in standard errors, which are also twice the log-likelihood
# still to gain: where BFGS stops, and the most that the real Hessian may then show.
CLOSE, ACCEPTED = 1e-6, 2e-5
# Curvature below this, for steps the size of the parameters, counts as none.
FLAT = 1e-3
# After a step that gains this much, a new guess at the Hessian beats an update of the old one.
LARGE_GAIN = 2.0
MOST_STEPS, MOST_ROUNDS = 300, 6


@dataclass(frozen=True)
class Point:
    """Parameters with the objective's value and gradient there."""

    x: np.ndarray
    value: float
    gradient: np.ndarray


@dataclass(frozen=True)
class Minimum:
    """Where a search ended, and whether that is a minimum. `hessian` is positive definite."""

    x: np.ndarray
    value: float
    hessian: np.ndarray
    found: bool


def search(
    objective: Objective, point: Point, guess: Guess, steps: Steps, close: float = CLOSE
) -> Minimum:
    """Descend from `point`, and restart until at a minimum."""
    hessian = guess()
    for attempt in range(MOST_ROUNDS):
        renew = guess if attempt == 0 else None
        point, hessian = _descend(objective, point, hessian, renew, close)
        scale = np.maximum(np.abs(point.x), 1)
        hessian = _measure_hessian(objective, point, hessian, steps(point.x))
        curvatures, axes = np.linalg.eigh(hessian * np.outer(scale, scale))
        unscaled = axes / scale[:, None]
        hessian = (unscaled * np.maximum(np.abs(curvatures), FLAT)) @ unscaled.T
        if curvatures[0] < -FLAT and (lower := _leave_saddle(objective, point, axes[:, 0] * scale)):
            point = lower
            continue
        step = -np.linalg.solve(hessian, point.gradient)
        distance = float(-point.gradient @ step)
        if distance < ACCEPTED:
            # A last Newton step is taken on trust, unless it is long, along a flat valley.
            if np.abs(step / scale).max() > 0.01:
                return Minimum(point.x, point.value, hessian, True)
            return Minimum(point.x + step, point.value - distance / 2, hessian, True)
    return Minimum(point.x, point.value, hessian, False)


def _descend(
    objective: Objective, point: Point, hessian: np.ndarray, guess: Guess | None, close: float
) -> tuple[Point, np.ndarray]:
    """BFGS with backtracking, and Powell's damping to keep the Hessian positive definite."""
    for _ in range(MOST_STEPS):
        step = -np.linalg.solve(hessian, point.gradient)
        if -point.gradient @ step < close:
            break
        step /= max(1, np.abs(step / np.maximum(np.abs(point.x), 1)).max())
        for _ in range(12):
            slope = point.gradient @ step
            new = Point(point.x + step, *objective(point.x + step))
            if new.value <= point.value + 1e-4 * slope:
                break
            # The lowest point of the parabola through both values.
            step *= max(0.1, slope / (slope + point.value - new.value) / 2)
        else:
            break
        if guess and point.value - new.value > LARGE_GAIN:
            point, hessian = new, guess()
            continue
        change, expected = new.gradient - point.gradient, hessian @ step
        curvature, assumed = step @ change, step @ expected
        if curvature < 0.2 * assumed:
            share = 0.8 * assumed / (assumed - curvature)
            change, curvature = share * change + (1 - share) * expected, 0.2 * assumed
        hessian = hessian + change[:, None] * (change / curvature)
        hessian -= expected[:, None] * (expected / assumed)
        point = new
    return point, hessian


def _measure_hessian(
    objective: Objective, point: Point, hessian: np.ndarray, steps: np.ndarray
) -> np.ndarray:
    """The Hessian from forward differences of the gradient, but where `steps` is 0."""
    rows, probed = hessian.copy(), steps > 0
    for j in np.flatnonzero(probed):
        x = point.x.copy()
        x[j] += steps[j]
        rows[j] = (objective(x)[1] - point.gradient) / steps[j]
    rows[np.ix_(~probed, probed)] = rows[np.ix_(probed, ~probed)].T
    return (rows + rows.T) / 2


def _leave_saddle(objective: Objective, point: Point, direction: np.ndarray) -> Point | None:
    """A lower point along a direction of negative curvature, if there is one."""
    for length in np.array([0.4, 0.1, 0.025]) * (-1 if point.gradient @ direction > 0 else 1):
        x = point.x + length * direction
        if (new := Point(x, *objective(x))).value < point.value - ACCEPTED:
            return new
    return None
