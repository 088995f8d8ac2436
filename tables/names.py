"""The names in a table's cells: one spelling for each compound, and no mark taken for a name."""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from ..model.errors import InputError
from ..model.events import features
from .missing import MARKS, Tally, without_marks
from .problems import Place, row_of_table

REQUIRED = ("participant", "cues", "outcomes")
FEATURES = ("cues", "outcomes", "options", "choice", "target", "competitor")


def tidy_names(table: pd.DataFrame, place: Place = row_of_table) -> pd.DataFrame:
    """Any table, ready to be grouped: marks are empty cells, and `b+a` is spelt as `a+b` is.

    Raises InputError if a mark is among a trial's options, where it may well be a name.
    """
    is_trials, tally = set(REQUIRED) <= set(table.columns), Tally()
    named = [name for name in (FEATURES if is_trials else FEATURES[:2]) if name in table]
    named = [name for name in named if table[name].dtype.kind == "O"]
    table = without_marks(table, tally, but=[*named, "participant"] if is_trials else named)
    from_logs = "planned_trials" in table  # Then its IDs and options are names as they stand.
    if is_trials and not from_logs:
        others = table.columns.drop("participant")
        table = without_marks(table, tally, but=others, marks=MARKS - {"NA"})
    coded = {name: _coded(table[name]) for name in named}
    parsed = {name: _parse(cells) for name, (_, cells) in coded.items()}
    own_options = parsed.get("options", []) if from_logs else []
    kept = {name for cell in own_options if len(cell) > 1 for option in cell for name in option}
    for name, (codes, cells) in coded.items():
        for code, cell in enumerate(parsed[name]):
            marks = [n for option in cell for n in option if is_mark(n) and n not in kept]
            if not marks:
                continue
            cell[:] = [[n for n in option if n not in marks] for option in cell]
            if name == "options" and not all(cell) and any(cell):
                raise InputError(
                    f"{place(int(np.argmax(codes == code)))}, column options: {marks[0]!r} marks a "
                    f"missing value, but is among the options {cells[code]!r}. If it is a name, "
                    "rename it throughout (`none` is a name); if not, take it out."
                )
            cell[:] = cell if any(cell) else []
            tally.update(dict.fromkeys(((name, m) for m in marks), int((codes == code).sum())))
    tally.tell()
    compounds = sorted({tuple(o) for cells in parsed.values() for cell in cells for o in cell})
    spelling = {frozenset(names): "+".join(names) for names in reversed(compounds)}
    for name, (codes, cells) in coded.items():
        spelt = ["|".join(spelling[frozenset(o)] for o in cell) for cell in parsed[name]]
        if spelt != cells or table[name].hasnans:
            table[name] = pd.array(spelt, dtype="str").take(codes)
    return table


def is_mark(name: str) -> bool:
    """Whether a feature, such as `NA` or `tone=NA`, stands for a missing one."""
    return name.rpartition("=")[2] in MARKS


def as_strings(column: pd.Series, tidy: Callable[[str], str] = str.strip) -> pd.Series:
    """Text with "" for a missing cell, and `7` for the number 7.0."""
    codes, cells = _coded(column)
    texts = [tidy(cell) for cell in cells]
    if column.dtype == "str" and texts == cells and not column.hasnans:
        return column
    return pd.Series(pd.array(texts, dtype="str").take(codes), column.index)


def _coded(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's code, and the text of each code. A missing cell has -1, and so the last."""
    try:
        codes, found = column.array.factorize()
    except TypeError:
        raise InputError(f"Column {column.name} must hold text such as 'a+b', not lists.") from None
    cells = [v if isinstance(v, str) else str(v).removesuffix(".0") for v in found.tolist()]
    return codes, [*cells, ""]


def looks_pasted(cells: Collection[str]) -> bool:
    """Whether columns were pasted together, so that a `+` at an end is no part of a name.

    That gives `a+b` and `a+`: as many signs in every cell, and a name both joined and left over.
    """
    pieces = [[piece.strip() for piece in cell.split("+")] for cell in cells if cell]
    joined = {name for some in pieces if all(some) for name in some}
    left_over = {name for some in pieces if not all(some) for name in some}
    return len(set(map(len, pieces))) == 1 and bool(joined & left_over)


def _parse(cells: Collection[str]) -> list[list[list[str]]]:
    """The names in each option of each cell."""
    if looks_pasted(cells):
        cells = ["+".join(filter(str.strip, cell.split("+"))) for cell in cells]
    return [
        [["=".join(map(str.strip, n.split("="))) for n in features(o)] for o in cell.split("|")]
        for cell in cells
    ]
