"""Another program's rows, turned into trials by a map."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...model.errors import InputError
from ...model.events import features
from ...model.settings import read_toml
from ..cells import as_numbers
from ..columns import column_name, find_column
from ..contract import COLUMNS, TEXT, conform
from ..missing import MARKS, MISSING, Tally, without_marks
from ..names import FEATURES, is_mark
from ..outputs import output_folder
from ..problems import Problems, listing, notice
from ..query import select
from ..reader import Source
from ..trials import check_one_file_each, mark_incomplete
from ..writer import write_table
from .files import Files, check_joined_once, read_export, table_files
from .lists import NOTHING
from .map import FIELD, ImportMap, fields
from .templates import Filler

_LONGEST_USUAL_RT = 100  # Seconds. A longer median means that the unit is wrong.


def import_trials(
    files: Files,
    mapping: str | Path | Mapping[str, Any],
    *,
    out: str | Path | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Turn another program's files into a checked trial table.

    Parameters
    ----------
    files
        CSV, TSV or xlsx files, or folders of them.
    mapping
        A TOML map, or its values. See `ImportMap`.
    out
        A folder for `trials.csv` and, if the map has answers about people, `people/people.csv`.
    encoding
        Needed only if it is not Unicode, or Western, Chinese, Japanese or Korean Excel's.
    """
    paths = table_files(files)
    if isinstance(mapping, Mapping):
        rules = ImportMap.checked(mapping, "The map")
    else:
        rules = ImportMap.checked(read_toml(mapping), mapping)
    table, source = _read(paths, rules, encoding)
    trials, people = _convert(table, source, rules)
    trials.attrs = table.attrs
    if out is not None:
        with output_folder(out, [*paths, *(path.parent for path in paths)], "import") as folder:
            write_table(trials, folder / "trials.csv")
            if rules.people:
                (folder / "people").mkdir()
                write_table(people, folder / "people" / "people.csv")
    return trials


def _read(paths: list[Path], rules: ImportMap, encoding: str | None) -> tuple[pd.DataFrame, Source]:
    """The files' columns. Those that give names stay text, so that 007 and 1.10 do."""
    used, templates = rules.source_columns(), rules.templates()
    named = [t for name in templates if name in (*TEXT, *rules.rename) for t in templates[name]]
    table, source = read_export(paths, encoding, used, fields(*named))
    from_names = _file_name_columns(paths, rules.file_pattern)
    for name, cells in from_names.items():
        if name not in table and name in used:
            table[name] = pd.array(cells, dtype="str").take(source.file)
        elif name in table and name != "file_name":
            raise InputError(f"file_pattern: the files already have a column {name}.")
    problems = Problems()
    for name in sorted(used - set(table.columns)):
        with problems.noted():
            raise InputError(f"Write {find_column(table, name)} for {name} in the map.")
    for name, given in templates.items():
        for template in given if name != "options" else ():
            if column_name(template) in table:
                problems.add(f'{name}: a column goes in braces, as in "{{{template}}}".')
    problems.raise_any()
    for path, columns in zip(paths, source.columns, strict=True):
        if columns and (lacking := sorted(used - {*columns, *from_names})):
            notice(f"{path} has no column {listing(lacking)}: read as empty.")
    return table if rules.join_files else table[sorted(used)], source


def _file_name_columns(paths: list[Path], pattern: str | None) -> dict[str, list[str]]:
    columns = {"file_name": [path.stem for path in paths]}
    if pattern:
        literals = [re.escape(text).replace(r"\*", ".*") for text in FIELD.split(pattern)[::2]]
        for path in paths:
            if not (found := re.fullmatch("(.+?)".join(literals), path.stem)):
                raise InputError(f"The name {path.stem!r} does not fit file_pattern {pattern!r}.")
            for name, cell in dict(zip(fields(pattern), found.groups(), strict=True)).items():
                columns.setdefault(name, []).append(cell)
    return columns


