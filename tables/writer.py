"""The one CSV writer: UTF-8, and no cell that a spreadsheet would run as a formula."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

ESCAPED = ("=", "+", "-", "@", "'")
_QUOTED = frozenset(',;\t"\r\n')
_ROWS_AT_ONCE = 50_000


def csv_line(cells: Iterable[Any]) -> str:
    """One row with its newline. None and NaN are empty, and True and False are 1 and 0."""
    return ",".join(map(_cell, cells)) + "\n"


def write_table(table: "pd.DataFrame", path: str | Path) -> None:
    """Write `table`, without its index, as a CSV file that `read_table` reads back.

    A text cell that starts with `=`, `+`, `-`, `@` or `'` gets a `'` before it.
    """
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        file.write(csv_line(table.columns))
        for start in range(0, len(table), _ROWS_AT_ONCE):
            part = table.iloc[start : start + _ROWS_AT_ONCE]
            columns = [_cells(column) for _, column in part.items()]
            file.write("\n".join(map(",".join, zip(*columns, strict=True))) + "\n")


def _cells(column: "pd.Series") -> list[str]:
    """Each distinct value is formatted once. A missing one has code -1, and so takes the last."""
    codes, values = column.array.factorize()
    cells = [*map(_cell, values.tolist()), ""]
    return [cells[code] for code in codes.tolist()]


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        if value is None or (isinstance(value, float) and value != value):
            return ""
        if isinstance(value, bool):
            return str(int(value))
        if hasattr(value, "__float__"):
            # The reader takes 16 digits without a point for a code.
            return str(value).removesuffix(".0") if abs(value) < 1e15 else str(value)
    text = str(value).strip()
    if text.startswith(ESCAPED):
        text = "'" + text
    return text if _QUOTED.isdisjoint(text) else '"' + text.replace('"', '""') + '"'
