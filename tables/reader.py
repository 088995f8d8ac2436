"""The one reader of tables: CSV, TSV and xlsx, as programs and people save them."""

import hashlib
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from ..model.errors import InputError
from .cells import as_numbers, as_text, compute, in_plain_digits, is_in, stray_text, trimmed
from .columns import column_name
from .grid import read_grid
from .layout import data_rows, drop_torn_row
from .missing import MARKS, Tally
from .problems import Problems, notice
from .record import whole_rows

SUFFIXES = (".csv", ".tsv", ".xlsx")
IDS = ("participant", "item")
MOST_BYTES = 10**9


class Inputs(dict[str, str]):
    """The SHA-256 of each file read. pandas copies `attrs` at every step, so copies share it."""

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def read(self, path: Path) -> bytes:
        """The content of a file, whose hash is noted."""
        try:
            if path.is_dir():
                raise InputError(f"{path} is a folder, but one file is needed here.")
            if path.stat().st_size > MOST_BYTES:
                raise InputError(f"{path} is larger than the limit of {MOST_BYTES // 10**9} GB.")
            content = path.read_bytes()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from None
        self[str(path)] = hashlib.sha256(content).hexdigest()
        return content


class Source:
    """Where the rows of a table came from, and which files were `cut` short."""

    def __init__(
        self, paths: Sequence[Path], numbers: Sequence[Any], columns: list[list[str]]
    ) -> None:
        self.paths, self.columns = paths, columns
        self.cut: set[Path] = set()
        self.file = np.repeat(np.arange(len(paths)), [len(n) for n in numbers])
        self.number = np.concatenate(numbers)

    def place(self, row: int) -> str:
        """`p01.csv, row 12`, counted as a spreadsheet would."""
        return f"{self.paths[self.file[row]]}, row {self.number[row]}"


def read_table(
    path: str | Path, *, encoding: str | None = None, text: Collection[str] = ()
) -> pd.DataFrame:
    """Read a CSV, TSV or xlsx file, in whichever locale it was saved.

    Parameters
    ----------
    path
        The file. Titles, footers and empty rows in it are skipped.
    encoding
        Needed only if it is not Unicode, or Western, Chinese, Japanese or Korean Excel's.
    text
        Columns that stay text even if they look like numbers, as `participant` and `item` do.

    Returns
    -------
    DataFrame
        Headers are in lower case, with `_` for spaces. A column of numbers is numeric, with NaN
        for an empty cell or a mark such as `NA` or `#N/A`. Any other is text, with "" for those.
        `attrs["inputs"]` holds the file's SHA-256.
    """
    return read_tables([Path(path)], encoding=encoding, text=text)[0]


