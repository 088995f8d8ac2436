"""The five curves, and how well one of them accounts for a person's trials.

Each is `asymptote + (start - asymptote) * g(u)`, where u is the time since the phase began. The
formulas are those that TEfits computes: Eqs. 1 to 5 of Cochrane and Green (2021) are misprinted.
"""

from math import exp, log, log1p

import numpy as np
from numba import njit

CURVES = ("exponential", "double-exponential", "weibull", "power", "power4")
EXPONENTIAL, DOUBLE_EXPONENTIAL, WEIBULL, POWER, POWER4, FLAT = range(len(CURVES) + 1)
MEASURES = ("accuracy", "threshold", "d-prime", "continuous")
ACCURACY, THRESHOLD, D_PRIME, CONTINUOUS = range(len(MEASURES))

# The columns of `points`, which has a row for each trial, or for COUNT trials pooled.
PHASE, ELAPSED, STIMULUS, RESPONSE, COUNT = range(5)
# What a parameter does. EXTRA is the second rate, the shape, or log(1 + prior).
ASYMPTOTE, START, RATE, EXTRA, SLOPE = range(5)

LN2 = log(2)


@njit(cache=True, nogil=True, error_model="numpy")
def share_to_come(curve: int, u: float, rate: float, extra: float) -> tuple[float, float, float]:
    """g(u), the share of the change still to come, and its derivatives by `rate` and `extra`."""
    if curve == FLAT:
        return 0.0, 0.0, 0.0
    if u == 0:
        return 1.0, 0.0, 0.0
    if curve == WEIBULL:  # 2 ** -((u / 2**rate) ** (2**shape))
        steepness = exp(LN2 * extra)
        log_halvings = steepness * (log(u) - LN2 * rate)
        decay = LN2 * exp(log_halvings)
        g = exp(-decay)
        return g, g * decay * LN2 * steepness, -g * decay * LN2 * log_halvings
    if curve >= POWER:  # ((u + 1 + prior) / (1 + prior)) ** k, where k = ln(0.25) / ln(2**rate)
        k, ratio = -2 / rate, u * exp(-extra)
        log_g = k * log1p(ratio)
        g = exp(log_g)
        return g, -g * log_g / rate, -g * k * ratio / (1 + ratio)
    decay = LN2 * u * exp(-LN2 * rate)  # 2 ** (-u / 2**rate)
    g = exp(-decay)
    if curve == EXPONENTIAL:
        return g, g * decay * LN2, 0.0
    decay2 = LN2 * u * exp(-LN2 * extra)  # the mean of two such terms
    g2 = exp(-decay2)
    return (g + g2) / 2, g * decay * LN2 / 2, g2 * decay2 * LN2 / 2


@njit(cache=True, nogil=True, error_model="numpy")
def psychometric(stimulus: float, threshold: float, slope: float) -> tuple[float, float, float]:
    """The chance of a right answer, 75% at the threshold, and its derivatives by the other two."""
    if stimulus == 0:
        return 0.5, 0.0, 0.0
    log_ratio = log(stimulus / threshold)
    decay = log(2.0204) * exp(slope * log_ratio)
    shortfall = (0.5 - 0.005) * exp(-decay)
    return 0.995 - shortfall, -shortfall * decay * slope / threshold, shortfall * decay * log_ratio


@njit(cache=True, nogil=True, error_model="numpy")
def loss(
    x: np.ndarray,
    curve: int,
    measure: int,
    slots: np.ndarray,
    points: np.ndarray,
    derivatives: np.ndarray,
    fitted: np.ndarray,
) -> float:
    """The Bernoulli negative log-likelihood of parameters `x`, or half their squared error.

    `slots[phase, role]` is the place in `x` of the parameter with that role, or -1 for none, so
    two phases share a parameter by naming the same place. `derivatives` receives Gauss and
    Newton's curvature matrix, with the gradient as one more row. `fitted` receives the curve's
    level at each point, and the response expected there.
    """
    derivatives.fill(0.0)
    total, first = 0.0, 0
    for phase in range(len(slots)):
        slot = slots[phase]
        asymptote, start = float(x[slot[ASYMPTOTE]]), float(x[slot[START]])
        rate, slope = float(x[slot[RATE]]), float(x[slot[SLOPE]])
        extra = float(x[slot[EXTRA]]) if slot[EXTRA] >= 0 else 0.0
        change = start - asymptote
        for i in range(first, len(points)):
            if points[i, PHASE] != phase:
                break
            first = i + 1
            y, count = points[i, RESPONSE], points[i, COUNT]
            g, by_rate, by_extra = share_to_come(curve, points[i, ELAPSED], rate, extra)
            level = asymptote + change * g
            mean, by_level, by_slope = level, 1.0, 0.0
            if measure == THRESHOLD:
                mean, by_level, by_slope = psychometric(points[i, STIMULUS], level, slope)
            fitted[i, 0], fitted[i, 1] = level, mean

            if measure <= THRESHOLD:
                total -= count * y * log(mean) if y > 0 else 0.0
                total -= count * (1 - y) * log(1 - mean) if y < 1 else 0.0
                right, wrong = y / mean, (1 - y) / (1 - mean)
                by_mean, curvature = wrong - right, right / mean + wrong / (1 - mean)
            else:
                total += count * (mean - y) ** 2 / 2
                by_mean, curvature = mean - y, 1.0

            by_g = by_level * change
            by_role = (by_level * (1 - g), by_level * g, by_g * by_rate, by_g * by_extra, by_slope)
            for a in range(5):
                if slot[a] >= 0:
                    derivatives[len(x), slot[a]] += count * by_mean * by_role[a]
                    weight = count * curvature * by_role[a]
                    for b in range(5):
                        if slot[b] >= 0:
                            derivatives[slot[a], slot[b]] += weight * by_role[b]
    return total
