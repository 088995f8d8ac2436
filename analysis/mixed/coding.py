"""Columns of a table as columns of a model matrix, with R's contrasts, names and order."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from ...model.errors import InputError
from ...tables.columns import check_levels, find_column, sorted_levels
from ...tables.problems import listing
from .expressions import LARGEST_VALUE
from .terms import Term

MOST_COLUMNS, MOST_ENTRIES = 200, 100_000_000
DECIMAL = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")


@dataclass(frozen=True)
class Factor:
    """A categorical predictor. Under sum coding, the reference is the level coded -1."""

    levels: tuple[str, ...]
    reference: str
    coding: str

    def contrasts(self, every_level: bool) -> tuple[np.ndarray, list[str]]:
        """A row of codes for each level, and the columns' suffixes."""
        codes = np.eye(len(self.levels))
        if every_level:
            return codes, list(self.levels)
        reference = self.levels.index(self.reference)
        codes = np.delete(codes, reference, axis=1)
        if self.coding == "treatment":
            return codes, [level for level in self.levels if level != self.reference]
        codes[reference] = -1
        return codes, [str(number) for number in range(1, len(self.levels))]


def get_column(data: pd.DataFrame, name: str) -> pd.Series:
    column = data[find_column(data, name)]
    if isinstance(column, pd.DataFrame):
        raise InputError(f"The table has more than one column named {name!r}.")
    return column.convert_dtypes() if column.dtype == object else column


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def numbers(column: pd.Series) -> np.ndarray:
    """A column of numbers as floats, with NaN where one is missing."""
    if column.dtype.kind not in "iufb":
        texts = column.dropna().astype(str)
        words = texts[pd.to_numeric(texts, errors="coerce").isna() & (texts != "")]
        found = repr(words.iloc[0]) if len(words) else "text or categories"
        raise InputError(f"Column {column.name!r} must hold numbers, but holds {found}.")
    values = np.asarray(column.array, dtype=float)
    if (np.abs(values) > LARGEST_VALUE).any():
        raise InputError(f"Column {column.name!r} holds a number that is infinite or too large.")
    return values


def check_not_numbers(column: pd.Series, codes: np.ndarray, levels: list[str]) -> None:
    """Refuse text that holds many numbers: one typo would make a factor of a slope."""
    is_word = np.array([not DECIMAL.fullmatch(level) for level in levels])
    if isinstance(column.dtype, pd.CategoricalDtype) or is_word.all() or not is_word.any():
        return
    counts, values = np.bincount(codes[codes >= 0]), np.count_nonzero(~is_word)
    if values > 5 or (values > 1 and counts[is_word].sum() < counts.sum() / 2):
        words = map(repr, compress(levels, is_word))
        raise InputError(
            f"Column {column.name!r} holds numbers, but also {listing(words, 3)}. "
            "Mend or empty those cells, or give the column a reference level if it is a factor."
        )


