"""Tables of tests: coefficients, marginal means and simple effects."""

from collections.abc import Mapping, Sequence
from itertools import combinations, product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from ...model.errors import InputError
from .coding import label
from .model import FittedModel
from .significance import t_tests
from .slopes import slope_of, sloped_column

MOST_GRID_POINTS = 200_000


def tabulate(fit: FittedModel, contrasts: np.ndarray, labels: Mapping[str, Any]) -> pd.DataFrame:
    """The test of each row of `contrasts`, after its `labels`."""
    tests = t_tests(fit, contrasts)._asdict()
    named = {f"{name}_" if name in tests else name: column for name, column in labels.items()}
    return pd.DataFrame(named | tests, copy=False)


def coefficients(fit: FittedModel) -> pd.DataFrame:
    """See `MixedFit.coefficients`."""
    names = fit.names
    return tabulate(fit, np.eye(len(names)), {"term": names})


def marginal_means(
    fit: FittedModel, factors: str | Sequence[str], at: Mapping[str, Any]
) -> pd.DataFrame:
    """See `MixedFit.marginal_means`."""
    names, at = _as_columns(fit, factors, at)
    rows = mean_rows(fit, names, at)
    table = tabulate(fit, rows, _labels(_grid(fit, names, at), names))
    eta, name = table["estimate"].to_numpy(), fit.family.mean_name
    tests = t_tests(fit, fit.family.behind_mean(rows, eta, fit.extras) if fit.converged else rows)
    margin = tests.high - tests.estimate
    ends = {name: eta, f"{name}_low": eta - margin, f"{name}_high": eta + margin}
    return table.assign(**{column: fit.mean(end) for column, end in ends.items()})


def simple_effects(
    fit: FittedModel, factor: str, by: str | Sequence[str], at: Mapping[str, Any]
) -> pd.DataFrame:
    """See `MixedFit.simple_effects`."""
    by, at = _as_columns(fit, by, at)
    asked, factor = factor, sloped_column(fit.design.formula, factor)
    slope = None
    grid = _grid(fit, [*by, factor], at)
    if factor in fit.design.factors:
        grid[factor].sort(key=lambda level: level != fit.references[factor])
    elif np.size(at.get(factor, [])) < 2:
        values = fit.design.pattern_values[factor]
        slope = slope_of(fit.design.formula, asked, values, float(np.mean(grid[factor])))
        grid[factor] = slope.ends
    levels = grid[factor]
    pairs = list(combinations(range(len(levels)), 2))
    if not pairs:
        raise InputError(f"A simple effect needs at least two values of {factor!r} in `at`.")
    rows = _average_rows(fit, grid, [*by, factor]).reshape(-1, len(levels), len(fit.params))
    contrasts = np.array([cell[later] - cell[earlier] for cell in rows for earlier, later in pairs])
    names = [f"{label(levels[later])} - {label(levels[earlier])}" for earlier, later in pairs]
    if slope:
        contrasts, names = contrasts / slope.run, [slope.label]
    return tabulate(fit, contrasts, _labels(grid | {"contrast": names}, [*by, "contrast"]))


def mean_rows(fit: FittedModel, factors: list[str], at: Mapping[str, Any]) -> np.ndarray:
    """The matrix that turns any fixed effects into the log-odds of `marginal_means`."""
    return _average_rows(fit, _grid(fit, factors, at), factors)


def _as_columns(
    fit: FittedModel, names: str | Sequence[str], at: Mapping[str, Any]
) -> tuple[list[str], dict[str, Any]]:
    """`factor(block)` may be asked for by that name, or as `block`."""
    column = fit.design.formula.column_of
    listed = [names] if isinstance(names, str) else names
    return list(map(column, listed)), {column(name): values for name, values in at.items()}


def _grid(fit: FittedModel, names: list[str], at: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The values of each predictor in the reference grid."""
    design = fit.design
    for name in (*names, *at):
        if name not in design.pattern_values:
            known = ", ".join(design.pattern_values) or "none"
            raise InputError(f"{name!r} is not among the fixed effects' predictors: {known}.")
    if len(set(names)) < len(names):
        raise InputError(f"A predictor is named twice among {', '.join(names)}.")
    rows = design.by_pattern(design.by_cell(fit.used[design.usable]))
    grid = {}
    for name, values in design.pattern_values.items():
        chosen = np.atleast_1d(at.get(name, [])).tolist()
        if name in design.factors:
            levels = design.factors[name].levels
            grid[name] = [label(value) for value in chosen] or list(levels)
            if not set(grid[name]) <= set(levels):
                raise InputError(f"`at` must choose among {', '.join(levels)} for {name!r}.")
        elif any(isinstance(value, str) for value in chosen):
            raise InputError(f"`at` must give numbers for {name!r}.")
        else:
            # As in emmeans, a number with only two values is treated as a factor.
            distinct = np.unique(values[rows > 0]).tolist()
            usual = distinct if len(distinct) == 2 else [np.average(values, weights=rows)]
            grid[name] = chosen or usual
    if prod(map(len, grid.values())) > MOST_GRID_POINTS:
        raise InputError(f"The predictors have over {MOST_GRID_POINTS:,} combinations to average.")
    return grid


def _average_rows(fit: FittedModel, grid: dict[str, list[Any]], names: list[str]) -> np.ndarray:
    """For each combination of `names`, the mean row of X over the rest of the grid."""
    factors = fit.design.factors
    order = [*names, *(name for name in grid if name not in names)]
    axes = [
        [factors[name].levels.index(level) for level in grid[name]]
        if name in factors
        else grid[name]
        for name in order
    ]
    points = (axis.ravel() for axis in np.meshgrid(*axes, indexing="ij"))
    x, _ = fit.design.fixed_matrix(dict(zip(order, points, strict=True)), prod(map(len, axes)))
    rows = x.reshape(prod(len(grid[name]) for name in names), -1, x.shape[1]).mean(axis=1)
    return fit.family.contrasts(rows)


def _labels(grid: dict[str, list[Any]], names: list[str]) -> dict[str, list[Any]]:
    points = list(product(*(grid[name] for name in names)))
    return {name: [point[place] for point in points] for place, name in enumerate(names)}
