"""The timed elements that a trial is made of. Times are in seconds from the trial's start."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from ...stimuli.words import Word

Seconds = Annotated[float, Field(ge=0, le=600)]


@dataclass(frozen=True)
class Speech:
    """A spoken word, which is audible from `onset`."""

    word: Word
    onset: Seconds = 0.0


@dataclass(frozen=True)
class Picture:
    """A picture in the trial's frame. Without a `duration` it stays to the end."""

    name: str
    onset: Seconds = 0.0
    duration: Seconds | None = None


# Whatever is seen has an `onset` and a `duration`, and each player knows how to draw it.
Visible = Picture
Element = Speech | Visible
