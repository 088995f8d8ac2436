"""What an analysis reads from anybody's responses, so that cohorts need little table work."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ...experiments.design.simulation import answered
from ...model.responses import Responses, numbers
from ...tables.columns import column_name, find_column, only_columns
from ...tables.query import matches, query_columns
from ...tables.trials import score_choices
from ..mixed.formula import Formula
from ..mixed.functions import FACTORS
from ..responses import CHOICE_SCORES, asks_for_rating, drawn_numbers

# To find the rows that a filter on the rating can select, so many ratings are tried at most.
MOST_TRIED = 101


@dataclass(frozen=True)
class ChoiceMeasure:
    """For each of `rows` and each option: the value if it is chosen, or NaN if it is left out."""

    rows: np.ndarray
    values: np.ndarray

    def of(self, responses: Responses) -> np.ndarray:
        return self.values[np.arange(len(self.rows)), responses.choices[self.rows]]


@dataclass(frozen=True)
class RatingMeasure:
    """A scale may have too many points to list, so `read` is applied to the `table` of `rows`."""

    rows: np.ndarray
    table: pd.DataFrame
    read: Callable[[pd.DataFrame], np.ndarray]

    def of(self, responses: Responses) -> np.ndarray:
        return self.read(self.table.assign(rating=responses.ratings[self.rows]))


# `of` gives the values on `rows`. A filter that depends on the response is applied afresh.
Measure = ChoiceMeasure | RatingMeasure


def is_drawn(formula: Formula, family: str, table: pd.DataFrame) -> bool:
    """Whether simulated participants on these trials give the response of this model."""
    if formula.failures or formula.totals or formula.order:
        return False
    if formula.variables[formula.response].function not in ("", *FACTORS):
        return False
    name = column_name(formula.response_columns[0])
    return name in (CHOICE_SCORES if family == "binomial" else drawn_numbers(table))


class Measures:
    """Makes the measures of one table. Trials that are not `given` stay out of all of them."""

    def __init__(self, table: pd.DataFrame, given: np.ndarray) -> None:
        width = max(offer.count("|") for offer in table["options"].unique()) + 1
        self.table, self.given, self.rated = table, given, given & asks_for_rating(table)
        nothing = np.full(len(table), np.nan)
        self.if_chosen = [
            score_choices(answered(table, Responses(np.full(len(table), option), nothing, nothing)))
            for option in range(width)
        ]

    def response(self, column: str, where: str | None) -> Measure:
        """A column that follows from the response, on the rows that `where` selects."""
        return self._measure(partial(_column, column), [column], where)

    def event(self, query: str, where: str | None) -> Measure:
        """1 where `query` holds and 0 elsewhere, on the rows that `where` selects."""
        return self._measure(partial(_holds, query), query_columns(query), where)

    def _measure(
        self, value: Callable[[pd.DataFrame], np.ndarray], names: Collection[str], where: str | None
    ) -> Measure:
        if self.rated.any() and _names_rating(names):
            return self._of_ratings(value, names, where)
        values = np.column_stack(
            [
                np.where(table["choice"] != "", _selected(value, where, table), np.nan)
                for table in self.if_chosen
            ]
        )
        rows = np.flatnonzero(self.given & ~np.isnan(values).all(axis=1))
        return ChoiceMeasure(rows, values[rows])

    def _of_ratings(
        self, value: Callable[[pd.DataFrame], np.ndarray], names: Collection[str], where: str | None
    ) -> RatingMeasure:
        rows, filtered = np.flatnonzero(self.rated), query_columns(where) if where else ()
        table = self.if_chosen[0].iloc[rows]
        if where and _names_rating(filtered):
            known = np.unique(numbers(table[["rating", "scale_min", "scale_max"]].stack().dropna()))
            tried = known[np.linspace(0, len(known) - 1, MOST_TRIED).astype(int)]
            selected = [matches(table.assign(rating=x), where) for x in np.unique(tried)]
            kept = np.any([matches(table, where), *selected], axis=0)
        else:
            kept, where = matches(table, where) if where else np.ones(len(rows), bool), None
        table = only_columns(table, [*names, *filtered])[kept]
        return RatingMeasure(rows[kept], table, partial(_selected, value, where))


def _names_rating(names: Collection[str]) -> bool:
    return "rating" in map(column_name, names)


def _column(name: str, table: pd.DataFrame) -> np.ndarray:
    return table[find_column(table, name)].to_numpy(float)


def _holds(query: str, table: pd.DataFrame) -> np.ndarray:
    return matches(table, query) * 1.0


def _selected(
    value: Callable[[pd.DataFrame], np.ndarray], where: str | None, table: pd.DataFrame
) -> np.ndarray:
    return np.where(matches(table, where), value(table), np.nan) if where else value(table)
