"""The whole comparison of one study, in the order in which it is made."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...model.errors import InputError
from ...model.responses import Responses
from ...model.streams import random_stream
from ...tables.columns import bare_name, check_spelling, column_name, find_column, only_columns
from ...tables.problems import listing
from ...tables.query import check_values, query_columns, select
from ...tables.trials import as_trials, is_simulated, score_choices
from ..exclusions import exclude
from ..fitting.fit import LearnerFit, by_content
from ..mixed.formula import parse_formula
from ..mixed.results import MixedFit
from ..people import unasked, with_answers
from ..plan import Plan
from ..plan_parts import Analysis
from ..responses import FROM_CHOICE, from_response, observed_responses
from ..scores import counted, with_scores
from .cohorts import Draws, refitter, simulate_cohorts, spread
from .contest import Contest, hold_contest
from .defaults import with_defaults
from .effects import effects_of
from .estimates import OBSERVED
from .joint import Joint, joint_model
from .measures import Measures, is_drawn
from .models import Model, fit_analysis
from .rates import RateCells, cut_into_cells


@dataclass(frozen=True)
class Comparison:
    """`table` holds the trials that were kept. `draws` and `joint` are keyed by analysis.

    Without choices or ratings, the `contest` is empty.
    """

    plan: Plan
    seed: int
    table: pd.DataFrame
    excluded: pd.DataFrame
    models: list[Model]
    contest: Contest
    draws: dict[str, dict[str, Draws]]
    rates: list[tuple[RateCells, pd.DataFrame]]
    joint: dict[str, Joint]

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
    responses = observed_responses(kept).choices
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
    observed, models = observed_responses(table), _fit_analyses(table, plan)
    plan = with_defaults(plan, table, models[0])
    if not observed.given.any():
        return Comparison(plan, seed, table, excluded, models, Contest(), {}, [], {})
    measures = Measures(table, observed.given & counted(table))
    cells = [c for rates in plan.rates if (c := cut_into_cells(rates, table, measures))]
    contest = hold_contest(table, plan, cluster)
    drawn = contest.drawn
    compared = {
        model.analysis.name: refitter(model.fit, model.analysis.where, measures, observed, plan)
        for model in models
        if drawn and model.fit and model.analysis.compare and _can_refit(model.fit, table, plan)
    }
    draws, rate_draws = simulate_cohorts(drawn, compared, cells, plan.cohorts, seed, cluster)
    rates = [
        (each, _rate_table(each, observed, table, contest.fits, own))
        for each, own in zip(cells, rate_draws, strict=True)
    ]
    joint = {
        name: joint_model(model, table, drawn, plan, seed, cluster)
        for name, model in compared.items()
    }
    return Comparison(plan, seed, table, excluded, models, contest, draws, rates, joint)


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


def _can_refit(fit: MixedFit, table: pd.DataFrame, plan: Plan) -> bool:
    """Whether a cohort changes the model's response, and nothing else in its design."""
    formula, changing = fit.design.formula, map(bare_name, [*plan.scores, *from_response(table)])
    unchanged = {*map(bare_name, formula.columns[1:])}.isdisjoint(changing)
    return unchanged and is_drawn(formula, fit.family.name, table)


def _rate_table(
    cells: RateCells,
    responses: Responses,
    table: pd.DataFrame,
    learners: dict[str, LearnerFit],
    drawn: dict[str, np.ndarray],
) -> pd.DataFrame:
    """A row for each cell and source. A learner's `pooled` rate is its pooled fit's prediction."""
    observed = cells.observed(responses, pd.factorize(table["participant"])[0])
    tables = [observed.assign(source=OBSERVED, pooled=np.nan)]
    for label, fit in learners.items():
        value, low, high = spread(drawn[label]) if label in drawn else [np.nan] * 3
        pooled = cells.expected(fit.probabilities)
        tables.append(observed.assign(source=label, value=value, low=low, high=high, pooled=pooled))
    return pd.concat(tables)[["source", "trials", "value", "low", "high", "pooled"]]
