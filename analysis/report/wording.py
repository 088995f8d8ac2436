"""Numbers and lists as a reader sees them."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

P_VALUES = ("p", "p_holm", "p_wald", "p_chi2", "p_equivalence", "slope_p", "slope_p_wald")


def cell(value: Any, column: str = "") -> str:
    """A table's value: three decimals for a fraction, and `<.001` for a p-value."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if not isinstance(value, float | np.floating):
        return str(value)
    if column in P_VALUES:
        places = 4 if 0.0495 <= value < 0.05 else 3  # .050 would read as not significant
        shown = min(value, 0.0499) if places == 4 else value
        return "<.001" if value < 0.001 else f"{shown:.{places}f}".removeprefix("0")
    if column in ("df", "slope_df", "df_term"):
        return degrees(float(value))
    if 1e-7 < abs(value) < 0.001:
        return f"{value:.2g}"
    if abs(value) >= 1e7:
        return f"{value:.2g}"
    return f"{value:z.1f}" if abs(value) >= 100 else f"{value:z.3f}"


def decimals(error: float) -> int:
    """Two decimal places, or as many as it takes to show an error of this size."""
    return min(max(2, -math.floor(math.log10(error))), 12) if 0 < error < math.inf else 2


def interval(low: float, high: float, places: int, marks: Iterable[float] = (0,)) -> str:
    """`0.003 to 0.512`, with more `places` if a bound would read as one of the `marks`."""
    near = [(bound, mark) for mark in marks for bound in (low, high) if bound != mark]
    while places < 12 and any(round(b, places) == round(m, places) for b, m in near):
        places += 1
    return f"{low:z,.{places}f} to {high:z,.{places}f}"


def degrees(df: float) -> str:
    """Degrees of freedom: `4`, `37.6`, `1520`."""
    return f"{df:.1f}".removesuffix(".0") if df < 1000 else f"{df:.0f}"


def p_value(p: float) -> str:
    """`p = .031`, or `p < .001`."""
    return "p < .001" if p < 0.001 else f"p = {cell(p, 'p')}"


def listing(items: Iterable[str]) -> str:
    """`a`, `a and b`, `a, b and c`."""
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def shortened(items: Iterable[str], most: int = 6) -> str:
    """As `listing`, but a long one ends in `and 9 others`."""
    items = list(items)
    rest = len(items) - most
    return listing([*items[:most], f"{rest} others"] if rest > 1 else items)


def count(number: int, noun: str) -> str:
    """`1 trial`, `2,000 trials`."""
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def responses(rated: np.ndarray) -> str:
    """`2,000 choices and 40 ratings`, given whether each response is a rating."""
    numbers = {"choice": int((~rated).sum()), "rating": int(rated.sum())}
    return listing(count(number, kind) for kind, number in numbers.items() if number)
