"""Learning events: which cues were present, and which outcomes followed."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any, NamedTuple

from .errors import InputError

BACKGROUND = "(background)"
NOTHING = "(nothing)"  # The option "no outcome will follow".
MOST_FREQUENT = 10**12
MOST_SHUFFLED = 10**7

JOIN = re.compile(r"(?<=.)\+(?=\s*[^+\s])")

Features = str | Iterable[str]
Events = Iterable[Sequence[Any]]


class Event(NamedTuple):
    """Cues, the outcomes that followed them, and how many times in a row that happened."""

    cues: tuple[str, ...]
    outcomes: tuple[str, ...]
    frequency: int = 1


def features(cell: Features) -> tuple[str, ...]:
    """The distinct names in `"tone+light"` or `["tone", "light"]`, in order.

    A feature is present or absent, so a repeated name counts once. Empty names are dropped.
    A `+` that joins nothing is part of a name: `"CS++tone"` is `CS+` and `tone`.
    """
    names = map(str.strip, JOIN.split(cell.strip())) if isinstance(cell, str) else cell
    return tuple(name for name in dict.fromkeys(names) if name != "")


def split_options(cell: str) -> list[str]:
    """The options in `"a+b|c"`."""
    return cell.split("|") if cell else []


def dimension(feature: str) -> str:
    """`tone` for `tone=falling`. A plain name is its own dimension."""
    return feature.partition("=")[0]


def as_events(events: Events) -> Iterator[Event]:
    """Check each `(cues, outcomes)` or `(cues, outcomes, frequency)`, and yield it as an Event."""
    if isinstance(events, str) or not isinstance(events, Iterable) or hasattr(events, "columns"):
        raise InputError("Events are (cues, outcomes) pairs. For a file or table, use read_events.")
    for number, event in enumerate(events, 1):
        try:
            fields: Any = () if isinstance(event, str) else event
            cues, outcomes, frequency = Event(*fields)
            cues, outcomes = features(cues), features(outcomes)
            "".join(cues + outcomes)  # Fails unless every name is text.
        except TypeError:
            raise InputError(
                f"Event {number} must be (cues, outcomes) or (cues, outcomes, frequency), "
                f"with names as text, not {event!r:.80}."
            ) from None
        if not (isinstance(frequency, int | Integral) and 0 <= int(frequency) <= MOST_FREQUENT):
            raise InputError(
                f"Event {number}: the frequency must be a whole number from 0 to "
                f"{MOST_FREQUENT:,}, not {frequency!r}."
            )
        yield Event(cues, outcomes, int(frequency))


def one_by_one(events: Events) -> Iterator[Event]:
    """Each event as many times as its frequency says."""
    for cues, outcomes, frequency in as_events(events):
        for _ in range(frequency):
            yield Event(cues, outcomes)


def shuffled(events: Events, seed: int = 0) -> list[Event]:
    """Each event as many times as its frequency says, all in one random order."""
    trials: list[Event] = []
    for event in as_events(events):
        if len(trials) + event.frequency > MOST_SHUFFLED:
            raise InputError(f"At most {MOST_SHUFFLED:,} trials can be shuffled.")
        trials += [event._replace(frequency=1)] * event.frequency
    random.Random(seed).shuffle(trials)
    return trials
