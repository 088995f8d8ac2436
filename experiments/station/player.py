"""The station as a player: a window and a speaker, with the rooftop game for its theme."""

import gc
import signal
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import Any

from ...stimuli.sound import Sound
from ..design.schedule import Trial
from ..visit.booking import load_stimuli
from ..visit.player import Materials, Player, Response
from ..visit.presentation import Presentation
from ..visit.settings import Question
from .art import check_fonts
from .pages import Pages
from .rooftops import DAY_SKY, Rooftops
from .screen import Escape, Screen, now
from .speaker import Speaker
from .stage import Stage


class Station(Player):
    """Escape asks whether to stop. A signal stops the run once the current row is safe."""

    def __init__(self) -> None:
        self._opened = ExitStack()

    def open(self, materials: Materials) -> dict[str, Any]:
        settings, keep = materials.settings, self._opened.enter_context
        creature = load_stimuli([], ["creature"], settings.stimuli).pictures["creature"]
        check_fonts(settings.font, [*settings.texts(), *materials.instructions])
        self._screen = screen = keep(closing(Screen(settings, DAY_SKY)))
        speaker = keep(closing(Speaker(settings.speaker))) if materials.stimuli.sounds else None
        self._speaker, self._theme = speaker, Rooftops(screen, creature)
        self._pages = Pages(screen, self._theme, settings.wording, materials.robot)
        self._pages.show(settings.wording.loading)
        self._stage = Stage(screen, speaker, self._theme, materials)
        for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
            if number := getattr(signal, name, None):
                before = signal.signal(number, screen.note_signal)
                self._opened.callback(signal.signal, number, before)
        gc.freeze()  # A collection of PsychoPy's many objects would take several frames.
        self._opened.callback(gc.unfreeze)
        return {
            "window": screen.size,
            "refresh_rate": round(1 / screen.frames.period, 2) if screen.frames.synced else None,
            "audio_device": speaker and speaker.name,
            "sample_rate": speaker and speaker.rate,
        }

    def read(self, text: str, *buttons: str) -> int:
        self._stage.interrupt()
        return self._pages.read(text, *buttons)

    def ask(self, question: Question) -> str:
        return self._pages.ask(question)

    def listen(self, text: str, sounds: Sequence[tuple[float, Sound]], seconds: float) -> None:
        assert self._speaker
        self._pages.show(text)
        self._speaker.load(sounds)
        self._speaker.play(start := now() + self._speaker.notice + 0.3)
        for _ in self._screen.ticks(start + seconds, step=0.01):
            pass
        self._speaker.finish()

    def set_scene(self, upcoming: Trial | None, progress: float) -> None:
        self._theme.set_scene(upcoming, progress)

    def present(self, presentation: Presentation) -> Response:
        while True:
            try:
                return self._stage.present(presentation)
            except Escape:
                self._pages.confirm_stop()
                self._stage.interrupt()

    def follow_up(self, presentation: Presentation, response: Response, progress: float) -> None:
        self._theme.set_scene(presentation.trial, progress)
        self._stage.follow_up(presentation, response)

    def close(self) -> None:
        self._opened.close()
