"""Checks on a trial table's ratings, rewards and sizes of outcomes."""

import numpy as np
import pandas as pd

from ..model.events import NOTHING
from ..model.responses import RATING_COLUMNS, SIZE, has_payoffs, has_ratings, option_index, payoffs
from .names import as_strings
from .problems import Problems, notice

LARGEST_SIZE = 1000


def number_columns(trials: pd.DataFrame) -> list[str]:
    """Those that must hold numbers. By itself, a column `rating` or `reward` may hold anything."""
    rating = RATING_COLUMNS if has_ratings(trials) else ()
    return [*rating, *["reward"] * has_payoffs(trials), SIZE]


def check_responses(trials: pd.DataFrame, problems: Problems) -> None:
    """Note what is wrong in these columns, once the `number_columns` hold numbers."""
    if has_ratings(trials):
        _check_ratings(trials, problems)
    elif len(absent := [name for name in RATING_COLUMNS if name not in trials]) == 1:
        notice(f"There is no column {absent[0]}, so no learner will read the ratings.")
    if has_payoffs(trials):
        _check_rewards(trials, problems)
    if SIZE in trials:
        size = trials[SIZE]
        wrong = np.isfinite(size) & ~size.between(0, LARGEST_SIZE)
        problems.add_rows(wrong, SIZE, lambda r: f"{size[r]:g} is not from 0 to {LARGEST_SIZE}.")


def _check_ratings(trials: pd.DataFrame, problems: Problems) -> None:
    rating, least, most = (trials[name] for name in RATING_COLUMNS)
    rated, offered = rating.notna(), trials["options"] != ""
    for name, other in ("scale_min", most), ("scale_max", least):
        wrong = (rated | other.notna()) & trials[name].isna()
        problems.add_rows(wrong, name, lambda _: "a rating needs both ends of its scale.")
    problems.add_rows(
        least >= most, "scale_max", lambda r: f"{most[r]:g} must be above scale_min, {least[r]:g}."
    )
    problems.add_rows(
        (least < most) & ((rating < least) | (rating > most)),
        "rating",
        lambda r: (
            f"{rating[r]:g} is not on the scale from {least[r]:g} to {most[r]:g}. "
            "If there was no rating, leave the cell empty."
        ),
    )
    problems.add_rows(
        rated & offered,
        "rating",
        lambda _: "a row has options or a rating, not both. Give the rating a row of its own.",
    )
    problems.add_rows(
        rated & ~offered & trials["target"].isin(["", NOTHING]),
        "target",
        lambda _: "a rating needs a target, the outcome that was rated.",
    )


def _check_rewards(trials: pd.DataFrame, problems: Problems) -> None:
    cells = trials["rewards"] = as_strings(trials["rewards"])
    options = trials["options"]
    counts, wanted = (np.where(c == "", 0, c.str.count(r"\|") + 1) for c in (cells, options))
    paid = payoffs(cells, max(int(wanted.max()), 1))
    problems.add_rows(
        (counts > 0) & ((counts != wanted) | (np.isfinite(paid).sum(axis=1) != wanted)),
        "rewards",
        lambda r: (
            f"{cells[r]!r:.60} must be one number for each of the options {options[r]!r}, "
            "joined by |, such as 1|0.5."
        ),
    )
    if "reward" in trials:
        chosen, reward = option_index(options, trials["choice"]), trials["reward"]
        due = np.where(chosen >= 0, paid[np.arange(len(paid)), chosen], np.nan)
        problems.add_rows(
            abs(reward - due) > 1e-6 * np.maximum(abs(due), 1),
            "reward",
            lambda r: (
                f"it is {reward[r]:g}, but rewards says that {trials['choice'][r]!r} paid "
                f"{due[r]:g}. List the rewards in the order of the options."
            ),
        )
