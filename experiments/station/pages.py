"""Pages of text with buttons, and closed questions."""

from collections.abc import Mapping
from typing import TypeVar

from ..visit import layout
from ..visit.layout import HEADING, PANEL, TEXT, Box
from ..visit.player import Stopped
from ..visit.settings import Question, Wording
from .art import ACCENT, INK, PALE, PAPER
from .rooftops import Rooftops
from .screen import Escape, Placed, Screen

# The second half of a double click must not turn a page that has only just appeared.
DEAF_SECONDS = 0.3
Name = TypeVar("Name")


class Pages:
    """Each page waits for its answer, and comes back if a stop by Escape is not confirmed."""

    def __init__(self, screen: Screen, theme: Rooftops, wording: Wording, robot: bool) -> None:
        self._screen, self._theme, self._wording, self._robot = screen, theme, wording, robot
        self._artist = screen.artist
        self._panel = screen.sprite(self._artist.card(PANEL.width, PANEL.height))
        self._confirming = False

    def read(self, text: str, *labels: str) -> int:
        """Show `text`, on several pages if need be; return which of `labels` was clicked."""
        pages = self._artist.pages(text, TEXT.width, TEXT.height)
        number, back, forward = 0, -1, -2
        while True:
            last = number == len(pages) - 1
            buttons = {back: self._wording.back} if number else {}
            buttons |= dict(enumerate(labels)) if last else {forward: self._wording.go_on}
            boxes = dict(zip(buttons, layout.buttons(len(buttons), text), strict=True))
            placed = [(self._screen.sprite(pages[number]), TEXT.x, TEXT.y)]
            for name, box in boxes.items():
                placed += self._button(buttons[name], box, strong=name != back)
            clicked = self._wait(placed, boxes, robot_clicks=0 if 0 in boxes else forward)
            if clicked != back and last:
                return clicked
            number += -1 if clicked == back else 1

    def ask(self, question: Question) -> str:
        """Return the stored value of the choice that was selected, and then confirmed."""
        text, values = question.text, list(question.choices)
        heading = self._artist.label(text, HEADING.width, HEADING.height, 0.038, INK)
        shown: Placed = [(self._screen.sprite(heading), HEADING.x, HEADING.y)]
        choices = dict(zip(values, layout.choices(len(values), text), strict=True))
        (confirm,) = layout.buttons(1, text)
        selected = ""
        while True:
            placed, boxes = list(shown), dict(choices)
            for value, box in choices.items():
                placed += self._button(question.choices[value], box, strong=value == selected)
            if selected:
                placed += self._button(self._wording.go_on, confirm, strong=True)
                boxes[""] = confirm  # No stored value is empty.
            clicked = self._wait(placed, boxes, deaf=0 if selected else DEAF_SECONDS)
            if not clicked:
                return selected
            selected = clicked

    def show(self, text: str) -> None:
        """Put up a short text with no button, and return at once."""
        image = self._artist.label(text, TEXT.width, TEXT.height, 0.038, INK)
        self._flip([(self._screen.sprite(image), PANEL.x, PANEL.y)])

    def confirm_stop(self) -> None:
        """Ask whether Escape was meant; raise `Stopped` if so."""
        wording, self._confirming = self._wording, True
        try:
            if self._robot or self.read(wording.confirm_stop, wording.go_on, wording.stop) == 1:
                raise Stopped("Escape")
        finally:
            self._confirming = False

    def _button(self, label: str, box: Box, strong: bool) -> Placed:
        ink, fill = (PAPER, ACCENT) if strong else (INK, PALE)
        image = self._artist.label(label, box.width, box.height, 0.03, ink, fill)
        return [(self._screen.sprite(image), box.x, box.y)]

    def _flip(self, placed: Placed) -> float:
        self._screen.draw([*self._theme.scenery(), (self._panel, PANEL.x, PANEL.y), *placed])
        return self._screen.flip()

    def _wait(
        self,
        placed: Placed,
        boxes: Mapping[Name, Box],
        robot_clicks: Name | None = None,
        deaf: float = DEAF_SECONDS,
    ) -> Name:
        screen = self._screen
        while True:
            screen.forget_clicks()
            since = self._flip(placed) + deaf
            for _ in screen.idle(step=0.005):
                if self._robot and robot_clicks is not None:
                    screen.click_for_robot(boxes[robot_clicks], since)
                if found := screen.first_click(boxes, since):
                    return found[0]
                try:
                    screen.check_stop()
                except Escape:
                    if not self._confirming:
                        self.confirm_stop()
                        break
