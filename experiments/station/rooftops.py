"""A theme: a creature flies along rooftops by day or by night, under a bar that shows progress."""

import math
import random
import time
from pathlib import Path

from PIL import Image
from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QColor, QLinearGradient, QPainter

from ..design.schedule import Trial
from .art import Artist, rounded
from .screen import Placed, Screen, now

TRACK, BAR = "#8090b060", "#ee9b1c"
DAY_SKY = "#cfe8f7"
SKY = {False: DAY_SKY, True: "#16203d"}
HORIZON = {False: "#fdf3dc", True: "#3b3f74"}
WALLS = {
    False: ["#e9c9a1", "#d9a58f", "#b9c7b0", "#e6d8b8", "#b7bfd4"],
    True: ["#2b2f55", "#332e52", "#27324f", "#303659", "#2a2a4d"],
}
HOUSE_WIDTH, HOUSE_SPACING = 0.22, 0.27
HOUSE_HEIGHTS = (0.125, 0.095, 0.135, 0.105, 0.085)
HORIZON_HEIGHT, CREATURE_SIZE = 0.3, 0.11
BAR_WIDTH, BAR_HEIGHT, BAR_Y = 1.16, 0.008, 0.474
FLIGHT_SECONDS = 0.5


class Rooftops:
    """The scenery of every screen."""

    def __init__(self, screen: Screen, creature: Path) -> None:
        self._screen, artist = screen, screen.artist
        self._roof, self._progress, self._night = 0, 0.0, False
        self._horizon, self._houses = {}, {}
        for night in (False, True):
            self._horizon[night] = screen.sprite(
                _horizon(artist, screen.width, HORIZON_HEIGHT, night)
            )
            self._houses[night] = [
                screen.sprite(_house(artist, number, HOUSE_WIDTH, height, night))
                for number, height in enumerate(HOUSE_HEIGHTS)
            ]
        self._creature = screen.sprite(artist.picture(creature, CREATURE_SIZE))
        self._track, self._bar = (
            screen.sprite(Image.new("RGBA", artist.size(BAR_WIDTH, BAR_HEIGHT), colour))
            for colour in (TRACK, BAR)
        )

    def set_scene(self, trial: Trial | None, progress: float) -> None:
        """It is day, unless the trial wishes for night."""
        self._progress, night = progress, bool(trial and trial.night)
        if night != self._night:
            self._night = night
            self._screen.set_background(SKY[night])

    def react(self, right: bool | None, in_front: Placed, end: float) -> None:
        """Fall on a wrong answer, or else fly on, by `end`. Without feedback `right` is None."""
        begin, falls = now(), right is False
        if right is None:
            end = min(end, begin + FLIGHT_SECONDS)
        while (frame := now()) < end:
            part = (frame - begin) / (end - begin)
            self._screen.draw(self.scenery(flight=part * (not falls), fall=part * falls) + in_front)
            self._screen.flip()
            if not self._screen.frames.synced:
                time.sleep(max(0, min(frame + 1 / 60, end) - now()))
        self._roof += not falls

    def scenery(self, flight: float = 0.0, fall: float = 0.0) -> Placed:
        """What to draw, part of the way (0 to 1) to the next roof, or through a fall and back."""
        moved = flight * flight * (3 - 2 * flight)
        reach = math.ceil(self._screen.width / 2 / HOUSE_SPACING) + 1
        placed = [(self._horizon[self._night], 0.0, HORIZON_HEIGHT / 2 - 0.5)]
        for step in range(-reach, reach + 1):
            number = (self._roof + step) % len(HOUSE_HEIGHTS)
            x, y = (step - moved) * HOUSE_SPACING, HOUSE_HEIGHTS[number] / 2 - 0.5
            placed.append((self._houses[self._night][number], x, y))

        here, there = (HOUSE_HEIGHTS[(self._roof + step) % len(HOUSE_HEIGHTS)] for step in (0, 1))
        y = here + (there - here) * moved + 0.42 * CREATURE_SIZE - 0.5
        y += 0.06 * math.sin(math.pi * flight) - 0.13 * math.sin(math.pi * fall)
        self._creature.ori = -160 * math.sin(math.pi * fall)
        placed.append((self._creature, 0.0, y))

        if self._progress:
            done = BAR_WIDTH * self._progress
            self._bar.size = done, self._track.size[1]
            placed += [(self._track, 0.0, BAR_Y), (self._bar, (done - BAR_WIDTH) / 2, BAR_Y)]
        return placed


def _horizon(artist: Artist, width: float, height: float, night: bool) -> Image.Image:
    """The glow low in the sky, with a far town, and stars by night."""
    rng = random.Random(1)

    def draw(painter: QPainter) -> None:
        glow = QLinearGradient(0, 0, 0, height)
        glow.setColorAt(0, QColor(SKY[night]))
        glow.setColorAt(1, QColor(HORIZON[night]))
        painter.fillRect(QRectF(0, 0, width, height), glow)
        painter.setBrush(QColor("#8f9bc9"))
        for _ in range(round(30 * width) * night):
            star = QPointF(rng.uniform(0, width), rng.uniform(0.01, height / 2))
            painter.drawEllipse(star, 0.0016, 0.0016)
        painter.setBrush(QColor("#222952" if night else "#c9d9e2"))
        for left in range(round(width * 14) + 1):
            painter.drawRect(QRectF(left / 14, height - rng.uniform(0.06, 0.15), 0.075, 1))

    return artist.paint(width, height, draw)


def _house(artist: Artist, number: int, width: float, height: float, night: bool) -> Image.Image:
    """One of the houses whose roofs the creature flies along."""
    rng = random.Random(number)

    def draw(painter: QPainter) -> None:
        wall = WALLS[night][number % len(WALLS[night])]
        painter.fillRect(QRectF(0.012, 0.02, width - 0.024, height), QColor(wall))
        painter.setBrush(QColor("#12152e" if night else "#8a5a4a"))
        eaves = [(0.018, 0), (width - 0.018, 0), (width, 0.026), (0, 0.026)]
        painter.drawPolygon(*(QPointF(x, y) for x, y in eaves))
        for row in range(3):
            for column in range(4):
                lit = rng.random() < 0.4
                glass = ("#e3bd5f" if lit else "#191d3b") if night else "#f7f4ea"
                x = width * (0.15 + 0.2 * column)
                rounded(painter, QRectF(x, 0.042 + 0.044 * row, width / 10, 0.028), 0.003, glass)

    return artist.paint(width, height, draw)
