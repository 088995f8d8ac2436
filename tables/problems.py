"""Telling a user what is wrong with a table: where, and all of it at once."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike

from ..model.errors import InputError

MOST_SHOWN = 20
MOST_OF_A_KIND = 5

# Says where the row at a position came from: "p01.csv, row 12".
Place = Callable[[int], str]

# What was skipped or assumed in reading goes here, and so to standard error by default.
notice = logging.getLogger("cuelab").warning


def row_of_table(row: int) -> str:
    """The place of a row that came from no file."""
    return f"row {row + 1} of the table"


class Problems:
    """Collects problems, to raise them as one InputError."""

    def __init__(self, place: Place = row_of_table) -> None:
        self.place = place
        self._messages: list[str] = []
        self._unlisted = 0

    def add(self, message: str) -> None:
        """Note one problem."""
        self._messages.append(message)

    @contextmanager
    def noted(self) -> Iterator[None]:
        """Note an InputError from the block, and go on."""
        try:
            yield
        except InputError as error:
            self._messages += str(error).splitlines()

    def add_rows(self, wrong: ArrayLike, column: str, describe: Callable[[int], str]) -> None:
        """Note a problem in `column` on each row where `wrong` is true."""
        rows = np.flatnonzero(wrong)
        for row in rows[:MOST_OF_A_KIND].tolist():
            self.add(f"{self.place(row)}, column {column}: {describe(row)}")
        self._unlisted += len(rows[MOST_OF_A_KIND:])

    def raise_any(self) -> None:
        """Raise an InputError that lists the problems, if there are any."""
        shown = self._messages[:MOST_SHOWN]
        if more := self._unlisted + len(self._messages) - len(shown):
            shown.append(f"... and {more:,} more.")
        if shown:
            raise InputError("\n".join(shown))


def listing(names: Iterable[object], most: int = 12) -> str:
    """`a, b, c`, cut short after `most` names."""
    texts = [str(name) if str(name).isprintable() else repr(name) for name in names]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(text[:80] for text in texts[:most]) + more
