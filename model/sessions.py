"""Replay: each participant starts afresh, and meets their own trials in their order."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .choice import RESPONSES, choose
from .compiling import compiled_with
from .errors import InputError
from .events import Event, dimension, features
from .learner import Learner
from .parameters import LIMIT, Values, with_defaults
from .replay_loop import Coded, Lists, replay_all
from .salience import SALIENCE, names_for, saliences
from .theory import Task, diverges, largest

# The most numbers in any one array of a replay: 400 MB.
MOST_NUMBERS = 50_000_000


class Divergence(InputError):
    """Learning ran away at these values of the parameters."""


def choice_probabilities(
    cues: Iterable[str],
    outcomes: Iterable[str],
    options: Iterable[str],
    learn: Iterable[Any],
    starts: ArrayLike = (0,),
    learner: str | Learner = "rescorla-wagner",
    **values: ArrayLike,
) -> np.ndarray:
    """The probability of each option on each trial, before the learner learns from that trial.

    Parameters
    ----------
    cues, outcomes, options, learn
        The columns of a trial table, with each participant's rows together and in order.
    starts
        The index of each participant's first row.
    learner
        A learner's name, or a `Learner`.
    **values
        Parameters such as `rate`, `exponent` and `lapse`: one number, or one per participant.

    Returns
    -------
    numpy.ndarray
        A row for each trial and a column for each option, with 0 beyond a trial's options.
    """
    if isinstance(learner, str):
        learner = Learner.checked({"learner": learner}, "replay")
    sessions = Sessions(cues, outcomes, options, learn, starts, learner)
    return sessions.probabilities(sessions.checked(values))


class Sessions:
    """Participants' trials as one learner sees them, coded as numbers so that replay is fast.

    Rows that are alike are of one *kind*, and each kind is parsed once.
    """

    def __init__(
        self,
        cues: Iterable[str],
        outcomes: Iterable[str],
        options: Iterable[str],
        learn: Iterable[Any],
        starts: ArrayLike,
        learner: Learner,
    ) -> None:
        kinds: dict[tuple[str, str, str, Any], int] = {}
        rows = zip(cues, outcomes, options, learn, strict=True)
        self.learner, self.parameters = learner, learner.parameters
        self.kinds = np.array([kinds.setdefault(row, len(kinds)) for row in rows], np.int32)
        self.edges = np.append(starts, len(self.kinds)).astype(np.int64)
        self.participants = len(self.edges) - 1
        if self.edges[0] != 0 or (np.diff(self.edges) < 0).any():
            raise InputError("starts must rise from 0, and stay within the trials.")

        names = {name for kind in kinds for name in features(kind[0]) + features(kind[1])}
        self.notes = [
            f"No feature or dimension is called {name}, so ignoring it changed nothing."
            for name in sorted(set(learner.ignore) - names - set(map(dimension, names)))
        ]
        seen = learner.sees((cues, outcomes) for cues, outcomes, _, _ in kinds)
        lessons = [e if kind[3] else Event((), ()) for e, kind in zip(seen, kinds, strict=True)]
        self.cue_rows = _numbered(event.cues for event in lessons)
        self.outcome_columns = _numbered(event.outcomes for event in lessons)
        self.learned_cues = list(self.cue_rows)
        _limit("cues by outcomes", len(self.cue_rows), len(self.outcome_columns))
        _limit("different trials by outcomes", len(kinds), len(self.outcome_columns))
        present = np.zeros((len(kinds), len(self.outcome_columns)))
        for kind, event in enumerate(lessons):
            present[kind, [self.outcome_columns[name] for name in event.outcomes]] = 1.0

        offers = [(cues, split_options(options)) for cues, _, options, _ in kinds]
        self.option_counts = np.array([len(options) for _, options in offers], np.int32)
        self.width = int(self.option_counts.max(initial=0))
        _limit("trials by options", len(self.kinds), self.width)
        # The first patterns are single cues, numbered as the cues are, whose weights can be read.
        self._patterns: dict[tuple[str, ...], int] = {(c,): n for c, n in self.cue_rows.items()}
        taught = [self._pattern(event.cues) if event.cues else -1 for event in lessons]
        self._lessons = _as_lists([[self.cue_rows[cue] for cue in e.cues] for e in lessons])
        self._probes = self._support_probes(offers, taught)
        patterns = _as_lists([[self.cue_rows[cue] for cue in cues] for cues in self._patterns])
        self._coded = Coded(self.kinds, patterns, np.array(taught, np.int64), present)
        self._showings = self._most_showings()
        self._check_state()

    def _pattern(self, cues: tuple[str, ...]) -> int:
        """A number for these cues. One that is only ever tested gets its row here."""
        for cue in cues:
            self.cue_rows.setdefault(cue, len(self.cue_rows))
        return self._patterns.setdefault(cues, len(self._patterns))

    def _support_probes(self, offers: list[tuple[str, list[str]]], taught: list[int]) -> Lists:
        """An option's support is its activation by the cues, plus theirs by the option.

        Only the direction that was trained adds anything.
        """
        probed = {
            (cues, option): [
                (self._pattern(event.cues), self.outcome_columns[outcome])
                for event in self.learner.sees([(cues, option), (option, cues)])
                for outcome in event.outcomes
                if event.cues and outcome in self.outcome_columns
            ]
            for cues, option in dict.fromkeys((c, o) for c, options in offers for o in options)
        }
        probes = []
        for (cues, options), lesson in zip(offers, taught, strict=True):
            own = [
                (*probe, k) for k, option in enumerate(options) for probe in probed[cues, option]
            ]
            # Each pattern is then predicted once, and the last prediction serves for learning too.
            probes.append(sorted(own, key=lambda probe: (probe[0] == lesson, probe[0])))
        return _as_probes(probes)

    def _most_showings(self) -> np.ndarray:
        cues, edges = self._lessons
        showings = np.zeros(len(self.cue_rows), np.int64)
        for first, last in pairwise(self.edges):
            times = np.bincount(self.kinds[first:last], minlength=len(edges) - 1)
            own = np.bincount(cues, times.repeat(np.diff(edges)), len(showings))
            showings = np.maximum(showings, own.astype(np.int64))
        return showings

    def _check_state(self) -> None:
        """Refuse a state that is too large. Zeros take no memory until they are used."""
        p = SimpleNamespace(**with_defaults(self.parameters, {}))
        try:
            state = self.learner.theory.start(self._task({}), p)
        except MemoryError:
            state = np.broadcast_to(0, (1, MOST_NUMBERS + 1))
        for part in state if isinstance(state, tuple) else [state]:
            _limit(f"the state of {self.learner.learner}", np.size(part))

    def _task(self, values: Values) -> Task:
        shape = len(self.cue_rows), len(self.outcome_columns)
        return Task(*shape, self._showings, self._salience(values))

    def _salience(self, values: Values) -> np.ndarray:
        given = {n.removeprefix(SALIENCE): v for n, v in values.items() if n.startswith(SALIENCE)}
        return saliences(self.cue_rows, given)

    @property
    def people(self) -> np.ndarray:
        """The number of each row's participant."""
        return np.repeat(np.arange(self.participants), np.diff(self.edges))

    def cues_scaled_by(self, salience: str) -> set[str]:
        """The cues that are learned from and take the parameter `salience_<dimension or cue>`."""
        name = salience.removeprefix(SALIENCE)
        return {cue for cue in self.learned_cues if name in names_for(cue)}

    def has(self, name: str) -> bool:
        """False only for the salience of something that these trials do not teach."""
        return not name.startswith(SALIENCE) or bool(self.cues_scaled_by(name))

    def checked(self, values: Mapping[str, Any]) -> Values:
        """`values` as numbers, if the learner has such parameters and the trials such cues."""
        for name in values:
            if not self.has(name):
                cue = name.removeprefix(SALIENCE)
                raise InputError(f"{name}: no cue or dimension called {cue} is learned from.")
        return self.learner.checked_values(values, self.participants)

    def fastest_rate(self, values: Values) -> float:
        """The highest rate, up to 1, at which learning cannot diverge on these trials.

        A trial multiplies its own error by `1 - rate * load`. That must stay above -1; here it
        stays above -0.9.
        """
        loads = self.learner.theory.loads(self._salience(values), *self._lessons)
        return 1.9 / float(loads.max(initial=1.9))

    def support(self, values: Values, rows: np.ndarray | None = None) -> np.ndarray:
        """Each option's support on `rows` (default: all), and NaN beyond a row's options."""
        rows = np.arange(len(self.kinds)) if rows is None else rows
        sums = self._replay(values, self._probes, self.width, rows)
        if self.width and (self.option_counts < self.width).any():
            sums[np.arange(self.width)[:, None] >= self.option_counts[self.kinds[rows]]] = np.nan
        return sums.T

    def probabilities(self, values: Values) -> np.ndarray:
        """Each option's probability on each row, and 0 beyond a row's options."""
        filled, response = with_defaults(self.parameters, values), self.learner.response
        by_row = {
            p.name: np.full(self.participants, filled[p.name]).repeat(np.diff(self.edges))
            for p in RESPONSES[response]
        }
        return choose(self.support(values), response, **by_row)

    def weights(self, values: Values, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """As each trial begins, how much each cue alone activates its outcome: rows by pairs."""
        _limit("trials by pairs", len(self.kinds), len(pairs))
        probes = [
            (self._patterns[cue,], self.outcome_columns[outcome], k)
            for k, (cue, outcome) in enumerate(pairs)
            if cue in self.learned_cues and outcome in self.outcome_columns
        ]
        every_kind = _as_probes([sorted(probes)] * len(self.option_counts))
        return self._replay(values, every_kind, len(pairs), np.arange(len(self.kinds))).T

    def _replay(self, values: Values, probes: Lists, width: int, rows: np.ndarray) -> np.ndarray:
        theory, values = self.learner.theory, with_defaults(self.parameters, values)
        slots = np.full(len(self.kinds), -1, np.int32)
        slots[rows] = np.arange(len(rows), dtype=np.int32)
        people, sums = theory.records(values, self.participants), np.zeros((width, len(rows)))
        loop = compiled_with(replay_all, theory)
        loop(people, self.edges, self._task(values), self._coded, probes, slots, sums)
        if diverges(sums, np.max(values.get(LIMIT.name, LIMIT.default))):
            self._check_stable(values, sums)
        return sums

    def _check_stable(self, values: Values, sums: np.ndarray) -> None:
        """Many cues can add up to great support at a stable rate too, and so can counting."""
        theory, name = self.learner.theory, self.learner.learner
        rate = max((np.max(values[p.name]) for p in theory.parameters if p.is_rate), default=0)
        if theory.load and rate > 1.01 * self.fastest_rate(values):
            raise Divergence(
                f"Learning diverges at a rate of {rate:g}. On these trials, {name} is "
                f"stable at rates up to {self.fastest_rate(values):.3g}."
            )
        if not np.isfinite(largest(sums)):
            raise Divergence(
                f"Learning diverges: on these trials, {name} predicts an activation that is "
                "infinite or no number. Try other values of its parameters."
            )


def split_options(cell: str) -> list[str]:
    """The options in `"a+b|c"`."""
    return cell.split("|") if cell else []


def option_index(options: Iterable[str], chosen: Iterable[str]) -> np.ndarray:
    """Where each cell of `chosen` stands among its row's options, or -1 if it is none of them."""
    rows = list(zip(options, chosen, strict=True))
    found = {}
    for offer, choice in set(rows):
        offered, wanted = [set(features(o)) for o in split_options(offer)], set(features(choice))
        found[offer, choice] = offered.index(wanted) if wanted and wanted in offered else -1
    return np.array([found[row] for row in rows], np.int32)


def _numbered(names: Iterable[Iterable[str]]) -> dict[str, int]:
    return {name: number for number, name in enumerate(sorted(set(chain(*names))))}


def _as_lists(lists: list[list[int]]) -> Lists:
    # Unsigned indices spare the kernel a test for negative ones.
    edges = np.cumsum([0, *map(len, lists)], dtype=np.int64)
    return Lists(np.fromiter(chain.from_iterable(lists), np.uint32), edges)


def _as_probes(lists: list[list[tuple[int, int, int]]]) -> Lists:
    edges = np.cumsum([0, *map(len, lists)], dtype=np.int64)
    return Lists(np.array(list(chain.from_iterable(lists)), np.uint32).reshape(-1, 3), edges)


def _limit(what: str, *shape: int) -> None:
    if math.prod(shape) > MOST_NUMBERS:
        raise InputError(
            f"Replay needs {' by '.join(f'{n:,}' for n in shape)} numbers ({what}), and the limit "
            f"is {MOST_NUMBERS:,}. Use fewer features, or `cuelab learn` for a corpus."
        )
