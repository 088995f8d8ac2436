"""Simulated cohorts: new people from a learner's fitted population, on the real people's trials."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...model.responses import Responses
from ...model.streams import random_stream
from ...tables.columns import find_column
from ..fitting.fit import LearnerFit
from ..mixed.families.ordinal import Ordinal
from ..mixed.family import Family
from ..mixed.inference import mean_rows
from ..mixed.results import MixedFit, MixedModel
from ..parallel.runner import run_each
from ..plan import Plan
from .measures import Measure, Measures
from .models import ESTIMATORS, fit_formula, model_columns
from .rates import RateCells

# A range is given only if at least this share of the cohorts could be fitted.
LEAST_FITTED = 0.8


@dataclass(frozen=True)
class Refitter:
    """One model's design, with its fit to the people, ready for any cohort's responses."""

    measure: Measure
    observed: MixedFit
    start: MixedModel | None = None

    def __call__(self, responses: Responses) -> MixedFit:
        start = self.start or self.observed
        return start.refit(self.values(responses), self.observed.method, standard_errors=False)

    def values(self, responses: Responses) -> np.ndarray:
        """The model's response. Where it has categories, each value is the nearest of them."""
        values = self.measure.of(responses)
        if not isinstance(family := self.observed.family, Ordinal):
            return values
        points = np.array(family.values)
        nearest = points[np.searchsorted((points[1:] + points[:-1]) / 2, values)]
        return np.where(np.isnan(values), np.nan, nearest)

    def penalised(self) -> "Refitter":
        return Refitter(self.measure, self.observed.refit(self.observed.response, "penalised"))

    def near(self, learner: LearnerFit, seed: int) -> "Refitter":
        """Start each search amid this learner's cohorts, which may be far from the people."""
        fit = self.observed
        fits = [self(learner.draw_responses(random_stream(seed, run))) for run in range(3)]
        found = [each.parameters for each in fits if each.converged and each.family == fit.family]
        if not found:
            return self
        middle = np.median(found, axis=0)
        return replace(self, start=MixedModel(fit.design, fit.family, middle, fit.used, "ml"))


def refitter(
    fit: MixedFit, where: str | None, measures: Measures, observed: Responses, plan: Plan
) -> Refitter:
    """The design of `fit` on every row that some response would bring in."""
    [response] = fit.design.formula.response_columns
    measure, table = measures.response(response, where), measures.if_chosen[0]
    data = model_columns(table, [fit.formula], plan).iloc[measure.rows]
    data[find_column(data, response)] = measure.of(observed)
    return Refitter(measure, fit_formula(fit.design.formula, data, plan, fit.family.name))


class Refit(NamedTuple):
    """What is kept of one cohort's fit. Its numbers are NaN if it failed."""

    separated: bool
    estimates: np.ndarray
    family: Family
    parameters: np.ndarray

    @classmethod
    def of(cls, fit: MixedFit) -> "Refit":
        failed = 1 if fit.converged else np.nan
        return cls(fit.separated, _estimates(fit) * failed, fit.family, fit.parameters * failed)


@dataclass(frozen=True)
class Draws:
    """One model's fit to each cohort, and to the people, by one estimator."""

    observed: MixedFit
    cohorts: list[Refit]

    def table(self) -> pd.DataFrame:
        """Each fixed effect and SD: observed, simulated mean and 95% range, and `inside` that."""
        sds = self.observed.variances().query("other == ''")
        named = ("SD " + sds["group"] + ": " + sds["term"]).str.removesuffix(": ")
        estimates = np.array([cohort.estimates for cohort in self.cohorts])
        observed, (mean, low, high) = _estimates(self.observed), spread(estimates)
        return pd.DataFrame(
            {
                "term": [*_effects(self.observed).index, *named],
                "observed": observed,
                "simulated_mean": mean,
                "simulated_low": low,
                "simulated_high": high,
                "inside": np.where(np.isnan(mean), None, (low <= observed) & (observed <= high)),  # type: ignore
                "cohorts": (~np.isnan(estimates[:, 0])).sum(),
                "estimator": ESTIMATORS[self.observed.method],
            }
        )

    def contrasts(self, rows: np.ndarray) -> np.ndarray:
        """Cohorts by differences between cells. Each of `rows` weighs the people's `params`."""
        effects = len(_effects(self.observed))
        estimates = np.array([cohort.estimates[:effects] for cohort in self.cohorts])
        return estimates @ rows[:, rows.shape[1] - effects :].T

    def means(self, factors: list[str]) -> np.ndarray:
        """Cohorts by the estimated means in the cells of `factors`."""
        fit, rows, means = self.observed, {}, []
        for *_, family, parameters in self.cohorts:
            model = MixedModel(fit.design, family, parameters, fit.used, "ml")
            if family not in rows:
                rows[family] = mean_rows(model, factors, {})  # type: ignore
            means.append(model.mean(rows[family] @ model.estimates))
        return np.array(means)


