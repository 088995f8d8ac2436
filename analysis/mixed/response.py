"""The left of a formula as successes out of totals."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...model.errors import InputError
from .coding import categories, get_column, numbers
from .formula import Formula
from .functions import FACTORS


@dataclass(frozen=True)
class Response:
    """Each row's successes (NaN if missing), its total for counts, and any words for 0 and 1."""

    successes: np.ndarray
    totals: np.ndarray | None = None
    levels: tuple[str, ...] = ()


def read_response(formula: Formula, data: pd.DataFrame) -> Response:
    column = response_column(formula, data)
    other = formula.failures or formula.totals
    if other is None:
        return _binary(column)
    successes, totals = numbers(column), numbers(get_column(data, other))
    if formula.failures:
        totals = totals + successes
    wrong = (successes < 0) | (successes > totals) | (successes % 1 > 0) | (totals % 1 > 0)
    if wrong.any():
        row = wrong.argmax()
        raise InputError(
            f"Columns {formula.response!r} and {other!r} must hold whole counts, but one row has "
            f"{successes[row]:g} successes out of {totals[row]:g}."
        )
    return Response(np.where(totals > 0, successes, np.nan), np.nan_to_num(totals))


def response_column(formula: Formula, data: pd.DataFrame) -> pd.Series:
    """The left of the formula on each row, with any function such as `log` applied."""
    variable = formula.variables[formula.response]
    columns = {name: get_column(data, name) for name in variable.columns}
    if variable.function in ("", *FACTORS):
        (column,) = columns.values()
        return column.astype("category") if variable.function else column
    values = {name: numbers(column) for name, column in columns.items()}
    return pd.Series(variable.evaluate(values, {}), data.index, name=variable.name)


def _binary(column: pd.Series) -> Response:
    """0 and 1 as they are; of two words, the later one is a success, as in R."""
    if column.dtype.kind in "iufb":
        values = numbers(column)
        wrong = values[(values != 0) & (values != 1) & ~np.isnan(values)]
        if wrong.size:
            raise InputError(
                f"The response {column.name!r} must be 0 or 1, but holds {wrong[0]:g}. "
                "For counts, write cbind(successes, failures)."
            )
        return Response(values)
    codes, levels = categories(column)
    if len(levels) > 2:
        raise InputError(
            f"The response {column.name!r} must have two values, but has {len(levels):,}: "
            f"{', '.join(levels[:5])}{', ...' if len(levels) > 5 else ''}."
        )
    return Response(np.where(codes < 0, np.nan, codes), levels=tuple(levels))
