"""The report's section on the learners: their ranking, whom each suits, and their fits."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..comparison.contest import Contest
from ..comparison.models import cell_labels
from ..comparison.ranking import Ranking
from ..comparison.study import Comparison
from ..fitting.fit import LearnerFit
from ..fitting.selection import Selection
from ..responses import asks_for_rating
from .page import Page
from .plots import MOST_PANELS, Styles, prediction_plot, ranking_plot
from .statistics import UNCORRECTED
from .wording import count, listing, responses

FIT = ["learner", "nll", "aic", "bic", "heldout_nll"]


def add_learners(page: Page, comparison: Comparison, styles: Styles) -> None:
    """Nothing, if there was no response to fit."""
    contest = comparison.contest
    if contest.fits or contest.unfitted:
        page.heading("The learners")
    if contest.fits:
        page.text(_trials_seen(comparison.table, contest.fits))
    if contest.unfitted:
        unfitted = pd.DataFrame(contest.unfitted.items(), columns=["learner", "reason"])
        page.table(unfitted, "Learners that are not ranked.", "unfitted")
    if contest.ranking:
        _add_ranking(page, contest.ranking, styles)
    if contest.selection:
        _add_selection(page, contest.selection, comparison)
    if contest.fits:
        _add_fits(page, contest)


def _trials_seen(table: pd.DataFrame, fits: Mapping[str, LearnerFit]) -> str:
    seen: dict[str, list[str]] = {}
    for label, fit in fits.items():
        phases = table.loc[fit.scored, "phase"].value_counts(sort=False)
        where = ", ".join(f"{phase} {n:,}" for phase, n in phases.items() if phase)
        scored = responses(asks_for_rating(table)[fit.scored]) + (f" ({where})" if where else "")
        seen.setdefault(scored, []).append(label)
    return (
        "Each learner replayed every participant's own trials, predicting before it learned. "
        + " ".join(
            f"{'Each fit' if len(seen) == 1 else f'The fit of {listing(labels)}'} saw {scored}."
            for scored, labels in seen.items()
        )
        + " Where these include the trials of a compared model, the simulated cohorts flatter the "
        "learner. The held-out likelihood does not."
    )


def _add_ranking(page: Page, ranking: Ranking, styles: Styles) -> None:
    page.heading("Trial by trial", 3)
    if len(ranking.table) > 2:
        page.figure(
            ranking_plot(ranking.table, styles),
            "How far each learner is behind the best on held-out participants, with a 95% interval "
            "over participants.",
            "ranking",
        )
    caption = (
        "Learners ranked by the negative log-likelihood of participants left out of the fit, and "
        "how far each is behind the best, with a 95% interval over participants. Whether it "
        "is clearly behind allows for the number of comparisons. Guessing gives "
        f"{ranking.guessing.sum():.1f}."
    )
    if len(ranking.tried):
        caption += (
            " The slope and AIC are those of a mixed model that predicts each choice from the "
            "learner's held-out log-odds; tables/models_tried.csv gives its formula."
        )
    page.table(ranking.table, caption, "ranking", [*UNCORRECTED, "slope_df"])
    if len(ranking.calibration):
        shown = [label for label in ranking.table["learner"] if label in styles]
        losses = ranking.people.div(ranking.trials, axis=0)[shown]
        page.figure(
            prediction_plot(ranking.calibration, losses, styles),
            "Left: calibration on held-out participants, in bins of 20 trials or more. Right: each "
            "participant's mean negative log-likelihood. Lower is better.",
            "prediction",
        )
        page.save_table(ranking.calibration, "calibration")


def _add_selection(page: Page, selection: Selection, comparison: Comparison) -> None:
    page.heading("Which learner, for whom", 3)
    page.save_table(selection.table.assign(omnibus_risk=selection.omnibus_risk), "selection")
    page.table(
        selection.table.round(3),
        "If participants may follow different learners: each one's estimated frequency, the "
        "probability that it is the commonest (exceedance), the same allowing that all may be "
        "equally common (protected), and for how many participants it has the most evidence. The "
        f"probability that all are equally common is {selection.omnibus_risk:.3f}. "
        "These are in tables/selection.csv, and each participant's in tables/evidence.csv.",
    )
    people, groups = selection.people, comparison.plan.groups
    page.save_table(people.sort_values("participant", kind="stable"), "evidence")
    firsts = comparison.table.drop_duplicates("participant")
    group = dict(zip(firsts["participant"], cell_labels(firsts[groups]), strict=True))
    if 1 < len(set(group.values())) <= MOST_PANELS:
        keys = ["learner", people["participant"].map(group).rename(None)]
        shares = people.groupby(keys)["probability"].mean().unstack()
        page.table(
            shares.loc[selection.table["learner"]].round(3).reset_index(),
            "In each group, the mean probability that a participant follows each learner. The "
            "frequencies were estimated over all groups together, which draws these closer.",
            "selection_by_group",
        )


def _add_fits(page: Page, contest: Contest) -> None:
    fits, shown = contest.fits, contest.shown
    page.heading("Parameters", 3)
    pooled = pd.DataFrame(fit.row() for fit in fits.values())
    order = contest.ranking.table["learner"].tolist() if contest.ranking else []
    ranks = [order.index(label) + 1 if order else np.nan for label in fits]
    page.save_table(pooled.assign(rank=ranks), "learners")
    estimates = {label: fit.estimates for label, fit in fits.items()}
    page.save_table(_stacked(estimates), "learner_intervals")
    useful = contest.ranking.above_guessing if contest.ranking else fits
    values = [
        ", ".join(f"{name}\N{NBSP}{fit.parameters[name]:.3g}" for name in fit.free)
        if label in useful
        else "not clearly better than guessing"
        for label, fit in fits.items()
    ]
    page.table(
        pooled[FIT].assign(estimates=values),
        "Pooled fits: one set of parameters for everyone, which serves to compare learners. They "
        "are in tables/learners.csv, and their 95% intervals in tables/learner_intervals.csv.",
    )
    notes = pd.DataFrame(
        [(label, " ".join(fit.notes)) for label, fit in fits.items() if fit.notes],
        columns=["learner", "notes"],
    )
    if len(notes):
        page.save_table(notes, "learner_notes")
        lines = [f"{label}: {text}" for label, text in notes.to_numpy() if label in shown]
        if others := len(notes) - len(lines):
            lines.append(f"tables/learner_notes.csv has notes on {count(others, 'other fit')}.")
        page.bullets(lines)
    populations = _stacked({label: fit.population for label, fit in fits.items()})
    populations = populations[list(dict.fromkeys(["learner", "parameter", "median", *populations]))]
    page.save_table(populations, "populations")
    page.table(
        populations[populations["learner"].isin(shown)],
        "Populations: how parameters vary between participants. A typical participant's parameters "
        "are these medians, not the pooled fit, which can be far from them when participants "
        "differ. The mean and SD are on the scale named. Simulated cohorts are drawn from these. "
        "Every learner is in tables/populations.csv.",
    )
    people = _stacked({label: fit.participants for label, fit in fits.items()})
    page.save_table(people.sort_values("participant", kind="stable"), "participants")


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["learner"]).reset_index("learner").reset_index(drop=True)
