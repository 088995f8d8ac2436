"""Which columns could tell who took part, or when."""

import re

import pandas as pd

from ...tables.problems import notice

DATE = "dates or times of day"
PERSONAL = "personal details"
IDENTIFYING = "a different value for each person"
FREE_TEXT = "could be free text"

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE_VALUE = re.compile(
    r"\d{4}[-/._]\d\d?[-/._]\d|\d[-/.]\d\d?[-/.]\d\d|\d[:h][0-5]\d(?!\d)|(19|20)\d\d[01]\d[0-3]\d"
    rf"|\d[ .-]+{_MONTH}\b|\b{_MONTH}[ .-]+\d",
    re.IGNORECASE,
)
_PERSONAL_VALUE = re.compile(r"\w@\w|\d\.\d+\.\d+\.\d|(users|home)[\\/]", re.IGNORECASE)
_DATE_WORDS = {"date", "datetime", "timestamp", "timezone", "utc", "birth", "birthday", "dob"}
_PERSONAL_WORDS = {
    *("ip", "email", "phone", "address", "zip", "postcode", "latitude", "longitude", "seed"),
    *("prolific", "worker", "workerid", "mturk", "sona", "experimenter", "initials", "surname"),
}
# These mean a moment or a person only in a column that has one value for each participant.
_SESSION_DATE_WORDS = {"year", "month", "day", "weekday", "hour", "time", "start", "started", "end"}
_SESSION_PERSONAL_WORDS = {"name", "id", "comment", "comments", "note", "notes", "remarks"}
_SPREADSHEET_DAYS = (36_526, 55_000)  # The years 2000 to 2050.
_GENDERS = {
    *("", "na", "undisclosed", "prefer not to say", "other", "diverse"),
    *("female", "f", "woman", "w", "male", "m", "man", "non-binary", "nonbinary"),
}


def risk(column: pd.Series, participants: pd.Series) -> str:
    """Why a column of unknown meaning should not be shared, or "" if nothing speaks against it.

    The labels of a design recur among people, and free text does not.
    """
    pairs = pd.DataFrame({"who": participants, "value": column}).drop_duplicates()
    pairs = pairs[pairs["value"].notna() & (pairs["value"] != "")]
    if pairs.empty:
        return ""
    values, people = pairs["value"], pairs["value"].value_counts()
    numeric = pd.api.types.is_numeric_dtype(column)
    one_each = pairs["who"].is_unique
    words = set(re.findall("[a-z]+", str(column.name)))
    texts = [] if numeric else people.index.tolist()
    if (
        words & _DATE_WORDS
        or (one_each and words & _SESSION_DATE_WORDS)
        or any(map(_DATE_VALUE.search, texts))
        or (numeric and (values.median() > 1e7 or values.between(*_SPREADSHEET_DAYS).all()))
    ):
        return DATE
    if (
        words & _PERSONAL_WORDS
        or (one_each and words & _SESSION_PERSONAL_WORDS)
        or any(map(_PERSONAL_VALUE.search, texts))
    ):
        return PERSONAL
    if one_each and values.is_unique and not (numeric and (values % 1 != 0).any()):
        return IDENTIFYING
    return FREE_TEXT if not numeric and people.min() == 1 else ""


def closed_gender(answers: pd.Series) -> pd.Series:
    """An answer in someone's own words becomes `other`."""
    if pd.api.types.is_numeric_dtype(answers):
        return answers
    own_words = ~answers.str.lower().isin(_GENDERS) & ~answers.duplicated(keep=False)
    if own_words.any():
        notice(f"Answers to gender that one person alone gave ({own_words.sum()}) become 'other'.")
    return answers.mask(own_words, "other")


def plain_reason(reason: str, participants: set[str]) -> str:
    """A reason for exclusion, unless it names a date or a participant."""
    words = set(re.findall(r"[\w-]*[^\W\d][\w-]*", reason))
    telling = _DATE_VALUE.search(reason) or _PERSONAL_VALUE.search(reason) or words & participants
    return "excluded by the researchers" if telling else reason
