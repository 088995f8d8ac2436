"""What makes a table a trial table: its columns, their defaults, and what their cells may hold."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..model.errors import InputError
from ..model.events import BACKGROUND, NOTHING, features
from ..model.responses import has_ratings
from .cells import whole_if_possible
from .columns import clash_message, column_name, spelling_clashes
from .missing import MISSING
from .names import FEATURES, REQUIRED, as_strings, tidy_names
from .problems import MOST_SHOWN, Place, Problems, listing, notice, row_of_table
from .response_checks import check_responses, number_columns

COLUMNS = (
    "participant",
    "trial",
    "phase",
    "cues",
    "outcomes",
    "learn",
    "options",
    "choice",
    "target",
)
TEXT = ("participant", "phase", "item", "paradigm", "excluded", *FEATURES)
FLAGS = ("learn", "simulated", "pilot", "complete")
_NOTHING_ALONE = (
    f"{NOTHING} means that no outcome follows. Write it in lower case, by itself, and never among "
    "the cues."
)
_TRUTH = {"true": "1", "yes": "1", "y": "1", "false": "0", "no": "0", "n": "0"}


def can_exclude(table: pd.DataFrame) -> bool:
    """Whether this is a trial table with a column by which someone may be left out."""
    columns = set(table.columns)
    flags = {"excluded", "pilot", "complete", "planned_trials"}
    return set(REQUIRED) <= columns and bool(flags & columns)


def check_required(columns: Collection[str], name: object) -> None:
    """Raise InputError unless the table called `name` has the required columns."""
    if missing := [column for column in REQUIRED if column not in columns]:
        raise InputError(
            f"{name} is not a trial table: it has no column {' or '.join(missing)}, only "
            f"{listing(columns)}. `cuelab import` converts other programs' files."
        )


def conform(table: pd.DataFrame, place: Place = row_of_table) -> pd.DataFrame:
    """Check `table`, fill in absent columns, and put each participant's trials in order."""
    trials = table.reset_index(drop=True)
    trials.columns = [column_name(c) if column_name(c) in (*COLUMNS, *TEXT) else c for c in trials]
    if repeated := list(trials.columns[trials.columns.duplicated()]):
        raise InputError(f"The table has two columns called {repeated[0]!r}.")
    check_required(list(trials.columns), "The table")
    if trials.empty:
        raise InputError("The table has no trials.")
    problems = Problems(place)
    for name in (name for name in TEXT if name in trials):
        if name not in FEATURES or trials[name].dtype != "str":
            trials[name] = as_strings(trials[name], _reason if name == "excluded" else str.strip)
    trials = tidy_names(trials, place)
    person = pd.factorize(trials["participant"])[0]
    defaults = {"phase": "", "learn": 1, "options": "", "choice": "", "target": trials["outcomes"]}
    scored_as_given, learns_as_given = "target" in trials, "learn" in trials
    if "trial" not in trials:
        trials["trial"] = trials.groupby(person).cumcount() + 1
    trials = trials.assign(**{name: v for name, v in defaults.items() if name not in trials})
    for name in ("trial", "rt", "planned_trials", *FLAGS, *number_columns(trials)):
        if name in trials:
            trials[name] = _numbers(trials[name], name, problems)
    if has_ratings(trials) and not learns_as_given:  # A rating that no outcome follows is a test.
        asked = trials["scale_min"].notna() & (trials["options"] == "")
        trials["learn"] = np.where(asked & (trials["outcomes"] == ""), 0, 1)
    if not scored_as_given:
        offered = [cell for cell in trials["options"].unique() if NOTHING in cell.split("|")]
        nothing = trials["options"].isin(offered) & (trials["outcomes"] == "")
        trials["target"] = trials["target"].mask(nothing & (trials["learn"] == 1), NOTHING)
    problems.add_rows(trials["participant"] == "", "participant", lambda _: "the cell is empty.")
    for columns in (["participant"], ["phase"], [name for name in FEATURES if name in trials]):
        _check_names(trials, columns, problems)
    _match_options(trials, scored_as_given, problems)
    check_responses(trials, problems)
    order = np.lexsort((trials["trial"].to_numpy(), person))
    _check_repeats(trials, person, order, problems)
    problems.raise_any()
    _check_whole_sessions(trials, person, place)
    _check_one_study(trials, place)
    if (np.diff(order) != 1).any():
        trials = trials.take(order).reset_index(drop=True)
    return trials


def _reason(cell: str) -> str:
    """A flag that says no is no reason to exclude someone."""
    cell = cell.strip()
    return "" if cell in MISSING or _TRUTH.get(cell.lower(), cell) in ("0", "0.0") else cell


def _numbers(column: pd.Series, name: str, problems: Problems) -> NDArray[np.generic]:
    if pd.api.types.is_numeric_dtype(column):
        numbers = column.to_numpy(float, na_value=np.nan)
        empty = np.isnan(numbers)
    else:
        text = as_strings(column)
        empty = text.isin(MISSING).to_numpy()
        if name in FLAGS:
            text = text.str.lower().replace(_TRUTH)
        numbers = pd.to_numeric(text, errors="coerce").to_numpy(float, na_value=np.nan)
    wanted = "0 or 1" if name in FLAGS else "a number"
    wrong = ~np.isin(numbers, (0, 1)) if name in FLAGS else ~np.isfinite(numbers)
    if name in ("trial", *FLAGS):
        problems.add_rows(empty, name, lambda _: f"the cell is empty, but must be {wanted}.")
    problems.add_rows(wrong & ~empty, name, lambda r: f"{str(column[r])!r:.60} is not {wanted}.")
    return whole_if_possible(numbers)