def categories(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's level (-1 if missing or empty) and the levels, sorted as R sorts them."""
    codes, found = column.array.factorize()
    labels = [label(value) for value in np.asarray(found, dtype=object).tolist()]
    if isinstance(column.dtype, pd.CategoricalDtype) or is_numeric(column):
        ordered = [labels[place] for place in found.argsort()]
    else:
        ordered = sorted_levels(labels)
    levels = [level for level in dict.fromkeys(ordered) if level]
    return recode(codes, labels, levels), levels


def checked_categories(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """`categories`, unless two are spellings of one name."""
    codes, levels = categories(column)
    if not is_numeric(column):
        check_levels(levels, column.name)
    return codes, levels


def recode(codes: np.ndarray, old: Sequence[str], new: Sequence[str]) -> np.ndarray:
    """Codes into the levels `old` as codes into `new`; -1 where there is none."""
    places = {level: place for place, level in enumerate(new)}
    return np.array([*(places.get(level, -1) for level in old), -1])[codes]


def label(value: Any) -> str:
    """A value as R would name its level."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def make_factor(name: str, levels: list[str], reference: Any, coding: str) -> Factor:
    if coding not in ("treatment", "sum"):
        raise InputError(f"The coding of {name!r} must be 'treatment' or 'sum', not {coding!r}.")
    if len(levels) < 2:
        raise InputError(
            f"Column {name!r} is {levels[0]!r} in every row used, so it has no effect to estimate."
        )
    if len(levels) > MOST_COLUMNS:
        raise InputError(
            f"Column {name!r} has {len(levels):,} levels, and the limit for a predictor is "
            f"{MOST_COLUMNS}. If it should hold numbers, some cell holds text."
        )
    if reference is None:
        reference = levels[0 if coding == "treatment" else -1]
    if label(reference) not in levels:
        raise InputError(
            f"The reference level {reference!r} is not among the levels of {name!r} in the rows "
            f"used: {', '.join(levels)}."
        )
    return Factor(tuple(levels), label(reference), coding)


def model_matrix(
    terms: Sequence[Term],
    values: Mapping[str, np.ndarray],
    factors: Mapping[str, Factor],
    rows: int,
) -> tuple[np.ndarray, list[str], list[Term]]:
    """The columns of `terms`, with the name and the term of each.

    `values` holds each variable's numbers (for a polynomial, a row for each degree) or codes.
    """
    codings = _codings(terms, factors)
    widths = [
        prod(len(coding[n][1]) if n in coding else len(np.atleast_2d(values[n])) for n in term)
        for term, coding in zip(terms, codings, strict=True)
    ]
    if (width := sum(widths)) > MOST_COLUMNS or width * rows > MOST_ENTRIES:
        raise InputError(
            f"The formula makes {width:,} columns for {rows:,} distinct rows, {max(widths):,} of "
            f"them for {':'.join(terms[widths.index(max(widths))])}. The limits are {MOST_COLUMNS} "
            f"columns, and {MOST_ENTRIES:,} columns times rows."
        )
    matrix, names, owners = np.empty((width, rows)), [], []
    for term, coding in zip(terms, codings, strict=True):
        parts: list[tuple[np.ndarray, list[str]]] = [(np.ones(rows), [])]
        for name in term:
            if name in coding:
                codes, suffixes = coding[name]
                new = list(zip(codes.T[:, values[name]], suffixes, strict=True))
            else:
                powers = np.atleast_2d(values[name])
                new = [(p, str(n) if len(powers) > 1 else "") for n, p in enumerate(powers, 1)]
            parts = [(a * b, [*head, name + tail]) for b, tail in new for a, head in parts]
        for column, pieces in parts:
            matrix[len(names)] = column
            names.append(":".join(pieces) or "(Intercept)")
            owners.append(term)
    return matrix.T, names, owners


def _codings(
    terms: Sequence[Term], factors: Mapping[str, Factor]
) -> list[dict[str, tuple[np.ndarray, list[str]]]]:
    """R's rule: a factor takes contrasts if an earlier term covers the rest of its own term.

    Otherwise it takes a column for every level, as does the first factor if there is no intercept.
    """
    codings = []
    stands_for_intercept = () not in terms
    for place, term in enumerate(terms):
        coding = {}
        for name in (name for name in term if name in factors):
            rest = set(term) - {name}
            covered = not rest or any(rest <= set(earlier) for earlier in terms[:place])
            coding[name] = factors[name].contrasts(stands_for_intercept or not covered)
            stands_for_intercept = False
        codings.append(coding)
    return codings


def standardiser(matrix: np.ndarray, weights: np.ndarray) -> np.ndarray | None:
    """The triangular T that makes the columns of `matrix @ T` orthonormal under `weights`.

    Fitting those columns makes the search blind to the units and centring of predictors. There is
    no such T if some column repeats others.
    """
    r = triangle(matrix, weights)
    return None if dependent_columns(r).size else np.linalg.inv(r * np.sign(r.diagonal())[:, None])


def triangle(matrix: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The square R of the weighted matrix's QR decomposition."""
    r = np.zeros((matrix.shape[1], matrix.shape[1]))
    r[: len(matrix)] = np.linalg.qr(matrix * np.sqrt(weights / weights.sum())[:, None], mode="r")
    return r


def dependent_columns(r: np.ndarray) -> np.ndarray:
    """The columns of a `triangle` that add nothing to those before them."""
    return np.flatnonzero(np.abs(r.diagonal()) <= 1e-9 * np.linalg.norm(r, axis=0))


def distinct(columns: Iterable[Any]) -> tuple[np.ndarray, np.ndarray]:
    """Number the combinations of `columns` in sorted order; also give one row that has each."""
    key: Any = 0
    size = 1
    for column in columns:
        codes = pd.factorize(column, sort=True)[0] if column.dtype.kind == "f" else column
        if size >= 2**31:
            key, size = _renumbered(key, size)
        count = int(codes.max()) + 1
        key, size = key * count + codes.astype(np.int64, copy=False), size * count
    codes, size = _renumbered(key, size)
    example = np.empty(size, dtype=np.intp)
    example[codes] = np.arange(len(codes))
    return codes, example


def _renumbered(key: np.ndarray, size: int) -> tuple[np.ndarray, int]:
    """Whole numbers below `size` as their ranks, and how many those are. Marking beats sorting."""
    if size > 30 * len(key):
        found, ranks = np.unique(key, return_inverse=True)
        return ranks, len(found)
    seen, ranks = np.zeros(size, dtype=bool), np.empty(size, dtype=np.intp)
    seen[key] = True
    found = np.flatnonzero(seen)
    ranks[found] = np.arange(len(found))
    return ranks[key], len(found)
