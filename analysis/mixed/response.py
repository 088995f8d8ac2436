"""The left of a formula, which each family reads in its own way."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...model.errors import InputError
from ...tables.problems import listing
from .coding import get_column, numbers
from .formula import Formula
from .functions import FACTORS


@dataclass(frozen=True)
class Response:
    """Each row's value (NaN if missing), its total for counts, and any words for the values."""

    values: np.ndarray
    totals: np.ndarray | None = None
    levels: tuple[str, ...] = ()


def response_column(formula: Formula, data: pd.DataFrame, counts: bool = False) -> pd.Series:
    """The response, with any function such as `log` applied. Only `counts` have two columns."""
    if not counts and (formula.failures or formula.totals):
        raise InputError("Counts in cbind() need glmer (family binomial).")
    variable = formula.variables[formula.response]
    columns = {name: get_column(data, name) for name in variable.columns}
    if variable.function in ("", *FACTORS):
        (column,) = columns.values()
        return column.astype("category") if variable.function else column
    values = {name: numbers(column) for name, column in columns.items()}
    return pd.Series(variable.evaluate(values, {}), data.index, name=variable.name)


def response_numbers(column: pd.Series, remedy: str = "Mend or empty those cells.") -> np.ndarray:
    """A response that must hold numbers, with NaN where one is missing."""
    if column.dtype.kind not in "iufb":
        text = column.astype("string").str.strip().replace("", None).dropna()
        converted = pd.to_numeric(text, errors="coerce")
        if len(words := text[converted.isna()].unique()):
            raise InputError(
                f"The response {column.name!r} must hold numbers, but holds "
                f"{listing(map(repr, words), 3)}. {remedy}"
            )
        column = pd.to_numeric(column.astype("string"), errors="coerce").astype(float)
    return numbers(column)
