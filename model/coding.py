"""Trials as one learner sees them, turned into the numbers that the replay loop takes."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .events import BACKGROUND, NOTHING, Event, features, split_options
from .learner import Learner
from .lists import Lists, as_lists, taken
from .replay_loop import Coded, Own, Probes

Probe = tuple[int, int, int]


class Kind(NamedTuple):
    """All that a row tells a learner of outcomes."""

    cues: str
    outcomes: str
    options: str
    learn: Any
    size: float
    rated: str  # the outcome that is rated, if any


class Coding:
    """A number for each cue, outcome and pattern of cues. Each kind of row is parsed once.

    Attributes
    ----------
    learned_cues
        The cues that are learned about. One that is only ever tested comes later in `cues`.
    lessons
        For each kind, the cues that are learned about.
    support
        The probes that add up to each option's support.
    """

    def __init__(
        self, kinds: Sequence[Kind], of_row: np.ndarray, edges: np.ndarray, learner: Learner
    ) -> None:
        self.learner, self.by_reward = learner, learner.theory.learns_from == "rewards"
        offers = [split_options(kind.options or kind.rated) for kind in kinds]
        lessons = self._lessons(kinds)
        self.cues = _numbered(event.cues for event in lessons)
        self.learned_cues = list(self.cues)
        rewarded = [[_whole(option) for option in offer] for offer in offers if self.by_reward]
        self.outcomes = _numbered(rewarded or (event.outcomes for event in lessons))
        self._patterns: dict[frozenset[str], tuple[int, list[str]]] = {}
        for cues in sorted({event.cues for event in lessons if event.cues}, key=sorted):
            self.pattern(cues)
        taught = np.array([self.pattern(e.cues) if e.cues else -1 for e in lessons], np.int64)
        self.lessons = as_lists([[self.cues[cue] for cue in event.cues] for event in lessons])

        probes = self._support_probes(kinds, offers)
        present = [[self.outcomes[name] for name in event.outcomes] for event in lessons]
        offered = [[self.outcomes[name] for name in names] for names in rewarded] or [
            self._on_offer(kind, occurring) for kind, occurring in zip(kinds, present, strict=True)
        ]
        for own, lesson in zip(probes, taught.tolist(), strict=True):
            # Each pattern is then predicted once, and the last prediction serves for learning too.
            own.sort(key=lambda probe, lesson=lesson: (probe[0] == lesson, probe[0]))
        self.support = Probes(_as_probe_lists(probes), np.arange(len(kinds)))
        sizes = np.array([kind.size for kind in kinds], float)
        background = self.cues.get(BACKGROUND, -1)
        self._coded = Coded(
            *(edges, of_row, taught, as_lists(present), sizes, as_lists(offered)),
            *(0, len(self.outcomes) + 1, background),
        )
        people = np.arange(len(edges) - 1).repeat(np.diff(edges))
        met, self._times = np.unique(people * len(kinds) + of_row, return_counts=True)
        self._person, self._kind = np.divmod(met, max(len(kinds), 1))

    def _lessons(self, kinds: Sequence[Kind]) -> list[Event]:
        """A learner of rewards has a lesson wherever it has a choice, even one without feedback."""
        seen = self.learner.sees(
            (
                kind.cues,
                [] if self.by_reward else [o for o in features(kind.outcomes) if o != NOTHING],
            )
            for kind in kinds
        )
        return [
            event if (kind.options if self.by_reward else kind.learn) else Event((), ())
            for event, kind in zip(seen, kinds, strict=True)
        ]

    def _on_offer(self, kind: Kind, occurring: list[int]) -> list[int]:
        """The outcomes offered or occurring. A spare number stands for any that never occurs."""
        if not kind.options or self.learner.absent == "all":
            return []
        names = chain(*map(features, split_options(kind.options)))
        return sorted({*occurring, *(self.outcomes.get(n, len(self.outcomes)) for n in names)})

    def _support_probes(self, kinds: Sequence[Kind], offers: list[list[str]]) -> list[list[Probe]]:
        pairs = [[(k.cues, option) for option in o] for k, o in zip(kinds, offers, strict=True)]
        probed = {pair: self._supporting(*pair) for pair in dict.fromkeys(chain(*pairs))}
        return [[(*p, k) for k, pair in enumerate(own) for p in probed[pair]] for own in pairs]

    def _supporting(self, cues: str, option: str) -> list[tuple[int, int]]:
        """An option's support is its activation by the cues, plus theirs by the option.

        Only the direction that was trained adds anything.
        """
        if self.by_reward:
            return [(self.shown(cues), self.outcomes[_whole(option)])]
        return [
            (self.pattern(event.cues), self.outcomes[outcome])
            for event in self.learner.sees([(cues, option), (option, cues)])
            for outcome in event.outcomes
            if event.cues and outcome in self.outcomes and option != NOTHING
        ]

    def pattern(self, cues: Sequence[str]) -> int:
        """The number of this set of cues."""
        for cue in cues:
            self.cues.setdefault(cue, len(self.cues))
        return self._patterns.setdefault(frozenset(cues), (len(self._patterns), list(cues)))[0]

    def shown(self, cues: str) -> int:
        """The number of the pattern that the learner makes of `"a+b"`."""
        [event] = self.learner.sees([((), cues) if self.learner.swap else (cues, ())])
        return self.pattern(event.cues)

    def members(self) -> list[list[str]]:
        """The cues of each pattern."""
        return [cues for _, cues in self._patterns.values()]

    def everywhere(self, probes: Iterable[Probe]) -> Probes:
        """The same probes on every row."""
        return Probes(_as_probe_lists([sorted(probes)]), np.zeros_like(self.support.of_kind))

    def for_loop(self, probes: Probes) -> tuple[Coded, Own]:
        """The trials, and what each participant meets in them and in the `probes`."""
        coded = self._coded._replace(patterns=len(self._patterns))
        people = len(coded.edges) - 1
        # A participant and one of their cues, outcomes, patterns or lists are held as one key.
        base = max(len(self.cues), coded.outcomes, coded.patterns, len(coded.taught), 1)

        def keys_of(lists: Lists, owners: np.ndarray, which: np.ndarray) -> np.ndarray:
            found, places = taken(lists, which)
            return owners[places] * base + found.items

        def by_person(keys: np.ndarray) -> Lists:
            edges = np.searchsorted(keys // base, np.arange(people + 1))
            return Lists((keys % base).astype(np.uint32), edges)

        person, kind = self._person, self._kind
        known = coded.offered if self.by_reward else coded.present
        outcomes = np.unique(keys_of(known, person, kind))
        taught = np.unique((person * base + coded.taught[kind])[coded.taught[kind] >= 0])
        asker, which = np.divmod(np.unique(person * base + probes.of_kind[kind]), base)
        (asked, _), places = taken(probes.lists, which)
        asker = asker[places] * base
        answerable = (asked[:, 1] < 0) | np.isin(asker + asked[:, 1], outcomes)
        patterns = np.append(taught, np.setdiff1d((asker + asked[:, 0])[answerable], taught))
        patterns = patterns[np.argsort(patterns // base, kind="stable")]

        every_pattern = as_lists([[self.cues[cue] for cue in cues] for cues in self.members()])
        members, places = taken(every_pattern, patterns % base)
        owners = (patterns // base)[places]
        cues, numbers = np.unique(owners * base + members.items, return_inverse=True)
        own_cues = by_person(cues)
        members = members._replace(items=(numbers - own_cues.edges[owners]).astype(np.uint32))
        shown = np.searchsorted(cues, keys_of(self.lessons, person, kind))
        times = self._times.repeat(np.diff(self.lessons.edges)[kind])
        showings = np.bincount(shown, times, len(cues)).astype(np.int64)
        counts = np.diff(by_person(taught).edges)
        return coded, Own(
            own_cues, showings, by_person(outcomes), by_person(patterns), counts, members
        )


def _whole(option: str) -> str:
    """To a learner of rewards, an option is one thing, however many features it has."""
    return "+".join(sorted(features(option)))


def _numbered(names: Iterable[Iterable[str]]) -> dict[str, int]:
    return {name: number for number, name in enumerate(sorted(set(chain(*names))))}


def _as_probe_lists(lists: Sequence[Sequence[Probe]]) -> Lists:
    items, edges = as_lists(lists, np.int32)
    return Lists(items.reshape(-1, 3), edges)
