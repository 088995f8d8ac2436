"""The responses in a trial table, and the columns that follow from them."""

import numpy as np
import pandas as pd

from ..model.events import NOTHING
from ..model.responses import RATING_COLUMNS, Responses, has_payoffs, has_ratings, numbers
from ..tables.trials import options_of

POSITION = "choice_position"
CHOICE_SCORES = ("chose_target", "chose_competitor")
FROM_CHOICE = ("choice", *CHOICE_SCORES, POSITION)


def asks_for_rating(table: pd.DataFrame) -> np.ndarray:
    """Whether each row has a scale and a target, and no options."""
    if not has_ratings(table):
        return np.zeros(len(table), bool)
    _, least, most = (numbers(table[name]) for name in RATING_COLUMNS)
    return ((table["options"] == "") & (table["target"] != "")).to_numpy() & (least < most)


def observed_responses(table: pd.DataFrame) -> Responses:
    """The participants' choices and ratings, in the form in which a cohort gives its own."""
    nothing, asked = np.full(len(table), np.nan), asks_for_rating(table)
    ratings = np.where(asked, numbers(table["rating"]), np.nan) if asked.any() else nothing
    return Responses(options_of(table, "choice"), ratings, nothing)


def drawn_numbers(table: pd.DataFrame) -> list[str]:
    """The columns of numbers that a simulated participant on these trials fills in."""
    return [*CHOICE_SCORES, *["rating"] * has_ratings(table), *["reward"] * has_payoffs(table)]


def from_response(table: pd.DataFrame) -> list[str]:
    """Every column that would change if the participants had responded otherwise."""
    return list(dict.fromkeys([*FROM_CHOICE, *drawn_numbers(table)]))


def shown_option(table: pd.DataFrame) -> np.ndarray:
    """The index of the option that each row's outcome bore out, or -1."""
    return options_of(table.assign(outcomes=table["outcomes"].replace("", NOTHING)), "outcomes")
