"""What the record beside each log adds to its trials, and which logs may be read together."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import ValidationError

from .problems import Problems, listing, notice
from .reader import Inputs, Source
from .record import Record


def records_beside(paths: list[Path], inputs: Inputs) -> dict[Path, Record]:
    """The record of each log. Another program's JSON file of the same name is passed over."""
    records, problems = {}, Problems()
    for path in paths:
        if not (beside := path.with_suffix(".json")).is_file():
            continue
        content = inputs.read(beside).removeprefix(b"\xef\xbb\xbf")
        try:
            records[path] = Record.model_validate_json(content)
        except ValidationError as error:
            first = error.errors()[0]
            if first["type"] == "json_invalid" or b'"planned_trials"' in content:
                detail = " ".join([*map(str, first["loc"]), first["msg"]])
                problems.add(f"{beside} is damaged, or from a newer cuelab: {detail}.")
    problems.raise_any()
    return records


def check_none_lost(folder: Path, tables: list[Path]) -> None:
    """A finished session whose log has gone would otherwise drop out of a study unseen."""
    stems, problems = {path.stem for path in tables}, Problems()
    alone = [path for path in folder.glob("[!.]*.json") if path.stem not in stems]
    for path, record in records_beside(sorted(alone), Inputs()).items():
        if record.status == "finished":
            problems.add(f"{path} has lost its log. Restore {path.stem}.csv, or move both away.")
    problems.raise_any()


def check_participants(table: pd.DataFrame, source: Source, records: Mapping[Path, Record]) -> None:
    """A spreadsheet saves the ID 007 as 7, which would part the trials from the answers."""
    problems = Problems()
    files, first_rows = np.unique(source.file, return_index=True)
    for file, row in zip(files.tolist(), first_rows.tolist(), strict=True):
        record, name = records.get(source.paths[file]), table["participant"][row]
        if record and record.participant != name:
            problems.add(
                f"{source.place(row)}: the participant is {name!r}, but {record.participant!r} in "
                "the log's record. Restore the log as it was written."
            )
    problems.raise_any()


def changed_settings(old: Record, new: Record) -> list[str]:
    """The settings that differ and could change results. Wording and equipment cannot."""
    names = sorted({*old.settings, *new.settings} - {"instructions", "station"})
    changed = [name for name in names if old.settings.get(name) != new.settings.get(name)]
    if old.station and new.station:
        names = ("stimuli", "feedback_duration")
        changed += [f"station.{n}" for n in names if old.station.get(n) != new.station.get(n)]
    return changed


def check_settings(records: Mapping[Path, Record]) -> None:
    """Logs of one paradigm must have been run alike. Pilots need not, but a difference is told."""
    first: dict[tuple[str, bool], Path] = {}
    problems = Problems()
    for path, record in records.items():
        other = first.setdefault((record.paradigm, record.pilot), path)
        if changed := changed_settings(records[other], record):
            message = f"{path} was run with other settings than {other.name} ({listing(changed)})."
            if record.pilot:
                notice(message)
            else:
                problems.add(f"{message} Keep them in separate folders.")
    problems.raise_any()
    versions = Counter(name for name, _ in {s for r in records.values() for s in r.stimuli.items()})
    if replaced := sorted(name for name, count in versions.items() if count > 1):
        notice(f"These stimuli were not the same file for everyone: {listing(replaced, 5)}.")


def add_records(table: pd.DataFrame, source: Source, records: Mapping[Path, Record]) -> None:
    """A file's own columns win over its record. One with neither counts as a finished session."""
    sizes = np.bincount(source.file, minlength=len(source.paths)).tolist()
    facts = pd.DataFrame(
        {
            "paradigm": record.paradigm,
            "simulated": int(record.simulated),
            "pilot": int(record.pilot),
            "complete": int(record.status == "finished" and size >= record.planned_trials),
            "planned_trials": record.planned_trials,
        }
        if (record := records.get(path))
        else {"paradigm": "", "simulated": 0, "pilot": 0, "complete": 1, "planned_trials": size}
        for path, size in zip(source.paths, sizes, strict=True)
    )
    if bare := [path.name for path in source.paths if path not in records]:
        notice(f"No record (.json) stands beside {listing(bare)}: taken as complete.")
    for name in facts.columns:
        column = facts[name].take(source.file).reset_index(drop=True)
        own = np.array([name in columns for columns in source.columns])[source.file]
        table[name] = table[name].where(own, column) if name in table else column
