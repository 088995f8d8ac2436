"""Ratings: a cumulative logit with free thresholds, as in the ordinal package's clmm.

A rating is the category into which eta plus logistic noise falls. Between thresholds a and b::

    P = expit(b - eta) - expit(a - eta) = expit(eta - a) * expit(b - eta) * (1 - exp(a - b))

So a rating counts as a success at the threshold below it and a failure at the one above, with a
last factor that is free of eta. The fit keeps the intercept, and thresholds whose mean is 0: the
extras are the logs of the gaps between them. The listed thresholds have the intercept taken off.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ....model.errors import InputError
from ..coding import label
from ..design import Design
from ..family import Family
from ..formula import Formula
from ..kernels import kernel
from ..laplace import Laplace
from ..response import MOST_CATEGORIES, Response, response_column, response_numbers
from ..separation import jeffreys, separated_patterns


@dataclass(frozen=True)
class Ordinal(Family):
    """`values` are the ratings that occur, in order. Ordered words count as 1, 2, 3 and so on."""

    values: tuple[float, ...] = ()

    name, title = "ordinal", "Cumulative logit mixed model"
    scale, mean_name = "log-odds of a higher rating", "mean"
    estimators = ("ml", "penalised")
    first_code = 1

    def read(self, formula: Formula, data: pd.DataFrame) -> Response:
        column = response_column(formula, data)
        if isinstance(column.dtype, pd.CategoricalDtype):
            known = column.cat.categories
            if known.dtype.kind in "iuf" and known.is_monotonic_increasing:
                return Response(column.to_numpy(dtype=float, na_value=np.nan))
            if column.cat.ordered:
                codes = column.cat.codes.to_numpy()
                words = tuple(map(label, known))
                return Response(np.where(codes < 0, np.nan, codes + 1.0), levels=words)
        return Response(response_numbers(column))

    def for_response(self, values: np.ndarray) -> "Ordinal":
        found = np.unique(values[~np.isnan(values)])
        if len(found) > MOST_CATEGORIES:
            raise InputError(
                f"The response has {len(found):,} different values, from {found[0]:g} to "
                f"{found[-1]:g}, and clmm takes up to {MOST_CATEGORIES} categories. For so fine a "
                "scale use lmer (family gaussian)."
            )
        return Ordinal(tuple(found.tolist())) if len(found) > 1 or not self.values else self

    def likelihood(self, design: Design, response: np.ndarray, estimator: str) -> Laplace:
        return OrdinalLikelihood(design, response, estimator, np.array(self.values))

    def mean(self, eta: np.ndarray, extras: np.ndarray) -> np.ndarray:
        above = expit(eta[..., None] - thresholds(extras))
        return self.values[0] + above @ np.diff(self.values)

    def draw(
        self, design: Design, eta: np.ndarray, extras: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        latent = rng.logistic(design.by_row(eta))
        return np.array(self.values)[np.searchsorted(thresholds(extras), latent)]

    def count_extras(self) -> int:
        return max(len(self.values) - 2, 0)

    def labels(self, design: Design) -> list[str]:
        words = dict(enumerate(design.response_levels, self.first_code))
        return [words.get(value, label(value)) for value in self.values]  # pyright: ignore

    def sides(self, design: Design) -> list[tuple[str, str]]:
        labels = self.labels(design)
        lower = [labels[0], *(f"{name} or less" for name in labels[1:-1])]
        higher = [*(f"{name} or more" for name in labels[1:-1]), labels[-1]]
        return list(zip(lower, higher, strict=True))

    def above(self, response: np.ndarray, boundary: int) -> np.ndarray:
        return response > self.values[boundary]

    def names(self, design: Design) -> list[str]:
        return [*map("|".join, pairwise(self.labels(design))), *design.names[1:]]

    def coefficients(self, fixed: np.ndarray, extras: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        count = len(extras) + 1
        slopes = np.zeros((count + len(fixed) - 1, len(fixed) + len(extras)))
        slopes[:count, 0] = -1
        slopes[:count, len(fixed) :] = threshold_slopes(extras)
        slopes[count:, 1 : len(fixed)] = np.eye(len(fixed) - 1)
        return np.concatenate([thresholds(extras) - fixed[0], fixed[1:]]), slopes

    def contrasts(self, rows: np.ndarray) -> np.ndarray:
        """As in emmeans, the latent scale has its zero at the mean of the thresholds."""
        count = len(self.values) - 1
        return np.hstack([np.repeat(-rows[:, :1] / count, count, axis=1), rows[:, 1:]])

    def behind_mean(self, contrasts: np.ndarray, eta: np.ndarray, extras: np.ndarray) -> np.ndarray:
        """A threshold counts for as much as it moves the mean rating, so a distant one does not."""
        above = expit(eta[:, None] - thresholds(extras))
        slopes = above * (1 - above) * np.diff(self.values) + 1e-300
        shares = slopes / slopes.sum(axis=1, keepdims=True)
        return np.hstack([-shares, contrasts[:, len(self.values) - 1 :]])

    def assume(
        self, design: Design, coefficients: Mapping[str, float], residual_sd: Any
    ) -> tuple[Family, np.ndarray, np.ndarray]:
        _check_intercept(design)
        named = [name for name in coefficients if name not in design.names[1:]]
        sides = pd.to_numeric(pd.Series("|".join(named).split("|")), errors="coerce").dropna()
        family = Ordinal(tuple(np.unique(sides.to_numpy(float)).tolist()))
        names = family.names(design)
        if len(family.values) < 2 or set(names) != set(coefficients):
            raise InputError(
                "Give a threshold between each rating and the next, named as 1|2 and 2|3 are, and "
                f"one coefficient for each of: {', '.join(design.names[1:]) or 'nothing else'}."
            )
        given = np.array([coefficients[name] for name in names[: len(named)]], dtype=float)
        if not (np.diff(given) > 0).all():
            raise InputError("Each threshold must be above the one before it.")
        fixed = {name: coefficients.get(name, -given.mean()) for name in design.names}
        return family, super().assume(design, fixed, residual_sd)[1], np.log(np.diff(given))


def threshold_slopes(extras: np.ndarray) -> np.ndarray:
    """The slope of each threshold in each extra, which is also that gap's share of it."""
    return _after_gap(len(extras)) * np.exp(extras)


