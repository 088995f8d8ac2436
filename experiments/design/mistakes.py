"""Mistakes in a paradigm's script, each told with its line and its remedy."""

import difflib
import re
from collections.abc import Collection, Mapping, Sequence
from inspect import isfunction
from pathlib import Path

import pandas as pd
from pydantic import ConfigDict, TypeAdapter, ValidationError

from ...model import scripts
from ...model.errors import InputError
from ...tables.contract import COLUMNS, conform
from ...tables.record import LOG_COLUMNS, RECORD_COLUMNS
from .schedule import Trial

_TAKEN = {*COLUMNS, *LOG_COLUMNS, *RECORD_COLUMNS, "chose_target", "chose_competitor"}
_STRICTLY = ConfigDict(revalidate_instances="always", allow_inf_nan=False)
_TRIALS = TypeAdapter(list[Trial], config=_STRICTLY)
_WANTED = {
    **dict.fromkeys(["cues", "outcomes", "target", "features"], 'one text, such as "tone+light"'),
    "word": 'one Word, such as Word("pa", "high")',
    "picture": 'the name of a picture, such as "red-circle"',
    "options": 'a tuple of Option, such as (Option("left"), Option("right"))',
    "elements": "a tuple of elements, such as Speech and Picture, with times from 0 to 600",
    "columns": 'a dict of texts, numbers or None, such as {"block": 1}',
}


def check_not_misspelt(defined: Mapping[str, object], known: Collection[str], script: str) -> None:
    """Refuse a name that the script sets and never uses, if it is nearly one that it lacks."""
    lacking = {name.upper(): name for name in known if name not in defined}
    words = re.findall(r"\w+", Path(script).read_text("utf-8", "replace"))
    for name in (
        n for n, value in defined.items() if words.count(n) == 1 and not isfunction(value)
    ):
        for near in difflib.get_close_matches(name.upper(), lacking, 1, 0.8):
            raise InputError(
                f"{scripts.place_of(name, script)}: nothing reads {name}. "
                f"Did you mean {lacking[near]}?"
            )


def describe_failure(error: Exception, script: str) -> str:
    """What went wrong in running a paradigm's `script`, and where."""
    remedy = "Mend the script; docs/station.md has an example, and lists what a Trial takes."
    return scripts.describe_failure(error, script, remedy)


def checked_trials(trials: list[Trial], group: str) -> list[Trial]:
    """Copies with plain values, if every trial is well formed and their log could be read."""

    def place(index: int) -> str:
        return "{}, line {}".format(*trials[index].made_at) + f" (trial {index + 1} of {group})"

    try:
        checked = _TRIALS.validate_python(trials)
    except ValidationError as error:
        problem = error.errors()[0]
        index, *path = problem["loc"]
        # Under these two, pydantic's path goes on through the types that it tried.
        names = path[:1] if path[0] in ("columns", "elements") else path
        name = [part for part in names if isinstance(part, str)][-1]
        wanted = f"must be {_WANTED[name]}" if name in _WANTED else problem["msg"]
        wanted, given = wanted.removeprefix("Input "), repr(problem["input"])
        raise InputError(f"{place(int(index))}: {name} {wanted}, not {given:.80}.") from None
    rows = [trial.row() for trial in checked]
    for index, (trial, row) in enumerate(zip(checked, rows, strict=True)):
        if names := misnamed_columns([trial]):
            fault = f"a column cannot be called {names[0]!r}. Use a new name, in lower case"
        elif not all(option.features and "|" not in option.features for option in trial.options):
            fault = 'each option needs features without a |, such as Option("left")'
        elif re.search(r"[\r\n\0]", "".join(map(str, row.values()))):
            fault = "no cell of the log may hold a line break. Use a space"
        else:
            continue
        raise InputError(f"{place(index)}: {fault}.")
    conform(pd.DataFrame(rows).assign(participant="anyone"), place)
    return checked


def misnamed_columns(trials: Sequence[Trial]) -> list[str]:
    """The names among the trials' own columns that a log cannot have."""
    names = set[str]().union(*(trial.columns for trial in trials))
    return sorted(n for n in names if n in _TAKEN or not re.fullmatch(r"[a-z][a-z0-9_]*", n))
