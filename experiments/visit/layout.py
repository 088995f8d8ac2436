"""Where everything stands, for every player, in shares of the screen's height."""

import math
import unicodedata
from typing import NamedTuple

from ..design.schedule import Trial


class Box(NamedTuple):
    """A rectangle by its centre, from the centre of the screen, with y upwards."""

    x: float
    y: float
    width: float
    height: float


# Everything fits a screen that is this many times as wide as it is high.
NARROWEST = 1.25
PANEL = Box(0, 0.095, 1.16, 0.70)
TEXT = Box(0, 0.16, 1.04, 0.5)
HEADING = Box(0, 0.35, TEXT.width, 0.14)
BUTTON_HEIGHT, GAP = 0.085, 0.02
# A picture of scale 1 fills this much of its card.
FILL = 0.86


def frame_and_options(trial: Trial, shows_element: bool) -> tuple[Box, list[Box]]:
    """Where the frame stands, if it is needed, and each option."""
    count = len(trial.options)
    if not count:
        return Box(0, 0.1, 0.46, 0.46), []
    keys = not any(option.picture for option in trial.options)
    size = min(0.16 if keys else 0.24 if shows_element else 0.46, 1.2 / count / 1.1)
    spacing = min(size + 0.12, 1.2 / count)
    y = -0.1 if shows_element else 0.1
    boxes = [Box((i - (count - 1) / 2) * spacing, y, size, size) for i in range(count)]
    return Box(0, 0.24, 0.36, 0.36), boxes


def within(card: Box, scale: float = 1.0) -> Box:
    """The place of what is shown on a square `card`."""
    return Box(card.x, card.y, *[card.width * (FILL * scale)] * 2)


def buttons(count: int, text: str, y: float = -0.175, widest: float = 0.36) -> list[Box]:
    """Boxes side by side, in the direction in which `text` is read."""
    strong = (d for d in map(unicodedata.bidirectional, text) if d in ("L", "R", "AL"))
    width = min(widest, (TEXT.width + GAP) / count - GAP)
    step = (width + GAP) * (1 if next(strong, "L") == "L" else -1)
    return [Box((i - (count - 1) / 2) * step, y, width, BUTTON_HEIGHT) for i in range(count)]


def choices(count: int, text: str) -> list[Box]:
    """Up to four rows of boxes, for the answers to the question `text`."""
    rows = [buttons(math.ceil(count / 4), text, 0.225 - 0.097 * row, 0.6) for row in range(4)]
    return [box for row in rows for box in row][:count]
