"""Trial tables: from a file, from a folder of logs, or from a DataFrame."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..model.errors import InputError
from ..model.responses import cells, option_index
from .columns import spelling_clashes
from .contract import COLUMNS, TEXT, check_required, conform
from .logs import add_records, check_none_lost, check_participants, check_settings, records_beside
from .problems import Problems, listing, notice
from .reader import Inputs, Source, read_tables, tables_in


def read_trials(data: str | Path, *, encoding: str | None = None) -> pd.DataFrame:
    """Read and check a trial table, or all the tables at the top of a folder.

    Parameters
    ----------
    data
        A CSV, TSV or xlsx file, a folder of them, or a data set from `export`.
    encoding
        Needed only if it is not Unicode, or Western, Chinese, Japanese or Korean Excel's.

    Returns
    -------
    DataFrame
        As from `as_trials`. The record beside each log adds the columns `paradigm`, `simulated`,
        `pilot`, `complete` and `planned_trials`. `attrs["inputs"]` holds each file's SHA-256.
    """
    data = _data_in(Path(data))
    paths = tables_in(data) if data.is_dir() else [data]
    if not paths:
        pilots = f" Pilots are in {data / 'pilots'}." if (data / "pilots").is_dir() else ""
        raise InputError(f"{data} holds no .csv, .tsv or .xlsx file.{pilots}")
    inputs = Inputs()
    records = records_beside(paths, inputs)
    if records and data.is_dir():
        check_none_lost(data, paths)
    check_settings(records)
    unfinished = {p for p, r in records.items() if r.status != "finished" and p.suffix == ".csv"}
    dropouts = set(paths) - set(records) if data.is_dir() else set()
    table, source = read_tables(
        paths,
        encoding=encoding,
        text=TEXT,
        as_written=TEXT,
        unfinished=unfinished,
        dropouts=dropouts,
    )
    inputs.update(table.attrs["inputs"])
    table.attrs["inputs"] = inputs
    _check_files(table, source, unfinished | dropouts)
    advice = "Move one away, or give each person an ID of their own."
    check_one_file_each(table["participant"], source, advice)
    if records:
        check_participants(table, source, records)
        add_records(table, source, records)
    mark_incomplete(table, table["participant"], source)
    return conform(table, source.place)


def as_trials(table: pd.DataFrame) -> pd.DataFrame:
    """Check a DataFrame as a trial table, and return a copy with absent columns filled in.

    The copy has `participant`, `trial`, `phase`, `cues`, `outcomes`, `learn`, `options`, `choice`
    and `target`, with "" for empty text. Each participant's rows stand together, in trial order.
    """
    if not isinstance(table, pd.DataFrame):
        raise InputError("Trials must be a DataFrame. For a file or folder, use read_trials.")
    return conform(table)


def options_of(trials: pd.DataFrame, column: str) -> np.ndarray:
    """The index of the option that `column` names on each row, or -1."""
    return option_index(cells(trials["options"]), cells(trials[column]))


def score_choices(trials: pd.DataFrame) -> pd.DataFrame:
    """Add `chose_target` and, if there is a `competitor` column, `chose_competitor`.

    Each is 1.0 or 0.0, and NaN where there was no choice or no such option.
    """
    chosen = trials["choice"]
    return trials.assign(
        **{
            f"chose_{name}": np.where(
                (chosen == "") | (trials[name] == ""), np.nan, chosen == trials[name]
            )
            for name in ("target", "competitor")
            if name in trials
        }
    )


def is_simulated(trials: pd.DataFrame) -> bool:
    """Whether any row is marked as simulated."""
    return "simulated" in trials and bool((trials["simulated"] == 1).any())


def read_people(data: str | Path, *, encoding: str | None = None) -> pd.DataFrame:
    """A row of answers for each participant, from `people/` in `data` or beside that file.

    Answers that differ only in letter case or spaces take their most common spelling.
    """
    data = _data_in(Path(data))
    folder = (data if data.is_dir() else data.parent) / "people"
    if not folder.is_dir() or not (paths := tables_in(folder)):
        return pd.DataFrame({"participant": pd.Series(dtype="str")})
    people, source = read_tables(paths, encoding=encoding, as_written=["participant"])
    for path, columns in zip(paths, source.columns, strict=True):
        if "participant" not in columns:
            raise InputError(f"{path} has no column participant.")
    who = people["participant"]
    problems = Problems(source.place)
    problems.add_rows(who.duplicated(), "participant", lambda r: f"{who[r]!r} has answered twice.")
    problems.raise_any()
    for name in people.columns.drop("participant"):
        if people[name].dtype == "str":
            people[name] = people[name].replace(spelling_clashes(people[name].value_counts().index))
    return people


def _data_in(data: Path) -> Path:
    """A Psych-DS data set, as `export` writes, has its tables in `data/`."""
    return data / "data" if (data / "dataset_description.json").is_file() else data


def check_one_file_each(participants: pd.Series, source: Source, advice: str) -> None:
    """Raise InputError if a participant is in two files. `participants` is indexed by row."""
    files = source.file[participants.index]
    codes, names = pd.factorize(participants)
    home: dict[int, int] = {}
    problems = Problems()
    for pair in pd.unique(codes * len(source.paths) + files).tolist():
        person, file = divmod(pair, len(source.paths))
        if home.setdefault(person, file) != file and names[person]:
            problems.add(
                f"Participant {names[person]!r} is in both {source.paths[home[person]]} and "
                f"{source.paths[file]}. {advice}"
            )
    problems.raise_any()


def mark_incomplete(trials: pd.DataFrame, participants: pd.Series, source: Source) -> None:
    """Set `complete` to 0 for those whose file broke off. `participants` is indexed by row."""
    if source.cut:
        last = participants.groupby(source.file[participants.index]).last()
        cut = last[[source.paths[file] in source.cut for file in last.index]]
        trials["complete"] = np.where(participants.isin(cut), 0, trials.get("complete", 1))


def _check_files(table: pd.DataFrame, source: Source, unfinished: set[Path]) -> None:
    """Each file is a trial table, with the columns that the others have."""
    problems, filled = Problems(), {}
    sizes = np.bincount(source.file, minlength=len(source.paths))
    for path, columns, size in zip(source.paths, source.columns, sizes, strict=True):
        if size == 0 and path in unfinished and len(table):
            notice(f"{path}: the session ended before its first trial.")
            continue
        filled[path] = columns
        with problems.noted():
            if size or path not in unfinished:
                check_required(columns, path)
            if size == 0:
                raise InputError(f"{path} has no trials.")
    problems.raise_any()
    names, told = table.columns.tolist(), False
    for path, columns in filled.items():
        lacking = [name for name in names if name not in columns]
        message = f"{path} lacks columns that other files have: {listing(lacking)}."
        if set(lacking) & set(COLUMNS):
            problems.add(message)
        elif lacking and not told:
            notice(message)
            told = True
    problems.raise_any()