def thresholds(extras: np.ndarray) -> np.ndarray:
    return _after_gap(len(extras)) @ np.exp(extras)


@cache
def _after_gap(gaps: int) -> np.ndarray:
    after = np.tri(gaps + 1, gaps, -1)
    return after - after.mean(axis=0)


def _check_intercept(design: Design) -> None:
    if () not in design.formula.fixed:
        raise InputError("The thresholds stand for the intercept, so take out the 0 + or - 1.")


class OrdinalLikelihood(Laplace):
    """A *step* is one threshold in one cell, with the ratings just below and above it."""

    def __init__(
        self, design: Design, response: np.ndarray, estimator: str, values: np.ndarray
    ) -> None:
        _check_intercept(design)
        if np.isinf(response).any():
            raise InputError("Each response must be NaN or a finite number.")
        answered, size = ~np.isnan(response), len(values)
        places = design.cell[answered] * size + np.searchsorted(values, response[answered])
        counts = np.bincount(places, minlength=design.cells * size).reshape(-1, size).astype(float)
        super().__init__(design, counts.sum(axis=1), estimator, max(size - 2, 0))
        self.by_category = counts.sum(axis=0)
        self.cell, self.threshold = np.nonzero(beside := counts[:, :-1] + counts[:, 1:])
        self.step_totals = beside[self.cell, self.threshold]
        self.step_successes = counts[self.cell, self.threshold + 1]
        self.step_odds, self.by_step = np.empty(len(self.cell)), np.empty((3, len(self.cell)))

    def obstacle(self) -> str:
        varies = np.count_nonzero(self.by_category) > 1
        return self.empty_cells() if varies else self.constant_response()

    def update(self, eta: np.ndarray, extras: np.ndarray) -> None:
        self.thresholds, by_cell = thresholds(extras), np.zeros((3, len(eta)))
        odds = np.exp(np.minimum(eta, 300)), np.exp(-self.thresholds)
        steps = self.cell, self.threshold, self.step_successes, self.step_totals
        _step_derivatives(*odds, *steps, self.step_odds, self.by_step, by_cell)
        self.scores, self.weights, self.weight_slopes = by_cell

    def misfit(self, extras: np.ndarray) -> float:
        successes = (
            self.step_successes @ self.eta[self.cell] - self.by_category[1:] @ self.thresholds
        )
        gaps = self.by_category[1:-1] @ np.log(-np.expm1(-np.exp(extras)))
        return self.step_totals @ np.log1p(self.step_odds) - successes - gaps

    def extras_gradient(
        self, extras: np.ndarray, by_weight: np.ndarray, by_score: np.ndarray
    ) -> np.ndarray:
        scores, weights, slopes = self.by_step
        by_step = scores - by_weight[self.cell] * slopes + by_score[self.cell] * weights
        by_threshold, gaps = np.bincount(self.threshold, by_step), np.exp(extras)
        from_gaps = self.by_category[1:-1] * gaps / np.expm1(gaps)
        return by_threshold @ threshold_slopes(extras) - from_gaps

    def extras_information(self, extras: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slopes, gaps = threshold_slopes(extras), np.exp(extras)
        weights = np.zeros((len(slopes), self.design.cells))
        weights[self.threshold, self.cell] = self.by_step[1]
        from_gaps = self.by_category[1:-1] * (gaps / (2 * np.sinh(gaps / 2))) ** 2
        return (slopes.T * weights.sum(axis=1)) @ slopes + np.diag(from_gaps), -slopes.T @ weights

    def fixed_start(self) -> tuple[np.ndarray, np.ndarray]:
        """The thresholds of all ratings together, and a regression of the ratings' ranks."""
        design, rows = self.design, self.totals.sum()
        below = self.by_category.cumsum()[:-1] / rows
        # The score at eta = 0, which has a variance of about a third.
        scores = self.step_successes - self.step_totals * (1 - below[self.threshold])
        beta = 3 * np.bincount(design.pattern[self.cell], scores, len(design.x)) @ design.x / rows
        steeper = 1 / np.sqrt(max(1 - beta @ beta / 3, 0.2))
        beta[0] = -logit(below).mean()
        return steeper * beta, np.log(steeper * np.diff(logit(below)))

    def steepen(self, extras: np.ndarray, factor: float) -> np.ndarray:
        return extras + np.log(factor)

    @cached_property
    def as_binomial(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The steps as a logistic regression on beta and the gaps: x, hits, tries and places."""
        count = len(self.by_category) - 1
        keys = self.design.pattern[self.cell] * count + self.threshold
        tries, hits = np.bincount(keys, self.step_totals), np.bincount(keys, self.step_successes)
        places = np.flatnonzero(tries)
        x = np.hstack([self.design.x[places // count], -_after_gap(count - 1)[places % count]])
        return x, hits[places], tries[places], places

    @cached_property
    def separated(self) -> np.ndarray:
        marks = np.zeros((len(self.design.x), len(self.by_category) - 1), dtype=int)
        if np.count_nonzero(self.by_category) > 1:
            *regression, places = self.as_binomial
            marks.flat[places] = separated_patterns(*regression)
        return marks.T

    def penalty(self, beta: np.ndarray, extras: np.ndarray) -> tuple[float, np.ndarray]:
        x, _, tries, _ = self.as_binomial
        value, gradient = jeffreys(x, tries, np.concatenate([beta, np.exp(extras)]))
        gradient[len(beta) :] *= np.exp(extras)
        return value, gradient


@kernel
def _step_derivatives(
    cell_odds: np.ndarray,
    threshold_odds: np.ndarray,
    cell: np.ndarray,
    threshold: np.ndarray,
    successes: np.ndarray,
    totals: np.ndarray,
    odds: np.ndarray,
    by_step: np.ndarray,
    by_cell: np.ndarray,
) -> None:
    """Fill in each step's odds, and its score, weight and weight's slope; add those to its cell."""
    for i in range(len(cell)):
        odds[i] = cell_odds[cell[i]] * threshold_odds[threshold[i]]
        below = 1 / (1 + odds[i])
        above = odds[i] * below
        weight = totals[i] * above * below
        score = successes[i] * below - (totals[i] - successes[i]) * above
        for j, value in enumerate((score, weight, weight * (below - above))):
            by_step[j, i] = value
            by_cell[j, cell[i]] += value
