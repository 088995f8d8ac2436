"""Everything that is settled before a player opens: the ID, the schedules and the stimuli."""

import itertools
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ...model.errors import InputError
from ...stimuli.library import Sound, Stimuli, collect, file_name
from ...stimuli.words import Word
from ...tables.record import Record
from ..design.elements import Speech
from ..design.paradigm import load_paradigm
from ..design.schedule import Trial, stimuli_of
from .folder import check_same_study, check_writable, read_records, reserved, unfinished_record
from .places import assign_group
from .player import Stopped
from .session import Session, stored_schedule
from .settings import read_station_settings

# In no built-in paradigm, and without any of their cues.
CHECK_WORD = Word("laia")
MOST_TRIALS, MOST_OPTIONS, MOST_PROBLEMS_SHOWN = 20_000, 8, 10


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
        learner: str | Path | None = None,
    ) -> None:
        if learner is not None and not robot:
            raise InputError("A learner answers only as the robot. Add --robot, or leave it out.")
        script = load_paradigm(paradigm)
        design = script.settings(settings, pilot)
        self.station, self.instructions = read_station_settings(settings), design.instructions
        self.folder = folder = data / "pilots" if pilot else data
        check_writable(folder)
        if participant is None:
            participant = _next_id(folder, pilot, robot)
        self.resumes = unfinished_record(folder, participant)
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
                group: _presentable(script.trials(design, group, self.record.seed), script.name)
                for group in script.groups
            }
            # Groups must also agree with each other, such as in spelling.
            script.table(design, [(group, group, self.record.seed) for group in self.schedules])
        self.trials = [trial for schedule in self.schedules.values() for trial in schedule]
        if not self.resumes:
            columns = script.meanings(name for trial in self.trials for name in trial.columns)
            self.record = self.record.model_copy(update={"columns": columns})
        unknown = sorted(self.instructions.keys() - {trial.phase for trial in self.trials})
        if unknown and not (pilot or self.resumes):
            raise InputError(f"There are instructions for {unknown[0]!r}, which is not a phase.")
        self.robot_choices = self._draw_for_robot(learner) if robot else {}
        self._collect_stimuli(progress)

    def _draw_for_robot(self, name: str | Path | None) -> dict[str, list[int]]:
        """Its choices in each group, drawn now so that a learner's mistake leaves no session."""
        from ...model.learner import Learner
        from .robot import robot_choices

        learner = Learner() if name is None else Learner.named(name)
        began = self.record.details.get("learner", Learner().name)
        if self.resumes and began != learner.name:
            raise InputError(
                f"{self.record.participant} began as {began}. Go on with that learner."
            )
        if not self.resumes:
            self.record = self.record.model_copy(update={"details": {"learner": learner.name}})
        seed = self.record.seed
        return {g: robot_choices(trials, seed, learner) for g, trials in self.schedules.items()}

    @contextmanager
    def started(self, equipment: dict[str, Any]) -> Iterator[Session]:
        """Take a place, or take up the unfinished session, and record whatever cuts it short."""
        name = self.record.participant
        try:
            with reserved(self.folder, name):
                if unfinished_record(self.folder, name) != self.resumes:
                    raise InputError(f"Another station has just used the ID {name}.")
                self.session = session = self.session or self._new_session()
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

    def _new_session(self) -> Session:
        record = self.record
        check_same_study(self.folder, record)
        if record.pilot:  # Pilots take no place, and go through the groups by turns.
            group = record.groups[len(read_records(self.folder)) % len(record.groups)]
        else:
            group = assign_group(self.folder, record.participant, record.groups, record.seed)
        trials = self.schedules[group]
        changes = {"group": group, "planned_trials": len(trials), "stimuli": self._hashes(trials)}
        return Session(self.folder, record.model_copy(update=changes), trials)

    def _collect_stimuli(self, progress: Callable[[list[Any]], Iterable[Any]]) -> None:
        self.stimuli = load_stimuli(*stimuli_of(self.trials), self.station.stimuli, progress)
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


def load_stimuli(
    words: Iterable[Word],
    pictures: Iterable[str],
    folder: Path | None,
    progress: Callable[[list[Any]], Iterable[Any]] = iter,
) -> Stimuli:
    """The stimuli, if all of them can be used."""
    stimuli = collect(words, pictures, folder, progress)
    if problems := stimuli.problems:
        more = len(problems) - MOST_PROBLEMS_SHOWN
        lines = problems[:MOST_PROBLEMS_SHOWN] + [f"And {more} more."] * (more > 0)
        raise InputError("\n".join(lines))
    return stimuli


def sound_check_word() -> Sound:
    """The word of the sound check, which is always synthesised."""
    return load_stimuli([CHECK_WORD], [], None).sounds[CHECK_WORD]


def _presentable(trials: list[Trial], paradigm: str) -> list[Trial]:
    if len(trials) > MOST_TRIALS:
        raise InputError(f"{paradigm} has {len(trials):,} trials; the limit is {MOST_TRIALS:,}.")
    for trial in trials:
        where = "{}, line {}".format(*trial.made_at)
        if (count := len(trial.options)) > MOST_OPTIONS:
            raise InputError(f"{where}: there is room for {MOST_OPTIONS} options, not {count}.")
        visible = [element for element in trial.timeline() if not isinstance(element, Speech)]
        for one, other in itertools.pairwise(visible):
            if other.onset == one.onset or round(other.onset - one.onset, 6) < (one.duration or 0):
                raise InputError(f"{where}: {other} overlaps {one}. Give it a later onset.")
    return trials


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
