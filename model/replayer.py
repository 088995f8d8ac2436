"""Participants' trials, replayed by one learner: the activations and attention that result."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .coding import Coding, Kind
from .errors import InputError
from .events import NOTHING, dimension, features, split_options
from .learner import Learner
from .limits import Divergence, check_size, check_tasks
from .parameters import LIMIT, Values, with_defaults
from .replay_loop import Choosing, Probes
from .running import run_loop
from .salience import SALIENCE, names_for, saliences
from .theory import largest

Check = Callable[[Values, float], None]
_NONE, _NO_TABLE = np.zeros(0), np.zeros((0, 0))
NO_CHOOSING = Choosing(np.zeros(0, np.int32), _NONE, _NO_TABLE, _NO_TABLE, _NONE, _NONE, 0)


class Replayer:
    """The half of `Sessions` that learns. Each participant starts afresh, and sees no one else's.

    Rows that are alike are of one *kind*. Everything is read as a row begins, before it teaches.
    """

    def __init__(
        self, rows: Iterable[tuple[Any, ...]], starts: ArrayLike, learner: Learner
    ) -> None:
        numbers: dict[tuple[Any, ...], int] = {}
        self.learner, self.parameters = learner, learner.parameters
        self.kinds = np.array([numbers.setdefault(row, len(numbers)) for row in rows], np.int32)
        self.edges = np.append(starts, len(self.kinds)).astype(np.int64)
        self.participants = len(self.edges) - 1
        if not self.participants or self.edges[0] != 0 or (np.diff(self.edges) < 0).any():
            raise InputError("starts must rise from 0, and stay within the trials.")
        kinds = [Kind(*kind) for kind in numbers]
        names = {name for kind in kinds for name in features(kind.cues) + features(kind.outcomes)}
        self.notes = [
            f"No feature or dimension is called {name}, so ignoring it changed nothing."
            for name in sorted(set(learner.ignore) - names - set(map(dimension, names)))
        ]
        if learner.theory.learns_from != "rewards" and not any(kind.outcomes for kind in kinds):
            self.notes.append(
                "No trial has an outcome, so it learned nothing. For rewards, choose q-learning."
            )
        offers = [split_options(kind.options) for kind in kinds]
        self.option_counts = np.array([len(options) for options in offers], np.int32)
        self._supports = np.maximum(self.option_counts, [bool(kind.rated) for kind in kinds])
        self.width = int(self._supports.max(initial=0))
        check_size("trials by options", len(self.kinds), self.width)

        coding = self._coding = Coding(kinds, self.kinds, self.edges, learner)
        self.cue_rows, self.outcome_columns = coding.cues, coding.outcomes
        self.learned_cues = coding.learned_cues
        places = [o.index(NOTHING) if NOTHING in o and not coding.by_reward else -1 for o in offers]
        self._nothing = np.array(places, np.int32)
        self._choosing = NO_CHOOSING
        self._for_support = coded, own = coding.for_loop(coding.support)
        check_tasks(learner, own, len(coding.cues), coded.background)

    @property
    def people(self) -> np.ndarray:
        """The number of each row's participant."""
        return np.repeat(np.arange(self.participants), np.diff(self.edges))

    def by_row(self, value: float | np.ndarray, rows: np.ndarray | None = None) -> Any:
        """A parameter's value on `rows` (default: all). One number stays as it is."""
        if not np.ndim(value):
            return value
        each = np.repeat(value, np.diff(self.edges))
        return each if rows is None else each[rows]

    def cues_scaled_by(self, salience: str) -> set[str]:
        """The cues that are learned from and take the parameter `salience_<dimension or cue>`."""
        name = salience.removeprefix(SALIENCE)
        return {cue for cue in self.learned_cues if name in names_for(cue)}

    def fastest_rate(self, values: Values) -> float:
        """The highest rate, up to 1, at which learning cannot diverge on these trials.

        A trial multiplies its own error by `1 - rate * load`. That must stay above -1; here it
        stays above -0.9.
        """
        loads = self.learner.theory.loads(self._salience(values), *self._coding.lessons)
        return 1.9 / float(loads.max(initial=1.9))

    def support(
        self, values: Values, rows: np.ndarray | None = None, check: Check | None = None
    ) -> np.ndarray:
        """Each option's support on `rows` (default: all), and NaN beyond a row's options.

        On a rating's row, the first column has the support of what is rated. If some support is
        very large, `check(values, excess)` may take the place of the error for divergence. The
        excess is how many times too great that support is.
        """
        return self._support(values, rows, self._choosing, check)

    def _support(
        self,
        values: Values,
        rows: np.ndarray | None,
        choosing: Choosing,
        check: Check | None = None,
    ) -> np.ndarray:
        rows = np.arange(len(self.kinds)) if rows is None else rows
        sums = self._replay(values, self._coding.support, self.width, rows, choosing, check)
        if (self._nothing >= 0).any():
            place = self._nothing[self.kinds[rows]]
            some = np.flatnonzero(place >= 0)
            limit = self.by_row(self._limit(values), rows[some])
            sums[place[some], some] = limit - sums[:, some].sum(axis=0)
        if (self._supports < self.width).any():
            sums[np.arange(self.width)[:, None] >= self._supports[self.kinds[rows]]] = np.nan
        return sums.T

    def activation(
        self, values: Values, pairs: Sequence[tuple[str, str]], rows: np.ndarray | None = None
    ) -> np.ndarray:
        """Rows by pairs: how much cues such as `"a+b"` would activate an outcome, if shown then.

        The learner adds its background and unique cues. An outcome never met has 0.
        """
        probes = [
            (self._coding.shown(cues), self.outcome_columns[outcome], k)
            for k, (cues, outcome) in enumerate(pairs)
            if outcome in self.outcome_columns
        ]
        return self._read(values, probes, len(pairs), rows)

    def weights(self, values: Values, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """Rows by pairs: how much one cue activates an outcome, with no background beside it."""
        probes = [
            (self._coding.pattern([cue]), self.outcome_columns[outcome], k)
            for k, (cue, outcome) in enumerate(pairs)
            if cue in self.learned_cues and outcome in self.outcome_columns
        ]
        return self._read(values, probes, len(pairs), None)

    def attention(
        self, values: Values, pairs: Sequence[tuple[str, str]], rows: np.ndarray | None = None
    ) -> np.ndarray:
        """Rows by pairs such as `("a+b", "b")`: the attention to one cue among those shown.

        It is NaN if the theory has no attention, or the learner does not see that cue there.
        """
        shown = [self._coding.shown(cues) for cues, _ in pairs]
        members = self._coding.members()
        probes = [
            (pattern, -1 - members[pattern].index(cue), k)
            for k, (pattern, (_, cue)) in enumerate(zip(shown, pairs, strict=True))
            if cue in members[pattern] and self.learner.theory.attention
        ]
        found = self._read(values, probes, len(pairs), rows)
        return np.where(np.isin(np.arange(len(pairs)), [k for *_, k in probes]), found, np.nan)

    def _read(
        self, values: Values, probes: list[tuple[int, int, int]], width: int, rows: Any
    ) -> np.ndarray:
        rows = np.arange(len(self.kinds)) if rows is None else np.asarray(rows, np.int64)
        check_size("trials by pairs", len(rows), width)
        different, places = np.unique(rows, return_inverse=True)
        everywhere = self._coding.everywhere(probes)
        return self._replay(values, everywhere, width, different, self._choosing).T[places]

    def _replay(
        self,
        values: Values,
        probes: Probes,
        width: int,
        rows: np.ndarray,
        choosing: Choosing,
        check: Check | None = None,
    ) -> np.ndarray:
        theory, values = self.learner.theory, with_defaults(self.parameters, values)
        usual = probes is self._coding.support
        coded, own = self._for_support if usual else self._coding.for_loop(probes)
        slots = np.full(len(self.kinds), -1, np.int32)
        slots[rows] = np.arange(len(rows), dtype=np.int32)
        people, sums = theory.records(values, self.participants), np.zeros((width, len(rows)))
        salience = self._salience(values)
        run_loop(self.learner, people, salience, coded, own, probes, choosing, slots, sums)

        paid = np.fmax.reduce(abs(choosing.reward), initial=0.0)
        target = paid or np.max(self._limit(values)) * coded.sizes.max(initial=1.0)
        if not (excess := largest(sums) / (10 * target)) <= 1:
            # Each cue may give each of an option's features a weight as great as the target.
            terms = np.diff(own.members.edges).max() * (self._most_features if usual else 1)
            (check or self._check_stable)(values, excess / (terms * salience.max(initial=1.0)))
        return sums

    @property
    def _most_features(self) -> int:
        """The most probes that add up to one option's support."""
        asked, edges = self._coding.support.lists
        kind = np.arange(len(edges) - 1).repeat(np.diff(edges))
        return np.bincount(kind * self.width + asked[:, 2]).max()

    def _check_stable(self, values: Values, excess: float) -> None:
        """Many cues can add up to great support at a stable rate too, and so can counting."""
        theory, name = self.learner.theory, self.learner.name
        rate = max((np.max(values[p.name]) for p in theory.parameters if p.is_rate), default=0)
        if theory.load and rate > 1.01 * self.fastest_rate(values):
            raise Divergence(
                f"Learning diverges at a rate of {rate:g}. On these trials, {name} is "
                f"stable at rates up to {self.fastest_rate(values):.3g}."
            )
        if not np.isfinite(excess) or (theory.bounded and excess > 1):
            what = "far beyond lambda" if np.isfinite(excess) else "infinite or no number"
            raise Divergence(
                f"Learning diverges: on these trials, {name} predicts an activation that is "
                f"{what}. Try other values of its parameters."
            )

    def _limit(self, values: Values) -> float | np.ndarray:
        return values.get(LIMIT.name, self.parameters.get(LIMIT.name, LIMIT).default)

    def _salience(self, values: Mapping[str, Any]) -> np.ndarray:
        given = {n.removeprefix(SALIENCE): v for n, v in values.items() if n.startswith(SALIENCE)}
        return saliences(self.cue_rows, given) if given else np.ones(len(self.cue_rows))
