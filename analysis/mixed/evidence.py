"""Evidence that an effect is absent: equivalence tests and Bayes factors, for a table of tests."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_ndtr, logsumexp, ndtri, stdtrit

from ...model.errors import InputError
from .significance import upper_tail

SIDES = {"either": 0, "positive": 1, "negative": -1}
VERDICTS = {1: "effect", 0: "inconclusive", -1: "no effect"}
# A verdict is followed this many powers of ten to each side of the prior's SD and the estimate's.
DECADES = 6


def equivalence(table: pd.DataFrame, smallest: Any) -> pd.DataFrame:
    """Test whether each effect is nearer to 0 than the smallest effect of interest.

    Parameters
    ----------
    table
        From a fit's `coefficients`, `simple_effects` or `marginal_means`.
    smallest
        In the units of `estimate`: one number, or one for each row.

    Returns
    -------
    DataFrame
        The table with `smallest`, `p_equivalence` from two one-sided t tests (TOST), and the 90%
        interval `low_90` to `high_90`. That lies within ±`smallest` just if the p is below 0.05.
    """
    estimate, se, corrected_se, df = _read(table)
    smallest = _positive(smallest, "The smallest effect of interest", len(table))
    margin = np.maximum(stdtrit(df, 0.95) * corrected_se, ndtri(0.95) * se)
    return table.assign(
        smallest=smallest,
        p_equivalence=upper_tail(smallest - np.abs(estimate), se, corrected_se, df),
        low_90=estimate - margin,
        high_90=estimate + margin,
    )


def bayes_factor(
    table: pd.DataFrame, prior_sd: Any, direction: str = "either", threshold: float = 3.0
) -> pd.DataFrame:
    """Weigh an effect of about a stated size against none, by each estimate's t likelihood.

    Parameters
    ----------
    table
        From a fit's `coefficients`, `simple_effects` or `marginal_means`.
    prior_sd
        The SD of a normal prior about 0, in the units of `estimate`: one, or one for each row.
    direction
        ``"positive"`` or ``"negative"`` keeps only that half of the prior. The verdict then
        names the sign, as in "no positive effect", which a large negative effect gets too.
    threshold
        How many times likelier the data must be under one hypothesis, for a verdict.

    Returns
    -------
    DataFrame
        The table with `prior_sd`, `bf10` (above 1 favours an effect) and `verdict`: "effect",
        "no effect" or "inconclusive". Every prior SD from `prior_sd_low` to `prior_sd_high` gives
        the same verdict.
    """
    estimate, se, corrected_se, df = _read(table)
    prior_sd = _positive(prior_sd, "The prior's SD", len(table))
    if direction not in SIDES:
        raise InputError(f"The direction must be one of {', '.join(SIDES)}, not {direction!r}.")
    if not _positive(threshold, "The threshold", 1)[0] > 1:
        raise InputError(f"The threshold must be above 1, not {threshold!r}.")
    scale = np.maximum(corrected_se, se)
    rows = [
        _weigh(*row, SIDES[direction], np.log(threshold))
        for row in zip(estimate / scale, df, prior_sd / scale, strict=True)
    ]
    weighed = pd.DataFrame(rows, table.index, ["bf10", "verdict", "prior_sd_low", "prior_sd_high"])
    if direction != "either":
        weighed["verdict"] = weighed["verdict"].replace("effect", f"{direction} effect", regex=True)
    weighed[["prior_sd_low", "prior_sd_high"]] *= scale[:, None]
    return table.assign(prior_sd=prior_sd, **dict(weighed.items()))  # pyright: ignore


def _weigh(
    t: float, df: float, sd: float, side: int, enough: float
) -> tuple[float, str, float, float]:
    """The Bayes factor, its verdict, and the range of `sd` for that. All is in standard errors."""
    from scipy.optimize import bisect

    if not np.isfinite(t):
        return np.nan, "", np.nan, np.nan

    def verdict(log_sd: Any) -> np.ndarray:
        log_factor = _log_bayes_factor(t, df, 10**log_sd, side)
        return np.sign(log_factor) * (np.abs(log_factor) >= enough)

    start, ends = np.log10(sd), []
    stated = verdict(start)
    for last, beyond in (min(start, 0) - DECADES, 0.0), (max(start, 0) + DECADES, np.inf):
        steps = np.linspace(start, last, 400)
        if changed := np.argmax(verdict(steps) != stated):
            bracket = steps[changed - 1 : changed + 1]
            edge: Any = bisect(lambda x: 0.5 - (verdict(x) == stated), *bracket, xtol=1e-7)
            ends.append(10**edge)
        else:
            ends.append(beyond)
    with np.errstate(over="ignore"):
        return np.exp(_log_bayes_factor(t, df, sd, side)), VERDICTS[int(stated)], *ends


def _log_bayes_factor(t: float, df: float, sd: Any, side: int) -> Any:
    """A t likelihood is a normal one whose precision has a gamma distribution: sum over that."""
    df = min(df, 1e7)
    width = np.sqrt(2 / df)  # of the log precision's distribution
    lowest = -np.log1p(t**2 / df) - 9 * width - 50 / df
    log_precision = np.arange(lowest, 9 * width, min(width, 1) / 2)
    weights = df / 2 * (log_precision - np.expm1(log_precision))
    error = np.exp(-log_precision)

    def log_likelihood(prior: Any) -> Any:
        total = error + prior**2
        terms = weights - (np.log(total) + t**2 / total) / 2
        return logsumexp(terms + log_ndtr(side * t * prior / np.sqrt(total * error)), axis=-1)

    return log_likelihood(np.asarray(sd)[..., None]) - log_likelihood(0.0)


def _read(table: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each row's estimate, standard error, the corrected one behind its interval, and df."""
    needed = ["estimate", "se", "high", "df"]
    if not isinstance(table, pd.DataFrame) or not set(needed) <= set(table.columns):
        raise InputError(
            f"Give a table with the columns {', '.join(needed)}, such as a fit's coefficients() "
            "or simple_effects()."
        )
    estimate, se, high, df = table[needed].to_numpy(dtype=float).T
    return estimate, se, (high - estimate) / stdtrit(df, 0.975), df


def _positive(given: Any, name: str, rows: int) -> np.ndarray:
    try:
        values = np.broadcast_to(np.asarray(given, dtype=float), rows)
    except (TypeError, ValueError):
        values = np.array([np.nan])
    if not (np.isfinite(values) & (values > 0)).all():
        each = ", or one for each row" if rows > 1 else ""
        raise InputError(f"{name} must be a number above 0{each}, not {given!r}.")
    return values
