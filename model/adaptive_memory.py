"""The adaptive-memory filter on a series of measurements, as its source uses it."""

from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .compiling import compiled
from .errors import InputError
from .learners.adaptive_memory import FILTER, refit


class Tracked(NamedTuple):
    """For each sample: its prediction from earlier ones, then the estimate and memory after it."""

    prediction: np.ndarray
    estimate: np.ndarray
    memory: np.ndarray


def track_series(
    samples: ArrayLike,
    sigma: float,
    *,
    k: float = 2.0,
    p: int = 0,
    s: int = 1,
    k_shrink: float | None = None,
) -> Tracked:
    """Run the filter of "Memory length as a feedback parameter in learning systems".

    Each sample is predicted by a least-squares line through the last f samples. Where the error
    is within `k * sigma`, f grows by `p + 1`; otherwise it shrinks by `s`. The memory f stays
    between 2 and the number of samples seen.

    Parameters
    ----------
    samples
        Evenly spaced measurements.
    sigma
        The standard deviation of their noise.
    k, p, s
        The text's K, p and s. It gives no value for K: 2 is assumed.
    k_shrink
        Gives the three-way rule: f shrinks only beyond `k_shrink * sigma`, and is left unchanged
        between the two limits.

    Returns
    -------
    Tracked
        Three arrays as long as `samples`. The first prediction is NaN.
    """
    try:
        series = np.array(samples, dtype=float)
    except (TypeError, ValueError):
        raise InputError("samples must be numbers.") from None
    if series.ndim != 1 or not np.isfinite(series).all():
        raise InputError("samples must be one series of finite numbers, with none missing.")
    k_shrink = k if k_shrink is None else k_shrink
    for name, value, least in (("sigma", sigma, 0), ("k", k, 0), ("k_shrink", k_shrink, k)):
        if not least <= value < np.inf:
            raise InputError(f"{name} must be a finite number, {least} or more, not {value}.")
    for name, value in (("p", p), ("s", s)):
        if not isinstance(value, Integral) or value < 0:
            raise InputError(f"{name} must be a whole number, 0 or more, not {value}.")
    limits = float(k * sigma), float(k_shrink * sigma)
    steps = int(min(p, len(series))) + 1, int(min(s, len(series)))
    return Tracked(*compiled(_follow)(series, *limits, *steps))


def _follow(
    samples: np.ndarray, grow_within: float, shrink_beyond: float, grow: int, shrink: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    n, lines = len(samples), np.zeros(1, FILTER)
    prediction, estimate, memory = np.empty(n), np.empty(n), np.empty(n, np.int64)
    lines[0]["next"] = np.nan
    for t in range(n):
        prediction[t] = lines[0]["next"]
        error = abs(samples[t] - prediction[t])
        change = grow if error <= grow_within else -shrink if error > shrink_beyond else 0
        refit(lines[0], samples, t, change)
        estimate[t], memory[t] = lines[0]["now"], lines[0]["f"]
    return prediction, estimate, memory
