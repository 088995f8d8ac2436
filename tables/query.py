"""The QUERY language, which selects rows and can run no code.

A query holds columns, text, numbers, comparisons, `in`, `and`, `or` and `not`. Python parses it,
and this module walks the tree itself.
"""

import ast
import functools
import operator
import re
import warnings

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..model.errors import InputError
from ..model.events import features
from .columns import clash_message, column_name, find_column, folded, spelling_clashes
from .missing import MISSING
from .names import FEATURES
from .near_misses import check_occur
from .problems import listing, notice

MOST_CHARACTERS = 20_000
_COMPARISONS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_EQUALITIES = (ast.Eq, ast.NotEq, ast.In, ast.NotIn)
_GRAMMAR = (
    "A query holds columns, 'text', numbers, comparisons, in, and, or and not, as in "
    "\"phase == 'test' and trial > 10\"."
)
Mask = NDArray[np.bool_]


def select(table: pd.DataFrame, query: str) -> Mask:
    """Which rows satisfy `query`, such as `phase == 'test' and role != 'other'`.

    Raises InputError if none does, if the query compares text with a number, or as `check_values`.
    """
    chosen = matches(table, query)
    check_values(table, query)
    if not chosen.any():
        hints = [
            f" {name} holds {listing(map(repr, table[name].drop_duplicates().tolist()), 8)}."
            for name in sorted(find_column(table, name) for name in query_columns(query))
        ]
        raise InputError(f'The query "{query}" selects no rows.{"".join(hints)}')
    return chosen


def matches(table: pd.DataFrame, query: str) -> Mask:
    """As `select`, but no row need satisfy `query`, and its values need not occur."""
    tree = _parse(query)
    try:
        return _evaluate(tree, table)
    except InputError as error:
        raise InputError(f'In the query "{query}": {error}') from None


def check_values(table: pd.DataFrame, query: str) -> None:
    """Report the values that `query` names but `table` lacks. Raise InputError for a near miss."""
    named: dict[str, list[str | float]] = {}
    for left, sign, right in (step for node in ast.walk(_parse(query)) for step in _steps(node)):
        name, values = (left, right) if isinstance(left, ast.Name) else (right, left)
        if isinstance(sign, _EQUALITIES) and not isinstance(values, ast.Name):
            named.setdefault(ast.unparse(name), []).extend(_literals(values))
    for name, values in named.items():
        column = _column(table, ast.Name(name))
        where, found = f'In the query "{query}", column {column.name}', column.unique().tolist()
        fitted = {s: 0 for v in values if v not in MISSING for s in _spellings(column, v)}
        check_occur([value for value in fitted if isinstance(value, str)], found, where)
        for number in (v for v in fitted if not isinstance(v, str) and v not in found):
            notice(f"{where}: {number:g} never occurs.")


def query_columns(query: str) -> set[str]:
    """The columns that `query` names, spelt as `read_table` spells them."""
    return {column_name(node.id) for node in ast.walk(_parse(query)) if isinstance(node, ast.Name)}


