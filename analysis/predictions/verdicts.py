"""What a contrast's value says, given the error of averaging over orders."""

from typing import Any

import numpy as np

# A contrast of less than this, in units of activation, counts as no effect.
SMALLEST_EFFECT = 0.02
# Shuffled trials are replayed in this many orders, and each draw of the parameters in fewer.
ORDERS, DRAWS, ORDERS_OF_A_DRAW = 256, 64, 16
# Orders come in mirrored pairs. Student's t for a 95% interval on the mean of so many pairs:
_T = {ORDERS // 2: 1.979, ORDERS_OF_A_DRAW // 2: 2.365}
# A verdict holds over the range if this share of the draws agrees with it.
NEARLY_ALL = 0.95


def judge(by_order: np.ndarray, by_draw: np.ndarray | None) -> dict[str, Any]:
    """A row of `contrasts.csv`, from a contrast in each order, and by draws and their orders.

    A draw agrees unless it diverges, or its interval rules the verdict out.
    """
    value, se, (negative, none, positive) = _possible(by_order)
    possible = {"negative": negative, "none": none, "positive": positive}
    verdicts = [name for name in possible if possible[name]]
    verdict = verdicts[0] if len(verdicts) == 1 else "unclear"
    row = {"value": float(value), "se": float(se), "verdict": verdict}
    if by_draw is None or verdict == "unclear":
        return row
    means, _, allowed = _possible(by_draw)
    agree = allowed[list(possible).index(verdict)]
    if agree.mean() < 0.5:
        over_range = "near the defaults"
    elif (agree & (allowed.sum(axis=0) == 1)).mean() < 0.5:
        over_range = "unclear"
    else:
        over_range = "holds" if agree.mean() >= NEARLY_ALL else "mostly"
    stable = means[np.isfinite(means)]
    low, high = np.percentile(stable, [5, 95]) if len(stable) else (np.nan, np.nan)
    return row | {"over_range": over_range, "agreeing": agree.mean(), "low": low, "high": high}


def _possible(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean over the last axis, its error, and whether it may be negative, none or positive."""
    if values.shape[-1] > 1:
        values = (values[..., ::2] + values[..., 1::2]) / 2
    mean, pairs = values.mean(axis=-1), values.shape[-1]
    # Orders that give one value have no error, however it rounds.
    se = np.round(values.std(axis=-1) / np.sqrt(max(pairs - 1, 1)), 12)
    low, high = (mean + sign * _T.get(pairs, 0) * se for sign in (-1, 1))
    none = (low < SMALLEST_EFFECT) & (high > -SMALLEST_EFFECT)
    return mean, se, np.array([low <= -SMALLEST_EFFECT, none, high >= SMALLEST_EFFECT])
