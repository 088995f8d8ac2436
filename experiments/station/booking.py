"""Everything that is settled before a window opens: the ID, the schedules and the stimuli."""

import itertools
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from ...model.errors import InputError
from ...stimuli.library import Sound, collect, file_name
from ...stimuli.words import Word
from ...tables.record import Record
from ..design.paradigm import load_paradigm
from ..design.schedule import Trial
from .folder import check_same_study, check_writable, read_records, reserved, unfinished
from .places import take_place
from .schedules import presentable, stimuli_of
from .session import Session, stored_schedule
from .settings import read_station_settings

# In no built-in paradigm, and without any of their cues.
CHECK_WORD = Word("laia")
MOST_PROBLEMS_SHOWN = 10


class Stopped(Exception):
    """The run ends early. The message says why."""


class Booking:
    """One visit, checked as far as it can be. Nothing is stored until it has `started`.

    A new participant has no group yet, so there is a schedule for each one.
    """

    def __init__(
        self,
        paradigm: str | Path,
        participant: str | None,
        data: Path,
        settings: str | Path | None = None,
        pilot: bool = False,
        robot: bool = False,
        progress: Callable[[list[Any]], Iterable[Any]] = iter,
    ) -> None:
        script = load_paradigm(paradigm)
        design = script.settings(settings, pilot)
        self.station, self.instructions = read_station_settings(settings), design.instructions
        self.folder = folder = data / "pilots" if pilot else data
        check_writable(folder)
        if participant is None:
            participant = _next_id(folder, pilot, robot)
        self.resumes = unfinished(folder, participant)
        self.record = Record(
            paradigm=script.name,
            participant=participant,
            group="",
            seed=secrets.randbits(31),
            settings=design.model_dump(mode="json"),
            planned_trials=0,
            status="running",
            simulated=robot,
            pilot=pilot,
            groups=list(script.groups),
            station=self.station.recorded(),
        )
        check_same_study(folder, self.record)

        self.session: Session | None = None
        if self.resumes:
            self.record = self.resumes
            self.session = Session(folder, self.record, stored_schedule(folder, self.record))
            with reserved(folder, participant):
                self.session.done = len(self.session.read_log()[0])
            self.schedules = {self.record.group: self.session.trials}
        else:
            self.schedules = {
                group: presentable(script.trials(design, group, self.record.seed), script.name)
                for group in script.groups
            }
        self.trials = [trial for schedule in self.schedules.values() for trial in schedule]
        if not self.resumes:
            self.record = self.record.model_copy(update={"columns": script.columns_of(self.trials)})
        unknown = sorted(self.instructions.keys() - {trial.phase for trial in self.trials})
        if unknown and not (pilot or self.resumes):
            raise InputError(f"There are instructions for {unknown[0]!r}, which is not a phase.")
        self._collect_stimuli(progress)

    @contextmanager
    def started(self, equipment: dict[str, Any]) -> Iterator[Session]:
        """Take a place, or take up the unfinished session, and record whatever cuts it short."""
        name = self.record.participant
        try:
            with reserved(self.folder, name):
                if unfinished(self.folder, name) != self.resumes:
                    raise InputError(f"Another station has just used the ID {name}.")
                self.session = session = self.session or self._assign()
                session.begin(equipment)
                try:
                    yield session
                except BaseException as error:
                    with suppress(OSError):  # If the disk is full, the next run notes it.
                        session.interrupt(_reason(error))
                    raise
        except OSError as error:
            raise InputError(
                f"The session could not be saved in {self.folder} ({error.strerror}). Every "
                "earlier trial is safe. Mend that, then run the same command to go on."
            ) from None

    def robot_choices(self, trials: list[Trial]) -> list[int | None]:
        """The option that Rescorla-Wagner draws on each trial; None throughout for a person."""
        if not self.record.simulated:
            return [None] * len(trials)
        from ...model.choice import draw
        from ...model.sessions import choice_probabilities

        rows = [trial.row() for trial in trials]
        cells = ([str(row[name]) for row in rows] for name in ("cues", "outcomes", "options"))
        cues, outcomes, options = cells
        probabilities = choice_probabilities(cues, outcomes, options, [t.learn for t in trials])
        return draw(probabilities, np.random.default_rng(self.record.seed)).tolist()

    def _assign(self) -> Session:
        record = self.record
        check_same_study(self.folder, record)
        if record.pilot:  # Pilots take no place, and go through the groups by turns.
            group = record.groups[len(read_records(self.folder)) % len(record.groups)]
        else:
            group = take_place(self.folder, record.participant, record.groups, record.seed)
        trials = self.schedules[group]
        changes = {"group": group, "planned_trials": len(trials), "stimuli": self._hashes(trials)}
        return Session(self.folder, record.model_copy(update=changes), trials)

    def _collect_stimuli(self, progress: Callable[[list[Any]], Iterable[Any]]) -> None:
        words, pictures = stimuli_of(self.trials)
        self.stimuli = collect(words, [*pictures, "creature"], self.station.stimuli, progress)
        if problems := self.stimuli.problems:
            more = len(problems) - MOST_PROBLEMS_SHOWN
            lines = problems[:MOST_PROBLEMS_SHOWN] + [f"And {more} more."] * (more > 0)
            raise InputError("\n".join(lines))
        if self.resumes:
            hashes, before = self._hashes(self.trials), self.resumes.stimuli
            if changed := [name for name in hashes if hashes[name] != before.get(name)]:
                raise InputError(
                    f"{changed[0]} is not the file that {self.record.participant} began with "
                    f"({len(changed)} changed in all). Restore the stimuli to resume."
                )

    def _hashes(self, trials: list[Trial]) -> dict[str, str]:
        names = sorted(map(file_name, itertools.chain(*stimuli_of(trials))))
        return {name: self.stimuli.hashes[name] for name in names}


def check_sound() -> Sound:
    """The word of the sound check, which is always synthesised."""
    return collect([CHECK_WORD], []).sounds[CHECK_WORD]


def _next_id(folder: Path, pilot: bool, robot: bool) -> str:
    if not (pilot or robot):
        raise InputError("A participant needs an ID. Give one with --participant.")
    taken = read_records(folder)
    names = (f"{'robot' if robot else 'pilot'}{n:03}" for n in itertools.count(1))
    return next(name for name in names if name not in taken)


def _reason(error: BaseException) -> str:
    """Never an arbitrary error's own text, which could hold a path with a user's name."""
    if isinstance(error, Stopped):
        return str(error)
    return (isinstance(error, OSError) and error.strerror) or type(error).__name__