def read_tables(
    paths: Sequence[Path],
    *,
    encoding: str | None = None,
    text: Collection[str] = (),
    numeric: Collection[str] | None = None,
    as_written: Collection[str] = (),
    unfinished: Collection[Path] = (),
    dropouts: Collection[Path] = (),
) -> tuple[pd.DataFrame, Source]:
    """The rows of several files in one table, and where each came from.

    `numeric` is for another program's files, most of whose columns go unused: only those named
    can become numbers, and a second column called `correct` is `correct_2` and not an error.
    Marks for a missing value stay in such files' text, and in the columns `as_written`.
    In an `unfinished` log, a last row that a crash has torn does not count. Files that may be
    those of `dropouts` can be empty or cut short.
    """
    inputs, problems, tally, cut, open_ended = Inputs(), Problems(), Tally(), set(), []
    kept_text = {*IDS, *map(column_name, text)}

    def may_be_numbers(name: str) -> bool:
        return name not in kept_text and (numeric is None or name in numeric)

    def read(path: Path) -> tuple[Any, Any]:
        content = inputs.read(path)
        if path in unfinished:
            content = whole_rows(content) or b"participant\n"
        grid = read_grid(path, content, encoding, path in dropouts)
        if path in dropouts:
            if drop_torn_row(grid):
                cut.add(path)
            if len(grid.cells) <= grid.header + 1 or not any(grid.row(grid.header)):
                return pa.table({}), np.array([], int)
            if not grid.ends_in_newline:
                open_ended.append(path)
        cells, rows = data_rows(path, grid, number_repeats=numeric is not None)
        if grid.may_have_local_numbers:
            names = filter(may_be_numbers, cells.column_names)
            cells = in_plain_digits(path, cells, grid.separator, names)
        return cells, rows

    parts = []
    for path in paths:
        with problems.noted():
            parts.append(read(path))
    problems.raise_any()
    for path in open_ended:
        whole = [cells for p, (cells, _) in zip(paths, parts, strict=True) if p not in open_ended]
        cells, rows = parts[paths.index(path)]
        if _ends_in_torn_cell(cells, whole):
            parts[paths.index(path)] = cells[:-1], rows[:-1]
            cut.add(path)
    for path in sorted(cut):
        notice(f"{path} is cut short. Its last row is left out, and the session is incomplete.")
    source = Source(paths, [rows for _, rows in parts], [cells.column_names for cells, _ in parts])
    source.cut = cut
    columns = _joined(parts, source)
    for name, column in columns.items():
        found = as_numbers(column) if may_be_numbers(name) else None
        if found.hasnans if found is not None else numeric is None and name not in as_written:
            column = _without_marks(column, name, tally)
        columns[name] = as_text(column) if found is None else found
        doubtful = found is None and numeric is None and may_be_numbers(name)
        if doubtful and (row := stray_text(column)) is not None:
            cell = f"{column[row].as_py()!r:.60}"
            notice(f"{source.place(row)}: {cell} is not a number, so column {name} is text.")
    tally.tell()
    table = pd.DataFrame(columns, copy=False)
    table.attrs["inputs"] = inputs
    return table, source


def _ends_in_torn_cell(cells: Any, whole: list[Any]) -> bool:
    """Whether a file that is shorter than `whole` ones ends in only the start of a usual value."""
    name = cells.column_names[-1]
    others = [other[name].to_pylist() for other in whole if name in other.column_names]
    if not 0 < len(cells) < max(map(len, others), default=0):
        return False
    *own, last = (re.sub("[0-9]", "0", cell) for cell in cells[name].to_pylist())
    usual = {re.sub("[0-9]", "0", cell) for other in others for cell in set(other)} | set(own)
    return last not in usual and any(cell.startswith(last) for cell in usual)


def _without_marks(column: Any, name: str, tally: Tally) -> Any:
    if not (marked := is_in(column, MARKS - {"NA"} if name == "participant" else MARKS)).any():
        return column
    for found in column.filter(marked).value_counts().to_pylist():
        tally[name, found["values"]] = found["counts"]
    return compute.if_else(marked, "", column)


def _joined(parts: list[Any], source: Source) -> dict[str, Any]:
    """Each column through all files, less stray spaces and empty rows. It uses `parts` up."""
    table = pa.concat_tables([cells for cells, _ in parts], promote_options="default")
    columns = dict(zip(table.column_names, table.columns, strict=True))
    del table, parts[:]  # So that only one column at a time is in memory twice.
    for name in columns:
        columns[name] = trimmed(columns[name].combine_chunks())
        pa.default_memory_pool().release_unused()
    filled = np.zeros(len(source.file), bool)
    for column in columns.values():
        filled |= np.asarray(compute.binary_length(column)) > 0
    if filled.all():
        return columns
    source.file, source.number = source.file[filled], source.number[filled]
    return {name: column.filter(filled) for name, column in columns.items()}


def tables_in(folder: Path) -> list[Path]:
    """The tables at the top of a folder, less hidden files and Excel's lock files."""
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in SUFFIXES and not path.name.startswith((".", "~$"))
    )
