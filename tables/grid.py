"""A CSV, TSV or xlsx file as a grid of text cells, with the header somewhere near the top."""

import codecs
import csv
import io
import itertools
import re
import statistics
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import chardet
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from ..model.errors import InputError
from .problems import listing, notice

MOST_COLUMNS = 16_384
MOST_CELLS = 200_000_000
MOST_WORKBOOK_CELLS = 20_000_000
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "gb18030", "cp932", "cp949", "big5")
_CELL_ENDS = bytes.maketrans(bytes(range(32)) + b';"', b"," * 34)
_TOP_ROWS = 40
_TOP_CHARACTERS = 1 << 17
_CELLS_AT_ONCE = 200_000


@dataclass
class Grid:
    """Every row of a file, padded with empty cells. `lengths` counts each row's own cells."""

    cells: Any  # A pyarrow Table of strings.
    lengths: NDArray[np.int32]
    header: int
    separator: str = ""
    ends_in_newline: bool = True
    may_have_local_numbers: bool = True

    def row(self, index: int) -> list[str]:
        """The cells of one row, without the spaces around them."""
        return [column[index].as_py().strip() for column in self.cells.columns]


def read_grid(path: Path, content: bytes, encoding: str | None, may_be_cut: bool) -> Grid:
    """Split the `content` of the file at `path` into cells.

    If it `may_be_cut`, a last row that ends inside quotation marks is given as the one cell `"`.
    """
    if content.startswith(b"PK\x03\x04"):
        return _from_rows(path, _workbook_rows(path, content))
    text = decode(path, content, encoding, may_be_cut)
    top = text[:_TOP_CHARACTERS]
    separator = _separator(top)
    local_numbers = (
        separator != ","
        or any(sign in text for sign in "−’\xa0\u202f")
        or bool(re.search(r'"[-+0-9.]+,[0-9]', text))
    )
    if len(text) != len(content) or not text.isascii():
        content = text.encode("utf-8")
    del text  # It is as large as the file.
    ends_in_newline = content.endswith((b"\n", b"\r"))
    grid = _from_regular_lines(content, _top_rows(top, separator), separator)
    grid = grid or _from_rows(
        path, _rows(path, content, separator, may_be_cut and not ends_in_newline)
    )
    grid.separator, grid.may_have_local_numbers = separator, local_numbers
    grid.ends_in_newline = ends_in_newline
    return grid


def decode(path: Path, content: bytes, encoding: str | None, may_be_cut: bool) -> str:
    """The text of a file, in `encoding` or else in the likeliest of `_ENCODINGS`."""
    sample = _telling_cells(content)
    found = (
        encoding
        or chardet.detect(
            sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS, compat_names=False
        )["encoding"]
    )
    try:
        b"a".decode(found or "", "ignore")  # Only a text encoding will do.
        text = codecs.getincrementaldecoder(found or "")().decode(content, final=not may_be_cut)
    except (UnicodeError, LookupError):
        text = None
    if text is None or "\0" in (text := text.rstrip("\0" * may_be_cut).removeprefix("\ufeff")):
        raise InputError(
            f"{path} is not text in {encoding or 'an encoding that is recognised'}. "
            "Save it as CSV UTF-8 or xlsx, or name its encoding with --encoding."
        )
    if not encoding and found not in _ENCODINGS[:4]:
        notice(f"{path} is read as {found}. If names look wrong, give --encoding.")
    return text


def _telling_cells(content: bytes) -> bytes:
    """The first cells that are not ASCII, once each. Repeated words would pass for Western text.

    Of 168 made-up tables in seven encodings, chardet read 161 rightly from these, and 132 from
    the whole file.
    """
    starts = range(0, len(content), 4096)
    first = next((n for n in starts if not content[n : n + 4096].isascii()), len(content))
    cells = content[max(0, first - 99) : first + _TOP_CHARACTERS].translate(_CELL_ENDS).split(b",")
    return b" ".join(itertools.filterfalse(bytes.isascii, dict.fromkeys(cells)))


def _top_rows(top: str, separator: str) -> list[list[str]]:
    lines = io.StringIO(top, newline="")
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return list(itertools.islice(rows, _TOP_ROWS))


def _separator(top: str) -> str:
    """The one that splits most of the top rows, then most evenly, and then into most cells."""
    unquoted = re.sub(r'"(?<![^,;\s]")[^"]*(""[^"]*)*("|$)', "_", top)
    lines = re.split(r"\r\n?|\n", unquoted, maxsplit=_TOP_ROWS)[:_TOP_ROWS]

    def merit(separator: str) -> tuple[int, int, int]:
        counts = [line.count(separator) for line in lines if separator in line]
        usual = statistics.median_low(counts or [0])
        return len(counts), counts.count(usual), usual

    return max("\t;,", key=merit) if re.search("[\t;,]", unquoted) else ","


