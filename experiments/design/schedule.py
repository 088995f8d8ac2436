"""What a paradigm hands to a visit and to simulation: a list of trials."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from ...model.settings import Settings
from ...stimuli.words import Word
from .elements import Element, Picture, Seconds, Speech

Cell = str | int | float | None


class ParadigmSettings(Settings):
    """The base of a paradigm's settings. `instructions` holds the text shown before each phase."""

    instructions: dict[str, str] = {}


@dataclass(frozen=True, slots=True)
class Option:
    """Something to click: a picture at `scale`, or a blank key that lights up as `word` plays."""

    features: str
    picture: str | None = None
    scale: Annotated[float, Field(ge=0.02, le=1)] = 1.0
    word: Word | None = None


def _calling_line() -> tuple[str, int]:
    frame = sys._getframe(2)
    return frame.f_code.co_filename, frame.f_lineno


@dataclass(slots=True)
class Trial:
    """One trial: what the model sees, then timed elements, a response, and what follows it.

    Times are in seconds from the start of the trial. `word` and `picture`, with their times, are
    short for a `Speech` and a `Picture` among the `elements`.

    `options` stand left to right and appear at `options_onset`; those with words are then spoken
    in turn, `option_interval` apart, and can be clicked once the last has begun. A trial without
    options waits for a click on the frame, from the onset of its last element. No click cuts a
    word or a timed picture short.

    `feedback` marks the answer as right or wrong. `night` is a wish to the theme. `columns` go
    into the log. `made_at` is the script's file and line, for messages.
    """

    phase: str
    cues: str = ""
    outcomes: str = ""
    learn: bool = True
    target: str = ""
    word: Word | None = None
    word_onset: Seconds = 0.0
    picture: str | None = None
    picture_onset: Seconds = 0.0
    picture_duration: Seconds | None = None
    options: tuple[Option, ...] = ()
    options_onset: Seconds = 0.0
    option_interval: Seconds = 0.9
    feedback: bool = False
    night: bool = False
    pause: Seconds = 1.0
    columns: dict[str, Cell] = field(default_factory=dict)
    elements: tuple[Element, ...] = ()
    made_at: Annotated[tuple[str, int], Field(exclude=True)] = field(
        default_factory=_calling_line, compare=False, repr=False
    )

    def timeline(self) -> list[Element]:
        """All the elements in the order of their onsets, however they were written."""
        elements = list(self.elements)
        if self.word:
            elements.append(Speech(self.word, self.word_onset))
        if self.picture:
            elements.append(Picture(self.picture, self.picture_onset, self.picture_duration))
        return sorted(elements, key=lambda element: element.onset)

    def spoken_options(self) -> dict[int, Speech]:
        """The word of each option that has one, by the option's index."""
        words = [(i, option.word) for i, option in enumerate(self.options) if option.word]
        return {
            i: Speech(word, self.options_onset + turn * self.option_interval)
            for turn, (i, word) in enumerate(words)
        }

    def spoken(self) -> list[Speech]:
        """Every word of the trial and its options, in the order heard."""
        own = [element for element in self.timeline() if isinstance(element, Speech)]
        return sorted([*own, *self.spoken_options().values()], key=lambda speech: speech.onset)

    def row(self) -> dict[str, Cell]:
        """The trial's cells in the trial table, less participant, trial number and response."""
        return {
            "phase": self.phase,
            "cues": self.cues,
            "outcomes": self.outcomes,
            "learn": int(self.learn),
            "options": "|".join([option.features for option in self.options]),
            "target": self.target or self.outcomes,
            **self.columns,
        }


def stimuli_of(trials: Iterable[Trial]) -> tuple[set[Word], set[str]]:
    """The words and the pictures that `trials` need."""
    words, pictures = set[Word](), set[str]()
    for trial in trials:
        words.update(speech.word for speech in trial.spoken())
        pictures.update(e.name for e in trial.timeline() if isinstance(e, Picture))
        pictures.update(option.picture for option in trial.options if option.picture)
    return words, pictures
