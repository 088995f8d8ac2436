"""Figures of what a mixed model estimates: means in cells and along numbers, and effects."""

from math import prod

import pandas as pd

from ..comparison.effects import effects_of, predictors
from ..comparison.estimates import cell_estimates, effect_estimates, score_trend, trend
from ..comparison.models import Model
from ..comparison.study import Comparison
from ..mixed.results import MixedFit
from .cohort_sections import BARS
from .page import Page
from .plots import MOST_PANELS, Styles, coefficient_plot, panels
from .statistics import words_for

MOST_CELLS = 48
MOST_TRENDS = 3
TYPICAL = "The model's estimates, with random effects at 0."


def add_estimates(
    page: Page, model: Model, fit: MixedFit, comparison: Comparison, styles: Styles
) -> None:
    """The participants' estimates, beside those of any cohorts."""
    analysis, plan, words = model.analysis, comparison.plan, words_for(fit)
    draws, of_choices = comparison.draws.get(analysis.name, {}), analysis.family == "binomial"
    bars = BARS if draws else "Bars are 95% intervals."

    def add(table: pd.DataFrame, caption: str, name: str = "estimates") -> None:
        cells = table.iloc[:, : table.columns.tolist().index("source")]
        if len(cells.iloc[:, :-1].drop_duplicates()) > MOST_PANELS and cells.shape[1] > 1:
            caption += f" Only the first {MOST_PANELS} panels are drawn."
        figure = panels(cells, table, styles, words.means, points=False)
        page.figure(figure, caption, f"{analysis.name}_{name}")
        page.save_table(table, f"{analysis.name}_{name}")

    fixed = predictors(fit.design.formula)
    factors = [name for name in reversed(fixed) if name in fit.references]
    scores = [name for name in analysis.key if name in plan.scores and name in fixed]
    in_full = bool(draws) or not of_choices
    if in_full and 1 < prod(len(fit.design.factors[f].levels) for f in factors) <= MOST_CELLS:
        add(cell_estimates(fit, factors, draws, analysis.published), f"{TYPICAL} {bars}")
    elif scores and of_choices and comparison.contest.drawn:
        learners, seed = comparison.contest.drawn, comparison.seed
        add(
            score_trend(model, fit, scores[0], comparison.table, learners, plan, seed),
            "The model's estimates, with a 95% band for the participants. Each learner's line is "
            "the mean of a few simulated cohorts, with their own scores.",
        )
    numbers = [name for name in fixed if name not in factors and not of_choices]
    for number, name in enumerate(numbers[:MOST_TRENDS], 1):
        add(trend(fit, name), f"{TYPICAL} The band is a 95% interval.", f"trend_{number}")

    # The contrasts behind the findings, where they are not simply the coefficients.
    tables = [
        effect_estimates(fit, effect, draws, analysis.published)
        for effect in effects_of(model)
        if in_full and effect.meaning and effect.by and effect.factor in fit.references
    ]
    if tables and (table := pd.concat(tables, ignore_index=True))["term"].nunique() <= MOST_PANELS:
        name = f"{analysis.name}_contrasts"
        page.figure(coefficient_plot(table, styles, words.scale), f"Simple effects. {bars}", name)
        page.save_table(table, name)
