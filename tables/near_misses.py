"""Values that a user named but that never occur: slips of the hand, or just not in these data."""

import difflib
import re
import unicodedata
from collections.abc import Collection

from ..model.errors import InputError
from ..model.events import features
from .missing import MISSING
from .problems import notice

# Numbers, signs (but no hyphen between words) and runs of letters.
_WORD = re.compile(r"\d+(?:\.\d+)?|(?<!\w)-|-(?!\w)|[^\w\s.-]|[^\W\d_]+")


def check_occur(named: Collection[str], found: Collection[str], where: str) -> None:
    """Report each of `named` that is not `found`, or raise InputError if it is a near miss."""
    for value in (value for value in named if value not in found and value not in MISSING):
        for other in found:
            if is_near_miss(value, other):
                raise InputError(
                    f"{where}: {value!r} never occurs. Did you mean {other!r}? "
                    "Correct it, or else take it out."
                )
        notice(f"{where}: {value!r} never occurs.")


def is_near_miss(one: str, other: str) -> bool:
    """Whether two values differ only in case, accents, hyphens, leading zeros or a typing error.

    `block2` and `block3`, `CS+` and `CS-`, `UK` and `US`, or a word and its negation, are not near.
    """
    ones, others = _words(one), _words(other)
    parted_digits = re.search(r"\d\D\d", f"{one}  {other}")
    if "".join(ones).lower() == "".join(others).lower() and not parted_digits:
        return True
    return len(ones) == len(others) and all(map(_same_word, ones, others))


def _words(value: str) -> list[str]:
    value = "+".join(sorted(features(value), key=str.lower))
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", value))
    words = _WORD.findall(re.sub("(?<=[a-z])(?=[A-Z])", " ", plain))
    return [word.lstrip("0") or "0" for word in words]


def _same_word(one: str, other: str) -> bool:
    short, long = sorted((one.lower(), other.lower()), key=len)
    is_code = (len(long) < 5 and (one + other).isupper()) or set(long) <= set("ivx")
    if short == long or is_code or len(long) < 3 or not long.islower():
        return short == long
    start = _shared_start(short, long)
    end = _shared_start(short[start:][::-1], long[start:][::-1])
    was, became = short[start : len(short) - end], long[start : len(long) - end]
    if len(was) == 2 and was[::-1] == became:
        return True
    if len(became) == 1:  # A first letter often makes another word: light, retest, atypical.
        return len(long) - len(was) > 2 if start else len(short) > 6 and became != "a"
    if long in (f"{short}ed", f"{short}ing"):
        return True
    return start > 3 and difflib.SequenceMatcher(None, short, long).ratio() > 0.88


def _shared_start(short: str, long: str) -> int:
    return next((place for place, letter in enumerate(short) if letter != long[place]), len(short))
