"""The main report's section: learning curves of people beside those of their replayed models."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ....model.streams import random_stream
from ...curves.comparison import compare, fits_table
from ...curves.likelihood import ACCURACY, CURVES, POWER
from ...curves.records import FEWEST_TRIALS, split_records
from ...parallel.runner import run_each
from ..page import Page
from ..wording import count
from .drawing import MOST_CELLS, OBSERVED, training_figure


def add_training_curves(
    page: Page, trials: pd.DataFrame, predictions: Mapping[str, ArrayLike], by: Sequence[str]
) -> None:
    """Fit the five curves to each person in each phase, and to each learner on the same trials.

    `trials` holds training trials with `chose_target`, and `predictions` each learner's
    `p_target` on them. A learner's choices are drawn once, so that its fits are as noisy as a
    person's. Nothing is added where no trial has a choice.
    """
    chosen = trials["chose_target"].to_numpy(dtype=float)
    answered = ~np.isnan(chosen)
    if not answered.any():
        return
    cells = list(dict.fromkeys(["phase", *by]))
    keys = trials.loc[answered, list(dict.fromkeys(["participant", *cells]))]
    chance = random_stream(0).random(len(trials))
    sources = {OBSERVED: chosen} | {name: chance < np.asarray(p) for name, p in predictions.items()}
    time = trials["trial"].to_numpy()[answered]
    records = [
        record
        for source, response in sources.items()
        for record in split_records(
            keys.assign(choices_of=source), time, response[answered], ACCURACY
        )
        if record.trials >= FEWEST_TRIALS
    ]
    page.heading("Learning curves")
    if not records:
        page.text(f"Nobody made {FEWEST_TRIALS} choices in one phase, so no curves were fitted.")
        return
    comparisons = run_each(compare, records, label="Fitting learning curves")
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
        _summary(fits, cells),
        "Medians of each participant's exponential curve, with its half-life in trials, and the "
        "mean Schwarz weight of the exponential family.",
        "training_curves",
    )
    page.save_table(fits, "training_curve_fits")


def _sentence(fits: pd.DataFrame) -> str:
    family = fits[fits["curve"].isin(CURVES[:POWER])].dropna(subset="weight")
    weights = family.groupby("choices_of", sort=False)["weight"].mean() * POWER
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


def _summary(fits: pd.DataFrame, cells: list[str]) -> pd.DataFrame:
    """A record without an error counts towards the start and asymptote, but has no rate."""
    weights = fits["weight"].to_numpy().reshape(-1, len(CURVES))
    people = fits[fits["curve"] == CURVES[0]].assign(
        half_life=lambda table: 2 ** table["rate"],
        family=weights[:, :POWER].sum(axis=1),
    )
    summary = people.groupby([*cells, "choices_of"], sort=False, dropna=False).agg(
        participants=("trials", "size"),
        start=("start", "median"),
        asymptote=("asymptote", "median"),
        half_life=("half_life", "median"),
        exponential_family=("family", "mean"),
    )
    table = summary.reset_index()
    phase = pd.factorize(table["phase"])[0]
    return table.assign(phase_order=phase).sort_values(["phase_order", *cells[1:]], kind="stable")[
        table.columns
    ]
