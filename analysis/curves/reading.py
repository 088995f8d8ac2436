"""From a user's table and options to checked records."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from ...model.errors import InputError
from ...tables.columns import check_spelling, find_column
from ...tables.contract import TEXT, can_exclude
from ...tables.names import tidy_names
from ...tables.problems import Place, Problems, listing, notice, row_of_table
from ...tables.query import select
from ...tables.reader import read_tables
from ...tables.trials import as_trials, read_people, read_trials, score_choices
from ..exclusions import exclude
from ..plan import Plan, load_plan
from ..scores import counted
from .comparison import COLUMNS
from .likelihood import ACCURACY, CONTINUOUS, D_PRIME, THRESHOLD
from .records import Record, split_records

LARGEST_NUMBER = 1e100
MOST_GROUPS = 8


@dataclass
class Table:
    """The rows to fit. The index of `rows` holds positions that `place` can name."""

    rows: pd.DataFrame
    place: Place
    excluded: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["reason"]))

    def numbers(self, column: str, needed: np.ndarray | bool = False) -> np.ndarray:
        """A column of finite numbers, which may be empty except on `needed` rows."""
        cells = self.rows[column]
        if cells.dtype.kind in "mM":
            raise InputError(f"Column {column} holds dates or durations, but numbers are needed.")
        values = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
        empty = (cells.isna() | (cells == "")).to_numpy()
        self.refuse(~empty & ~(np.abs(values) < LARGEST_NUMBER), column, "is not a usable number")
        self.refuse(empty & needed, column, "is empty on a trial with a response")
        return values

    def drop_unlabelled(self, column: str) -> None:
        """Leave out and count the rows that belong to no person or group."""
        missing = self.rows[column].astype("str").fillna("") == ""
        if missing.all():
            raise InputError(f"Column {column} is empty on every row.")
        if missing.any():
            notice(f"Dropped {missing.sum():,} of {len(missing):,} rows: {column} is missing.")
            self.rows = self.rows[~missing]

    def refuse(self, wrong: np.ndarray, column: str, complaint: str) -> None:
        """Raise InputError for the rows where `wrong` is true, if there are any."""

        def describe(row: int) -> str:
            cell = self.rows[column].iloc[row]
            return f"{'the cell' if pd.isna(cell) or cell == '' else repr(str(cell))} {complaint}."

        problems = Problems(lambda row: self.place(self.rows.index[row]))
        problems.add_rows(wrong, column, describe)
        problems.raise_any()


def load(
    data: pd.DataFrame | str | Path,
    text: list[str],
    plan: str | Path | Plan | None,
    encoding: str | None,
) -> Table:
    """Any table. A trial table is checked, gains `chose_target`, and loses the excluded."""
    if isinstance(data, pd.DataFrame):
        rows, place = data.reset_index(drop=True), row_of_table
    elif Path(data).is_dir():
        return _as_study(data, plan, encoding)
    else:
        rows, source = read_tables([Path(data)], encoding=encoding, text=text, as_written=TEXT)
        place = source.place
    if rows.empty:
        raise InputError("The table has no rows.")
    if (twice := rows.columns[rows.columns.duplicated()]).size:
        raise InputError(f"The table has more than one column called {listing(twice)}.")
    has_choices = {"participant", "cues", "outcomes", "options", "choice"} <= set(rows.columns)
    if plan or has_choices or can_exclude(rows):
        return _as_study(data, plan, encoding)
    return Table(tidy_names(rows, place), place)


def _as_study(
    data: pd.DataFrame | str | Path, plan: str | Path | Plan | None, encoding: str | None
) -> Table:
    if isinstance(data, pd.DataFrame):
        trials, people = as_trials(data), None
    else:
        trials, people = read_trials(data, encoding=encoding), read_people(data, encoding=encoding)
    trials, excluded = exclude(trials, people, load_plan(plan, trials))
    who, when = trials["participant"], trials["trial"]
    if "chose_target" not in trials or (trials["choice"] != "").any():
        trials = score_choices(trials)
    return Table(trials, lambda row: f"participant {who[row]}, trial {when[row]}", excluded)


def record_keys(table: Table, by: str | None, group: str | None) -> tuple[pd.DataFrame, str | None]:
    """The columns that tell records apart, and the one among them that holds people's groups.

    Without a `participant` column, `by` names the people. With one, it splits each person's
    trials, so that people are never pooled; if it splits nobody's, it stands for `group`.
    """
    rows = table.rows
    by, group = (name and find_column(rows, name) for name in (by, group))
    person = next((name for name in rows.columns if str(name).lower() == "participant"), by)
    if person is None:
        notice("With no participant column and no --by, all rows are taken as one person's.")
    for name in filter(None, (person, by, group)):
        table.drop_unlabelled(name)
    rows = table.rows
    who = rows[person].astype("str") if person else "all"
    keys = pd.DataFrame({"participant": who}, rows.index)
    for name in {by, group} - {None, person}:
        if name in COLUMNS:
            raise InputError(f"The table of fits has its own column {name}. Rename yours.")
    if by and by != person:
        keys[by] = rows[by].astype("str")
        if len(keys.drop_duplicates()) == keys["participant"].nunique():
            group = group or (
                by if 1 < keys[by].nunique() < keys["participant"].nunique() else None
            )
    if group:
        if group == person:
            raise InputError(f"--group: {group} names the participants, not groups of them.")
        check_spelling(rows, group)
        keys[group] = rows[group].astype("str")
        people = keys[["participant", group]].drop_duplicates()["participant"]
        if people.duplicated().any():
            twice = people[people.duplicated()].iloc[0]
            raise InputError(f"--group: participant {twice!r} has more than one value of {group}.")
        if not 2 <= keys[group].nunique() <= MOST_GROUPS:
            raise InputError(
                f"--group needs 2 to {MOST_GROUPS} groups, but {group} holds "
                f"{listing(keys[group].unique())}."
            )
    return keys, group


def make_records(
    table: Table,
    keys: pd.DataFrame,
    response: str,
    time: str | None,
    signal: str | None,
    stimulus: str | None,
    generalisation: str | None,
) -> list[Record]:
    """Check the named columns, and choose the measure from them."""
    if signal and stimulus:
        raise InputError("Give --signal (for d′) or --stimulus (for a threshold), not both.")
    responses = np.where(counted(table.rows), table.numbers(response), np.nan)
    answered = ~np.isnan(responses)
    if not answered.any():
        raise InputError(f"Column {response} is empty on every row.")
    graded = answered & ~np.isin(responses, (0, 1))
    measure, strengths = CONTINUOUS if graded.any() else ACCURACY, np.zeros(len(responses))
    if name := signal or stimulus:
        table.refuse(graded, response, "is neither 1 (right) nor 0 (wrong)")
        column = find_column(table.rows, name)
        measure, strengths = D_PRIME if signal else THRESHOLD, table.numbers(column, answered)
        if signal:
            other = ~np.isin(strengths, (0, 1))
            table.refuse(answered & other, column, "is neither 1 (signal) nor 0 (noise)")
        table.refuse(
            answered & (strengths < 0), column, "is negative: give the stimulus's strength"
        )
    later = select(table.rows, generalisation) if generalisation else np.zeros(len(keys), bool)
    if later.all():
        raise InputError("--generalisation selects every row, which leaves no training.")
    series = keys.groupby(list(keys.columns)).ngroup().to_numpy() * 2 + later
    times = _times(table, time, series, answered)
    return split_records(keys, times, responses, measure, strengths, later)


def _times(table: Table, time: str | None, series: np.ndarray, answered: np.ndarray) -> np.ndarray:
    """Neighbouring rows may share a time. One that comes back later mixes people or blocks."""
    if time is None:
        return pd.Series(series).groupby(series).cumcount().to_numpy() + 1
    times = table.numbers(time, answered)
    pairs = pd.DataFrame({"series": series, "time": np.where(answered, times, np.nan)}).dropna()
    returns = pairs.duplicated() & (pairs.groupby("series")["time"].diff() != 0)
    if returns.any():
        table.refuse(
            np.arange(len(times)) == returns.idxmax(),
            time,
            "occurs earlier in the same record. Tell people or blocks apart with --by, or give a "
            "--time that keeps counting",
        )
    return times
