"""One participant's files: the stored schedule, the record, and the log that grows by the trial."""

import os
from datetime import UTC, datetime
from importlib.metadata import distributions
from pathlib import Path
from platform import machine, python_version, system
from typing import Any, Literal

from ...model.errors import InputError
from ...model.settings import Settings
from ...tables.record import LOG_COLUMNS, Record, Run, whole_rows
from ...tables.writer import csv_line
from ..design.schedule import Trial
from .folder import write_record, write_whole
from .player import Response

PACKAGES = {"cuelab", "numpy", "praat-parselmouth", "psychopy-lib", "psychtoolbox", "pyglet"}


class StoredSchedule(Settings):
    """A session's trials, as kept in schedules/. Format 1 is format 2 without `elements`."""

    format_version: Literal[1, 2] = 2
    trials: list[Trial]


class Session:
    """A session on disk. Its ID must be `reserved` from `begin` onwards."""

    def __init__(self, folder: Path, record: Record, trials: list[Trial]) -> None:
        self.folder, self.record, self.trials = folder, record, trials
        self.done = 0
        self.log = folder / f"{record.participant}.csv"
        self._design = list(dict.fromkeys(name for trial in trials for name in trial.row()))

    def begin(self, equipment: dict[str, Any]) -> None:
        """Start a run, after the last trial that the log holds in full."""
        runs = list(self.record.runs)
        if not runs:
            stored = StoredSchedule(trials=self.trials).model_dump_json()
            write_whole(_schedule_path(self.folder, self.record), stored.encode("utf-8"))
        elif runs[-1].interruption is None:
            runs[-1] = runs[-1].model_copy(update={"interruption": "killed, or lost power"})
        rows, torn = self.read_log()
        self.done = len(rows)
        run = Run(
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            first_trial=self.done + 1,
            versions=_versions(),
            equipment=equipment,
        )
        if torn:
            write_whole(self.folder / "torn" / f"{self.log.stem}-run{len(runs)}.txt", torn)
        self._update(runs=[*runs, run], versions=self.record.versions or run.versions)
        if not rows:
            write_whole(self.log, self._header())
        elif torn:
            os.truncate(self.log, self.log.stat().st_size - len(torn))

    def read_log(self) -> tuple[list[bytes], bytes]:
        """The whole rows, checked against the schedule, and any torn one that follows them."""
        lines, torn = split_log(self.log)
        starts = [self._header(), *(self._row_start(i) for i in range(len(self.trials)))]
        for number, line in enumerate(lines):
            if number >= len(starts) or not line.startswith(starts[number]):
                raise InputError(
                    f"Line {number + 1} of {self.log} is not as the station wrote it, so the "
                    "session cannot be resumed. Restore the file from a copy."
                )
        if self.record.runs and len(lines[1:]) < self.record.runs[-1].first_trial - 1:
            raise InputError(f"{self.log} has lost trials that it once held. Restore the file.")
        return lines[1:], torn

    def append(self, response: Response) -> None:
        """Write the next trial's row, and return only when it is on the disk."""
        trial, record = self.trials[self.done], self.record
        cells = [
            "" if response.option is None else trial.options[response.option].features,
            response.rt,
            record.paradigm,
            record.group,
            int(record.simulated),
            "|".join(speech.word.name for speech in trial.spoken()),
            len(record.runs),
            response.attempt,
            *response.timing,
        ]
        rest = csv_line([_to_tenth_of_ms(cell) for cell in cells]).encode("utf-8")
        # Not append mode, which would quietly start a new file if this one had been moved.
        with self.log.open("r+b") as file:
            file.seek(0, os.SEEK_END)
            file.write(self._row_start(self.done) + rest)
            file.flush()
            os.fsync(file.fileno())
        self.done += 1

    def interrupt(self, reason: str) -> None:
        """Record why this run ended early."""
        *earlier, last = self.record.runs
        self._update(runs=[*earlier, last.model_copy(update={"interruption": reason})])

    def finish(self, answers: dict[str, str]) -> None:
        """Store the answers about the person, apart from the trials, and close the session."""
        if answers:
            row = {"participant": self.record.participant} | answers
            text = csv_line(list(row)) + csv_line(list(row.values()))
            write_whole(self.folder / "people" / self.log.name, text.encode("utf-8"))
        self._update(status="finished")

    def _update(self, **changes: Any) -> None:
        record = self.record.model_copy(update=changes)
        write_record(self.folder, record)
        self.record = record

    def _header(self) -> bytes:
        return csv_line(["participant", "trial", *self._design, *LOG_COLUMNS]).encode("utf-8")

    def _row_start(self, index: int) -> bytes:
        """The part of a row that the schedule fixes."""
        row = self.trials[index].row()
        cells = [self.record.participant, index + 1, *(row.get(name, "") for name in self._design)]
        return csv_line(cells).rstrip("\r\n").encode("utf-8") + b","


def split_log(path: Path) -> tuple[list[bytes], bytes]:
    """A log's whole lines, and whatever a crash left after them."""
    content = path.read_bytes() if path.exists() else b""
    whole = whole_rows(content)
    return whole.splitlines(keepends=True), content[len(whole) :]


def stored_schedule(folder: Path, record: Record) -> list[Trial]:
    """The trials that a session began with, whatever has become of its paradigm's script."""
    path = _schedule_path(folder, record)
    try:
        return StoredSchedule.model_validate_json(path.read_bytes()).trials
    except (OSError, ValueError):
        raise InputError(
            f"{path} is missing or damaged, so {record.participant} cannot be resumed."
        ) from None


def _schedule_path(folder: Path, record: Record) -> Path:
    return folder / "schedules" / f"{record.participant}.json"


def _to_tenth_of_ms(cell: Any) -> Any:
    """A time is rounded, and never to -0. Other cells stay as they are."""
    return round(cell, 4) + 0.0 if isinstance(cell, float) else cell


def _versions() -> dict[str, str]:
    found = {d.name: d.version for name in sorted(PACKAGES) for d in distributions(name=name)}
    return found | {"python": python_version(), "system": f"{system()} {machine()}"}