def spread(draws: np.ndarray) -> np.ndarray:
    """Each column's mean and 95% range, or NaN if too many of its draws are missing."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        # These quantiles hold a further draw 95% of the time, whatever the number of cohorts.
        low, high = np.nanquantile(draws, [0.025, 0.975], axis=0, method="weibull")
        summary = np.array([np.nanmean(draws, axis=0), low, high])
    return np.where(np.isnan(draws).mean(axis=0) <= 1 - LEAST_FITTED, summary, np.nan)


def simulate_cohorts(
    learners: Mapping[str, LearnerFit],
    models: Mapping[str, Refitter],
    rates: Sequence[RateCells],
    cohorts: int,
    seed: int,
    cluster: str | None,
) -> tuple[dict[str, dict[str, Draws]], list[dict[str, np.ndarray]]]:
    """Each model's draws by learner, and each set of rates (cohorts by cells) by learner.

    If any cohort of a learner has a cell that is all right or all wrong, then all of that
    learner's cohorts, and the people beside them, get penalised estimates.
    """

    def run(
        labels: list[str], models: Mapping[str, Refitter], rates: Sequence[RateCells]
    ) -> dict[str, list[Cohort]]:
        own = {
            label: (learners[label], {n: m.near(learners[label], seed) for n, m in models.items()})
            for label in labels
        }
        task = partial(_cohort, own, rates, seed)
        items = list(product(range(cohorts), labels))
        results = run_each(task, items, label="Simulating cohorts", cluster=cluster)
        return {label: results[place :: len(labels)] for place, label in enumerate(labels)}

    def gathered(results: dict[str, list[Cohort]], name: str, fit: MixedFit) -> dict[str, Draws]:
        return {label: Draws(fit, [c.fits[name] for c in own]) for label, own in results.items()}

    results, draws = run(list(learners), models, rates), {}
    for name, model in models.items():
        draws[name] = found = gathered(results, name, model.observed)
        separated = [label for label in learners if any(c.separated for c in found[label].cohorts)]
        if separated and not model.observed.penalised:
            model = model.penalised()
            found |= gathered(run(separated, {name: model}, []), name, model.observed)
    by_rates = [
        {label: np.array([cohort.rates[i] for cohort in own]) for label, own in results.items()}
        for i in range(len(rates))
    ]
    return draws, by_rates


class Cohort(NamedTuple):
    fits: dict[str, Refit]
    rates: list[np.ndarray]


def _cohort(
    learners: Mapping[str, tuple[LearnerFit, Mapping[str, Refitter]]],
    rates: Sequence[RateCells],
    seed: int,
    item: tuple[int, str],
) -> Cohort:
    run, label = item
    learner, models = learners[label]
    responses = learner.draw_responses(random_stream(seed, run))
    fits = {name: Refit.of(model(responses)) for name, model in models.items()}
    return Cohort(fits, [cells.of(responses) for cells in rates])


def _effects(fit: MixedFit) -> pd.Series:
    """The fixed effects without any thresholds, of which a cohort may lack some."""
    return fit.params[fit.params.index.isin(fit.design.names)]


def _estimates(fit: MixedFit) -> np.ndarray:
    sds = [np.sqrt(covariance.diagonal()) for covariance in fit.covariances()]
    residual = fit.family.residual_sd(fit.extras)
    return np.concatenate([_effects(fit), *sds, [] if residual is None else [residual]])