def _convert(
    table: pd.DataFrame, source: Source, rules: ImportMap
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The trials, and the answers about people."""
    filler = Filler(rules)
    rows = _trial_rows(table, source, rules)
    trials = pd.DataFrame({n: filler.column(rows, n, t) for n, t in rules.templates().items()})
    who = trials["participant"]
    people = _people(table, rules, filler, who)
    filler.check()
    if rules.join_files:
        check_joined_once(table, who, source)
    else:
        advice = "If these are parts of one session, set join_files = true and name them in order."
        check_one_file_each(who, source, advice)
    mark_incomplete(trials, who, source)
    return _trials(trials.reset_index(drop=True), _queried(rows, rules), source, rules), people


def _trials(
    trials: pd.DataFrame, rows: pd.DataFrame, source: Source, rules: ImportMap
) -> pd.DataFrame:
    """Finish the filled templates with the map's queries, which are about `rows`."""

    def place(row: int) -> str:
        return source.place(rows.index[row])

    problems = Problems(place)
    if isinstance(rules.phase, dict):
        held = np.array([select(rows, query) for query in rules.phase.values()], ndmin=2)
        counts = held.sum(axis=0)
        problems.add_rows(counts != 1, "phase", lambda r: f"{counts[r]} of the map's phases fit.")
        problems.raise_any()
        trials["phase"] = np.array(list(rules.phase))[held.argmax(axis=0)]
    if rules.learn is not None:
        trials["learn"] = select(rows, rules.learn) if isinstance(rules.learn, str) else rules.learn
    if rules.choice_rows:
        trials.loc[~select(rows, rules.choice_rows), trials.columns.isin(["options", "choice"])] = (
            ""
        )
    if rules.choice and rules.choice_counts_from is not None:
        trials["choice"] = _options_by_number(trials, rules.choice_counts_from)
    if rules.options:
        trials["options"] = _without_spare_options(trials)
    blank = [cell for cell in trials["outcomes"].unique() if all(map(is_mark, features(cell)))]
    if rules.learn is None and (empty := trials["outcomes"].isin(blank)).any():
        raise InputError(
            f"{place(int(np.argmax(empty)))} has no outcome. Give the map a query for the trials "
            "with feedback, as in learn = \"phase != 'test'\", or learn = true if people learn "
            "here that nothing follows. If a mark such as None is a name here, rename it."
        )
    tally = Tally()
    trials = without_marks(trials, tally, but=["participant", *FEATURES])
    tally.tell()
    for name in {"rt", *rules.columns} & set(trials.columns) - set(TEXT):
        trials[name] = _numbers_if_all(trials[name])
    trials = conform(trials, place)
    if rules.rt_unit == "ms" and "rt" in trials:
        trials["rt"] = (trials["rt"] / 1000).round(9)
    if "rt" in trials and (trials["rt"] > _LONGEST_USUAL_RT).sum() > trials["rt"].count() / 2:
        raise InputError(f"The median rt comes out as {trials['rt'].median():g} s. Check rt_unit.")
    return trials[[*COLUMNS, *(name for name in trials if name not in COLUMNS)]]


def _trial_rows(table: pd.DataFrame, source: Source, rules: ImportMap) -> pd.DataFrame:
    """The rows that are trials, with cells fetched from as far as the neighbouring trial."""
    is_trial = (
        select(_queried(table, rules), rules.rows) if rules.rows else np.ones(len(table), bool)
    )
    rows = table[is_trial].copy()
    if rules.from_above or rules.from_below:
        who = pd.factorize(Filler(rules).column(table, "participant", [rules.participant]))[0]
        number = is_trial.cumsum()
        empty = {*NOTHING, *MARKS} - {"None", *(old for r in rules.rename.values() for old in r)}
        for name in map(column_name, [*rules.from_above, *rules.from_below]):
            above = name in map(column_name, rules.from_above)
            near = [source.file, who, number - is_trial * above]
            cells = table[name].mask(table[name].isin([*empty, ""]))
            rows[name] = cells.groupby(near).ffill() if above else cells.groupby(near).bfill()
    for file in np.setdiff1d(np.arange(len(source.paths)), source.file[is_trial]):
        notice(f"{source.paths[file]} has no trials.")
    return rows


def _queried(rows: pd.DataFrame, rules: ImportMap) -> pd.DataFrame:
    """To a query a mark is an empty cell, unless it is an ID, is renamed, or is a response."""
    renamed = [name for name, new in rules.rename.items() if any(map(new.get, MARKS))]
    templates = rules.templates()
    kept = fields(*(t for n in ("participant", "choice", *renamed) for t in templates.get(n, ())))
    return without_marks(rows[sorted(rules.queried_columns())], Tally(), but=kept)


def _without_spare_options(trials: pd.DataFrame) -> pd.Series:
    """Marks after two or more options fill columns that other trials need, unless one is chosen."""
    tally, options = Tally(), trials["options"]
    for mark in sorted(MARKS & {o for cell in options.unique() for o in cell.split("|")[2:]}):
        shorter = options.str.replace(rf"(\|.*?)(\|{re.escape(mark)})+$", r"\1", regex=True)
        padded = shorter != options
        answers = trials.loc[padded].filter(["choice", "outcomes", "target"])
        if not (padded[options != ""].all() or answers.eq(mark).any(axis=None)):
            options, tally["options", mark] = shorter, padded.sum()
    tally.tell()
    return options


def _options_by_number(trials: pd.DataFrame, first: int) -> list[str]:
    """A number that no option has stays as it is, to be reported with the other faults."""
    return [
        {str(n): option for n, option in enumerate(options.split("|"), first)}.get(choice, choice)
        for options, choice in zip(trials["options"], trials["choice"], strict=True)
    ]


def _numbers_if_all(column: pd.Series) -> pd.Series:
    """As the reader will see the column, now that rows which are no trials have gone."""
    numbers = as_numbers(pa.array(column.tolist(), pa.large_string()))
    return column if numbers is None else numbers


def _people(
    table: pd.DataFrame, rules: ImportMap, filler: Filler, participants: pd.Series
) -> pd.DataFrame:
    """Each person's answers, from whichever of their rows hold them."""
    people = pd.DataFrame({"participant": participants.unique()})
    for name, template in rules.people.items():
        who = filler.column(table, "participant", [rules.participant])
        answers = pd.DataFrame({"who": who, "answer": filler.column(table, name, [template])})
        answers = answers[
            ~answers["answer"].isin(MISSING) & who.isin(participants)
        ].drop_duplicates()
        for person in answers["who"][answers["who"].duplicated()]:
            raise InputError(f"people.{name}: participant {person!r} has several answers.")
        people[name] = people["participant"].map(answers.set_index("who")["answer"])
        if absent := people[name].isna().sum():
            notice(f"people.{name} is missing for {absent:,} of {len(people):,} participants.")
    return people
