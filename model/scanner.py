"""Reading a line of notation from left to right, and pointing at the place of a mistake."""

import re
import unicodedata
from typing import NoReturn

from .errors import InputError

# What word processors and East Asian keyboards put in the place of plain signs.
_PLAIN = (
    dict.fromkeys(map(ord, "‐‑‒–—―−⁻˗"), "-")
    | dict.fromkeys(map(ord, "\t\r\xa0\u2009\u200b\u202f\u3000\ufeff"), " ")
    | {ord("⁺"): "+"}
    | {wide: chr(wide - 0xFEE0) for wide in range(0xFF01, 0xFF5F)}
)
_SPACES = re.compile(" *")


class Scanner:
    """A text, and how far it has been read. Spaces before a match are passed over."""

    def __init__(self, text: str) -> None:
        self.text, self.position = unicodedata.normalize("NFC", text).translate(_PLAIN), 0

    def sees(self, pattern: str) -> re.Match[str] | None:
        """The match of `pattern`, if it comes next."""
        return re.compile(pattern).match(self.text, self._next())

    def take(self, pattern: str) -> re.Match[str] | None:
        """The same, and move past it."""
        if found := self.sees(pattern):
            self.position = found.end()
        return found

    @property
    def finished(self) -> bool:
        return bool(self.sees(r"\s*\Z"))

    def refuse(self, remedy: str, position: int | None = None) -> NoReturn:
        """Raise an InputError that marks `position`, or else what comes next."""
        position = self._next() if position is None else position
        start = max(0, position - 50)
        shown = self.text[start : position + 25].replace("\n", " ")
        mark = " " * (position - start) + "^"
        raise InputError(f"at position {position + 1}: {remedy}\n    {shown}\n    {mark}")

    def _next(self) -> int:
        spaces = _SPACES.match(self.text, self.position)
        return spaces.end() if spaces else self.position
