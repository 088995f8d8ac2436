"""The whole comparison of one study, in the order in which it is made."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ...model.errors import InputError
from ...model.streams import random_stream
from ...tables.columns import bare_name, check_spelling, column_name, find_column, only_columns
from ...tables.problems import listing
from ...tables.query import check_values, query_columns, select
from ...tables.trials import as_trials, is_simulated, score_choices
from ..exclusions import exclude
from ..fitting.fit import LearnerFit, by_content, fit_learner, fitted_columns
from ..fitting.replaying import options_of
from ..mixed.formula import parse_formula
from ..parallel.runner import run_each
from ..people import unasked, with_answers
from ..plan import Analysis, Plan
from ..scores import FROM_CHOICE, counted, scoring_counted, with_scores
from .cohorts import Draws, refitter, simulate_cohorts, spread
from .defaults import with_defaults
from .effects import effects_of
from .estimates import OBSERVED
from .joint import Joint, joint_model
from .measures import CHOICE_RESPONSES, Measures
from .models import Model, fit_analysis
from .ranking import Ranking, rank_learners
from .rates import RateCells, cut_into_cells


@dataclass(frozen=True)
class Comparison:
    """`table` holds the trials that were kept. `draws` and `joint` are keyed by analysis.

    Without choices there are no `learners`.
    """

    plan: Plan
    seed: int
    table: pd.DataFrame
    excluded: pd.DataFrame
    models: list[Model]
    learners: dict[str, LearnerFit]
    draws: dict[str, dict[str, Draws]]
    rates: list[tuple[RateCells, pd.DataFrame]]
    joint: dict[str, Joint]
    ranking: Ranking | None

    @property
    def simulated(self) -> bool:
        return is_simulated(self.table)


@dataclass(frozen=True)
class Sample:
    """The trials that a plan keeps, with people's answers and scores, and whom it excludes."""

    plan: Plan
    table: pd.DataFrame
    excluded: pd.DataFrame


def take_sample(trials: pd.DataFrame, people: pd.DataFrame | None, plan: Plan) -> Sample:
    """Participants come in an order in which no result depends on what they are called."""
    trials = as_trials(trials)
    kept, excluded = exclude(trials, people, plan)
    everyone = with_scores(with_answers(score_choices(trials), people), plan.scores)
    for query in plan.queries:
        if not (is_simulated(everyone) and unasked(everyone, query_columns(query))):
            check_values(everyone, query)
    kept = with_scores(with_answers(score_choices(kept), people), plan.scores)
    responses = options_of(kept, "choice")
    if (responses < 0).all():
        names = parse_formula(plan.analyses[0].formula).response_columns
        if set(map(column_name, names)) & set(FROM_CHOICE):
            raise InputError(
                "No trial has a choice, so there is nothing to compare. For ratings or times, "
                "give a --formula with --family gaussian or ordinal."
            )
        values = only_columns(kept, names).assign(trial=kept["trial"])
        responses = pd.util.hash_pandas_object(values, index=False).to_numpy().astype(np.uint32)
    table = kept.iloc[by_content(kept, responses, responses >= 0)].reset_index(drop=True)
    return Sample(plan, table, excluded)


def compare(sample: Sample, seed: int = 0, cluster: str | None = None) -> Comparison:
    """Fit the plan's models to people and to simulated cohorts, apart and together."""
    random_stream(seed)  # refuses a bad seed
    plan, table, excluded = sample.plan, sample.table, sample.excluded
    chosen = options_of(table, "choice")
    models = _fit_analyses(table, plan)
    plan = with_defaults(plan, table, models[0])
    if (chosen < 0).all():
        return Comparison(plan, seed, table, excluded, models, {}, {}, [], {}, None)
    measures = Measures(table, (chosen >= 0) & counted(table))
    cells = [c for rates in plan.rates if (c := cut_into_cells(rates, table, measures))]
    specs = scoring_counted(plan.learners, table)
    task = partial(fit_learner, fitted_columns(table, specs))
    fits = run_each(task, specs, label="Fitting learners")
    learners = {fit.spec.label: fit for fit in fits}

    compared = {
        model.analysis.name: refitter(model.fit, model.analysis.where, measures, chosen, plan)
        for model in models
        if model.fit and model.analysis.compare and _follows_from_choices(model, plan)
    }
    draws, rate_draws = simulate_cohorts(learners, compared, cells, plan.cohorts, seed, cluster)
    rates = [
        (each, _rate_table(each, chosen, table, learners, drawn))
        for each, drawn in zip(cells, rate_draws, strict=True)
    ]
    joint = {
        name: joint_model(model, table, learners, plan, seed, cluster)
        for name, model in compared.items()
    }
    ranking = rank_learners(table, learners, plan, cluster)
    return Comparison(plan, seed, table, excluded, models, learners, draws, rates, joint, ranking)


def _fit_analyses(table: pd.DataFrame, plan: Plan) -> list[Model]:
    """A first model that cannot be fitted is an error, unless the plan foresees its failing."""
    shown = [name for rates in plan.rates for name in (rates.x, *rates.panels)]
    for name in {*plan.references, *plan.coding, *plan.groups, *shown}:
        check_spelling(table, find_column(table, name))
    first = plan.analyses[0]
    if first.where:
        select(table, first.where)
    models = [fit_analysis(first, table, plan)]
    models += [_fit_unless_unasked(analysis, table, plan) for analysis in plan.analyses[1:]]
    if models[0].fit is None and not first.simpler:
        raise InputError(f"{first.formula} cannot be fitted. {models[0].tried[-1][1]}")
    for model in models:
        effects_of(model)  # refuses a mistaken effect before the long work begins
    return models


def _fit_unless_unasked(analysis: Analysis, table: pd.DataFrame, plan: Plan) -> Model:
    """A rehearsal on simulated participants goes on without the analyses of people's answers."""
    names = {*parse_formula(analysis.formula).columns, *query_columns(analysis.where or "trial")}
    if is_simulated(table) and (lacking := unasked(table, names)):
        why = f"Simulated participants give no answers, and so have no {listing(lacking)}."
        return Model(analysis, table.iloc[:0], None, [(analysis.formula, why)])
    return fit_analysis(analysis, table, plan)


def _follows_from_choices(model: Model, plan: Plan) -> bool:
    """Whether a cohort changes the model's response, and nothing else in its design."""
    formula = model.fit.design.formula if model.fit else None
    return bool(
        formula
        and model.analysis.family == "binomial"
        and formula.response.lower() in CHOICE_RESPONSES
        and {*map(bare_name, formula.columns[1:])}.isdisjoint(
            map(bare_name, [*plan.scores, *FROM_CHOICE])
        )
    )


def _rate_table(
    cells: RateCells,
    chosen: np.ndarray,
    table: pd.DataFrame,
    learners: dict[str, LearnerFit],
    drawn: dict[str, np.ndarray],
) -> pd.DataFrame:
    """A row for each cell and source. A learner's `pooled` rate is its pooled fit's prediction."""
    observed = cells.observed(chosen, pd.factorize(table["participant"])[0])
    tables = [observed.assign(source=OBSERVED)]
    for label, fit in learners.items():
        value, low, high = spread(drawn[label])
        pooled = cells.expected(fit.probabilities)
        tables.append(observed.assign(source=label, value=value, low=low, high=high, pooled=pooled))
    return pd.concat(tables)[["source", "trials", "value", "low", "high", "pooled"]]
