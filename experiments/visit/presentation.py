"""A trial as a player gets it: what is seen and heard when, the response, and what follows."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from ...model.events import features
from ...stimuli.words import Word
from ..design.elements import Picture, Speech, Visible
from ..design.schedule import Trial
from .layout import Box, frame_and_options, within


@dataclass(frozen=True)
class Card:
    """A white ground."""


@dataclass(frozen=True)
class Key:
    """A blank key."""

    lit: bool


@dataclass(frozen=True)
class Verdict:
    """The mark on a right or a wrong option."""

    right: bool


Drawing = Visible | Card | Key | Verdict
View = list[tuple[Drawing, Box]]  # From back to front.


@dataclass(frozen=True)
class Presentation:
    """One trial, laid out. Times are in seconds from its start.

    Attributes
    ----------
    views, words
        Each moment at which the screen changes, with all that it then shows; and what is heard.
    picture_onset, options_onset, words_end
        When the first visible element and the options appear, if any, and the last word ends.
    targets, opens
        Where a click counts, by the option's index or None for the frame, and from when.
    right, feedback
        The right option, and the view that follows each response if there is feedback. Once that
        and the words are over, the screen is blank for the trial's `pause`.
    robot_choice
        The option to click, if the robot is answering. For the frame it is negative.
    """

    trial: Trial
    views: dict[float, View]
    words: list[Speech]
    picture_onset: float | None
    options_onset: float | None
    words_end: float
    targets: dict[int | None, Box]
    opens: float
    right: int | None
    feedback: dict[int | None, View]
    robot_choice: int | None = None


def lay_out(trial: Trial, lengths: Mapping[Word, float]) -> Presentation:
    """The presentation of `trial`, given how long each word is."""
    timeline, words, spoken_options = trial.timeline(), trial.spoken(), trial.spoken_options()
    visible = [element for element in timeline if not isinstance(element, Speech)]
    frame, boxes = frame_and_options(trial, bool(visible))
    spans = [*_in_frame(visible, frame, always=not boxes), *_options(trial, boxes, lengths)]
    moments = sorted({time for on, off, *_ in spans for time in (on, off)} - {math.inf})
    views = {t: [(what, box) for on, off, what, box in spans if on <= t < off] for t in moments}

    target = set(features(trial.target or trial.outcomes))
    offered = [set(features(option.features)) for option in trial.options]
    right = offered.index(target) if target in offered else None
    feedback: dict[int | None, View] = {}
    for chosen in range(len(boxes) if trial.feedback else 0):
        # Of two options, a wrong one implies the right one; of more, that is marked as well.
        marked = {chosen} if len(boxes) <= 2 or right is None else {chosen, right}
        feedback[chosen] = views[moments[-1]] + [(Verdict(i == right), boxes[i]) for i in marked]

    awaited = spoken_options.values() if boxes else timeline
    return Presentation(
        trial=trial,
        views=views,
        words=words,
        picture_onset=visible[0].onset if visible else None,
        options_onset=trial.options_onset if boxes else None,
        words_end=max((speech.onset + lengths[speech.word] for speech in words), default=0),
        targets={**dict(enumerate(boxes))} or {None: frame},
        opens=max(
            (element.onset for element in awaited), default=trial.options_onset * bool(boxes)
        ),
        right=right,
        feedback=feedback,
    )


_Spans = Iterator[tuple[float, float, Drawing, Box]]  # From when, until when, what and where.


def _in_frame(visible: list[Visible], frame: Box, always: bool) -> _Spans:
    """An element stays for its duration, or until the next one takes the frame."""
    if always:
        yield 0.0, math.inf, Card(), frame
    for index, element in enumerate(visible):
        later = [other.onset for other in visible[index + 1 :]]
        on, off = element.onset, min([element.onset + (element.duration or math.inf), *later])
        if not always:
            yield on, off, Card(), frame
        yield on, off, replace(element, onset=0.0, duration=None), within(frame)


def _options(trial: Trial, boxes: list[Box], lengths: Mapping[Word, float]) -> _Spans:
    """An option is lit while its word plays, until the next one's begins."""
    spoken, onset = trial.spoken_options(), trial.options_onset
    for index, (option, box) in enumerate(zip(trial.options, boxes, strict=True)):
        on = off = math.inf
        if speech := spoken.get(index):
            later = [other.onset for i, other in spoken.items() if i > index]
            on, off = speech.onset, min([speech.onset + lengths[speech.word], *later])
        unlit = Card() if option.picture else Key(lit=False)
        yield onset, on, unlit, box
        yield on, off, Key(lit=True), box
        yield off, math.inf, unlit, box
        if option.picture:
            yield onset, math.inf, Picture(option.picture), within(box, option.scale)
