"""Simulated cohorts: new people from a learner's fitted population, on the real people's trials."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from ...model.streams import random_stream
from ...tables.columns import find_column
from ..fitting.fit import LearnerFit
from ..mixed.results import MixedFit, MixedModel
from ..parallel.runner import run_each
from ..plan import Plan
from .measures import Measure, Measures
from .models import fit_formula, model_columns
from .rates import RateCells

# A range is given only if at least this share of the cohorts could be fitted.
LEAST_FITTED = 0.8


@dataclass(frozen=True)
class Refitter:
    """One model's design, with its fit to the people, ready for any cohort's choices."""

    measure: Measure
    observed: MixedFit
    start: MixedModel | None = None

    def __call__(self, chosen: np.ndarray) -> MixedFit:
        estimator = "penalised" if self.observed.penalised else "ml"
        start = self.start or self.observed
        return start.refit(self.measure.of(chosen), estimator, standard_errors=False)

    def penalised(self) -> "Refitter":
        return Refitter(self.measure, self.observed.refit(self.observed.response, "penalised"))

    def near(self, learner: LearnerFit, seed: int) -> "Refitter":
        """Start each search amid this learner's cohorts, which may be far from the people."""
        fits = [self(learner.draw_choices(random_stream(seed, run))) for run in range(3)]
        fits = [fit for fit in fits if fit.converged]
        if not fits:
            return self
        middle = np.median([fit.parameters for fit in fits], axis=0)
        fit = self.observed
        return replace(self, start=MixedModel(fit.design, fit.family, middle, fit.used, "ml"))


def refitter(
    fit: MixedFit, where: str | None, measures: Measures, chosen: np.ndarray, plan: Plan
) -> Refitter:
    """The design of `fit` on every row that some choice would bring in."""
    response = fit.design.formula.response
    measure, table = measures.response(response, where), measures.if_chosen[0]
    data = model_columns(table, [fit.formula], plan).iloc[measure.rows]
    data[find_column(data, response)] = measure.of(chosen)
    return Refitter(measure, fit_formula(fit.design.formula, data, plan, fit.family.name))


@dataclass(frozen=True)
class Draws:
    """One model's estimates in each cohort (NaN if it failed), and in people, by one estimator."""

    observed: MixedFit
    estimates: np.ndarray

    def table(self) -> pd.DataFrame:
        """Each fixed effect and SD: observed, simulated mean and 95% range, and `inside` that."""
        sds = self.observed.variances().query("other == ''")
        terms = [*self.observed.params.index, *("SD " + sds["group"] + ": " + sds["term"])]
        observed, (mean, low, high) = _estimates(self.observed), spread(self.estimates)
        return pd.DataFrame(
            {
                "term": terms,
                "observed": observed,
                "simulated_mean": mean,
                "simulated_low": low,
                "simulated_high": high,
                "inside": np.where(np.isnan(mean), None, (low <= observed) & (observed <= high)),  # type: ignore
                "cohorts": (~np.isnan(self.estimates[:, 0])).sum(),
                "estimator": "penalised" if self.observed.penalised else "maximum likelihood",
            }
        )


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
    ) -> dict[str, list[dict[str | int, np.ndarray]]]:
        own = {
            label: (learners[label], {n: m.near(learners[label], seed) for n, m in models.items()})
            for label in labels
        }
        task = partial(_cohort, own, rates, seed)
        items = list(product(range(cohorts), labels))
        results = run_each(task, items, label="Simulating cohorts", cluster=cluster)
        return {label: results[place :: len(labels)] for place, label in enumerate(labels)}

    def stacked(results: list[dict[str | int, np.ndarray]], key: str | int) -> np.ndarray:
        return np.array([result[key] for result in results])

    results, draws = run(list(learners), models, rates), {}
    for name, model in models.items():
        found = {label: stacked(results[label], name) for label in learners}
        draws[name] = {label: Draws(model.observed, found[label][:, 1:]) for label in learners}
        separated = [label for label in learners if found[label][:, 0].any()]
        if separated and not model.observed.penalised:
            model = model.penalised()
            for label, again in run(separated, {name: model}, []).items():
                draws[name][label] = Draws(model.observed, stacked(again, name)[:, 1:])
    by_rates = [
        {label: stacked(results[label], i) for label in learners} for i in range(len(rates))
    ]
    return draws, by_rates


def _cohort(
    learners: Mapping[str, tuple[LearnerFit, Mapping[str, Refitter]]],
    rates: Sequence[RateCells],
    seed: int,
    item: tuple[int, str],
) -> dict[str | int, np.ndarray]:
    """By model: whether it was separated, then its estimates. By number: each set of rates."""
    run, label = item
    learner, models = learners[label]
    chosen = learner.draw_choices(random_stream(seed, run))
    result: dict[str | int, np.ndarray] = {i: cells.of(chosen) for i, cells in enumerate(rates)}
    for name, model in models.items():
        fit = model(chosen)
        result[name] = np.append(fit.separated, _estimates(fit))
    return result


def _estimates(fit: MixedFit) -> np.ndarray:
    sds = (np.sqrt(covariance.diagonal()) for covariance in fit.covariances())
    return np.concatenate([fit.params, *sds]) * (1 if fit.converged else np.nan)
