"""The closed list of functions that a formula may call, with R's arguments and R's values.

The first argument of each is a column. Missing values are NaN, and stay so. In a ValueError,
`{x}` stands for that argument.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

MOST_DEGREE = 20

Transform = Callable[[np.ndarray], Any]


def _scale(x: np.ndarray, center: bool | float = True, scale: bool | float = True) -> Transform:
    if center is True and scale is True and np.ptp(x) == 0:
        raise ValueError(f"{{x}} is {x[0]:g} in every row, so it has no spread to scale by")
    centre = x.mean() if center is True else float(center)
    if scale is True:
        scale = np.sqrt(np.sum((x - centre) ** 2) / max(len(x) - 1, 1))
    return partial(_standardised, centre, 1.0 if scale is False else scale)


def _standardised(centre: float, spread: float, x: np.ndarray) -> np.ndarray:
    return (x - centre) / spread


def _poly(x: np.ndarray, degree: float = 1, *, raw: bool = False) -> Transform:
    """Polynomials that are orthonormal over `x`, by their three-term recurrence."""
    if degree not in range(1, MOST_DEGREE + 1):
        raise ValueError(f"it needs a whole degree from 1 to {MOST_DEGREE}, not {degree:g}")
    if degree >= (values := len(np.unique(x))):
        raise ValueError(f"that degree takes {degree + 1:g} values of {{x}}, which has {values}")
    if raw:
        return partial(_powers, int(degree))
    centres, lengths = [], [np.sqrt(len(x))]
    earlier, last = np.zeros(len(x)), np.full(len(x), 1 / lengths[0])
    for _ in range(int(degree)):
        centres.append(x @ last**2)
        following = (x - centres[-1]) * last - lengths[-1] * earlier
        lengths.append(np.linalg.norm(following))
        earlier, last = last, following / lengths[-1]
    return partial(_orthogonal, centres, lengths)


def _powers(degree: int, x: np.ndarray) -> np.ndarray:
    return x ** np.arange(1, degree + 1)[:, None]


def _orthogonal(centres: list[float], lengths: list[float], x: np.ndarray) -> np.ndarray:
    rows = [np.zeros(len(x)), np.full(len(x), 1 / lengths[0])]
    for step, centre in enumerate(centres):
        rows.append(((x - centre) * rows[-1] - lengths[step] * rows[-2]) / lengths[step + 1])
    return np.array(rows[2:])


def _summary(statistic: Transform) -> Callable[..., Transform]:
    """Missing values are always left out, so R's `na.rm` changes nothing."""
    return lambda x, *, na_rm=True: partial(_constant, statistic(x))


def _constant(value: float, _: np.ndarray) -> float:
    return value


OPERATORS: dict[str, Callable[..., Any]] = {
    "+": lambda x, y=0.0: x + y,
    "-": lambda x, y=None: -x if y is None else x - y,
    "*": lambda x, y: x * y,
    "/": lambda x, y: x / y,
    "^": lambda x, y: x**y,
    "(": lambda x: x,
}
# These give each row a value from that row alone.
BY_ROW: dict[str, Callable[..., Any]] = {
    "I": lambda x: x,
    "as.numeric": lambda x: x,
    "log": lambda x, base=np.e: np.log(x) / np.log(base),
    "log2": lambda x: np.log2(x),
    "log10": lambda x: np.log10(x),
    "log1p": lambda x: np.log1p(x),
    "sqrt": lambda x: np.sqrt(x),
    "exp": lambda x: np.exp(x),
    "abs": lambda x: np.abs(x),
}
SUMMARIES = {
    "mean": _summary(np.mean),
    "median": _summary(np.median),
    "sd": _summary(lambda x: np.std(x, ddof=1) if len(x) > 1 else np.nan),
    "min": _summary(np.min),
    "max": _summary(np.max),
}
# These look at the fitted data once, and return the transform for those rows and any later ones.
BY_COLUMN: dict[str, Callable[..., Transform]] = {
    "scale": _scale,
    "center": lambda x: _scale(x, scale=False),
    "centre": lambda x: _scale(x, scale=False),
    "poly": _poly,
    **SUMMARIES,
}
# These mark a column as categorical. The ordered ones are for responses.
FACTORS = dict.fromkeys(["factor", "as.factor", "ordered", "as.ordered"], lambda x: x)
FUNCTIONS = BY_ROW | BY_COLUMN | FACTORS
