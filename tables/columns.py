"""Names of columns and of their values, as people type them."""

import difflib
import functools
import re
import string
from collections.abc import Hashable, Iterable

import pandas as pd
import pyuca

from ..model.errors import InputError
from .problems import listing

# Not Unicode's NFKC, which would also make the aspirated tʰ a th.
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}


@functools.lru_cache(maxsize=4096)
def column_name(header: Hashable) -> str:
    """`reaction_time` for the header ` Reaction Time`."""
    return "_".join(str(header).lower().split())


def bare_name(name: Hashable) -> str:
    """What every spelling of a column's name shares."""
    return column_name(name).replace("_", "")


def only_columns(table: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """The columns that `names` may mean, so that a copy or a worker holds no more than it needs."""
    wanted = set(map(bare_name, names))
    return table[[column for column in table.columns if bare_name(column) in wanted]]


def find_column(table: pd.DataFrame, name: str) -> str:
    """The column that a user means by `name`, whatever its letter case, spaces and underscores.

    Raises InputError, with the nearest name and the table's columns, if there is none.
    """
    if name in table.columns:
        return name
    names = [str(column) for column in table.columns]
    for simplify in (column_name, bare_name):
        found = [column for column in names if simplify(column) == simplify(name)]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f"{name!r} could mean any of the columns {listing(found)}.")
    near = difflib.get_close_matches(column_name(name), names, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    raise InputError(f"There is no column {name!r}.{hint} The columns are {listing(names, 30)}.")


def folded(name: str) -> str:
    """What spellings of one name share. A single letter keeps its case: A and a are two cues."""
    if name.isascii() and name.isalnum() and len(name) > 1:
        return name.lower()
    plain = "".join(name.translate(_FULL_WIDTH).split())
    parts = re.sub(r"(?<=\w{3})\.$", "", plain).split("=")
    return "=".join(part if len(part) == 1 else part.lower() for part in parts)


def sorted_levels(levels: Iterable[str]) -> list[str]:
    """Text in the order of R's `sort` and `factor` in a Western locale, on every machine.

    That is Unicode's collation: punctuation, digits, then letters; accents and case break ties.
    """
    levels = list(levels)
    if (every := "".join(levels)).isascii() and every.isprintable():
        return sorted(levels, key=lambda text: (text.lower().translate(_RANKS), text.swapcase()))
    return sorted(levels, key=_collator().sort_key)


# ASCII's share of that order, since the whole takes longer to load than a model takes to fit.
_ASCII = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$" + string.digits + string.ascii_lowercase
_RANKS = {ord(character): rank for rank, character in enumerate(_ASCII)}
_collator = functools.cache(pyuca.Collator)


def spelling_clashes(names: Iterable[str]) -> dict[str, str]:
    """Each name that differs from an earlier one only in case or spaces, and that earlier one."""
    first: dict[str, str] = {}
    return {
        name: usual for name in names if (usual := first.setdefault(folded(name), name)) != name
    }


def clash_message(name: str, usual: str) -> str:
    """What to tell a user about two spellings."""
    return (
        f"{name!r} and {usual!r} differ only in letter case, spaces or a full stop. "
        "Spell them alike, or rename one if they are different things."
    )


def check_spelling(table: pd.DataFrame, column: str) -> None:
    """Raise InputError if a text column cannot be a factor as it stands.

    That is so if two levels are spellings of one name, or if it holds measurements and a typo.
    """
    check_levels(table[column].value_counts().index, column)


def check_levels(values: Iterable[object], column: Hashable) -> None:
    """`check_spelling` for a column's distinct values."""
    levels = [level for level in values if isinstance(level, str)]
    for name, usual in spelling_clashes(levels).items():
        raise InputError(f"Column {column}: {clash_message(name, usual)}")
    if sum("." in level for level in levels) <= 3:
        return
    words = [level for level in levels if not re.fullmatch(r"[-+0-9.eE]*", level)]
    if words and sum("." in level for level in {*levels} - {*words}) > max(3, 2 * len(words)):
        raise InputError(
            f"Column {column} holds numbers, but also {listing(map(repr, words), 3)}. "
            "Mend or empty those cells."
        )
