"""Trial tables from the files of PsychoPy Builder, jsPsych, Gorilla and other programs."""

import ast
import itertools
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..model.errors import InputError
from ..model.settings import read_toml
from .cells import as_numbers
from .columns import column_name, find_column
from .contract import COLUMNS, FEATURES, TEXT, as_strings, conform
from .import_map import FIELD, ImportMap, fields
from .outputs import output_folder
from .problems import Problems, listing, notice
from .query import select
from .reader import Source, read_tables, tables_in
from .trials import check_one_file_each
from .writer import write_table

Files = str | Path | Iterable[str | Path]
_NOTHING = ("", "null", "undefined")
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
        Needed only if it is none of UTF-8, UTF-16 and Windows-1252.
    """
    paths = table_files(files)
    if isinstance(mapping, Mapping):
        rules = ImportMap.checked(mapping, "The map")
    else:
        rules = ImportMap.checked(read_toml(mapping), mapping)
    table, source = _read(paths, rules, encoding)
    trials = _trials(table, source, rules)
    trials.attrs = table.attrs
    if out is not None:
        people = _people(table, rules, trials["participant"])
        with output_folder(out, [*paths, *(path.parent for path in paths)], "import") as folder:
            write_table(trials, folder / "trials.csv")
            if rules.people:
                (folder / "people").mkdir()
                write_table(people, folder / "people" / "people.csv")
    return trials


def table_files(files: Files) -> list[Path]:
    """Each file once, in the order given, with folders and patterns such as `*.csv` opened."""
    found: dict[Path, Path] = {}
    for given in map(Path, [files] if isinstance(files, str | Path) else files):
        paths = tables_in(given) if given.is_dir() else [given]
        if "*" in given.name and not given.exists():  # Windows' shells leave this to us.
            paths = sorted(given.parent.glob(given.name.replace("**", "*")))
        if not paths:
            raise InputError(f"{given}: there is no .csv, .tsv or .xlsx file.")
        found |= {path.resolve(): path for path in paths}
    if not found:
        raise InputError("There are no files to import.")
    return list(found.values())


def _read(paths: list[Path], rules: ImportMap, encoding: str | None) -> tuple[pd.DataFrame, Source]:
    """The columns that the map uses. Those that give names stay text, so 007 and 1.10 do."""
    used, templates = rules.source_columns(), rules.templates()
    named = [t for name in templates if name in (*TEXT, *rules.rename) for t in templates[name]]
    table, source = read_tables(paths, encoding=encoding, text=fields(*named), numeric=used)
    from_names = _file_name_columns(paths, rules.file_pattern)
    for name, cells in from_names.items():
        if name not in table:
            table[name] = pd.array(cells, dtype="str").take(source.file)
        elif name != "file_name":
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
        if lacking := sorted(used - {*columns, *from_names}):
            notice(f"{path} has no column {listing(lacking)}: read as empty.")
    return table[sorted(used)], source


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


def _trials(table: pd.DataFrame, source: Source, rules: ImportMap) -> pd.DataFrame:
    rows = _trial_rows(table, source, rules)

    def place(row: int) -> str:
        return source.place(rows.index[row])

    templates, problems = rules.templates(), Problems(place)
    trials = pd.DataFrame({name: _fill(rows, name, templates[name], rules) for name in templates})
    if not rules.join_files:
        advice = "If these are parts of one session, set join_files = true and name them in order."
        check_one_file_each(trials["participant"].set_axis(rows.index), source, advice)
    if isinstance(rules.phase, dict):
        held = np.array([select(rows, query) for query in rules.phase.values()], ndmin=2)
        counts = held.sum(axis=0)
        problems.add_rows(counts != 1, "phase", lambda r: f"{counts[r]} of the map's phases fit.")
        problems.raise_any()
        trials["phase"] = np.array(list(rules.phase))[held.argmax(axis=0)]
    if rules.learn is None and (empty := trials["outcomes"] == "").any():
        raise InputError(
            f"{place(int(np.argmax(empty)))} has no outcome. Give the map a query for the trials "
            "with feedback, as in learn = \"phase != 'test'\", or learn = true if people learn "
            "here that nothing follows."
        )
    if rules.learn is not None:
        trials["learn"] = select(rows, rules.learn) if isinstance(rules.learn, str) else rules.learn
    if rules.choice_rows:
        trials.loc[~select(rows, rules.choice_rows), trials.columns.isin(["options", "choice"])] = (
            ""
        )
    if rules.choice and rules.choice_counts_from is not None:
        trials["choice"] = _options_by_number(trials, rules.choice_counts_from)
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
    is_trial = select(table, rules.rows) if rules.rows else np.ones(len(table), bool)
    rows = table[is_trial].copy()
    if rules.from_above or rules.from_below:
        who = pd.factorize(_fill(table, "participant", [rules.participant], rules))[0]
        number = is_trial.cumsum()
        for name in map(column_name, [*rules.from_above, *rules.from_below]):
            cells = table[name].mask(table[name].isin(_NOTHING))
            if name in map(column_name, rules.from_above):
                rows[name] = cells.groupby([source.file, who, number - is_trial]).ffill()
            else:
                rows[name] = cells.groupby([source.file, who, number]).bfill()
    for file in np.setdiff1d(np.arange(len(source.paths)), source.file[is_trial]):
        notice(f"{source.paths[file]} has no trials.")
    return rows


def _fill(rows: pd.DataFrame, name: str, templates: list[str], rules: ImportMap) -> pd.Series:
    """One column of the trial table. Each distinct set of cells is worked out once."""
    used = list(dict.fromkeys(fields(*templates)))
    columns = [as_strings(rows[column]).tolist() for column in used]
    keys = list(zip(*columns, strict=True)) if used else [()] * len(rows)
    joint = "|" if name == "options" else "+"
    cells = {}
    for key in set(keys):
        values = {c: _values(cell, name, rules) for c, cell in zip(used, key, strict=True)}
        cells[key] = joint.join(piece for t in templates for piece in _pieces(t, values))
    return pd.Series([cells[key] for key in keys], dtype="str")


def _values(cell: str, name: str, rules: ImportMap) -> list[str]:
    """What a cell holds: nothing, one value, or a list such as `["a", "b"]` or `a,b`."""
    renamed = rules.rename.get(name, {})
    values = [cell]
    if cell not in renamed and name in (*FEATURES, "rt"):
        if cell.startswith("[") and cell.endswith("]"):
            values = _listed(cell)
        elif rules.separator and name != "rt":
            values = [value.strip() for value in cell.split(rules.separator)]
    values = [renamed.get(value, value) for value in values]
    if name in ("choice", "rt") and len(values) > 1 and cell.startswith("["):
        return [cell]  # Several responses. Which one counts is not ours to say.
    return [value for value in values if value not in _NOTHING]


def _listed(cell: str) -> list[str]:
    """The items of a list as Python or JSON writes it. `[pa]` is a transcription, and no list."""
    try:
        items = ast.literal_eval(cell)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return [cell]
    return [str(item) for item in items if item is not None]


def _pieces(template: str, values: Mapping[str, list[str]]) -> list[str]:
    """The template once for each of its cells' values, and so not at all if one has none."""
    parts = FIELD.split(template)
    choices = [values[column_name(part)] if i % 2 else [part] for i, part in enumerate(parts)]
    return ["".join(piece) for piece in itertools.product(*choices)]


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


def _people(table: pd.DataFrame, rules: ImportMap, participants: pd.Series) -> pd.DataFrame:
    """Each person's answers, from whichever of their rows hold them."""
    who = _fill(table, "participant", [rules.participant], rules)
    people = pd.DataFrame({"participant": participants.unique()})
    for name, template in rules.people.items():
        answers = pd.DataFrame({"who": who, "answer": _fill(table, name, [template], rules)})
        answers = answers[(answers["answer"] != "") & who.isin(participants)].drop_duplicates()
        for person in answers["who"][answers["who"].duplicated()]:
            raise InputError(f"people.{name}: participant {person!r} has several answers.")
        people[name] = people["participant"].map(answers.set_index("who")["answer"])
    return people
