"""A model's estimated means and effects, for participants, learners and the paper alike."""

from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np
import pandas as pd

from ...experiments.design.simulation import answered
from ...model.streams import random_stream
from ...tables.trials import score_choices
from ..fitting.fit import LearnerFit
from ..mixed.inference import mean_rows
from ..mixed.results import MixedFit
from ..parallel.progress import track
from ..plan import Plan
from ..plan_parts import Effect, Published
from ..scores import with_scores
from .cohorts import Draws, spread
from .effects import compared_cells, effect_table, partners
from .models import Model, beside, fit_analysis

OBSERVED, PUBLISHED = "observed", "published"
TREND_COHORTS = 3


def cell_estimates(
    fit: MixedFit, factors: list[str], draws: Mapping[str, Draws], published: Published | None
) -> pd.DataFrame:
    """The mean in each cell of `factors`, by `source`: value, low and high."""
    people = _people(fit, factors, {})
    cells = people.iloc[:, : len(factors)]
    means = {label: cohorts.means(factors) for label, cohorts in draws.items()}
    paper = fit.mean(mean_rows(fit, factors, {}) @ published_for(fit, published).to_numpy())
    return pd.concat([people, *_beside(cells, means, paper)], ignore_index=True)


def effect_estimates(
    fit: MixedFit, effect: Effect, draws: Mapping[str, Draws], published: Published | None
) -> pd.DataFrame:
    """Each contrast of a factor's effect, as a `term`, by `source`: value, low and high."""
    tests = effect_table(fit, effect).rename(columns={"estimate": "value"})
    terms = (tests["contrast"] + " at " + tests["at"]).str.removesuffix(" at ").to_frame("term")
    people = terms.assign(source=OBSERVED).join(tests[["value", "low", "high"]])
    rows = compared_cells(fit, effect)[1]
    contrasts = {label: cohorts.contrasts(rows) for label, cohorts in draws.items()}
    paper = rows @ published_for(fit, published).to_numpy()
    return pd.concat([people, *_beside(terms, contrasts, paper)], ignore_index=True)


def _beside(
    labels: pd.DataFrame, drawn: Mapping[str, np.ndarray], published: np.ndarray
) -> Iterator[pd.DataFrame]:
    """The mean and range of each learner's cohorts, and any published values."""
    for label, cohorts in drawn.items():
        value, low, high = spread(cohorts)
        yield labels.assign(source=label, value=value, low=low, high=high)
    if not np.isnan(published).any():
        yield labels.assign(source=PUBLISHED, value=published)


def published_for(fit: MixedFit, published: Published | None, column: int = 0) -> pd.Series:
    """The published estimates (column 1: their errors), if the fit has the very same terms."""
    if published is None or set(published.terms) != set(fit.params.index):
        return pd.Series(np.nan, fit.params.index)
    return pd.Series({term: published.terms[term][column] for term in fit.params.index})


def trend(fit: MixedFit, name: str) -> pd.DataFrame:
    """The participants' mean along the number `name`, for each level of its partners."""
    return _people(fit, [*partners(fit, name), name], _along(fit, name))


def _along(fit: MixedFit, name: str) -> dict[str, list[float]]:
    values = np.unique(fit.design.pattern_values[name])
    return {name: np.linspace(values[0], values[-1], 2 if len(values) == 2 else 12).tolist()}


def score_trend(
    model: Model,
    fit: MixedFit,
    score: str,
    table: pd.DataFrame,
    learners: Mapping[str, LearnerFit],
    plan: Plan,
    seed: int,
) -> pd.DataFrame:
    """The proportion along a participants' score, whose values each cohort earns for itself."""
    at = _along(fit, score)
    factors = [*partners(fit, score), score]
    people = _people(fit, factors, at)
    drawn = []
    for run, label in track(list(product(range(TREND_COHORTS), learners)), "Refitting on scores"):
        cohort = answered(table, learners[label].draw_responses(random_stream(seed, run)))
        cohort = with_scores(score_choices(cohort), plan.scores)
        if refit := fit_analysis(model.analysis, cohort, plan).fit:
            drawn.append(_people(refit, factors, at).assign(source=label))
    if not drawn:
        return people
    keys = ["source", *people.columns[: len(factors)]]
    means = pd.concat(drawn).groupby(keys, sort=False)["value"].mean()
    return pd.concat([people, means.reset_index()], ignore_index=True)


def _people(fit: MixedFit, factors: list[str], at: Mapping[str, list[float]]) -> pd.DataFrame:
    means = fit.marginal_means(factors, at)
    mean = fit.family.mean_name
    names = {mean: "value", f"{mean}_low": "low", f"{mean}_high": "high"}
    numbers = means[list(names)].rename(columns=names).assign(source=OBSERVED)
    return beside(means.iloc[:, : len(factors)], numbers[["source", *names.values()]])
