"""A formula applied to a table: all that stays the same when only the response changes.

Rows that agree in every predictor and group are one *cell*, and are fitted together. Cells that
agree in the fixed effects' predictors share one *pattern*, a row of X.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from ...model.errors import InputError
from ...tables.problems import listing
from . import coding
from .coding import distinct
from .faults import why_not_estimable
from .formula import Formula, RandomTerm
from .layout import Layout
from .predictors import Predictors
from .response import Response

MOST_RANDOM_COLUMNS = 24


@dataclass(frozen=True)
class Component:
    """Correlated random effects: some columns of a random term, for each level of its group."""

    term: RandomTerm
    names: list[str]
    rows: slice  # of the design's z
    transform: np.ndarray  # from the standardised columns' effects to the named columns'
    codes: np.ndarray  # each cell's level

    @property
    def group(self) -> str:
        return ":".join(self.term.group)


class Design:
    """The model matrices, standardised and collapsed to cells.

    The rows with a response decide the factors' levels. The others stay in the design if they
    can, so that a refit may bring them back.
    """

    def __init__(
        self,
        formula: Formula,
        data: pd.DataFrame,
        response: Response,
        references: Mapping[str, Any],
        codings: Mapping[str, str],
    ) -> None:
        self.predictors = Predictors(formula)
        self.formula, self.factors = self.predictors.formula, self.predictors.factors
        self.row_totals, self.response_levels = response.totals, response.levels
        answered = ~np.isnan(response.values)
        self.group_levels: dict[str, list[str]] = {}
        groups = {name: self._read_group(data, name) for name in formula.groupers}
        grouped = {name: codes >= 0 for name, codes in groups.items()}
        others = {formula.response: answered, **grouped}
        values, self.usable = self.predictors.learn(data, others, references, codings)
        self.usable &= np.all(list(grouped.values()), axis=0)
        rows = np.flatnonzero(self.usable)
        self.cell, first = distinct(c[rows] for c in (*groups.values(), *values.values()))
        self.values = {name: column[rows[first]] for name, column in values.items()}
        self.group_codes = {name: column[rows[first]] for name, column in groups.items()}
        self.cells = len(first)
        counts = self.by_cell(answered[rows])
        self._code_fixed(counts)
        self._code_random(counts)

    def _read_group(self, data: pd.DataFrame, name: str) -> np.ndarray:
        codes, self.group_levels[name] = coding.checked_categories(coding.get_column(data, name))
        return codes

    def _code_fixed(self, counts: np.ndarray) -> None:
        if not self.formula.fixed:
            raise InputError("The formula needs an intercept or another fixed effect.")
        names = self.formula.columns_in(self.formula.fixed)
        self.pattern, first = distinct([np.zeros(self.cells, int), *map(self.values.get, names)])
        self.pattern_values = {name: self.values[name][first] for name in names}
        x, self.names = self.fixed_matrix(self.pattern_values, len(first))
        weights = self.by_pattern(counts)
        transform = coding.standardiser(x, weights)
        if transform is None:
            raise _refusal(self.why_not_estimable(weights))
        self.transform = transform
        self.x = x @ self.transform

    def _code_random(self, counts: np.ndarray) -> None:
        coded = []
        for term in self.formula.random:
            codes, _ = distinct(self.group_codes[name] for name in term.group)
            if np.ptp(codes[counts > 0]) == 0:
                raise InputError(
                    f"The grouping factor {':'.join(term.group)!r} has only one level in the rows "
                    "used, so its variance cannot be estimated. Take it out of the formula."
                )
            z, names, _ = self.predictors.matrix(term.terms, self.values, self.cells)
            parts = (
                [slice(None)] if term.correlated else [slice(j, j + 1) for j in range(len(names))]
            )
            coded += [(term, names[part], z[:, part], codes) for part in parts]
        if (width := sum(len(names) for _, names, _, _ in coded)) > MOST_RANDOM_COLUMNS:
            widest = max(
                self.formula.random, key=lambda t: sum(len(c[1]) for c in coded if c[0] is t)
            )
            raise InputError(
                f"The random terms make {width} columns, and the limit is {MOST_RANDOM_COLUMNS}. "
                f"Most are slopes of {listing(self.formula.columns_in(widest.terms))} by "
                f"{':'.join(widest.group)}."
            )
        self.components: list[Component] = []
        self.z, start = np.empty((width, self.cells)), 0
        # As in lme4, groups with more levels come first.
        for term, names, z, codes in sorted(coded, key=lambda part: -int(part[3].max())):
            transform = coding.standardiser(z, counts)
            if transform is None:
                cause = why_not_estimable(
                    self.predictors, term.terms, self.values, counts, "random effect"
                )
                raise _refusal(f"in the random term for {':'.join(term.group)}, {cause}")
            rows = slice(start, start := start + len(names))
            self.z[rows] = (z @ transform).T
            self.components.append(Component(term, names, rows, transform, codes))
        # theta fills the lower triangle of each component's block of Lambda.
        self.correlated = np.zeros((width, width), dtype=bool)
        for component in self.components:
            self.correlated[component.rows, component.rows] = True
        self.theta_places = np.nonzero(np.tril(self.correlated))

    @cached_property
    def layout(self) -> Layout:
        codes = [component.codes for component in self.components]
        groups = {c.term.group: c.codes for c in self.components}
        # participant:a and participant:b can share blocks, although participant is no term.
        shared = (
            distinct([column])[0]
            for name, column in self.group_codes.items()
            if (name,) not in groups and sum(name in group for group in groups) > 1
        )
        return Layout(codes, [len(c.names) for c in self.components], [*groups.values(), *shared])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "layout"}

    def fixed_matrix(
        self, values: Mapping[str, np.ndarray], rows: int
    ) -> tuple[np.ndarray, list[str]]:
        return self.predictors.matrix(self.formula.fixed, values, rows)[:2]

    def why_not_estimable(self, by_pattern: np.ndarray) -> str:
        """Which cell or column is at fault, if so many responses leave a fixed effect unknown."""
        terms, values = self.formula.fixed, self.pattern_values
        return why_not_estimable(self.predictors, terms, values, by_pattern, "fixed effect")

    def columns_behind(self, beta: np.ndarray) -> str:
        """The columns whose fixed effects in `beta` are more than rounding error."""
        x, _, terms = self.predictors.matrix(self.formula.fixed, self.pattern_values, len(self.x))
        sizes = np.abs(self.transform @ beta) * x.std(axis=0)
        return listing(self.formula.columns_in(compress(terms, sizes > 1e-7 * sizes.max())))

    def unpack(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """beta, and the matrix Lambda: a Cholesky factor of the random effects' covariance."""
        root = np.zeros((len(self.z), len(self.z)))
        root[self.theta_places] = parameters[len(self.names) :][: len(self.theta_places[0])]
        return parameters[: len(self.names)], root

    def by_cell(self, by_usable_row: np.ndarray) -> np.ndarray:
        return np.bincount(self.cell, by_usable_row, self.cells)

    def by_pattern(self, by_cell: np.ndarray) -> np.ndarray:
        return np.bincount(self.pattern, by_cell)

    def by_row(self, by_cell: np.ndarray) -> np.ndarray:
        """Each row's value of its cell, and NaN for rows outside the design."""
        rows = np.full(len(self.usable), np.nan)
        rows[self.usable] = by_cell[self.cell]
        return rows


def _refusal(cause: str) -> InputError:
    return InputError(f"{cause[0].upper()}{cause[1:]}.")
