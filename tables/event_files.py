"""The event files of pyndl, and the event tables of ndl and edl."""

from __future__ import annotations

import gzip
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..model.corpus.encoding import Columns, JoinedEvents
from ..model.errors import InputError
from ..model.events import JOIN, MOST_FREQUENT

if TYPE_CHECKING:
    from pandas import DataFrame

PIECE = 2**21  # Characters read at a time.
LONGEST_LINE = 10**7
SIDES = ("cues", "outcomes")
COUNT_COLUMNS = ("frequency", "freq", "count")


def read_events(source: str | Path | DataFrame, encoding: str | None = None) -> JoinedEvents:
    """Events for `learn`, `equilibrium` or a representation. Names are joined by `_`.

    Parameters
    ----------
    source
        A `.gz` or `.tab` file is pyndl's: tab-separated cues, outcomes and an optional count,
        under a header. It is streamed whenever the events are used. Any other file, or a
        DataFrame, is a table with the columns `Cues`, `Outcomes` and, optionally, `Frequency`.
    encoding
        The file's encoding. pyndl's files are taken to be UTF-8.
    """
    if not isinstance(source, str | Path):
        table = source.rename(columns=lambda name: str(name).lower())
        return _from_table(table, "The table", lambda row: f"Row {row + 1} of the table")
    path = Path(source)
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    if path.suffix.lower() in (".gz", ".tab"):
        pieces = partial(_stream, path, encoding or "utf-8-sig")
        return JoinedEvents(str(path), pieces, path.stat().st_size)
    from .reader import read_tables

    table, rows = read_tables([path], encoding=encoding, text=SIDES, as_written=SIDES)
    return _from_table(table, str(path), rows.place)


def _from_table(table: DataFrame, source: str, place: Callable[[int], str]) -> JoinedEvents:
    for name in SIDES:
        if name not in table:
            raise InputError(f"{source} has no column {name.title()}.")
    counts = next((name for name in COUNT_COLUMNS if name in table), None)
    cues, outcomes = (
        table[name].fillna("").astype(str).str.replace(r"\s*_\s*", "_", regex=True).tolist()
        for name in SIDES
    )
    if "participant" in table and any(map(JOIN.search, cues + outcomes)):
        raise InputError(
            f"{source} is a trial table, with features joined by +. Use replay for it; "
            "an event table joins names by _."
        )
    cues, outcomes = _without_marks(cues, outcomes)
    cells = table[counts].tolist() if counts else [1] * len(table)
    frequencies = [_frequency(cell, place, row) for row, cell in enumerate(cells)]

    def pieces() -> Iterator[Columns]:
        for first in range(0, len(cues), 25_000):
            some = slice(first, first + 25_000)
            yield cues[some], outcomes[some], frequencies[some]

    return JoinedEvents(source, pieces)


def _without_marks(cues: list[str], outcomes: list[str]) -> list[list[str]]:
    """Beside an n-gram that ends a word, such as `an#`, `nan` and `NA` are n-grams and words."""
    from .missing import MARKS, Tally

    tally, plain = Tally(), [row for row, cell in enumerate(cues) if "#_" not in cell + "_"]
    marks = MARKS if len(plain) == len(cues) else MARKS - {"nan", "null"}
    for side, cells, rows in (("cues", cues, plain), ("outcomes", outcomes, range(len(cues)))):
        for row in rows:
            if not marks.isdisjoint(names := cells[row].split("_")):
                tally.update((side, name) for name in names if name in marks)
                cells[row] = "_".join(name for name in names if name not in marks)
    tally.tell()
    return [cues, outcomes]


def _stream(path: Path, encoding: str) -> Iterator[Columns]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding) as file:
            header = file.readline(PIECE)
            if header and header.lower().rstrip().split("\t")[:2] != ["cues", "outcomes"]:
                raise InputError(f"{path} must start with the header cues, a tab, outcomes.")
            number = 2
            while text := file.read(PIECE):
                lines = (text + file.readline(LONGEST_LINE)).removesuffix("\n").split("\n")
                if len(lines[-1]) >= LONGEST_LINE:
                    number += len(lines) - 1
                    raise InputError(f"{path}, line {number} is over {LONGEST_LINE:,} characters.")
                yield _columns(lines, lambda line: f"{path}, line {line}", number)
                number += len(lines)
    except UnicodeError:
        name = encoding.removesuffix("-sig")
        raise InputError(f"{path} is not {name} text. Name its encoding with --encoding.") from None
    except LookupError:
        raise InputError(f"encoding: there is no text encoding called {encoding!r}.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file: {error}.") from None


def _columns(lines: list[str], place: Callable[[int], str], first: int) -> Columns:
    cues, outcomes, frequencies = [], [], []
    for number, line in enumerate(lines, first):
        if not line:
            continue
        cells = line.split("\t")
        if not 2 <= len(cells) <= 3:
            raise InputError(
                f"{place(number)} must hold cues, a tab, outcomes and, optionally, a tab and a "
                f"count, not {line[:60]!r}."
            )
        cues.append(cells[0])
        outcomes.append(cells[1])
        frequencies.append(_frequency(cells[2], place, number) if len(cells) == 3 else 1)
    return cues, outcomes, frequencies


def _frequency(cell: str | float, place: Callable[[int], str], number: int) -> int:
    """R writes 100000 as 1e+05, so a count is read as a float."""
    try:
        if 0 <= (value := float(cell)) <= MOST_FREQUENT and value.is_integer():
            return int(value)
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"{place(number)}: the count must be a whole number from 0 to {MOST_FREQUENT:,}, "
        f"not {cell!r:.40}."
    )
