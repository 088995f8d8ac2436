"""Running a session, at the station unless another player is given."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...model.errors import InputError
from ..visit.folder import has_own_consent

if TYPE_CHECKING:
    from ..visit.player import Player


@dataclass(frozen=True)
class Outcome:
    """How a visit `ended`: finished, declined, or stopped (why). `log` may be None."""

    participant: str
    ended: str
    log: Path | None
    trials: int
    planned_trials: int


def run_session(
    paradigm: str | Path,
    participant: str | None = None,
    data: str | Path | None = None,
    *,
    settings: str | Path | None = None,
    pilot: bool = False,
    robot: bool = False,
    learner: str | Path | None = None,
    confirm: Callable[[str], bool] | None = None,
    progress: Callable[[list[Any]], Iterable[Any]] = iter,
    player: "Player | None" = None,
) -> Outcome:
    """Take one participant through a paradigm, or resume their session.

    Parameters
    ----------
    paradigm, settings
        A paradigm's name or script, and a TOML file that changes its settings and the station's.
    participant
        The ID. A pilot or the robot is given one if there is none.
    data
        The study's folder: by default `data`, or `robot-data` for the robot.
    pilot
        A short session, which is kept in `pilots/` and takes no place in a group.
    robot, learner
        Let a learner answer, by default Rescorla-Wagner. The session is marked simulated.
    confirm
        Is asked a question before a person's session is resumed. Without it, none is.
    progress
        Wraps the list of stimuli while they are made, to show a progress bar.
    player
        What shows the visit. By default it is the station, in a PsychoPy window.
    """
    folder = Path(data if data is not None else "robot-data" if robot else "data")
    with station_libraries():
        from ..visit.booking import Booking
        from ..visit.procedure import conduct

        booking = Booking(paradigm, participant, folder, settings, pilot, robot, progress, learner)
        if player is None:
            from .player import Station

            player = Station()

    record, session = booking.record, booking.session
    if session and not robot:
        question = (
            f"{record.participant} began on {record.runs[0].started[:16].replace('T', ' at ')} UTC "
            f"and has done {session.done} of {record.planned_trials} trials. "
            "Is this the same person?"
        )
        if not (confirm and confirm(question)):
            raise InputError(f"{record.participant} was not resumed. A new person needs a new ID.")
    elif not (robot or pilot or has_own_consent(record.station)):
        print(
            "Note: the consent text is a stand-in. Set consent in [station.wording].",
            file=sys.stderr,
        )
    ended = conduct(booking, player)
    if (session := booking.session) is None:
        return Outcome(record.participant, ended, None, 0, 0)
    return Outcome(record.participant, ended, session.log, session.done, len(session.trials))


@contextmanager
def station_libraries() -> Iterator[None]:
    """Turn a failed import into advice."""
    try:
        yield
    except ModuleNotFoundError as error:
        if sys.version_info >= (3, 13):
            raise InputError(
                "The station and its stimuli need Python 3.11 or 3.12 (on Windows, 3.11), as "
                'PsychoPy does. Install "cuelab[station]" there; all else works on this Python.'
            ) from None
        raise InputError(
            f"The station and its stimuli need {error.name}, which is missing. "
            'Install the station extra: pip install "cuelab[station]", or uv sync --extra station.'
        ) from None
    except ImportError as error:
        raise InputError(
            f"The station could not load a system library ({error}). "
            "docs/station.md lists the packages to install."
        ) from None
