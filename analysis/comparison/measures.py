"""What a response would be under any choice, so that simulated cohorts need no table work."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...experiments.design.simulation import choice_cells
from ...tables.columns import find_column
from ...tables.query import matches
from ...tables.trials import score_choices

CHOICE_RESPONSES = ("chose_target", "chose_competitor")


@dataclass(frozen=True)
class Measure:
    """For each of `rows` and each option: the response if it is chosen, or NaN if it is left out.

    So a filter that depends on the choice is applied afresh to each cohort.
    """

    rows: np.ndarray
    values: np.ndarray

    def of(self, chosen: np.ndarray) -> np.ndarray:
        """The response on `rows`, given the index of the option chosen on every trial."""
        return self.values[np.arange(len(self.rows)), chosen[self.rows]]


class Measures:
    """Makes the measures of one table. Trials that are not `answered` stay out of all of them."""

    def __init__(self, table: pd.DataFrame, answered: np.ndarray) -> None:
        options = table["options"]
        width = max(offer.count("|") for offer in options.unique()) + 1
        self.answered = answered
        self.if_chosen = [
            score_choices(table.assign(choice=choice_cells(options, np.full(len(table), option))))
            for option in range(width)
        ]

    def response(self, column: str, where: str | None) -> Measure:
        """A column that is derived from the choice, on the rows that `where` selects."""
        values = [table[find_column(table, column)].to_numpy(float) for table in self.if_chosen]
        return self._measure(values, where)

    def event(self, query: str, where: str | None) -> Measure:
        """1 where `query` holds and 0 elsewhere, on the rows that `where` selects."""
        return self._measure([matches(table, query) * 1.0 for table in self.if_chosen], where)

    def _measure(self, by_option: list[np.ndarray], where: str | None) -> Measure:
        values = np.column_stack(by_option)
        for option, table in enumerate(self.if_chosen):
            counts = (table["choice"] != "").to_numpy() & (matches(table, where) if where else True)
            values[~counts, option] = np.nan
        rows = np.flatnonzero(self.answered & ~np.isnan(values).all(axis=1))
        return Measure(rows, values[rows])
