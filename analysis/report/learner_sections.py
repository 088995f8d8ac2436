"""The report's sections on the learners: their fits, predictions, choice rates and weights."""

import pandas as pd

from ..comparison.estimates import OBSERVED
from ..comparison.models import beside, cell_labels
from ..comparison.study import Comparison
from ..fitting.replaying import options_of, pick
from .curves.section import add_training_curves
from .page import Page
from .plots import MOST_PANELS, Styles, panels, prediction_plot, styles_for
from .statistics import UNCORRECTED
from .wording import count, listing


def add_rates(page: Page, comparison: Comparison, styles: Styles) -> None:
    """Each of the plan's rates as a figure, and as a table too unless it runs along a number."""
    if comparison.rates:
        page.heading("Choice rates")
    for cells, values in comparison.rates:
        rates, labels = cells.rates, cells.labels
        title, name = rates.title or rates.name.capitalize(), f"rates_{rates.name}"
        along = labels.dtypes.iloc[-1].kind in "iuf"
        spread = "Bars are 95% intervals over participants, or a learner's 95% range of cohorts."
        if along:
            spread = "The band is a 95% interval over participants. Learners show cohort means."
        if len(set(cell_labels(labels.iloc[:, :-1]))) > MOST_PANELS:
            spread += f" Only the first {MOST_PANELS} panels are drawn."
        figure = panels(labels.loc[values.index], values, styles, rates.label)
        page.figure(figure, f"{title}. {spread}", name)
        page.save_table(beside(labels.loc[values.index], values), name)
        if not along:
            people, models = (
                values[values["source"] == OBSERVED],
                values[values["source"] != OBSERVED],
            )
            pooled = {
                str(label): part["pooled"] for label, part in models.groupby("source", sort=False)
            }
            numbers = pd.DataFrame({"trials": people["trials"], OBSERVED: people["value"]} | pooled)
            page.table(
                beside(labels, numbers),
                f"{title}: the {rates.label}, and what each learner's pooled fit predicts.",
            )


def add_learners(page: Page, comparison: Comparison, styles: Styles) -> None:
    """The pooled and population fits, and the ranking on held-out participants."""
    fits = comparison.learners
    page.heading("The learners")
    seen: dict[str, list[str]] = {}
    for label, fit in fits.items():
        phases = comparison.table.loc[fit.scored, "phase"].value_counts(sort=False)
        where = ", ".join(f"{phase} {n:,}" for phase, n in phases.items() if phase)
        choices = count(int(fit.scored.sum()), "choice") + (f" ({where})" if where else "")
        seen.setdefault(choices, []).append(label)
    page.text(
        "Each learner replayed every participant's own trials, predicting before it learned. "
        + " ".join(
            f"{'Each fit' if len(seen) == 1 else f'The fit of {listing(labels)}'} saw {choices}."
            for choices, labels in seen.items()
        )
        + " Where these include the trials of a compared model, the simulated cohorts flatter the "
        "learner. The held-out likelihood does not."
    )
    pooled = pd.DataFrame(fit.row() for fit in fits.values())
    page.save_table(pooled, "learners")
    parameters = dict.fromkeys(name for fit in fits.values() for name in fit.free)
    page.table(
        pooled[["learner", "nll", "aic", "bic", "heldout_nll", *parameters]],
        "Pooled fits: one set of parameters for everyone, which serves to compare learners. "
        "Their 95% intervals are in tables/learner_intervals.csv.",
    )
    page.save_table(
        _stacked({label: f.estimates for label, f in fits.items()}), "learner_intervals"
    )
    if notes := [f"{label}: {' '.join(fit.notes)}" for label, fit in fits.items() if fit.notes]:
        page.bullets(notes)
    populations = _stacked({label: fit.population for label, fit in fits.items()})
    page.table(
        populations[list(dict.fromkeys(["learner", "parameter", "median", *populations]))],
        "Populations: how parameters vary between participants. A typical participant's parameters "
        "are these medians, not the pooled fit, which can be far from them when participants "
        "differ. The mean and SD are on the scale named. Simulated cohorts are drawn from these.",
        "populations",
    )
    people = _stacked({label: fit.participants for label, fit in fits.items()})
    page.save_table(people.sort_values("participant", kind="stable"), "participants")
    if ranking := comparison.ranking:
        page.heading("Trial by trial", 3)
        page.table(
            ranking.table,
            "Learners ranked by the negative log-likelihood of participants left out of the fit, "
            "and how far each is behind the best, with a 95% interval over participants. The slope "
            "and AIC are those of a mixed model that predicts each choice from the learner's "
            "held-out log-odds; tables/models_tried.csv gives its formula.",
            "ranking",
            UNCORRECTED,
        )
        losses = ranking.people.div(ranking.trials, axis=0)[ranking.table["learner"]]
        page.figure(
            prediction_plot(ranking.calibration, losses, styles),
            "Left: calibration on held-out participants, in bins of 20 trials or more. Right: each "
            "participant's mean negative log-likelihood. Lower is better.",
            "prediction",
        )
        page.save_table(ranking.calibration, "calibration")


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["learner"]).reset_index("learner").reset_index(drop=True)


def add_weights(page: Page, comparison: Comparison) -> None:
    """The first learner's weights over trials, averaged within each group."""
    plan, (label, fit) = comparison.plan, next(iter(comparison.learners.items()))
    if not plan.weights:
        return
    table = fit.weights_over_trials(comparison.table, plan.weights, by=plan.groups)
    source = table["cue"] + " → " + table["outcome"]
    cells = table.iloc[:, : len(plan.groups) + 1].set_axis([*plan.groups, "trial"], axis=1)
    keys = [source, *(cells[name] for name in plan.groups)]
    learned = table["weight"].abs().groupby(keys).transform("max") > 0
    if not learned.any():
        return
    values = pd.DataFrame({"source": source, "value": table["weight"]})[learned]
    styles = styles_for(list(dict.fromkeys(source[learned])))
    page.heading("Weights over trials", 3)
    page.figure(
        panels(cells[learned], values, styles, "mean weight"),
        f"Weights of {label} with its pooled parameters, averaged over the participants' own "
        "trial orders. A weight that stays at 0 is not drawn.",
        "weights",
    )
    page.save_table(table, "weights")


def add_curves(page: Page, comparison: Comparison) -> None:
    """Curves of agreement with the feedback, on the training trials that scored the first fit."""
    table, (label, fit) = comparison.table, next(iter(comparison.learners.items()))
    shown = options_of(table, "outcomes")
    rows = fit.scored & (table["learn"] == 1).to_numpy() & (shown >= 0)
    if comparison.plan.curves and rows.any():
        right = (options_of(table, "choice") == shown).astype(float)
        predictions = {label: pick(fit.probabilities, shown)[rows]}
        trials = table.assign(chose_target=right)[rows]
        add_training_curves(page, trials, predictions, comparison.plan.groups[-1:])