def _find_header(rows: list[list[str]]) -> int:
    """The first row that is more than half as full as any, and as wide as the usual one."""
    if rows and len(rows[0]) >= max(map(len, rows)) and all(map(str.strip, rows[0])):
        return 0
    filled = [[i for i, cell in enumerate(row) if cell.strip()] for row in rows]
    most = max(map(len, filled), default=0)
    full = {number: found[-1] for number, found in enumerate(filled) if len(found) > most / 2}
    usual = statistics.median_low(full.values() or [0])
    return next((number for number, last in full.items() if last >= usual), 0)


def _from_regular_lines(content: bytes, top: list[list[str]], separator: str) -> Grid | None:
    """Arrow reads UTF-8 that has one row a line, all of one length. Otherwise None."""
    quoted = b'"' in content
    padded_quotes = quoted and f'{separator} "'.encode() in content
    if not top or not 0 < len(top[0]) <= MOST_COLUMNS or padded_quotes:
        return None
    names = [str(number) for number in range(len(top[0]))]
    try:
        cells = arrow_csv.read_csv(
            pa.py_buffer(content),
            arrow_csv.ReadOptions(column_names=names, use_threads=False),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    if len(cells) != content.count(b"\n") + (not content.endswith(b"\n")):
        return None
    if quoted and content.count(b'"') % 2:
        return None  # Arrow accepts a last cell that is cut off inside its quotation marks.
    return Grid(cells, np.full(len(cells), len(names), np.int32), _find_header(top))


def _from_rows(path: Path, rows: Iterable[list[str]]) -> Grid:
    rows = iter(rows)
    batch = list(itertools.islice(rows, _TOP_ROWS))
    header = _find_header(batch)
    parts, lengths, width = [pa.table({"0": pa.array([], pa.large_string())})], [], 1
    while batch:
        lengths.extend(map(len, batch))
        width = max(width, *map(len, batch))
        if width > MOST_COLUMNS or width * len(lengths) > MOST_CELLS:
            raise InputError(f"{path} has over {MOST_COLUMNS:,} columns or {MOST_CELLS:,} cells.")
        columns = itertools.zip_longest(*(row or [""] for row in batch), fillvalue="")
        arrays = {str(n): pa.array(column, pa.large_string()) for n, column in enumerate(columns)}
        parts.append(pa.table(arrays))
        batch = list(itertools.islice(rows, _CELLS_AT_ONCE // width))
    cells = pa.concat_tables(parts, promote_options="default")
    cells = pa.table([column.fill_null("") for column in cells.columns], cells.column_names)
    return Grid(cells, np.array(lengths, np.int32), header)


def _rows(path: Path, content: bytes, separator: str, may_be_cut: bool) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    csv.field_size_limit(2**31 - 1)  # jsPsych puts whole recordings into a cell.
    number = 0
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            number += 1
            yield row
    except csv.Error as error:
        if may_be_cut and "end of data" in str(error):
            yield ['"']
            return
        raise InputError(
            f"{path}, row {number + 1}: a quotation mark is out of place or never closed ({error})."
        ) from None


def _workbook_rows(path: Path, content: bytes) -> list[list[str]]:
    """The rows of the one visible sheet that holds a table. Formulas give their saved values."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles.
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = {
                s.title: _sheet_rows(s) for s in book.worksheets if s.sheet_state == "visible"
            }
    except Exception as error:  # A damaged workbook can raise nearly anything.
        raise InputError(f"{path} cannot be read as an xlsx workbook: {error}") from None
    tables = {
        title: rows
        for title, rows in sheets.items()
        if len(sheets) == 1 or sum(sum(map(bool, row)) > 1 for row in rows) > 1
    }
    if len(tables) > 1:
        raise InputError(
            f"{path} has tables on several sheets ({listing(tables)}). "
            "Save the one that you mean as a file of its own."
        )
    rows = next(iter(tables.values()), [])
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]


def _sheet_rows(sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    rows, width = [], 1
    for values in sheet.iter_rows(values_only=True):
        rows.append(["" if value is None else str(value) for value in values])
        width = max(width, len(values))
        if width * len(rows) > MOST_WORKBOOK_CELLS:
            raise ValueError(f"it has more than {MOST_WORKBOOK_CELLS:,} cells. Save it as CSV.")
    return rows
