"""Events as numbers, kept on disk, so that a corpus of any length takes constant memory."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, count, islice
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple, Self

import numpy as np

from ..errors import InputError
from ..events import BACKGROUND, Event, Events, as_events, features
from ..representations import ConfiguralCue

# Each batch takes the whole weight matrix through the cache, so batches are long.
NAMES_IN_BATCH = 4_000_000
EVENTS_IN_PIECE = 5000
LONGEST_NAME = 1000

Track = Callable[[Iterable[Any], str, int | None], Iterable[Any]]
Columns = tuple[Sequence[str], Sequence[str], Sequence[int]]


def untracked(items: Iterable[Any], label: str, total: int | None) -> Iterable[Any]:
    """Show no progress."""
    return items


@dataclass(frozen=True)
class JoinedEvents:
    """Events as pyndl and ndl write them, with names joined by `_`.

    `pieces()` yields the cues, outcomes and frequencies of some rows at a time. Learning splits
    these in bulk; anything else can iterate over the events, as often as it likes. `size` is that
    of their file in bytes, if they are streamed from one.
    """

    source: str
    pieces: Callable[[], Iterable[Columns]]
    size: int = 0

    def __iter__(self) -> Iterator[Event]:
        for columns in self.pieces():
            for cues, outcomes, frequency in zip(*columns, strict=True):
                yield Event(features(cues.split("_")), features(outcomes.split("_")), frequency)


class Batch(NamedTuple):
    """Consecutive events. Event t has the cues `cues[cue_bounds[t]:cue_bounds[t + 1]]`."""

    cues: np.ndarray
    cue_bounds: np.ndarray
    outcomes: np.ndarray
    outcome_bounds: np.ndarray
    frequencies: np.ndarray


class Corpus:
    """Reads `events` once, so that their size is known before any learning. Use it in `with`.

    Names are numbered in order of appearance, after those given as `cues` and `outcomes`.
    """

    def __init__(
        self,
        events: Events,
        background: bool = False,
        cues: Sequence[str] = (),
        outcomes: Sequence[str] = (),
        track: Track = untracked,
    ) -> None:
        cue_numbers, outcome_numbers = _numbering(cues), _numbering(outcomes)
        constant = [cue_numbers[BACKGROUND]] if background else []
        configural: dict[str, str] = {}
        self._pieces = self.trials = self.most_cues = 0
        with ExitStack() as on_failure:
            self._file = on_failure.enter_context(SpooledTemporaryFile(8 * NAMES_IN_BATCH))
            for cue_names, outcome_names, frequencies in track(_pieces(events), "Reading", None):
                if cues:  # Earlier weights' names no longer say which cues are configural.
                    configural |= {n: n for n in cue_names.names if isinstance(n, ConfiguralCue)}
                piece = (
                    *_encode(cue_names, cue_numbers, constant),
                    *_encode(outcome_names, outcome_numbers, []),
                    np.array(frequencies, np.int64),
                )
                pickle.dump(piece, self._file, pickle.HIGHEST_PROTOCOL)
                self._pieces += 1
                self.trials += sum(frequencies)
                self.most_cues = max(self.most_cues, int(piece[1].max()))
            self.cues = [configural.get(cue, cue) for cue in cue_numbers][1:]
            self.outcomes = list(outcome_numbers)[1:]
            self._check(events.source if isinstance(events, JoinedEvents) else "events")
            on_failure.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def _check(self, source: str) -> None:
        if not self.trials:
            raise InputError(f"{source}: there are no events to learn from.")
        for side, names in {"cue": self.cues, "outcome": self.outcomes}.items():
            if not names:
                raise InputError(f"{source}: no event has any {side}.")
            if len(name := max(names, key=len)) > LONGEST_NAME:
                raise InputError(
                    f"{source}: the {side} {name[:40]!r}... is over {LONGEST_NAME:,} characters."
                )

    def batches(self) -> Iterator[Batch]:
        """The events again, in order."""
        self._file.seek(0)
        pieces, size = [], 0
        for number in range(1, self._pieces + 1):
            pieces.append(pickle.load(self._file))
            size += sum(map(len, pieces[-1]))
            if size >= NAMES_IN_BATCH or number == self._pieces:
                cues, per_cues, outcomes, per_outcomes, frequencies = map(
                    np.concatenate, zip(*pieces, strict=True)
                )
                pieces, size = [], 0
                yield Batch(cues, _bounds(per_cues), outcomes, _bounds(per_outcomes), frequencies)


class Names(NamedTuple):
    """The names of many events are `names[indices]`, and `lengths` says how many each has."""

    names: list[str]
    indices: np.ndarray | slice
    lengths: np.ndarray


def _pieces(events: Events) -> Iterator[tuple[Names, Names, Sequence[int]]]:
    if isinstance(events, JoinedEvents):
        for cues, outcomes, frequencies in events.pieces():
            if frequencies:
                yield _split(cues), _split(outcomes), frequencies
    else:
        stream = as_events(events)
        while some := list(islice(stream, EVENTS_IN_PIECE)):
            cues, outcomes, frequencies = zip(*some, strict=True)
            yield _flatten(cues), _flatten(outcomes), frequencies


def _split(cells: Sequence[str]) -> Names:
    if sum(map(len, cells)) < 100_000:  # Too little to repay the import of Arrow.
        return _flatten([cell.split("_") for cell in cells])
    import pyarrow as pa
    import pyarrow.compute as pc

    encoded = list(map(str.encode, cells))  # By way of buffers, as pa.array imports pandas.
    parts = _bounds(np.fromiter(map(len, encoded), np.int64)), b"".join(encoded)
    column = pa.Array.from_buffers(pa.large_string(), len(cells), [None, *map(pa.py_buffer, parts)])
    split = pc.call_function("split_pattern", [column], pc.SplitPatternOptions("_"))
    coded, lengths = split.flatten().dictionary_encode(), np.from_dlpack(split.value_lengths())
    return Names(coded.dictionary.to_pylist(), np.from_dlpack(coded.indices), lengths)


def _flatten(cells: Sequence[Sequence[str]]) -> Names:
    lengths = np.fromiter(map(len, cells), np.int64)
    return Names(list(chain.from_iterable(cells)), slice(None), lengths)


def _numbering(names: Sequence[str]) -> dict[str, int]:
    """Gives each new name the next number. The empty name, which is no name, has -1."""
    known = {name: number for number, name in enumerate(dict.fromkeys(["", *names]), -1)}
    return defaultdict(count(len(known) - 1).__next__, known)


def _encode(
    side: Names, numbers: dict[str, int], constant: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct numbers of each event's names and of `constant`, and how many each has."""
    names, indices, lengths = side
    found = np.fromiter(map(numbers.__getitem__, names), np.int64, len(names))[indices]
    events = np.arange(len(lengths)) << 32
    keys = (events.repeat(lengths) + found)[found >= 0]
    keys = np.sort(np.concatenate([keys, *(events + number for number in constant)]))
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return keys.astype(np.uint32), np.bincount(keys >> 32, minlength=len(lengths))


def _bounds(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], lengths.cumsum()])