def _check_names(trials: pd.DataFrame, columns: list[str], problems: Problems) -> None:
    """Each faulty name is reported once. Of two spellings, the rarer is the faulty one."""
    counts: Counter[str] = Counter()
    where: dict[str, tuple[str, str]] = {}
    wrong: dict[str, str] = {}
    for column in columns:
        found = trials[column].value_counts(sort=False)
        for cell, count in zip(found.index.tolist(), found.tolist(), strict=True):
            if column in FEATURES:
                options = cell.split("|") if column == "options" else [cell]
                names = dict.fromkeys(name for option in options for name in features(option))
            else:
                names = [cell]
            for name in names:
                counts[name] += count
                where.setdefault(name, (column, cell))
                if column in FEATURES and "|" in name:
                    wrong[name] = f"{name!r} has a |, which separates options. Use + or rename it."
                misplaced = column == "cues" or NOTHING not in cell.split("|")
                if column in FEATURES and name.lower() == NOTHING and misplaced:
                    wrong[name], where[name] = _NOTHING_ALONE, (column, cell)
    for name in counts:
        if "cues" in columns and (bare := name.strip("+")) != name and bare in counts:
            notice(f"{name!r} and {bare!r} are read as two different names.")
    if "cues" in columns and BACKGROUND in counts:
        wrong[BACKGROUND] = f"{BACKGROUND} is the name of the model's own cue."
    for name, usual in spelling_clashes(name for name, _ in counts.most_common()).items():
        wrong[name] = clash_message(name, usual)
    for name, message in list(wrong.items())[:MOST_SHOWN]:
        column, cell = where[name]
        row = int(np.argmax(trials[column] == cell))
        problems.add(f"{problems.place(row)}, column {column}: {message}")


def _match_options(trials: pd.DataFrame, scored_as_given: bool, problems: Problems) -> None:
    """Check choices and targets against the options."""
    option_codes, option_cells = pd.factorize(trials["options"])
    offered = [cell.split("|") if cell else [] for cell in option_cells.tolist()]
    faulty = [len({*options} - {""}) < len(options) for options in offered]
    problems.add_rows(
        np.array(faulty)[option_codes],
        "options",
        lambda row: f"{trials['options'][row]!r} has an empty or a repeated option.",
    )
    for name in (name for name in ("choice", "target", "competitor") if name in trials):
        codes, found = pd.factorize(trials[name])
        cells = found.tolist()
        pair_codes, pairs = pd.factorize(option_codes * len(cells) + codes)
        wrong = [
            cell not in ("", *options) and (bool(options) or name == "choice")
            for options, cell in ((offered[p // len(cells)], cells[p % len(cells)]) for p in pairs)
        ]
        hint = "" if scored_as_given or name != "target" else " Add a column target."

        def describe(row: int, name: str = name, hint: str = hint) -> str:
            cell, options = trials[name][row], trials["options"][row]
            if not options:
                return f"{cell!r} was chosen, but the trial has no options."
            return f"{cell!r} is not among the options {options!r}.{hint}"

        problems.add_rows(np.array(wrong)[pair_codes], "outcomes" if hint else name, describe)


def _check_repeats(
    trials: pd.DataFrame, person: NDArray[np.intp], order: NDArray[np.intp], problems: Problems
) -> None:
    number = trials["trial"].to_numpy()
    repeated = (np.diff(person[order]) == 0) & (number[order][1:] == number[order][:-1])
    earlier = np.full(len(trials), -1)
    earlier[order[1:][repeated]] = order[:-1][repeated]
    problems.add_rows(
        earlier >= 0,
        "trial",
        lambda row: (
            f"participant {trials['participant'][row]!r} already has a trial {number[row]:g} "
            f"({problems.place(earlier[row])}). Number each person's trials through all phases."
        ),
    )


def _check_whole_sessions(trials: pd.DataFrame, person: NDArray[np.intp], place: Place) -> None:
    """These columns leave out whole people, so they must not be flags for single trials."""
    for name in trials.columns.intersection(["excluded", "pilot", "complete"]):
        codes = pd.factorize(trials[name])[0]
        first = np.unique(person, return_index=True)[1]
        if (differs := codes != codes[first][person]).any():
            raise InputError(
                f"{place(int(np.argmax(differs)))}, column {name}: it must be the same on all of a "
                "participant's rows. To flag single trials, give the column another name."
            )


def _check_one_study(trials: pd.DataFrame, place: Place) -> None:
    for name, mixture in {
        "paradigm": "different paradigms",
        "simulated": "simulated and real participants",
    }.items():
        if name in trials and (differs := trials[name] != trials[name][0]).any():
            row = int(np.argmax(differs))
            raise InputError(
                f"The data mix {mixture}: {name} is {str(trials[name][0])!r} in {place(0)}, but "
                f"{str(trials[name][row])!r} in {place(row)}. Keep them in separate folders."
            )
