"""Choices: successes out of totals, with a logit link, as in lme4's glmer."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit, gammaln

from ....model.errors import InputError
from .. import kernels
from ..coding import categories, get_column, numbers
from ..design import Design
from ..family import Family
from ..formula import Formula
from ..laplace import Laplace
from ..response import Response, advice, response_column
from ..separation import fit_fixed, jeffreys, separated_patterns


class Binomial(Family):
    name, title = "binomial", "Mixed logistic model"
    scale, mean_name = "log-odds", "probability"
    estimators = ("ml", "penalised")

    def read(self, formula: Formula, data: pd.DataFrame) -> Response:
        column = response_column(formula, data, counts=True)
        other = formula.failures or formula.totals
        if other is None:
            return _binary(column)
        successes, totals = numbers(column), numbers(get_column(data, other))
        if formula.failures:
            totals = totals + successes
        wrong = (successes < 0) | (successes > totals) | (successes % 1 > 0) | (totals % 1 > 0)
        if wrong.any():
            row = wrong.argmax()
            raise InputError(
                f"Columns {formula.response!r} and {other!r} must hold whole counts, but one row "
                f"has {successes[row]:g} successes out of {totals[row]:g}."
            )
        return Response(np.where(totals > 0, successes, np.nan), np.nan_to_num(totals))

    def likelihood(self, design: Design, response: np.ndarray, estimator: str) -> Laplace:
        return BinomialLikelihood(design, response, estimator)

    def mean(self, eta: np.ndarray, extras: np.ndarray) -> np.ndarray:
        return expit(eta)

    def draw(
        self, design: Design, eta: np.ndarray, extras: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        p = design.by_row(expit(eta))
        if design.row_totals is None:
            return rng.random(len(p)) < p
        return rng.binomial(design.row_totals.astype(np.int64), np.nan_to_num(p))

    def sides(self, design: Design) -> list[tuple[str, str]]:
        return [("0", "1")]


class BinomialLikelihood(Laplace):
    def __init__(self, design: Design, response: np.ndarray, estimator: str) -> None:
        answered = ~np.isnan(response)
        successes, totals = np.where(answered, response, 0), answered
        if design.row_totals is not None:
            totals = answered * design.row_totals[design.usable]
        if ((successes < 0) | (successes > totals) | (successes != successes.round())).any():
            raise InputError(
                "Each response must be NaN, or a whole number from 0 to its row's total."
            )
        super().__init__(design, design.by_cell(totals), estimator)
        if design.row_totals is not None:
            ways = gammaln(totals + 1) - gammaln(successes + 1) - gammaln(totals - successes + 1)
            self.constant = ways.sum()
        self.successes = design.by_cell(successes)
        self.hits, self.tries = design.by_pattern(self.successes), design.by_pattern(self.totals)

    def obstacle(self) -> str:
        varies = 0 < self.hits.sum() < self.tries.sum()
        return self.empty_cells() if varies else self.constant_response()

    @cached_property
    def separated(self) -> np.ndarray:
        return separated_patterns(self.design.x, self.hits, self.tries)[None]

    def update(self, eta: np.ndarray, extras: np.ndarray) -> None:
        self.odds = np.exp(-np.abs(eta))
        outputs = self.scores, self.weights, self.weight_slopes
        kernels.binomial_derivatives(eta, self.odds, self.successes, self.totals, *outputs)

    def misfit(self, extras: np.ndarray) -> float:
        eta = self.eta
        return float(
            self.totals @ (np.log1p(self.odds) + np.maximum(eta, 0)) - self.successes @ eta
        )

    def penalty(self, beta: np.ndarray, extras: np.ndarray) -> tuple[float, np.ndarray]:
        return jeffreys(self.design.x, self.tries, beta)

    def fixed_start(self) -> tuple[np.ndarray, np.ndarray]:
        # Half a success and half a failure for each coefficient keep these estimates finite.
        added = (self.tries > 0) * len(self.design.names) / np.count_nonzero(self.tries)
        beta = fit_fixed(self.design.x, self.hits + added / 2, self.tries + added, tolerance=1.0)
        return beta, np.empty(0)


def _binary(column: pd.Series) -> Response:
    """0 and 1 as they are; of two words, the later one is a success, as in R."""
    if column.dtype.kind in "iufb":
        values = numbers(column)
        wrong = values[(values != 0) & (values != 1) & ~np.isnan(values)]
        if wrong.size:
            raise InputError(
                f"The response {column.name!r} must be 0 or 1, but holds {wrong[0]:g}. "
                f"{advice(column)}"
            )
        return Response(values)
    codes, levels = categories(column)
    if len(levels) > 2:
        raise InputError(
            f"The response {column.name!r} must have two values, but has {len(levels):,}: "
            f"{', '.join(levels[:5])}{', ...' if len(levels) > 5 else ''}. {advice(column)}"
        )
    return Response(np.where(codes < 0, np.nan, codes), levels=tuple(levels))
