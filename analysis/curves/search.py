"""Where to start the optimiser. A curve's likelihood often has several peaks.

A grid of rates and shapes takes a few damped Gauss-Newton steps on pooled trials, the most
promising go on to their peaks, and the highest of those are climbed again on the single trials.

The steps are compiled here, because a record takes dozens of climbs of a few steps each.
SciPy reaches peaks as high, but `cuelab curves` on 179 people then takes about 40% longer with its
L-BFGS-B, and over twice as long with its `least_squares`.
"""

import numpy as np
from numba import njit

from .likelihood import COUNT, ELAPSED, PHASE, STIMULUS, loss

# A pool spans about an eighth of the time elapsed, over which no curve bends much.
POOLS_PER_LOG_TIME = 8
STIMULUS_LEVELS = 12
FIRST_STEPS, MOST_STEPS = 4, 200
# Pooling blurs the likelihood, so a peak this far below the highest may yet be the best.
POOLING_MARGIN = 2.0
SAME_PEAK = 0.01


def pool_trials(points: np.ndarray) -> np.ndarray:
    """Average trials that are close in time and in stimulus. The earliest stay single."""
    period = np.floor(POOLS_PER_LOG_TIME * np.log1p(points[:, ELAPSED]))
    strengths, rank = np.unique(points[:, STIMULUS], return_inverse=True)
    level = rank * STIMULUS_LEVELS // len(strengths)
    key = (points[:, PHASE] * (period.max() + 1) + period) * STIMULUS_LEVELS + level
    _, member, counts = np.unique(key, return_inverse=True, return_counts=True)
    means = [np.bincount(member, points[:, column]) / counts for column in range(COUNT)]
    return np.column_stack([*means, counts])


def best_start(
    grid: np.ndarray,
    restarts: np.ndarray,
    bounds: np.ndarray,
    model: tuple[int, int, np.ndarray],
    pooled: np.ndarray,
    points: np.ndarray,
) -> np.ndarray:
    """The best parameters reached from the rows of `grid`. `model` is (curve, measure, slots).

    Each row of `restarts` is tried too, with the best peak so far in place of its NaNs.
    """
    losses = descend(grid, bounds, *model, pooled, FIRST_STEPS, 1e-3)
    peaks = grid[losses.argsort(kind="stable")[: 3 + len(grid) // 5]]
    losses = descend(peaks, bounds, *model, pooled, MOST_STEPS, 1e-4)
    best = np.inf
    while losses.min() < best - SAME_PEAK:
        best, moved = losses.min(), np.where(np.isnan(restarts), peaks[losses.argmin()], restarts)
        losses = np.append(losses, descend(moved, bounds, *model, pooled, MOST_STEPS, 1e-4))
        peaks = np.vstack([peaks, moved])
    _, distinct = np.unique(losses // SAME_PEAK, return_index=True)
    peaks = peaks[distinct[losses[distinct] < best + POOLING_MARGIN]]
    return peaks[descend(peaks, bounds, *model, points, MOST_STEPS, 1e-10).argmin()]


@njit(cache=True, nogil=True, error_model="numpy")
def descend(
    grid: np.ndarray,
    bounds: np.ndarray,
    curve: int,
    measure: int,
    slots: np.ndarray,
    points: np.ndarray,
    steps: int,
    tolerance: float,
) -> np.ndarray:
    """Move each row of `grid` downhill in place, by Levenberg's method. Returns their losses."""
    n = grid.shape[1]
    here, there, system = np.empty((n + 1, n)), np.empty((n + 1, n)), np.empty((n, n + 1))
    proposal, pinned = np.empty(n), np.empty(n)
    fitted, losses = np.empty((len(points), 2)), np.empty(len(grid))
    for row in range(len(grid)):
        x, damping = grid[row], 0.3
        value = loss(x, curve, measure, slots, points, here, fitted)
        for _ in range(steps):
            promised = _damped_step(x, bounds, here, damping, system, pinned, proposal)
            if abs(promised) < tolerance:
                break
            gained = value - loss(proposal, curve, measure, slots, points, there, fitted)
            if gained > 0:
                value, here, there = value - gained, there, here
                for j in range(n):
                    x[j] = proposal[j]
            if not gained > 0.25 * abs(promised):
                damping = damping * 6 + 1e-3
            elif gained > 0.75 * promised:
                damping = damping / 4 + 1e-9
        losses[row] = value
    return losses


@njit(cache=True, nogil=True, error_model="numpy")
def _damped_step(
    x: np.ndarray,
    bounds: np.ndarray,
    derivatives: np.ndarray,
    damping: float,
    system: np.ndarray,
    pinned: np.ndarray,
    proposal: np.ndarray,
) -> float:
    """Fill `proposal` with a damped Newton step within bounds. Returns the gain it promises."""
    n = len(x)
    gradient = derivatives[n]
    for j in range(n):
        pinned[j], proposal[j] = x[j] == bounds[j, 0 if gradient[j] > 0 else 1], x[j]
    while True:
        for j in range(n):
            for k in range(n):
                system[j, k] = 0.0 if pinned[j] else derivatives[j, k]
            system[j, j] += 1.0 if pinned[j] else damping
            system[j, n] = proposal[j] - x[j] if pinned[j] else -gradient[j]
        for j in range(n):  # Gauss-Jordan: at this size, a call to LAPACK costs more than the work
            for i in range(n):
                factor = system[i, j] / system[j, j] if i != j else 0.0
                for k in range(j, n + 1):
                    system[i, k] -= factor * system[j, k]
        # Pin the parameter that meets its bound first, and solve for the others again.
        first, soonest = -1, 1.0
        for j in range(n):
            if not pinned[j]:
                step = system[j, n] / system[j, j]
                proposal[j] = min(max(x[j] + step, bounds[j, 0]), bounds[j, 1])
                if proposal[j] != x[j] + step and (proposal[j] - x[j]) / step < soonest:
                    first, soonest = j, (proposal[j] - x[j]) / step
        if first < 0:
            break
        pinned[first] = True
    promised = 0.0
    for j in range(n):
        promised -= gradient[j] * (proposal[j] - x[j])
        for k in range(n):
            promised -= derivatives[j, k] * (proposal[j] - x[j]) * (proposal[k] - x[k]) / 2
    return promised
