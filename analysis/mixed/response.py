"""The left of a formula, which each family reads in its own way."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...model.errors import InputError
from ...tables.problems import listing
from .coding import categories, get_column, numbers, recode
from .formula import WORDS_EXAMPLE, Formula
from .functions import FACTORS

MOST_CATEGORIES = 25  # of a rating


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
        if formula.order:
            return _in_order(column, formula.order)
        return column.astype("category") if variable.function else column
    values = {name: numbers(column) for name, column in columns.items()}
    return pd.Series(variable.evaluate(values, {}), data.index, name=variable.name)


def _in_order(column: pd.Series, order: tuple[str, ...]) -> pd.Series:
    codes, found = categories(column)
    if unlisted := [word for word in found if word not in order]:
        raise InputError(
            f"The response {column.name!r} holds {listing(map(repr, unlisted), 5)}, which the "
            "formula's levels lack. List every answer, or leave those rows out."
        )
    words = pd.Categorical.from_codes(recode(codes, found, order), pd.Index(order), ordered=True)
    return pd.Series(words, column.index, name=column.name)


def advice(column: pd.Series) -> str:
    """Which family suits a response that another has refused."""
    found = pd.Series(column.dropna().unique().tolist(), dtype=object)
    values = pd.to_numeric(found, errors="coerce")
    if values.isna().all():
        return (
            "For ratings in words, use clmm (family ordinal) and give their order, as in "
            f"{WORDS_EXAMPLE} ~ ..."
        )
    if values.isna().any():
        return "Mend or empty the cells that hold text."
    if len(values) == 2:
        return f"To model its two values as a choice, write factor({column.name}) ~ ..."
    if len(values) <= MOST_CATEGORIES and (values % 1 == 0).all():
        return (
            "For ratings use clmm (family ordinal), and for counts write "
            "cbind(successes, failures) ~ ..."
        )
    return "For times, fine scales and other measures, use lmer (family gaussian)."


def response_numbers(column: pd.Series) -> np.ndarray:
    """A response that must hold numbers, with NaN where one is missing."""
    if column.dtype.kind not in "iufb":
        text = column.astype("string").str.strip().replace("", None).dropna()
        converted = pd.to_numeric(text, errors="coerce")
        if len(words := text[converted.isna()].unique()):
            raise InputError(
                f"The response {column.name!r} must hold numbers, but holds "
                f"{listing(map(repr, words), 3)}. {advice(column)}"
            )
        column = pd.to_numeric(column.astype("string"), errors="coerce").astype(float)
    return numbers(column)
