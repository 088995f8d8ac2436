"""The report's sections on each of the plan's mixed models."""

from math import prod

import pandas as pd

from ..comparison.effects import effect_table, effects_of, predictors, with_holm
from ..comparison.estimates import cell_estimates, effect_estimates, published_for, score_trend
from ..comparison.models import Model, added_predictor
from ..comparison.study import Comparison
from ..mixed.results import MixedFit
from .cohort_sections import BARS, RANGE, add_cohorts, add_joint
from .page import Page
from .plots import MOST_PANELS, Styles, coefficient_plot, panels
from .wording import count, listing

COEFFICIENTS = ["analysis", "term", "estimate", "se", "z", "p", *RANGE, "published"]
MOST_CELLS = 48


def add_models(page: Page, comparison: Comparison, styles: Styles) -> None:
    """A section for each analysis, and the tables that gather them all."""
    coefficients, tried, summaries = [], [], []
    for model in comparison.models:
        analysis, fit = model.analysis, model.fit
        page.heading(model.title)
        if analysis.note:
            page.text(analysis.note)
        tried += [(analysis.name, *row) for row in model.tried]
        if joint := comparison.joint.get(analysis.name):
            tried += [(f"{analysis.name}, joint", *row) for row in joint.tried]
        if len(model.tried) > 1 or fit is None:
            page.table(pd.DataFrame(model.tried, columns=["formula", "result"]), "Models tried.")
        if fit is None:
            continue
        summaries.append(_summary(model, fit))
        coefficients += _coefficients(model, fit, comparison)
        _add_observed(page, model, fit, coefficients[-1], comparison)
        _add_estimates(page, model, fit, comparison, styles)
        if analysis.name in comparison.draws:
            _add_effects(page, model, fit, comparison, styles)
            add_cohorts(page, model, fit, comparison, styles)
            add_joint(page, analysis.name, comparison)
        elif analysis.compare:
            page.text(
                "This model was not fitted to simulated cohorts. That needs a response of "
                "chose_target or chose_competitor, and predictors that do not depend on choices."
            )
    if comparison.ranking:
        tried += [(f"trial by trial, {a}", *rest) for a, *rest in comparison.ranking.tried.values]
    gathered = pd.concat(coefficients) if coefficients else pd.DataFrame(columns=COEFFICIENTS)
    page.save_table(gathered[COEFFICIENTS].sort_index(kind="stable"), "coefficients")
    page.save_table(pd.DataFrame(tried, columns=["analysis", "formula", "result"]), "models_tried")
    if summaries:
        page.save_table(pd.DataFrame(summaries), "models")


def codings(fit: MixedFit) -> list[str]:
    """Each factor with its coding, in words."""
    return [
        f"{name} (sum coded, with {factor.reference} as -1)"
        if factor.coding == "sum"
        else f"{name} (treatment coded, with {factor.reference} as the reference)"
        for name, factor in fit.design.factors.items()
    ]


def _summary(model: Model, fit: MixedFit) -> dict[str, object]:
    return {
        "analysis": model.analysis.name,
        "formula": fit.formula,
        "where": model.analysis.where or "",
        "coding": "; ".join(codings(fit)),
        "rows": fit.nobs,
        "dropped": fit.dropped,
        "participants": model.participants,
        "groups": "; ".join(f"{group}: {levels}" for group, levels in fit.groups.items()),
        "estimator": "penalised" if fit.penalised else "maximum likelihood",
        "log_likelihood": fit.llf,
        "aic": fit.aic,
        "bic": fit.bic,
    }


def _coefficients(model: Model, fit: MixedFit, comparison: Comparison) -> list[pd.DataFrame]:
    """The people's fit comes last. Cohorts stand only beside a fit by their own estimator."""
    name = model.analysis.name

    def rows(fit: MixedFit, label: str, simulated: pd.DataFrame | None) -> pd.DataFrame:
        published = published_for(fit, model.analysis.published).to_numpy()
        table = fit.coefficients().assign(analysis=label, published=published)
        table[RANGE] = float("nan") if simulated is None else simulated[RANGE].iloc[: len(table)]
        return table.set_axis([comparison.models.index(model) * 2 + (label != name)] * len(table))

    if name not in comparison.draws:
        return [rows(fit, name, None)]
    draws = next(iter(comparison.draws[name].values()))
    if draws.observed.penalised == fit.penalised:
        return [rows(fit, name, draws.table())]
    return [rows(draws.observed, f"{name}, penalised", draws.table()), rows(fit, name, None)]


