"""What the text in a column means: numbers as any locale writes them, or else text."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
from numpy.typing import NDArray

from ..model.errors import InputError
from .missing import MISSING
from .writer import ESCAPED

# Arrow makes these functions as it is imported, so a type checker cannot see them.
compute: Any = pyarrow.compute

NUMBER = r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|[iI]nf)"
_SPACES = " \t\r\n\xa0\u2007\u2009\u202f\u3000\u200b\ufeff"
_GROUPS = " \xa0\u202f'’"
_SIGN, _EXPONENT = "[+−-]?", "([eE][+-]?[0-9]+)?"
_STYLES = {
    mark: re.compile(
        rf"{_SIGN}([0-9]+|[1-9][0-9]{{0,2}}([{other}{_GROUPS}][0-9]{{3}})+)"
        rf"([{mark}][0-9]+)?{_EXPONENT}"
    )
    for mark, other in (".,", ",.")
}


def is_in(column: Any, values: Collection[str]) -> NDArray[np.bool_]:
    """Which cells of an Arrow column are among `values`."""
    return np.asarray(compute.is_in(column, pa.array(list(values), column.type)), dtype=bool)


def trimmed(column: Any) -> Any:
    """An Arrow column without the spaces around its cells, and with "" for those it lacks."""
    return compute.utf8_trim(column.fill_null(""), _SPACES)


def as_text(column: Any) -> pd.Series:
    """Text with one spelling for each accented letter, and without the writer's `'`."""
    if not compute.all(compute.string_is_ascii(column), min_count=0).as_py():
        column = compute.utf8_normalize(column, "NFC")
    if compute.any(compute.starts_with(column, "'")).as_py():
        column = compute.replace_substring_regex(
            column, f"^'([{re.escape(''.join(ESCAPED))}])", r"\1"
        )
    return pd.Series(column, dtype="str")


def as_numbers(column: Any) -> pd.Series | None:
    """The column as numbers, with TRUE and FALSE as 1 and 0. None if it is text or empty."""
    coded = column.dictionary_encode()
    missing = is_in(coded.dictionary, MISSING)
    if not len(values := coded.dictionary.filter(~missing)):
        return None
    first = values[0].as_py()
    if first.lower() in ("true", "false") and _all_match(values, "(?i:true|false)"):
        values = values.cast(pa.bool_())
    elif not (re.fullmatch(NUMBER, first) and _all_match(values, NUMBER)) or _any_code(values):
        return None
    numbers = np.full(len(missing), np.nan)
    numbers[~missing] = np.asarray(values.cast(pa.float64()))
    return pd.Series(whole_if_possible(numbers)[np.asarray(coded.indices)])


def _any_code(values: Any) -> bool:
    """Codes such as 007, and very long ones, would lose digits as numbers."""
    return compute.any(compute.match_substring_regex(values, "^(0[0-9]+|[0-9]{16,})$")).as_py()


def whole_if_possible(numbers: NDArray[np.float64]) -> NDArray[Any]:
    """Integers, if every number is one."""
    whole = ((numbers == np.trunc(numbers)) & (np.abs(numbers) < 2**53)).all()
    return numbers.astype(np.int64) if whole else numbers


def in_plain_digits(path: Path, cells: Any, separator: str, names: Iterable[str]) -> Any:
    """Respell one file's numbers, such as `1.234,5` or `1 234.5`, as `1234.5`.

    Where `1,234` could be either, the file's other numbers decide, or else its semicolons.
    """
    marks: dict[str, list[str]] = {}
    examples: dict[str, str] = {}
    for name in names:
        values = [v for v in compute.unique(trimmed(cells[name])).to_pylist() if v not in MISSING]
        if example := next((v for v in values if not v.lstrip("+-").isdigit()), None):
            marks[name] = [m for m, style in _STYLES.items() if all(map(style.fullmatch, values))]
            examples[name] = next((v for v in values if "," in v or "." in v), example)
    certain = {found[0] for found in marks.values() if len(found) == 1}
    for name, found in marks.items():
        mark = _decide(examples[name], certain, separator) if len(found) == 2 else "".join(found)
        if mark is None:
            raise InputError(
                f"{path}, column {name}: {examples[name]!r} could be a decimal number or one in "
                "the thousands. Save it without thousands separators, or with more decimals."
            )
        if not mark or (mark == "," and separator == "," and "." in certain):
            continue  # Text, such as the list "1,2".
        groups = f"[{'.,'.replace(mark, '')}{_GROUPS}]"
        column = compute.replace_substring_regex(cells[name], groups, "")
        column = compute.replace_substring(compute.replace_substring(column, mark, "."), "−", "-")
        cells = cells.set_column(cells.column_names.index(name), name, column)
    return cells


def _decide(example: str, certain: set[str], separator: str) -> str | None:
    """The decimal mark of a column in which every point or comma has three digits after it."""
    if "," in example:
        if "," in certain or (separator == ";" and not certain):
            return ","
        return "." if certain else None
    doubtful = "." in example and "." not in certain and (certain or separator == ";")
    return None if doubtful else "."


def stray_text(column: Any) -> int | None:
    """The first cell that is no number, in a column that starts with mostly numbers."""
    start = [cell for cell in column[:50].to_pylist() if cell not in MISSING]
    if sum(bool(re.fullmatch(NUMBER, cell)) for cell in start) <= len(start) / 2:
        return None
    fits = np.asarray(compute.match_substring_regex(column, f"^({NUMBER})$"))
    strays = np.flatnonzero(~fits & ~is_in(column, MISSING))
    return int(strays[0]) if len(strays) else None


def _all_match(column: Any, pattern: str) -> bool:
    return compute.all(compute.match_substring_regex(column, f"^({pattern})$")).as_py()
