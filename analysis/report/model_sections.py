"""The report's sections on each of the plan's mixed models."""

from collections.abc import Iterable

import pandas as pd

from ..comparison.effects import effect_table, effects_of, evidence_table, with_holm
from ..comparison.estimates import (
    published_for,
)
from ..comparison.models import ESTIMATORS, Model, added_predictor
from ..comparison.study import Comparison
from ..mixed.results import MixedFit
from .cohort_sections import RANGE, add_cohorts, add_joint
from .estimate_figures import add_estimates
from .page import Page
from .plots import Styles
from .statistics import UNCORRECTED, with_t, words_for
from .wording import count, listing

COEFFICIENTS = ["analysis", "term", "estimate", "se", "z", "p", *RANGE, "published", "df", "p_wald"]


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
        _add_observed(page, model, fit)
        _add_tests(page, model, fit, comparison)
        add_estimates(page, model, fit, comparison, styles)
        if analysis.name in comparison.draws:
            add_cohorts(page, model, fit, comparison, styles)
            add_joint(page, analysis.name, fit, comparison, styles)
        elif analysis.compare and comparison.contest.drawn:
            page.text(
                "This model was not fitted to simulated cohorts. That needs a response that they "
                "give (chose_target, chose_competitor, a rating on a stated scale, or with the "
                "column rewards, reward), and predictors that do not depend on the responses."
            )
    if ranking := comparison.contest.ranking:
        tried += [(f"trial by trial, {label}", *rest) for label, *rest in ranking.tried.values]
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
        "family": fit.family.name,
        "where": model.analysis.where or "",
        "coding": "; ".join(codings(fit)),
        "rows": fit.nobs,
        "dropped": fit.dropped,
        "participants": model.participants,
        "groups": "; ".join(f"{group}: {levels}" for group, levels in fit.groups.items()),
        "estimator": ESTIMATORS[fit.method],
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
        ranges = pd.DataFrame(columns=["term", *RANGE]) if simulated is None else simulated
        ranges = ranges.drop_duplicates("term").set_index("term")[RANGE].astype(float)
        table = table.join(ranges, on="term")
        return table.set_axis([comparison.models.index(model) * 2 + (label != name)] * len(table))

    if name not in comparison.draws:
        return [rows(fit, name, None)]
    by_learner = comparison.draws[name]
    draws = next(by_learner[s.label] for s in comparison.plan.learners if s.label in by_learner)
    if draws.observed.penalised == fit.penalised:
        return [rows(fit, name, draws.table())]
    return [rows(draws.observed, f"{name}, penalised", draws.table()), rows(fit, name, None)]


def _add_observed(page: Page, model: Model, fit: MixedFit) -> None:
    analysis = model.analysis
    groups = (f"{count(levels, 'level')} of {group}" for group, levels in fit.groups.items())
    page.code(fit.formula + (f"\nwhere {analysis.where}" if analysis.where else ""))
    sentences = [
        f"{fit.family.title} of {count(fit.nobs, 'row')} from "
        f"{count(model.participants, 'participant')}, grouped by {listing(groups)}.",
        f"Factors: {listing(codings(fit))}." if codings(fit) else "",
        f"REML criterion {-2 * fit.llf:.3f}."
        if fit.method == "reml"
        else f"Log-likelihood {fit.llf:.3f}, AIC {fit.aic:.1f}, BIC {fit.bic:.1f}.",
    ]
    page.text(" ".join([*sentences, *fit.notes]))
    table = with_t(fit.coefficients())
    caption = f"Fixed effects in {words_for(fit).scale}, with 95% intervals and t tests."
    if fit.family.name == "ordinal":
        caption += " The thresholds between neighbouring responses come first."
    value, se = (published_for(fit, analysis.published, column).to_numpy() for column in (0, 1))
    if analysis.published and pd.notna(value).all():
        table = table.assign(published=value, published_se=se)
        caption += f" Published values are from {analysis.published.source}."
    page.table(table, caption, f"{analysis.name}_fixed", UNCORRECTED)
    page.table(fit.variances(), "Random effects.", f"{analysis.name}_random")


def _add_tests(page: Page, model: Model, fit: MixedFit, comparison: Comparison) -> None:
    analysis, effects, scale = model.analysis, effects_of(model), words_for(fit).scale

    def add(table: pd.DataFrame, caption: str, name: str, unshown: Iterable[str] = ()) -> None:
        page.table(table, caption, f"{analysis.name}_{name}", [*UNCORRECTED, *unshown])

    if len(terms := fit.term_tests()):
        page.save_table(terms, f"{analysis.name}_terms")
    if (terms["df_term"] > 1).any():
        add(
            terms,
            "F tests of whole terms, averaged over other factors and with numbers at 0.",
            "terms",
        )
    if effects:
        add(
            with_t(pd.concat(with_holm(effect_table(fit, effect)) for effect in effects)),
            f"Simple effects in {scale}, averaged over the factors not named. Holm's correction "
            "is within each family of comparisons.",
            "effects",
        )
    if weighed := [evidence_table(fit, effect) for effect in effects if effect.is_weighed]:
        captions = [
            "Equivalence: two one-sided t tests against the smallest effect of interest, with the "
            "90% interval." * any(effect.smallest is not None for effect in effects),
            "Bayes factors: bf10 above 3 favours an effect, and below 1/3 none. Prior SDs from "
            "prior_sd_low to prior_sd_high give the same verdict."
            * any(e.prior_sd is not None for e in effects),
        ]
        unshown = ["se", "p", "low", "high", "df", "smallest", "prior_sd"]
        add(pd.concat(weighed), " ".join(captions).strip(), "evidence", unshown)
    if analysis.also_test:
        added = (added_predictor(model, fit, name, comparison.plan) for name in analysis.also_test)
        add(pd.DataFrame(added), "F tests of adding one predictor.", "added")
