"""A map's templates, filled with the cells of another program's files."""

import itertools
from collections import Counter
from collections.abc import Mapping

import pandas as pd

from ...model.errors import InputError
from ...model.events import JOIN, features
from ..columns import column_name
from ..missing import MARKS
from ..names import FEATURES, as_strings, looks_pasted
from ..near_misses import check_occur
from ..problems import listing, notice
from .lists import NOTHING, listed
from .map import FIELD, ImportMap, fields


class Filler:
    """Fills columns, and keeps the values that it met, to check them once all are filled."""

    def __init__(self, rules: ImportMap) -> None:
        self.rules = rules
        self.met: dict[str, set[str]] = {name: set() for name in rules.rename}
        self.names: set[str] = set()

    def column(self, rows: pd.DataFrame, name: str, templates: list[str]) -> pd.Series:
        """One column. Each distinct set of cells is worked out once."""
        used = list(dict.fromkeys(fields(*templates)))
        columns = [as_strings(rows[column]).tolist() for column in used]
        keys = list(zip(*columns, strict=True)) if used else [()] * len(rows)
        cells = {}
        for key in set(keys):
            values = {c: self._values(cell, name) for c, cell in zip(used, key, strict=True)}
            cells[key] = _joined([p for t in templates for p in _pieces(t, values, name)], name)
        if name in FEATURES:
            self.names.update(n for t in templates if not fields(t) for n in features(t))
            if self.rules.separator != "+" and looks_pasted(made := sorted({*cells.values()})):
                raise InputError(
                    f"{name}: in {listing(made, 5)}, a + that ends a name cannot be told from "
                    f"one that joins two. Give that name another under [rename.{name}]."
                )
        return pd.Series([cells[key] for key in keys], rows.index, dtype="str")

    def check(self) -> None:
        """Each renamed value should occur, and no `+` be in doubt between a name and a compound."""
        for name, renamed in self.rules.rename.items():
            for old, new in renamed.items():
                # A spelling that is mended may never occur, if it was right all along.
                met = self.met[name] - {new} if new != old else self.met[name]
                if old not in NOTHING:
                    check_occur([old], sorted(met), f"In the map's rename.{name}")
        parts = Counter(part for name in self.names for part in features(name))
        joined = sorted(name for name in self.names if len(features(name)) > 1)
        if self.rules.separator is None and joined:
            for name in (
                name for name in joined if max(map(parts.__getitem__, features(name))) > 1
            ):
                raise InputError(
                    f'Is {name!r} a compound or one name? Give the map separator = "+" for a '
                    'compound, or separator = "" for one name.'
                )
            notice(f'Read as one name each: {listing(joined, 5)}. For compounds, separator = "+".')

    def _values(self, cell: str, name: str) -> list[str]:
        """What a cell holds: nothing, one value, or a list such as `["a", "b"]` or `a,b`."""
        renamed, separator = self.rules.rename.get(name, {}), self.rules.separator
        values = [cell]
        if cell not in renamed and name in (*FEATURES, "rt"):
            if (items := listed(cell, keep_marks=name != "options")) is not None:
                values = items
            elif name == "options" and len(self.rules.options) == 1 and "|" in cell:
                values = cell.split("|")
            elif separator == "+" and name not in ("options", "rt"):
                values = list(features(cell))
            elif separator and separator != "+" and name != "rt":
                values = cell.split(separator)
        values = [value.strip() for value in values]
        self.met.get(name, set()).update(values)
        if name in ("choice", "rt") and len(values) > 1 and cell.startswith("["):
            return [cell]  # Several responses. Which one counts is not ours to say.
        if name in FEATURES:
            self.names.update(value for value in values if value not in renamed)
            values = [renamed.get(value, self._as_name(value)) for value in values]
        else:
            values = [renamed.get(value, value) for value in values]
        return [value for value in values if value not in NOTHING]

    def _as_name(self, value: str) -> str:
        """A sign that would split the name gives way to its wide form, which splits nothing."""
        whole = JOIN.sub("＋", value) if self.rules.separator != "+" else value
        return whole.replace("|", "｜")


def _pieces(template: str, values: Mapping[str, list[str]], name: str) -> list[str]:
    """The template once for each of its cells' values, and so not at all if one has none.

    A mark for a missing value makes the whole piece that mark, for the trial table to count.
    """
    parts = FIELD.split(template)
    choices = [values[column_name(part)] if i % 2 else [part] for i, part in enumerate(parts)]
    marks = MARKS - {"NA"} if name == "participant" else MARKS
    return [
        next((value for value in piece[1::2] if value in marks), "".join(piece))
        for piece in itertools.product(*choices)
    ]


def _joined(pieces: list[str], name: str) -> str:
    if name == "options":
        return "|".join(p.replace("|", "｜") if len(pieces) > 1 else p for p in pieces)
    pieces = sorted(pieces, key=lambda piece: not piece.startswith("+"))
    if name in FEATURES and sum(piece.startswith("+") for piece in set(pieces)) > 1:
        raise InputError(f"{name}: {listing(pieces)} cannot be joined by +. Rename them.")
    return "+".join(dict.fromkeys(pieces))