@functools.lru_cache(maxsize=256)
def _parse(query: str) -> ast.expr:
    if len(query) > MOST_CHARACTERS:
        raise InputError(f"A query can have {MOST_CHARACTERS:,} characters at most.")
    names: dict[str, str] = {}

    def stand_in(match: re.Match[str]) -> str:
        """Python must not see a column such as `class`, `key.rt` or one in backticks."""
        word = match[0]
        if word[0] in "'\"" or word in ("and", "or", "not", "in", "True", "False"):
            return word
        if word in ("TRUE", "FALSE"):
            return word.title()
        names[key := f"column{len(names)}"] = word.strip("`")
        return key

    words = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]+`|(?<![\w.])[^\W\d][\w.]*|#"""
    try:
        with warnings.catch_warnings(action="ignore"):
            source = re.sub(words, stand_in, query.replace("\n", " ").strip())
            tree = ast.parse(source, mode="eval").body
        _check_condition(tree)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(f'The query "{query}" cannot be read. {_GRAMMAR}') from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
    return tree


def _check_condition(node: ast.expr, depth: int = 0) -> None:
    """Raise ValueError for anything outside the grammar."""
    match node:
        case ast.BoolOp(values=parts) if depth < 50:
            for part in parts:
                _check_condition(part, depth + 1)
        case ast.UnaryOp(op=ast.Not(), operand=part) if depth < 50:
            _check_condition(part, depth + 1)
        case ast.Compare():
            for one, sign, other in _steps(node):
                if isinstance(sign, ast.In | ast.NotIn) and isinstance(one, ast.Name):
                    _literals(other)
                    continue
                values = [_literal(n) for n in (one, other) if not isinstance(n, ast.Name)]
                if type(sign) not in _COMPARISONS or len(values) == 2:
                    raise ValueError
        case ast.Name():
            pass
        case _:
            raise ValueError


def _steps(node: ast.AST) -> list[tuple[ast.expr, ast.cmpop, ast.expr]]:
    """`1 < a` and `a < 3` for `1 < a < 3`, and nothing for what is no comparison."""
    if not isinstance(node, ast.Compare):
        return []
    return list(zip([node.left, *node.comparators], node.ops, node.comparators, strict=False))


def _literal(node: ast.expr) -> str | float:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.Constant(value=int(number) | float(number)) if number < 1e308:
            return float(number)
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float()) as number):
            return -float(_literal(number))
    raise ValueError


def _literals(node: ast.expr) -> list[str | float]:
    listed = isinstance(node, ast.List | ast.Tuple | ast.Set)
    return [_literal(item) for item in (node.elts if listed else [node])]


def _evaluate(node: ast.expr, table: pd.DataFrame) -> Mask:
    match node:
        case ast.BoolOp(op=word, values=parts):
            join = operator.and_ if isinstance(word, ast.And) else operator.or_
            return functools.reduce(join, (_evaluate(part, table) for part in parts))
        case ast.UnaryOp(operand=part):
            return ~_evaluate(part, table)
        case ast.Compare():
            return functools.reduce(operator.and_, (_compare(table, *s) for s in _steps(node)))
    column = _column(table, node)
    if not column.dropna().isin([0, 1]).all():
        raise InputError(f"{column.name} holds more than 0 and 1, so compare it with something.")
    return np.array(column == 1)


def _compare(table: pd.DataFrame, left: ast.expr, sign: ast.cmpop, right: ast.expr) -> Mask:
    name, values = (left, right) if isinstance(left, ast.Name) else (right, left)
    column = _column(table, name)
    if isinstance(sign, _EQUALITIES) and not isinstance(values, ast.Name):
        found = np.array(column.isin([s for v in _literals(values) for s in _spellings(column, v)]))
        return found if isinstance(sign, ast.In | ast.Eq) else ~found
    if isinstance(values, ast.Name):
        other = _column(table, values)
        if _is_text(column) != _is_text(other):
            raise InputError(f"Of {column.name} and {other.name}, one is text and one is numbers.")
    else:
        other = _spellings(column, _literal(values))[0]
    if _is_text(column) and not isinstance(sign, ast.Eq | ast.NotEq):
        raise InputError(f"{column.name} is text, which has no order. Use ==, != or in.")
    sides = (column, other) if name is left else (other, column)
    return np.array(_COMPARISONS[type(sign)](*sides))


def _column(table: pd.DataFrame, node: ast.expr) -> pd.Series:
    """A column as floats, or as text with "" for a missing cell."""
    assert isinstance(node, ast.Name)
    column = table[find_column(table, node.id)]
    if isinstance(column.dtype, pd.CategoricalDtype | np.dtypes.ObjectDType):
        column = column.astype(object).infer_objects()
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    return column.astype("str").fillna("")


def _is_text(column: pd.Series) -> bool:
    return column.dtype == "str"


def _spellings(column: pd.Series, value: str | float) -> list[str | float]:
    """`value` as the column spells it, having checked that both are text or both are numbers."""
    if not _is_text(column):
        if str(value).lower() in ("true", "false"):  # The reader made them 1 and 0.
            return [float(str(value).lower() == "true")]
        if isinstance(value, str) and value not in MISSING:
            raise InputError(f"{column.name} holds numbers, but {value!r} is text.")
        return [np.nan if value in MISSING else value]
    levels = column.unique().tolist()
    if not isinstance(value, str):
        if not any(levels):
            return [value]  # An empty column is neither kind, and equals no number.
        raise InputError(
            f"{column.name} holds text ({listing(map(repr, levels), 5)}), but {value:g} is a "
            "number. Text needs quotation marks."
        )
    if value in MISSING:
        return [value if value in levels else ""]
    spell = _unordered if column.name in FEATURES else folded
    wanted = spell(value)
    found = [level for level in levels if spell(level) == wanted]
    for name, usual in spelling_clashes(found).items():
        raise InputError(f"Column {column.name}: {clash_message(usual, name)}")
    return found or [value]


def _unordered(cell: str) -> list[set[str]]:
    """What spellings of one compound share."""
    return [set(map(folded, features(option))) for option in cell.split("|")]
