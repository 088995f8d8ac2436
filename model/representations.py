"""What the learner sees (Hoppe et al. 2022, "Cue and outcome representations").

Each function takes events and yields events, one at a time, so they chain and they stream.
"""

from collections import deque
from collections.abc import Iterator

from .errors import InputError
from .events import BACKGROUND, Event, Events, Features, as_events, dimension, features, one_by_one


class ConfiguralCue(str):
    """The name that `configural` gives to a compound, as opposed to a name with `&` in it."""


def background(events: Events) -> Iterator[Event]:
    """Add a cue that is always present. It does the work of a regression's intercept."""
    for event in as_events(events):
        yield event._replace(cues=features([*event.cues, BACKGROUND]))


def configural(events: Events, elements: bool = True) -> Iterator[Event]:
    """Give each compound of two or more cues a cue of its own: `light&tone`.

    With `elements` the parts stay beside it (Rescorla 1973); without, it replaces them, and
    unlike in the learner `pearce`, nothing generalises. The background is no part of a compound.
    """
    for event in as_events(events):
        parts = sorted(set(event.cues) - {BACKGROUND})
        if len(parts) > 1:
            kept = [cue for cue in event.cues if elements or cue == BACKGROUND]
            event = event._replace(cues=(*kept, ConfiguralCue("&".join(parts))))
        yield event


def ignore(events: Events, names: Features) -> Iterator[Event]:
    """Drop features, or whole dimensions, from both cues and outcomes."""
    unwanted = set(features(names))

    def kept(side: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in side if unwanted.isdisjoint((name, dimension(name))))

    for cues, outcomes, frequency in as_events(events):
        yield Event(kept(cues), kept(outcomes), frequency)


def swap(events: Events) -> Iterator[Event]:
    """Let the outcomes come first. A background cue stays a cue."""
    for cues, outcomes, frequency in as_events(events):
        constant = (BACKGROUND,) if BACKGROUND in cues else ()
        yield Event(outcomes + constant, tuple(c for c in cues if c != BACKGROUND), frequency)


def ngrams(events: Events, n: int = 3) -> Iterator[Event]:
    """Replace each cue by its letter n-grams, with `#` at the edges: `#ca`, `cat`, `at#`.

    Spaces also become `#`, so the n-grams of a phrase span its words. They come in reading order.
    """
    _check_length("n", n)
    for event in as_events(events):
        grams = [gram for cue in event.cues for gram in letter_ngrams(cue, n)]
        yield event._replace(cues=features(grams))


def letter_ngrams(text: str, n: int = 3) -> list[str]:
    """The n-grams of one text, repeats included. A text that is too short is its own n-gram."""
    if text == BACKGROUND:
        return [text]
    marked = f"#{'#'.join(text.split())}#"
    return [marked[start : start + n] for start in range(max(1, len(marked) - n + 1))]


def shift_register(events: Events, length: int = 1) -> Iterator[Event]:
    """Add the outcomes of the last `length` events as cues (Gureckis and Love 2010).

    The outcome `a`, two events ago, becomes the cue `lag2=a`.
    """
    _check_length("length", length)
    recent: deque[tuple[str, ...]] = deque(maxlen=length)
    for event in one_by_one(events):
        remembered = [f"lag{lag}={name}" for lag, past in enumerate(recent, 1) for name in past]
        yield event._replace(cues=(*event.cues, *remembered))
        recent.appendleft(event.outcomes)


def moving_window(events: Events, width: int) -> Iterator[Event]:
    """Give each event of a stream the cues of the last `width` events (Baayen et al. 2016)."""
    _check_length("width", width)
    recent: deque[tuple[str, ...]] = deque(maxlen=width)
    for event in one_by_one(events):
        recent.append(event.cues)
        yield event._replace(cues=features(cue for cues in recent for cue in cues))


def _check_length(name: str, value: int) -> None:
    if value < 1:
        raise InputError(f"{name} must be at least 1, not {value}.")
