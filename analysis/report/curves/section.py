"""The main report's section: learning curves of people beside those of their replayed models."""

from collections.abc import Mapping, Sequence

import pandas as pd
from numpy.typing import ArrayLike

from ...curves.comparison import fits_table
from ...curves.records import FEWEST_TRIALS
from ...curves.study import compare_each
from ...curves.training import family_weights, training_records, typical_curves
from ..page import Page
from ..wording import count
from .drawing import MOST_CELLS, training_figure


def add_training_curves(
    page: Page, trials: pd.DataFrame, predictions: Mapping[str, ArrayLike], by: Sequence[str]
) -> None:
    """Fit the five curves to each person in each phase, and to each learner on the same trials.

    `trials` holds training trials with `chose_target`, and `predictions` each learner's
    `p_target` on them. Nothing is added where no trial has a choice.
    """
    if trials["chose_target"].isna().all():
        return
    cells = list(dict.fromkeys(["phase", *by]))
    comparisons = compare_each(training_records(trials, predictions, cells))
    page.heading("Learning curves")
    if not comparisons:
        page.text(f"Nobody made {FEWEST_TRIALS} choices in one phase, so no curves were fitted.")
        return
    fits = fits_table(comparisons)
    page.text(_sentence(fits))
    page.figure(
        training_figure(comparisons, cells),
        "Points are the observed accuracy. Lines are the mean of each participant's best curve."
        + f" The first {MOST_CELLS} groups are drawn."
        * (len(fits[cells].drop_duplicates()) > MOST_CELLS),
        "training_curves",
    )
    page.table(
        typical_curves(fits, cells),
        "Medians of each participant's exponential curve, with its half-life in trials, and the "
        "mean Schwarz weight of the exponential family.",
        "training_curves",
    )
    page.save_table(fits, "training_curve_fits")


def _sentence(fits: pd.DataFrame) -> str:
    weights = family_weights(fits)
    sentence = (
        f"Five curves (Cochrane and Green 2021) were fitted to the single trials of each of "
        f"{count(fits['participant'].nunique(), 'participant')}, in each phase with "
        f"{FEWEST_TRIALS} choices or more, and to choices drawn once from each model on the same "
        "trials."
    )
    if weights.empty:
        return sentence
    shares = ", ".join(f"{weight:.2f} ({source})" for source, weight in weights.items())
    return (
        f"{sentence} The three exponential curves together have a mean Schwarz weight of {shares}; "
        "the two power curves have the rest. Trials that favour neither family give 0.5 to 0.6."
    )
