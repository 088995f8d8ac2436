"""What a visit asks of whatever shows it to a person."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ...tables.record import Timing
from ..design.schedule import Trial
from .presentation import Presentation
from .settings import Question, StationSettings

if TYPE_CHECKING:  # `status` must work without the libraries for stimuli.
    from ...stimuli.library import Sound, Stimuli


class Stopped(Exception):
    """A player raises this to end the run early, with the reason. The session can be resumed."""


class Response(NamedTuple):
    """The index of the option that was clicked (None for the frame), and after how many seconds."""

    option: int | None
    rt: float
    timing: Timing = Timing()
    attempt: int = 1


@dataclass(frozen=True)
class Materials:
    """All that a visit may come to show, so that a player can load and check it beforehand."""

    settings: StationSettings
    instructions: list[str]
    stimuli: "Stimuli"
    presentations: list[Presentation]
    robot: bool


class Player(Protocol):
    """Shows pages and trials, and returns responses. It stores nothing and decides nothing.

    A subclass needs `read`, `ask`, `listen` and `present`. The other methods do nothing here.
    """

    def open(self, materials: Materials) -> dict[str, Any]:
        """Get ready, and return what the record should say of the equipment."""
        return {}

    def read(self, text: str, *buttons: str) -> int:
        """Show a page, and return the index of the button that was clicked."""
        ...

    def ask(self, question: Question) -> str:
        """Return the key of one of `question.choices`."""
        ...

    def listen(self, text: str, sounds: Sequence[tuple[float, "Sound"]], seconds: float) -> None:
        """Show `text` for `seconds`, and play each sound at its onset."""
        ...

    def set_scene(self, upcoming: Trial | None, progress: float) -> None:
        """Learn which trial comes next, before any page that leads to it. `progress` runs to 1."""

    def present(self, presentation: Presentation) -> Response:
        """Run a trial until it is answered. The response is then saved."""
        ...

    def follow_up(self, presentation: Presentation, response: Response, progress: float) -> None:
        """Once the response is safe, show the rest of what follows it."""

    def close(self) -> None:
        """Let go of the equipment, also if `open` failed."""
