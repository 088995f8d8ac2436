"""The JSON record that stands beside each participant's log, and where a cut log ends."""

from typing import Any, Literal, NamedTuple

from ..model.settings import Settings

# A trial is mistimed if an onset was further than this from its plan: over half a frame at 60 Hz.
MOST_TIMING_ERROR = 0.010


class Timing(NamedTuple):
    """What a player measured on one trial, in seconds, or None. docs/station.md explains each."""

    trial_onset: float | None = None
    word_onset: float | None = None
    picture_onset: float | None = None
    options_onset: float | None = None
    timing_error: float | None = None
    rt_uncertainty: float | None = None
    late_frames: int | None = None
    audio_dropouts: int | None = None


# What a log has after its schedule's columns, and what reading it adds from the record.
LOG_COLUMNS = ("choice", "rt", "paradigm", "group", "simulated", "sounds", "run", "attempt")
LOG_COLUMNS += Timing._fields
RECORD_COLUMNS = ("pilot", "complete", "planned_trials")


class Run(Settings):
    """One sitting at the station. A session that was resumed has several."""

    started: str
    first_trial: int
    interruption: str | None = None
    versions: dict[str, str] = {}
    equipment: dict[str, Any] = {}


class Record(Settings):
    """How one session was run. `simulated` is true for simulated participants and the robot.

    `columns` are the paradigm's own, with their meanings. Format 1 does not have them.
    The station adds all the paradigm's `groups`, its own settings, and each stimulus's hash.
    """

    format_version: Literal[1, 2] = 2
    paradigm: str
    participant: str
    group: str
    seed: int
    settings: dict[str, Any]
    planned_trials: int
    status: Literal["running", "finished", "abandoned"]
    columns: dict[str, str] = {}
    simulated: bool = False
    pilot: bool = False
    versions: dict[str, str] = {}
    details: dict[str, Any] = {}
    groups: list[str] = []
    runs: list[Run] = []
    station: dict[str, Any] = {}
    stimuli: dict[str, str] = {}


def whole_rows(log: bytes) -> bytes:
    """An unfinished log, less what a crash left at its end: part of a row, or zeros."""
    whole = log[: log.rfind(b"\n") + 1]
    last_row = whole.rfind(b"\n", 0, -1) + 1
    return whole[:last_row] if b"\0" in whole[last_row:] else whole
