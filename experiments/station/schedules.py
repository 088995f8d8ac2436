"""Checking that the station can present a schedule, before anyone sits down to it."""

import re
from dataclasses import asdict

import pandas as pd

from ...model.errors import InputError
from ...stimuli.words import Word
from ...tables.contract import COLUMNS, conform
from ..design.schedule import Trial
from .session import STATION_COLUMNS, TIMING_COLUMNS, StoredSchedule
from .timeline import spoken

MOST_TRIALS, MOST_OPTIONS, MOST_SECONDS = 20_000, 8, 600
_FROM_RECORD = ("pilot", "complete", "planned_trials")
_TAKEN = {*COLUMNS, *STATION_COLUMNS, *TIMING_COLUMNS, *_FROM_RECORD}


def presentable(trials: list[Trial], paradigm: str) -> list[Trial]:
    """`trials` as they will read back from the disk, or a message that names the first fault."""
    if len(trials) > MOST_TRIALS:
        raise InputError(f"{paradigm} has {len(trials):,} trials; the limit is {MOST_TRIALS:,}.")
    checked = []
    for number, trial in enumerate(trials, start=1):
        where = f"{paradigm}, trial {number}"
        try:
            checked += StoredSchedule.checked({"trials": [asdict(trial)]}, where).trials
        except InputError as error:
            raise InputError(str(error).splitlines()[0].replace("trials.0.", "")) from None
        if fault := _fault(checked[-1]):
            raise InputError(f"{where}: {fault}.")
    # What analyses would refuse in the log is refused now, and not once people have been run.
    table = pd.DataFrame([trial.row() for trial in checked]).assign(participant="anyone")
    conform(table, lambda row: f"{paradigm}, trial {row + 1}")
    return checked


def stimuli_of(trials: list[Trial]) -> tuple[set[Word], set[str]]:
    """The words and the pictures that `trials` need."""
    pictures = {part.picture for trial in trials for part in (trial, *trial.options)}
    words = {word for trial in trials for _, word in spoken(trial)}
    return words, {picture for picture in pictures if picture}


def _fault(trial: Trial) -> str | None:
    times = ("word_onset", "picture_onset", "picture_duration", "options_onset", "option_interval")
    for name in (*times, "pause"):
        if not 0 <= (getattr(trial, name) or 0) <= MOST_SECONDS:
            return f"{name} must be from 0 to {MOST_SECONDS} seconds"
    for name in trial.columns:
        if name in _TAKEN or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
            return f"a column cannot be called {name!r}: use a new name, in lower case"
    if any(re.search(r"[\r\n\0]", str(cell)) for cell in trial.row().values()):
        return "no cell of the log may hold a line break"
    offered = [option.features for option in trial.options]
    if len(offered) > MOST_OPTIONS:
        return f"there is room for {MOST_OPTIONS} options, not {len(offered)}"
    if not all(text and "|" not in text for text in offered):
        return "each option needs features, without |"
    if not all(0.02 <= option.scale <= 1 for option in trial.options):
        return "an option's scale must be from 0.02 to 1"
    return None
