"""How far a study has come, and giving up on a session."""

import csv
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from ...model.errors import InputError
from ...tables.record import MOST_TIMING_ERROR, Record
from .folder import read_records, reserved, unfinished_record, write_record
from .session import split_log


def session_status(data: str | Path) -> pd.DataFrame:
    """A row for each session in a data folder, pilots included.

    Returns
    -------
    pandas.DataFrame
        participant, paradigm, group (a category), status (finished, unfinished or abandoned),
        pilot, simulated, trials, planned_trials, interruptions, mistimed_trials (an onset over
        10 ms off, or a dropout in the sound) and worst_timing_error in seconds.
    """
    folders = (Path(data), Path(data, "pilots"))
    sessions = [(folder, record) for folder in folders for record in read_records(folder).values()]
    if not sessions:
        raise InputError(f"There are no sessions in {data}. Name a folder that `run` wrote to.")
    groups = dict.fromkeys(group for _, r in sessions for group in [*r.groups, r.group])
    table = pd.DataFrame(_describe(folder, record) for folder, record in sessions)
    return table.astype({"group": pd.CategoricalDtype(list(groups))})


def abandon_session(
    data: str | Path, participant: str, confirm: Callable[[str], bool] | None = None
) -> None:
    """Record that an unfinished session will never be resumed. Its place is free; its files stay.

    `confirm`, if given, is asked a question first.
    """
    folder = Path(data)
    if (record := unfinished_record(folder, participant)) is None:
        raise InputError(f"There is no session of {participant} in {folder}.")
    with reserved(folder, participant):
        record = unfinished_record(folder, participant) or record
        question = (
            f"{record.participant} has done {_describe(folder, record)['trials']} of "
            f"{record.planned_trials} trials, and could never be resumed. Abandon the session?"
        )
        if confirm and not confirm(question):
            raise InputError(f"{record.participant} was not abandoned.")
        write_record(folder, record.model_copy(update={"status": "abandoned"}))


def _describe(folder: Path, record: Record) -> dict[str, object]:
    log = folder / f"{record.participant}.csv"
    try:
        rows = list(csv.DictReader(line.decode("utf-8") for line in split_log(log)[0]))
        errors = [abs(float(row.get("timing_error") or 0)) for row in rows]
        dropouts = [float(row.get("audio_dropouts") or 0) for row in rows]
    except (ValueError, csv.Error):
        raise InputError(f"{log} is not as the station wrote it. Restore it.") from None
    # An empty cell is something that the equipment could not tell, and is no fault.
    mistimed = [e > MOST_TIMING_ERROR or d > 0 for e, d in zip(errors, dropouts, strict=True)]
    return {
        "participant": record.participant,
        "paradigm": record.paradigm,
        "group": record.group,
        "status": "unfinished" if record.status == "running" else record.status,
        "pilot": record.pilot,
        "simulated": record.simulated,
        "trials": len(rows),
        "planned_trials": record.planned_trials,
        "interruptions": sum(run.interruption is not None for run in record.runs),
        "mistimed_trials": sum(mistimed),
        "worst_timing_error": max(errors, default=0.0),
    }
