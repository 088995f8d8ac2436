"""A cell that holds a list, as JavaScript, Python, NumPy or a person writes it."""

import ast
import json
import re
from contextlib import suppress
from warnings import catch_warnings

from ..missing import MARKS

NOTHING = ("", "undefined")
_QUOTED = r"""u?'(?:\\.|[^'\\])*'|u?"(?:\\.|[^"\\])*\""""
_NUMPY = re.compile(r"\bnp\.(?:(nan)|\w+\(([^()]*)\))")
# Before its first closing bracket, a list has a comma or an item in quotation marks.
_LIST = re.compile(r"""[^\]]*(,|[\[\s]u?['"])""")


def listed(cell: str, keep_marks: bool) -> list[str] | None:
    """The items of a list, or None for any other cell, such as the transcription `[pa]`.

    A mark without quotation marks is surely no name, and is left out unless `keep_marks` is true.
    """
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    cell = _NUMPY.sub(r"\1\2", cell)
    with suppress(ValueError, RecursionError):
        items = json.loads(cell, parse_constant=lambda mark: mark * keep_marks)
        if not any(isinstance(item, list) for item in items):
            return ["null" * keep_marks if item is None else str(item) for item in items]
    if not _LIST.match(cell) and cell[1:-1] not in (*MARKS, *NOTHING):
        return None
    bare = r"[^\s,\[\]][^,\[\]]*" if "," in cell else r"[^\s\[\]]+"
    items = map(str.strip, re.findall(f"{_QUOTED}|{bare}", cell))
    return [_unquoted(item) for item in items if keep_marks or item not in MARKS]


def _unquoted(item: str) -> str:
    if re.fullmatch(_QUOTED, item):
        with suppress(ValueError, SyntaxError), catch_warnings(action="ignore"):
            return ast.literal_eval(item)
    return item
