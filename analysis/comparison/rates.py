"""Plain rates of a response, cell by cell, of people and of learners."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ...model.responses import Responses
from ...tables.columns import find_column
from ..plan_parts import Rates
from .measures import ChoiceMeasure, Measure, Measures

MOST_POINTS = 32


@dataclass(frozen=True)
class RateCells:
    """A plan's rates, cut into cells. `labels` has a row for each cell: its panels, then its x."""

    rates: Rates
    measure: Measure
    cell: np.ndarray
    labels: pd.DataFrame

    @property
    def is_along_number(self) -> bool:
        return self.labels.dtypes.iloc[-1].kind in "iuf"

    def of(self, responses: Responses) -> np.ndarray:
        """Each cell's rate, given the response on every trial."""
        values = self.measure.of(responses)
        return self._ratio(np.nan_to_num(values), ~np.isnan(values))

    def expected(self, probabilities: np.ndarray) -> np.ndarray:
        """Each cell's rate, given each option's probability on every trial. NaN for ratings."""
        if not isinstance(self.measure, ChoiceMeasure):
            return np.full(len(self.labels), np.nan)
        values, chances = self.measure.values, probabilities[self.measure.rows]
        counted = chances * ~np.isnan(values)
        return self._ratio((counted * np.nan_to_num(values)).sum(axis=1), counted.sum(axis=1))

    def observed(self, responses: Responses, people: np.ndarray) -> pd.DataFrame:
        """The rates, with 95% intervals that treat each person as one cluster of trials."""
        rate, values = self.of(responses), self.measure.of(responses)
        errors = pd.Series(values - rate[self.cell]).dropna()
        keys = [self.cell[errors.index], people[self.measure.rows][errors.index]]
        by_person = (errors.groupby(keys).sum() ** 2).groupby(level=0)
        squares, n = (by_person.agg(how).reindex(self.labels.index) for how in ("sum", "size"))
        trials = np.bincount(self.cell, ~np.isnan(values)).astype(int)
        margin = stdtrit(n - 1, 0.975) * np.sqrt(squares * n / (n - 1)) / trials
        low, high = np.clip([rate - margin, rate + margin], 0, 1)
        return pd.DataFrame({"trials": trials, "value": rate, "low": low, "high": high})

    def _ratio(self, events: np.ndarray, trials: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return np.bincount(self.cell, events) / np.bincount(self.cell, trials)


def cut_into_cells(rates: Rates, table: pd.DataFrame, measures: Measures) -> RateCells | None:
    """None if no trial with a response is selected. A long numeric x is pooled into equal bins."""
    measure = measures.event(rates.event, rates.where)
    names = [find_column(table, name) for name in (*rates.panels, rates.x)]
    if not len(measure.rows):
        return None
    keys = table[list(dict.fromkeys(names))].iloc[measure.rows]
    x = keys[names[-1]]
    if x.dtype.kind in "iuf" and x.nunique() > MOST_POINTS:
        whole = x.dtype.kind != "f"
        width = (x.max() - x.min() + (1 if whole else 1e-9)) / MOST_POINTS
        width = math.ceil(width) if whole else width
        keys[names[-1]] = x.min() + (x - x.min()) // width * width + (width - whole) / 2
    cells = keys.groupby(list(keys.columns), dropna=False)
    labels = cells.size().index.to_frame(index=False)
    return RateCells(rates, measure, cells.ngroup().to_numpy(), labels)
