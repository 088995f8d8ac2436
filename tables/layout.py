"""Which rows of a grid are data: not titles, repeated headers or footers, and none cut short."""

import itertools
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model.errors import InputError
from .cells import NUMBER, compute, is_in
from .columns import column_name
from .grid import Grid
from .problems import Problems, listing, notice
from .writer import ESCAPED

_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|summe|gesamt|mean|average)\W*", re.IGNORECASE)
_MOST_FOOTER_ROWS = 20


def data_rows(path: Path, grid: Grid, number_repeats: bool) -> tuple[Any, NDArray[np.int64]]:
    """The data under its column names, and the number of each row as a spreadsheet shows it."""
    if not len(grid.cells) or not any(header := grid.row(grid.header)):
        raise InputError(f"{path} is empty.")
    rows = np.arange(grid.header + 1, len(grid.cells))
    rows = _without_repeated_headers(grid, header, rows)
    rows, footers = _without_footers(path, grid, rows)
    for index in [*range(grid.header), *footers]:
        if any(cells := grid.row(index)):
            text = listing(filter(None, cells), 4)
            notice(f"{path}, row {index + 1}: skipped as a title or footer: {text}")
    _check_lengths(path, grid, header, rows)
    if len(rows) and rows[-1] - rows[0] >= len(rows):
        cells = grid.cells.take(rows)
    else:
        cells = grid.cells.slice(grid.header + 1, len(rows))
    return _named(path, cells, header, number_repeats), rows + 1


def drop_torn_row(grid: Grid) -> bool:
    """Take off a last row that has neither all its cells nor a newline. Whether there was one."""
    if grid.ends_in_newline or len(grid.cells) <= grid.header + 1:
        return False
    last, lengths = grid.row(-1), grid.lengths[grid.header :]
    width = max((i for i, name in enumerate(grid.row(grid.header), 1) if name), default=0)
    is_footer = not any(last) or _is_total(last) or (lengths[-1] == 1 and _is_prose(last[0]))
    ragged = ((lengths > 0) & (lengths < width)).sum() > 1
    if last[0] != '"' and (lengths[-1] >= width or ragged or is_footer):
        return False
    grid.cells, grid.lengths, grid.ends_in_newline = grid.cells[:-1], grid.lengths[:-1], True
    return True


def _filled(column: Any) -> NDArray[np.bool_]:
    return ~is_in(compute.utf8_trim_whitespace(column), [""])


def _without_repeated_headers(
    grid: Grid, header: list[str], rows: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Files that were pasted together repeat their header."""
    if len(header) < 2:
        return rows
    last = grid.cells.column(max(i for i, name in enumerate(header) if name))
    alike = np.asarray(compute.equal(last, last[grid.header]))
    repeats = [row for row in rows[alike[rows]].tolist() if grid.row(row)[1:] == header[1:]]
    return np.setdiff1d(rows, repeats).astype(np.int64) if repeats else rows


def _without_footers(
    path: Path, grid: Grid, rows: NDArray[np.int64]
) -> tuple[NDArray[np.int64], list[int]]:
    """Take notes and totals off the end. A row that could as well be data is an error."""
    if len(rows) and sum(map(bool, cells := grid.row(rows[-1]))) > 1 and not _is_total(cells):
        return rows, []
    filled = np.column_stack([_filled(column) for column in grid.cells.columns])
    rows = rows[filled[rows].any(axis=1)]
    end = len(rows)
    while end > max(1, len(rows) - _MOST_FOOTER_ROWS):
        if not _could_be_footer(grid, rows[end - 1], np.flatnonzero(filled[grid.header])):
            break
        end -= 1
    # A row is data if its label stands above in the same column, and then so are those before it.
    for position in reversed(range(end, len(rows))):
        column = int(filled[rows[position]].argmax())
        above = compute.utf8_trim_whitespace(grid.cells.column(column).take(rows[:position]))
        if is_in(above, [grid.row(rows[position])[column]]).any():
            end = position + 1
            break
    always_filled = filled[rows[:end]].all(axis=0)
    for row in rows[end:].tolist():
        cells = grid.row(row)
        label = next(filter(None, cells))
        set_apart = rows[end] > rows[end - 1] + 1 or grid.lengths[row] == 1
        unlike_data = set_apart or (always_filled & ~filled[row]).any()
        if not (unlike_data and (_is_total(cells) or _is_prose(label))):
            raise InputError(
                f"{path}, row {row + 1}: is {label!r} data or a footer? "
                "Delete the row if it is a footer; otherwise fill it in or move it up."
            )
    return rows[:end], rows[end:].tolist()


def _could_be_footer(grid: Grid, row: int, named: NDArray[np.intp]) -> bool:
    """A total, or a lone text at the left. `named` lists the columns that have a header."""
    cells = grid.row(row)
    filled = [cell for cell in cells if cell]
    if len(filled) > 1:
        return _is_total(cells)
    if len(named) < 2 or not any(cells[: named[0] + 1]):
        return False
    if len(named) == 2:  # An event may well be one cue and no outcome.
        return _is_prose(filled[0]) and (grid.lengths[row] == 1 or not any(grid.row(row - 1)))
    return not re.fullmatch(NUMBER, filled[0])


def _is_total(cells: list[str]) -> bool:
    label, *others = filter(None, cells)
    return bool(_TOTAL.fullmatch(label)) and not any(re.search("[A-Za-z]", c) for c in others)


def _is_prose(text: str) -> bool:
    return bool(re.search(r"^[#*(`-]|: |\w \w+ \w|^END OF", text))


def _check_lengths(path: Path, grid: Grid, header: list[str], rows: NDArray[np.int64]) -> None:
    """A row may lack its last cells only in a file that leaves all empty last cells out."""
    lengths, width = grid.lengths[rows], int(grid.lengths[grid.header])
    if (lengths == width).all():
        return
    filled = np.column_stack([_filled(column)[rows] for column in grid.cells.columns])
    named = max(i for i, name in enumerate(header) if name) + 1
    wrong = filled[:, width:].any(axis=1)
    short = (lengths < named) & filled.any(axis=1)
    if ((lengths >= named) & filled.any(axis=1) & ~filled[:, named - 1]).any():
        wrong |= short
    wrong |= short & (lengths == 1) & (named > 2)
    wrong[-1] |= short[-1] and short.sum() == 1 and not grid.ends_in_newline
    problems = Problems()
    for row, length in zip(rows[wrong].tolist(), lengths[wrong].tolist(), strict=True):
        hint = "Is it cut short?" if length < width else "Does a cell need quotation marks?"
        problems.add(
            f"{path}, row {row + 1} has {length} cells, but the header has {named}. {hint}"
        )
    problems.raise_any()
    if short.any():
        notice(
            f"{path}: {short.sum():,} rows, from row {rows[short][0] + 1} on, are shorter than "
            "the header. Their last cells are read as empty."
        )


def _named(path: Path, cells: Any, header: list[str], number_repeats: bool) -> Any:
    """A column without a header is called `column_3`, or left out if it is empty."""
    columns: dict[str, Any] = {}
    for number, (title, column) in enumerate(zip(header, cells.columns, strict=True), 1):
        if not title and not _filled(column).any():
            continue
        escaped = title.startswith("'") and title[1:].startswith(ESCAPED)
        name = column_name(title[escaped:]) or f"column_{number}"
        if name in columns and not column.equals(columns[name]):
            if not number_repeats:
                raise InputError(f"{path} has two different columns called {name!r}. Rename one.")
            name = next(new for n in itertools.count(2) if (new := f"{name}_{n}") not in columns)
        columns[name] = column
    return cells.from_pydict(columns)
