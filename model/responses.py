"""What was chosen, rated and paid on each row, from the columns of a trial table."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from .events import features, split_options
from .learner import Learner

RATING_COLUMNS = "rating", "scale_min", "scale_max"
SIZE = "lambda_share"  # The size of a row's outcomes.

# A trial table, or a dict of some of its columns.
Columns = Any


class Responses(NamedTuple):
    """A response for each row."""

    choices: np.ndarray  # the place of the choice among the row's options, or -1
    ratings: np.ndarray  # or NaN
    reward: np.ndarray  # what the choice paid, or NaN. Only a learner of rewards reads it.

    @property
    def given(self) -> np.ndarray:
        """Whether each row has a choice or a rating."""
        return (self.choices >= 0) | ~np.isnan(self.ratings)


def why_unsuited(learner: Learner, columns: Columns) -> str:
    """What the trials lack that this learner reads, or "" if they lack nothing."""
    if learner.theory.learns_from != "rewards":
        return ""
    reason = f"{learner.name} learns from rewards, but "
    if "reward" in columns:
        for cell in dict.fromkeys(cells(columns["reward"])):
            if _is_filled(cell) and not np.isfinite(_number(cell)):
                return reason + f"the column reward holds {cell!r:.60}, which is not a number."
        if not np.isnan(numbers(columns["reward"])).all():
            return ""
    if has_payoffs(columns):
        return ""
    return reason + "the trials have no column reward, or rewards, with numbers in it."


def has_ratings(columns: Columns) -> bool:
    """A column `rating` without its scale is plain data."""
    return all(name in columns for name in RATING_COLUMNS)


def has_payoffs(columns: Columns) -> bool:
    """Whether a column `rewards` says what each option would have paid."""
    found = set(cells(columns["rewards"])) if "rewards" in columns else ()
    return any(isinstance(cell, str) and "|" in cell for cell in found)


def payoffs(rewards: Iterable[Any], width: int) -> np.ndarray:
    """Rows by options, from cells such as `"1|0"`. NaN where a cell does not say."""
    different: dict[Any, int] = {}
    codes = [
        different.setdefault(c if _is_filled(c) else "", len(different)) for c in cells(rewards)
    ]
    table = np.full((len(different), width), np.nan)
    for row, cell in zip(table, different, strict=True):
        paid = [_number(part) for part in split_options(str(cell))[:width]]
        row[: len(paid)] = paid
    return table[codes]


def option_index(options: Iterable[str], chosen: Iterable[str]) -> np.ndarray:
    """Where each cell of `chosen` stands among its row's options, or -1 if it is none of them."""
    rows = list(zip(options, chosen, strict=True))
    found = {}
    for offer, choice in set(rows):
        offered, wanted = [set(features(o)) for o in split_options(offer)], set(features(choice))
        found[offer, choice] = offered.index(wanted) if wanted and wanted in offered else -1
    return np.array([found[row] for row in rows], np.int32)


def cells(column: Any) -> list[Any]:
    """A column as a list. Those of pandas have equal cells share one object, which saves memory."""
    if hasattr(column, "factorize"):
        codes, values = column.factorize(use_na_sentinel=False)
        return values.to_numpy(object)[codes].tolist()
    return list(column)


def numbers(column: Any) -> np.ndarray:
    """A column as numbers, with NaN for any other cell."""
    try:
        return np.array(column, float)
    except (TypeError, ValueError):
        return np.array([_number(cell) for cell in cells(column)])


def _number(cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError):
        return np.nan


def _is_filled(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else not np.isnan(_number(cell))
