"""The likelihood of each participant's choices and ratings under a learner."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np

from ...model.choice import EXPONENT, LAPSE, THRESHOLD, utilities
from ...model.parameters import LIMIT, with_defaults
from ...model.ratings import RATING, rating_probability
from ...model.sessions import Sessions
from .diverging import support_and_divergence
from .space import CHOOSING, Point, Space
from .spec import LearnerSpec

# The step of a finite difference, on the link scale.
STEP = 1e-7
# No response is less likely than this, even without lapses.
LEAST_PROBABILITY = 1e-300
# The log probability of each response of a person for whom learning diverges: a search turns away.
DIVERGED = -700.0


class Replayed(NamedTuple):
    """What a replay leaves for the response rules. Their parameters can change without another."""

    leads: np.ndarray  # how far each other option is ahead of the chosen one: options - 1 by rows
    activations: np.ndarray  # for each rating
    diverged: np.ndarray  # for each participant


class Likelihood(Space):
    """A learner, the sessions it replays, and the responses that score it.

    Attributes
    ----------
    rows, counts
        The scored rows, and how many each participant has.
    personal
        The free parameters in which people may differ.
    responding
        The parameters that act only after a replay.
    learning
        The others in which people may differ.
    stepwise
        Those of which the likelihood is a step function, which no gradient can follow.
    """

    def __init__(self, sessions: Sessions, spec: LearnerSpec, scored: np.ndarray) -> None:
        super().__init__(sessions, spec)
        self._score(np.flatnonzero(scored).astype(np.int32))
        # A response rule that scores nothing has nothing to fit, and must not count in AIC or BIC.
        idle = [*RATING] if not len(self.rated) else []
        if len(self.rated) == len(self.rows):
            idle.append(EXPONENT.name)
        for name in self.free.keys() & idle:
            del self.free[name], self.bounds[name]
        # Q-learning's rate has no part left to play once gains and losses have rates of their own.
        followed = {p.follows for p in spec.theory.parameters if p.name in self.free | self.fixed}
        # Nor has its exponent under the threshold rule, unless that weighs stickiness.
        doubtful = followed | ({EXPONENT.name} if spec.response == "threshold" else set())
        for name in [name for name in self.free if name in doubtful and self._is_ignored(name)]:
            del self.free[name], self.bounds[name]
        self.personal = [name for name, p in self.free.items() if p.personal]
        # A theory may read the exponent, as Q-learning does, but only if it has stickiness.
        self.responding = [
            name
            for name in self.free
            if name in sessions.response_parameters
            or (name == EXPONENT.name and self._is_ignored(name))
        ]
        self.learning = [name for name in self.personal if name not in self.responding]
        self.stepwise = [name for name in self.learning if spec.is_stepwise(name)]

    def _score(self, rows: np.ndarray) -> None:
        sessions = self.sessions
        self.rows, self.chosen = rows, sessions.responses.choices[rows]
        self.edges = np.searchsorted(rows, sessions.edges)
        self.counts = np.diff(self.edges)
        self.rated = np.flatnonzero(sessions.is_rating[rows])
        self.scales = sessions.scales.on(rows[self.rated])
        alternatives = sessions.option_counts[sessions.kinds[rows]].astype(float)
        alternatives[self.rated] = self.scales.steps + 1
        self.guess = 1 / alternatives

    def _is_ignored(self, name: str) -> bool:
        """Whether a replay is the same at both bounds of a parameter, the others being usual."""
        point = {n: np.dot(self.plausible(n), [0.38, 0.62]) for n in self.free}
        one, other = (
            support_and_divergence(self.sessions, self.values(point | {name: x}), self.rows)[0]
            for x in self.bounds[name]
        )
        return np.array_equal(one, other, equal_nan=True)

    def of(self, people: np.ndarray) -> Self:
        """The same, scored only by those for whom `people` is true."""
        if people.all():
            return self
        fewer = copy(self)
        fewer._score(self.rows[people.repeat(self.counts)])
        return fewer

    def levels(
        self, ranges: Mapping[str, tuple[float, float]], counts: tuple[int, int, int]
    ) -> dict[str, np.ndarray]:
        """Even steps for each parameter of learning, and then for the exponent and the lapse."""
        choosing = {n: c for n, c in zip(CHOOSING, counts[1:], strict=True) if n in self.responding}
        each = dict.fromkeys(self.learning, counts[0]) | choosing
        return {name: np.linspace(*ranges[name], n) for name, n in each.items()}

    def replayed(self, point: Point) -> Replayed:
        """This is the costly step."""
        values = self.values(point)
        support, diverged = support_and_divergence(self.sessions, values, self.rows)
        if diverged.any():
            support[diverged.repeat(self.counts)] = 0.0
        activations = support[self.rated, 0]
        level = values.get(THRESHOLD.name, THRESHOLD.default)
        each = utilities(support, self.spec.response, level).T
        chosen, others = each[0], each[1:]
        for option, utility in enumerate(others, 1):
            swap = self.chosen == option
            chosen, others[option - 1] = (
                np.where(swap, utility, chosen),
                np.where(swap, chosen, utility),
            )
        return Replayed(others - np.maximum(chosen, -1e300), activations, diverged)

    def response_values(self, point: Point) -> dict[str, Any]:
        """The values of the response rules' parameters, whether free, fixed or by default."""
        names = *CHOOSING, LIMIT.name, *RATING
        given = self.uncapped({name: point[name] for name in names if name in point})
        usual = {EXPONENT.name: EXPONENT.default, LIMIT.name: LIMIT.default}
        filled = usual | dict(with_defaults(self.sessions.parameters, given))
        return {name: filled[name] for name in names if name in filled}

    def rating_shares(self, values: Mapping[str, Any], replayed: Replayed) -> np.ndarray:
        """The probability of each rating without lapses."""
        rows = self.rows[self.rated]
        own = {name: self.sessions.by_row(values[name], rows) for name in (LIMIT.name, *RATING)}
        ratings = self.sessions.responses.ratings[rows]
        return rating_probability(ratings, replayed.activations, self.scales, own | {LAPSE.name: 0})

    def logs(self, point: Point, replayed: Replayed | None = None) -> np.ndarray:
        """The log probability of each scored row's response."""
        replayed, values = replayed or self.replayed(point), self.response_values(point)
        exponent, lapse = (
            x.repeat(self.counts) if np.ndim(x) else x for x in map(values.__getitem__, CHOOSING)
        )
        share = choice_shares(replayed.leads, exponent)
        if len(self.rated):
            share[self.rated] = self.rating_shares(values, replayed)
        logs = np.log(np.maximum(lapse * self.guess + (1 - lapse) * share, LEAST_PROBABILITY))
        if replayed.diverged.any():
            logs[replayed.diverged.repeat(self.counts)] = DIVERGED
        return logs

    def scores(
        self, point: Point, names: Sequence[str], replayed: Replayed | None = None
    ) -> np.ndarray:
        """The slopes of `logs` in each of `names`: names by scored rows."""
        replayed = replayed or self.replayed(point)
        here, slopes = self.logs(point, replayed), np.empty((len(names), len(self.rows)))
        for name, slope in zip(names, slopes, strict=True):
            step = STEP * self.units[name]
            moved = {**point, name: point[name] + step}
            change = self.logs(moved, replayed if name in self.responding else None) - here
            # A jump, as where learning begins to diverge, is no slope.
            slope[:] = np.where(np.abs(change) < 1e-3, change / step, 0.0)
        return slopes

    def own_slopes(
        self, point: Point, names: Sequence[str], units: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each participant's gradient of `nll` in these `units`, and their curvature, roughly."""
        scores = self.scores(point, names) * units[:, None]
        curvature = [self.by_person(scores * score) for score in scores]
        return -self.by_person(scores).T, np.transpose(curvature)

    def by_person(self, by_row: np.ndarray) -> np.ndarray:
        """Sums over each participant's scored rows, which lie along the last axis."""
        sums, counted = np.zeros((*by_row.shape[:-1], len(self.counts))), self.counts > 0
        sums[..., counted] = np.add.reduceat(by_row, self.edges[:-1][counted], axis=-1)
        return sums

    def nll(self, point: Point, replayed: Replayed | None = None) -> np.ndarray:
        """Each participant's negative log-likelihood."""
        return -self.by_person(self.logs(point, replayed))


def choice_shares(leads: np.ndarray, exponent: float | np.ndarray) -> np.ndarray:
    """The chosen option's probability without lapses."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(exponent * leads).sum(axis=0))