def _add_observed(
    page: Page, model: Model, fit: MixedFit, coefficients: pd.DataFrame, comparison: Comparison
) -> None:
    analysis = model.analysis
    groups = (f"{count(levels, 'level')} of {group}" for group, levels in fit.groups.items())
    page.code(fit.formula + (f"\nwhere {analysis.where}" if analysis.where else ""))
    sentences = [
        f"{count(fit.nobs, 'row')} from {count(model.participants, 'participant')}, grouped by "
        f"{listing(groups)}.",
        f"Factors: {listing(codings(fit))}." if codings(fit) else "",
        f"Log-likelihood {fit.llf:.3f}, AIC {fit.aic:.1f}, BIC {fit.bic:.1f}.",
    ]
    page.text(" ".join([*sentences, *fit.notes]))
    columns = ["term", "estimate", "se", "low", "high", "z", "p"]
    caption = "Fixed effects in log-odds, with 95% Wald intervals."
    if analysis.published and coefficients["published"].notna().all():
        columns.append("published")
        caption += f" Published values are from {analysis.published.source}."
    page.table(coefficients[columns], caption, f"{analysis.name}_fixed")
    page.table(fit.variances(), "Random effects.", f"{analysis.name}_random")
    if effects := effects_of(model):
        page.table(
            pd.concat(with_holm(effect_table(fit, effect)) for effect in effects),
            "Simple effects in log-odds, averaged over the factors not named. Holm's correction "
            "is within each family of comparisons.",
            f"{analysis.name}_effects",
        )
    if analysis.also_test:
        page.table(
            pd.DataFrame(
                added_predictor(model, fit, n, comparison.plan) for n in analysis.also_test
            ),
            "Likelihood-ratio tests of adding one predictor.",
            f"{analysis.name}_added",
        )


def _add_estimates(
    page: Page, model: Model, fit: MixedFit, comparison: Comparison, styles: Styles
) -> None:
    analysis, plan = model.analysis, comparison.plan
    fixed = predictors(fit.design.formula)
    factors = [name for name in reversed(fixed) if name in fit.references]
    cells = prod(len(fit.design.factors[name].levels) for name in factors)
    if analysis.name in comparison.draws and 1 < cells <= MOST_CELLS:
        table = cell_estimates(fit, factors, comparison.draws[analysis.name], analysis.published)
        caption = f"The model's estimates, with random effects at 0. {BARS}"
        if cells > MOST_PANELS * len(fit.design.factors[factors[-1]].levels):
            caption += f" Only the first {MOST_PANELS} panels are drawn."
    elif scores := [name for name in analysis.key if name in plan.scores and name in fixed]:
        learners, seed = comparison.learners, comparison.seed
        table = score_trend(model, fit, scores[0], comparison.table, learners, plan, seed)
        caption = (
            "The model's estimates, with a 95% band for the participants. Each learner's line is "
            "the mean of a few simulated cohorts, with their own scores."
        )
    else:
        return
    width = table.columns.tolist().index("source")
    figure = panels(table.iloc[:, :width], table, styles, "estimated proportion", points=False)
    page.figure(figure, caption, f"{analysis.name}_estimates")
    page.save_table(table, f"{analysis.name}_estimates")


def _add_effects(
    page: Page, model: Model, fit: MixedFit, comparison: Comparison, styles: Styles
) -> None:
    """The contrasts behind the findings, where they are not simply the coefficients."""
    analysis = model.analysis
    tables = [
        effect_estimates(fit, effect, comparison.draws[analysis.name], analysis.published)
        for effect in effects_of(model)
        if effect.meaning and effect.by and effect.factor in fit.references
    ]
    if tables and (table := pd.concat(tables, ignore_index=True))["term"].nunique() <= MOST_PANELS:
        name = f"{analysis.name}_contrasts"
        page.figure(coefficient_plot(table, styles), f"Simple effects. {BARS}", name)
        page.save_table(table, name)
