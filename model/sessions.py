"""Replay: each participant starts from zero weights and meets their own trials in their order."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .choice import choose
from .errors import InputError
from .events import Event, dimension, features
from .learner import ADAPTIVE_MEMORY, SALIENCE, Learner, Values, value_of
from .replay_kernel import GIVEN, Lists, remembered, run
from .rules import diverges, rule_number

# The most numbers in any one array of a replay: 400 MB.
MOST_NUMBERS = 50_000_000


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
        self.learner = learner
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
        _limit("cues by outcomes", len(self.cue_rows), len(self.outcome_columns))
        _limit("different trials by outcomes", len(kinds), len(self.outcome_columns))
        self.cues = _as_lists([[self.cue_rows[cue] for cue in event.cues] for event in lessons])
        self.present = np.zeros((len(kinds), len(self.outcome_columns)))
        for kind, event in enumerate(lessons):
            self.present[kind, [self.outcome_columns[name] for name in event.outcomes]] = 1.0

        offers = [(cues, split_options(options)) for cues, _, options, _ in kinds]
        self.option_counts = np.array([len(options) for _, options in offers], np.int32)
        self.width = int(self.option_counts.max(initial=0))
        _limit("trials by options", len(self.kinds), self.width)
        pairs = dict.fromkeys((cues, option) for cues, options in offers for option in options)
        places = {pair: self._support_places(*pair) for pair in pairs}
        self.probes = _as_lists(
            [
                places[cues, options[k]] if k < len(options) else []
                for cues, options in offers
                for k in range(self.width)
            ]
        )

    def _support_places(self, cues: str, option: str) -> list[int]:
        """`W[C→O] + W[bg→O]`, then `W[O→C] + W[bg→C]`. Only the trained direction holds weight."""
        both_ways = self.learner.sees([(cues, option), (option, cues)])
        return [place for event in both_ways for place in self._places(event.cues, event.outcomes)]

    def _places(self, cues: Sequence[str], outcomes: Sequence[str]) -> list[int]:
        rows = [self.cue_rows[cue] for cue in cues if cue in self.cue_rows]
        columns = [self.outcome_columns[name] for name in outcomes if name in self.outcome_columns]
        return [row * len(self.outcome_columns) + column for row in rows for column in columns]

    @property
    def people(self) -> np.ndarray:
        """The number of each row's participant."""
        return np.repeat(np.arange(self.participants), np.diff(self.edges))

    @property
    def can_diverge(self) -> bool:
        return self.learner.learner not in ("counts", ADAPTIVE_MEMORY)

    def cues_of(self, name: str) -> list[int]:
        """The rows of the cues that `name` stands for, as a cue or as a dimension."""
        return [
            row
            for cue, row in self.cue_rows.items()
            if name == cue or (name == dimension(cue) and not self._is_compound(cue))
        ]

    def _is_compound(self, cue: str) -> bool:
        return self.learner.configural and "&" in cue

    def checked(self, values: dict[str, Any]) -> Values:
        """`values` as numbers, if the learner has such parameters and the trials such cues."""
        for name in values:
            cue = name.removeprefix(SALIENCE)
            if cue != name and not self.cues_of(cue):
                raise InputError(f"{name}: no cue or dimension called {cue} is learned from.")
        return self.learner.checked_values(values, self.participants)

    def salience(self, values: Values) -> np.ndarray:
        """Each cue's salience: its own, or else that of its dimension, or else 1."""
        salience = np.ones(len(self.cue_rows))
        for name in sorted(name for name in values if name.startswith(SALIENCE)):
            salience[self.cues_of(name.removeprefix(SALIENCE))] = values[name]
        return salience

    def fastest_rate(self, values: Values) -> float:
        """The highest rate, up to 1, at which learning cannot diverge on these trials.

        An event multiplies its own error by `1 - rate * load`, where the load is the summed
        salience of the cues that compete. That must stay above -1; here it stays above -0.9.
        """
        loads = self.salience(values)
        if self.learner.learner in ("rescorla-wagner", "positive-only"):
            loads = np.diff(np.append(0.0, np.cumsum(loads[self.cues.items]))[self.cues.edges])
        return 1.9 / float(loads.max(initial=1.9))

    def support(self, values: Values, rows: np.ndarray | None = None) -> np.ndarray:
        """Each option's support on `rows` (default: all), and NaN beyond a row's options."""
        rows = np.arange(len(self.kinds)) if rows is None else rows
        sums = self._sums(values, self.probes, self.width, rows)
        if self.width and (self.option_counts < self.width).any():
            sums[np.arange(self.width)[:, None] >= self.option_counts[self.kinds[rows]]] = np.nan
        return sums.T

    def probabilities(self, values: Values) -> np.ndarray:
        """Each option's probability on each row, and 0 beyond a row's options."""
        exponent, lapse = (
            np.repeat(self._each(values, name), np.diff(self.edges))
            for name in ("exponent", "lapse")
        )
        level = float(value_of(values, "threshold"))
        return choose(self.support(values), self.learner.response, exponent, lapse, level)

    def weights(self, values: Values, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """The weight of each (cue, outcome) pair as each trial begins: rows by pairs."""
        _limit("trials by pairs", len(self.kinds), len(pairs))
        probes = [self._places([cue], [outcome]) for cue, outcome in pairs] * len(self.present)
        return self._sums(values, _as_lists(probes), len(pairs), np.arange(len(self.kinds))).T

    def _each(self, values: Values, name: str) -> np.ndarray:
        return np.full(self.participants, value_of(values, name), float)

    def _sums(self, values: Values, probes: Lists, width: int, rows: np.ndarray) -> np.ndarray:
        name, limit = self.learner.learner, float(value_of(values, "limit"))
        if name == ADAPTIVE_MEMORY:
            shown = int(np.diff(self.cues.edges)[self.kinds].sum())
            _limit("cues shown by outcomes", shown, len(self.outcome_columns))
            critical_error = self._each(values, "critical_error")
            given = remembered(self.people, self.kinds, self.cues, self.present, critical_error)
            rule = GIVEN
        else:
            rule, given = rule_number(name), np.empty((0, 0))
        slots = np.full(len(self.kinds), -1, np.int32)
        slots[rows] = np.arange(len(rows), dtype=np.int32)
        sums = np.empty((width, len(rows)))
        rates = self._each(values, "rate"), self._each(values, "rate_absent")
        trials = self.edges, self.kinds, self.cues, self.present
        weights = np.empty((len(self.cue_rows), len(self.outcome_columns)))
        scratch = weights, weights.ravel(), np.empty(len(self.outcome_columns))
        salience = self.salience(values)
        run(*trials, probes, slots, rule, *rates, salience, limit, given, scratch, sums)
        # Many cues can add up to great support at a stable rate too.
        suspect = self.can_diverge and diverges(sums, limit)
        if suspect and np.max(rates) > 1.01 * self.fastest_rate(values):
            raise InputError(
                f"Learning diverges at a rate of {np.max(rates):g}. On these trials, {name} is "
                f"stable at rates up to {self.fastest_rate(values):.3g}."
            )
        return sums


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


def _limit(what: str, rows: int, columns: int) -> None:
    if rows * columns > MOST_NUMBERS:
        raise InputError(
            f"Replay needs {rows:,} by {columns:,} numbers ({what}), and the limit is "
            f"{MOST_NUMBERS:,}. Use fewer features, or `cuelab learn` for a corpus."
        )
