"""The report's sections on the course of learning: rates of responses, weights and curves."""

import pandas as pd

from ...tables.trials import options_of
from ..comparison.estimates import OBSERVED
from ..comparison.models import beside, cell_labels
from ..comparison.rates import RateCells
from ..comparison.study import Comparison
from ..fitting.replaying import pick
from ..responses import shown_option
from .curves.section import add_training_curves
from .page import Page
from .plots import MOST_PANELS, Styles, panels, styles_for
from .wording import listing

MOST_COLUMNS = 8


def add_rates(page: Page, comparison: Comparison, styles: Styles) -> None:
    """Each of the plan's rates as a figure, and as a table too unless it runs along a number."""
    if comparison.rates:
        page.heading("Choice rates")
    undrawn = [label for label in comparison.contest.undrawn if label in styles]
    for cells, values in comparison.rates:
        rates, labels = cells.rates, cells.labels
        title, name = rates.title or rates.name.capitalize(), f"rates_{rates.name}"
        spread = "Bars are 95% intervals over participants, or a learner's 95% range of cohorts."
        if cells.is_along_number:
            spread = "The band is a 95% interval over participants. Learners show cohort means."
        if undrawn:
            spread += (
                f" For {listing(undrawn)}, without cohorts, it is what the pooled fit predicts "
                "from the participants' own earlier trials."
            )
        if len(set(cell_labels(labels.iloc[:, :-1]))) > MOST_PANELS:
            spread += f" Only the first {MOST_PANELS} panels are drawn."
        value = values["value"].mask(values["source"].isin(undrawn), values["pooled"].to_numpy())
        figure = panels(labels.loc[values.index], values.assign(value=value), styles, rates.label)
        page.figure(figure, f"{title}. {spread}", name)
        page.save_table(beside(labels.loc[values.index], values), name)
        if not cells.is_along_number and values["pooled"].notna().any():
            page.table(
                _pooled_rates(cells, values, styles),
                f"{title}: the {rates.label}, and what each learner's pooled fit predicts.",
            )


def _pooled_rates(cells: RateCells, values: pd.DataFrame, styles: Styles) -> pd.DataFrame:
    """A column for each learner that figures show, or a row for every learner if cells are few."""
    sources = {str(label): part for label, part in values.groupby("source", sort=False)}
    people = sources.pop(OBSERVED)
    rates = {OBSERVED: people["value"]} | {label: own["pooled"] for label, own in sources.items()}
    if rates.keys() <= styles.keys() or len(cells.labels) > MOST_COLUMNS:
        shown = {source: rates[source] for source in styles if source in rates}
        return beside(cells.labels, pd.DataFrame({"trials": people["trials"]} | shown))
    names = cells.labels.astype(str).agg(", ".join, axis=1)
    return pd.DataFrame(rates).set_axis(names).T.rename_axis(" ").reset_index()


def add_weights(page: Page, comparison: Comparison) -> None:
    """The first learner's weights over trials, averaged within each group."""
    plan, (label, fit) = comparison.plan, next(iter(comparison.contest.fits.items()))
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
    table, (label, fit) = comparison.table, next(iter(comparison.contest.fits.items()))
    shown = shown_option(table)
    rows = fit.scored & (table["learn"] == 1).to_numpy() & (shown >= 0)
    if comparison.plan.curves and rows.any():
        right = (options_of(table, "choice") == shown).astype(float)
        predictions = {label: pick(fit.probabilities, shown)[rows]}
        trials = table.assign(chose_target=right)[rows]
        add_training_curves(page, trials, predictions, comparison.plan.groups[-1:])
