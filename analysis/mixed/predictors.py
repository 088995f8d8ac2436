"""A formula's predictors: read from the fitted table, and coded alike for any later values.

Everywhere, `values` holds the table's own columns, as numbers or as a factor's codes. Functions
such as `log` are applied only on the way into a model matrix.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ...model.errors import InputError
from ...tables.columns import find_column
from ...tables.problems import listing
from . import coding
from .expressions import Expression
from .formula import Formula
from .functions import FACTORS
from .terms import Term


class Predictors:
    """The formula with its data's centres and scales, and the `factors` among its columns."""

    def __init__(self, formula: Formula) -> None:
        self.formula = replace(formula, learned=dict(formula.learned))
        self.factors: dict[str, coding.Factor] = {}
        self.categorical: set[str] = set()  # the names of variables, such as `factor(block)`

    def learn(
        self,
        data: pd.DataFrame,
        others: Mapping[str, np.ndarray],
        references: Mapping[str, Any],
        codings: Mapping[str, str],
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Each column's values, and the rows that have every predictor.

        `others` says which rows have the response and each group. As in R, complete rows decide a
        factor's levels, but centres, scales and polynomials come from all that have the column.
        """
        formula = self.formula
        if not len(data):
            raise InputError("The table has no rows.")
        references, codings = self._by_header(data, references), self._by_header(data, codings)
        columns = {name: coding.get_column(data, name) for name in formula.predictors}
        for one, other in combinations(columns, 2):
            if columns[one].name == columns[other].name:
                raise InputError(f"The formula spells one column as {one} and as {other}.")
        variables = formula.variables_in(formula.terms)
        by_default = self._find_categorical(variables, columns, {*references, *codings})
        numeric = [variable for variable in variables if variable.name not in self.categorical]
        numbers = {name: coding.numbers(columns[name]) for v in numeric for name in v.columns}
        found = {}
        for name in formula.columns_in([tuple(v.name for v in variables if v not in numeric)]):
            found[name] = coding.checked_categories(columns[name])
            if name in by_default:
                coding.check_not_numbers(columns[name], *found[name])
        present = {name: ~np.isnan(column) for name, column in numbers.items()}
        present |= {name: codes >= 0 for name, (codes, _) in found.items()}
        present = {**others, **present}
        complete = np.all(list(present.values()), axis=0)
        if not complete.any():
            raise InputError(f"No row has a value in {_lacking(present)}.")
        values, usable = dict(numbers), np.ones(len(data), dtype=bool)
        for variable in numeric:
            computed = variable.evaluate(numbers, formula.learned, complete)
            usable &= ~np.isnan(np.atleast_2d(computed)).any(axis=0)
        for name, (codes, levels) in found.items():
            used = [levels[code] for code in np.flatnonzero(np.bincount(codes[complete]))]
            if len(used) == 1 < len(levels):
                rest = (codes >= 0) & (codes != levels.index(used[0]))
                raise InputError(
                    f"Column {name!r} is {used[0]!r} in every row used, so it has no effect to "
                    "estimate. No row of its other levels has a value in "
                    f"{_lacking({n: rows[rest] for n, rows in present.items()})}."
                )
            header = str(columns[name].name)
            chosen = references.get(header), codings.get(header, "treatment")
            self.factors[name] = coding.make_factor(name, used, *chosen)
            values[name] = coding.recode(codes, levels, used)
            usable &= values[name] >= 0
        return {name: values[name] for name in columns}, usable

    def _by_header(self, data: pd.DataFrame, choices: Mapping[str, Any]) -> dict[str, Any]:
        """A plan's choice for `factor(block)` is only for those of its formulas that have that."""
        names = {name: self.formula.column_of(name) for name in choices}
        return {
            find_column(data, column): choices[name]
            for name, column in names.items()
            if column in data or not re.fullmatch(r"(as\.)?factor\(.+\)", column)
        }

    def _find_categorical(
        self, variables: list[Expression], columns: Mapping[str, pd.Series], named: set[str]
    ) -> set[str]:
        """`factor()` makes a factor, and so do text and being `named` in references or coding.

        Returns the columns that are factors only because they hold text.
        """
        by_default = set()
        self.categorical = {v.name for v in variables if v.function in FACTORS}
        marked = set(map(self.formula.column_of, self.categorical))
        for name in (variable.column for variable in variables if variable.column):
            if columns[name].name in named and name not in marked:
                self.categorical.add(name)
            elif not coding.is_numeric(columns[name]):
                by_default.add(name)
        self.categorical |= by_default
        return by_default

    def read(self, data: pd.DataFrame, name: str) -> np.ndarray:
        """The values of a column of new data."""
        column = coding.get_column(data, name)
        if name not in self.factors:
            return coding.numbers(column)
        codes, found = coding.categories(column)
        levels = self.factors[name].levels
        if unknown := [level for level in found if level not in levels]:
            raise InputError(
                f"Column {name!r} holds {unknown[0]!r}, but the fit knows only {', '.join(levels)}."
            )
        return coding.recode(codes, found, levels)

    def matrix(
        self, terms: Sequence[Term], values: Mapping[str, np.ndarray], rows: int
    ) -> tuple[np.ndarray, list[str], list[Term]]:
        """The model matrix of `terms`, with each of its columns' name and term."""
        computed, factors = {}, {}
        for variable in self.formula.variables_in(terms):
            if (name := variable.name) in self.categorical:
                column = variable.columns[0]
                computed[name], factors[name] = values[column], self.factors[column]
            else:
                numbers = {column: self._numbers(column, values) for column in variable.columns}
                computed[name] = variable.evaluate(numbers, self.formula.learned)
        return coding.model_matrix(terms, computed, factors, rows)

    def is_discrete(self, column: str, values: np.ndarray) -> bool:
        """Whether a column divides rows into cells: it is a factor, or a number with two values."""
        return column in self.factors or len(np.unique(values)) == 2

    def cell_name(self, cell: Mapping[str, Any]) -> str:
        """A value of each of some columns, as `size = small and late = 1`."""
        return " and ".join(
            f"{n} = {self.factors[n].levels[value] if n in self.factors else f'{value:g}'}"
            for n, value in cell.items()
        )

    def _numbers(self, column: str, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """One column may be a factor in one term and a number in another."""
        if column not in self.factors:
            return np.asarray(values[column], dtype=float)
        levels = self.factors[column].levels
        numbers = [float({"FALSE": 0, "TRUE": 1}.get(level, level)) for level in levels]
        return np.array([*numbers, np.nan])[values[column]]


def _lacking(present: Mapping[str, np.ndarray]) -> str:
    """As few columns as leave no row complete."""
    blamed = dict(present)
    for name in sorted(present, key=lambda name: -present[name].sum()):
        rest = [rows for other, rows in blamed.items() if other != name]
        if rest and not np.all(rest, axis=0).any():
            del blamed[name]
    return listing(blamed) if len(blamed) == 1 else f"every one of {listing(blamed)}"
