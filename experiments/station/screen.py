"""The PsychoPy window, its clock, and the clicks and keys that it receives."""

import math
import signal
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from PIL import Image
from psychtoolbox import GetSecs

from ...model.errors import InputError
from ..visit.layout import NARROWEST, Box
from ..visit.player import Stopped
from ..visit.settings import StationSettings
from .art import Artist, start_qt
from .frames import measure_frames

POLL_SECONDS = 0.0004
Sprite = Any  # PsychoPy's stimuli have no usable types.
Placed = list[tuple[Sprite, float, float]]
Name = TypeVar("Name")


class Escape(Exception):
    """Escape was pressed, and the stop is yet to be confirmed."""


@dataclass(frozen=True)
class Click:
    """A press of the left button, which came between `earliest` and `time`."""

    x: float
    y: float
    earliest: float
    time: float


def now() -> float:
    """Seconds on the clock that sounds are scheduled by."""
    return GetSecs()


class Screen:
    """One window. Clicks come as events, so none is too short and a held button counts once."""

    def __init__(self, settings: StationSettings, background: str = "black") -> None:
        start_qt()
        self.window = _open_window(settings, background)
        self.size = width, height = tuple(int(n) for n in self.window.frameBufferSize)
        self.width = width / height
        if self.width < NARROWEST:
            self.close()
            raise InputError(
                f"The window is {width} by {height}, and must be {NARROWEST} times as wide as it "
                "is high, or wider. Turn the screen, or set window in [station]."
            )
        self.artist = Artist(height, settings.font)
        self._signal: str | None = None
        self._escape = self._uncovered = False
        self._drawn: Placed = []
        self._clicks: list[Click] = []
        self._robot: tuple[Box, float] | None = None
        self._polled = now()
        self.window.winHandle.push_handlers(
            on_mouse_press=self._on_press,
            on_key_press=self._on_key,
            on_close=self._on_close,
            on_expose=self._on_expose,
        )
        self.frames = measure_frames(self.flip, time.sleep)

    def close(self) -> None:
        """Close the window."""
        self.window.close()

    def sprite(self, image: Image.Image) -> Sprite:
        """Hand an image to the graphics card, to be shown pixel for pixel."""
        from psychopy.visual import ImageStim

        size = image.width / self.size[1], image.height / self.size[1]
        return ImageStim(self.window, image, size=size, interpolate=True, autoLog=False)

    def draw(self, placed: Placed) -> None:
        """Draw sprites at their (x, y) for the next flip, and wait until that work is done."""
        from pyglet import gl

        (width, height), self._drawn, self._uncovered = self.size, placed, False
        for sprite, x, y in placed:
            # Edges fall on whole pixels, which keeps text sharp.
            left, bottom = ((width, height) - sprite.size * height).round() / 2
            x, y = round(x * height) + left % 1, round(y * height) + bottom % 1
            sprite.pos = x / height, y / height
            sprite.draw()
        gl.glFinish()

    def set_background(self, colour: str) -> None:
        """Change the colour behind everything."""
        self.window.color = colour
        self.window.clearBuffer()

    def flip(self) -> float:
        """Show what was drawn, and return when it appeared."""
        self.window.flip(clearBuffer=False)
        shown = now()
        self.poll()  # Whatever is waiting now came before the new picture.
        self.window.clearBuffer()
        return shown

    def poll(self) -> None:
        """Take in clicks and keys."""
        polling = now()
        self.window.winHandle.dispatch_events()
        if self._robot and self._robot[1] <= polling:
            box, self._robot = self._robot[0], None
            self._clicks.append(Click(box.x, box.y, self._polled, polling))
        self._polled = polling

    def ticks(self, until: float, step: float = POLL_SECONDS) -> Iterable[None]:
        """Poll every `step` seconds, at least once, and yield each time."""
        while True:
            self.poll()
            yield
            left = until - now()
            if left <= 0:
                return
            time.sleep(min(step, left))

    def idle(self, step: float = POLL_SECONDS) -> Iterable[None]:
        """Tick for as long as a person takes, and put back what a screen saver has wiped."""
        for _ in self.ticks(math.inf, step):
            yield
            if self._uncovered:
                self.draw(self._drawn)
                self.flip()

    def note_signal(self, number: int, frame: object) -> None:
        """A signal's handler. `check_stop` acts on the note."""
        self._signal = signal.Signals(number).name

    def check_stop(self) -> None:
        """Raise if someone wants the run to end. Called only where stopping loses nothing."""
        if self._signal:
            raise Stopped(self._signal)
        if self._escape:
            self._escape = False
            raise Escape

    def forget_clicks(self) -> None:
        """Drop every click so far, and any that the robot meant to make."""
        self._clicks, self._robot = [], None

    def click_for_robot(self, box: Box, when: float) -> None:
        """Have the middle of `box` clicked at time `when`."""
        self._robot = box, when

    def first_click(self, boxes: Mapping[Name, Box], since: float) -> tuple[Name, Click] | None:
        """The first click on one of `boxes` that cannot have come before `since`."""
        for click in self._clicks:
            for name, box in boxes.items():
                inside = abs(click.x - box.x) <= box.width / 2 and (
                    abs(click.y - box.y) <= box.height / 2
                )
                if inside and click.earliest >= since:
                    return name, click
        return None

    def _on_press(self, x: int, y: int, button: int, modifiers: int) -> bool:
        from pyglet.window import mouse

        if button == mouse.LEFT:
            # The handle's size is in the same units as x and y, also on a Retina screen.
            width, height = self.window.winHandle.get_size()
            place = (x - width / 2) / height, (y - height / 2) / height
            self._clicks.append(Click(*place, self._polled, now()))
        return True

    def _on_key(self, symbol: int, modifiers: int) -> bool:
        from pyglet.window import key

        self._escape |= symbol == key.ESCAPE
        return True

    def _on_expose(self) -> None:
        self._uncovered = True

    def _on_close(self) -> bool:
        self._escape = True
        return True


def _open_window(settings: StationSettings, background: str) -> Any:
    try:
        from psychopy import logging

        logging.console.setLevel(logging.CRITICAL)
        from psychopy.visual import Window  # Even this import raises without a display.

        window = Window(
            size=settings.window or (1280, 720),
            fullscr=settings.window is None,
            screen=settings.screen,
            units="height",
            color=background,
            allowGUI=True,
            checkTiming=False,
            title="cuelab",
            autoLog=False,
        )
    except Exception as error:  # PsychoPy and pyglet raise many kinds, and bare ones too.
        raise InputError(
            f"No window could be opened ({error}). Run the station at a computer's own screen; "
            "on Linux, DISPLAY must be set and OpenGL installed."
        ) from None
    window.mouseVisible = True
    return window
