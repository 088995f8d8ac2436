"""The slope of a number, as a difference between two of its values.

A column's slope is for one of its own units, whatever functions the formula applies. If those make
a curve, it is the curve's slope at one place, as emtrends gives it. The slope of `log(x)` or
`scale(x)`, asked for by that name, is for one unit of the function.
"""

from dataclasses import dataclass

import numpy as np

from ...model.errors import InputError
from .formula import Formula

# Half the step of a central difference, as a share of the column's usual size or spread.
STEP = 1e-5


@dataclass(frozen=True)
class Slope:
    """The difference between the column's two `ends`, divided by `run`."""

    ends: list[float]
    run: float
    label: str


def sloped_column(formula: Formula, name: str) -> str:
    """The column that must move to give the effect of `name`, which may be a function of it."""
    variables = formula.variables_in(formula.fixed)
    variable = next((v for v in variables if v.name == name and v.function), None)
    if variable is None or formula.column_of(name) != name:
        return formula.column_of(name)
    column, *more = variable.columns
    if more or variable.function == "poly" or sum(column in v.columns for v in variables) > 1:
        raise InputError(
            f"{name} has no one slope in this model. Ask for that of {column}, or for its "
            "differences between values given in `at`."
        )
    return column


def is_curved(formula: Formula, column: str) -> bool:
    """Whether the fixed effects give `column` different slopes at different values of it."""
    return any(sum(formula.variables[n].degree(column) for n in term) > 1 for term in formula.fixed)


def slope_of(formula: Formula, name: str, values: np.ndarray, place: float) -> Slope:
    """The slope of `name`, at `place` if that matters. `values` are its column's, as fitted."""
    column, label = sloped_column(formula, name), f"slope of {name}"
    if column != name:
        heights = formula.variables[name].evaluate({column: values}, formula.learned)
        ends = values[[heights.argmin(), heights.argmax()]]
        return Slope(ends.tolist(), np.ptp(heights), label)
    if not is_curved(formula, column):
        return Slope([values.min(), values.max()], np.ptp(values), label)
    # Near 0, a log bends within a step that would suit the whole range.
    step = STEP * np.clip(abs(place) or np.inf, 1e-4 * values.std(), values.std())
    below, above = place - step, place + step
    return Slope([below, above], above - below, f"{label} at {place:g}")
