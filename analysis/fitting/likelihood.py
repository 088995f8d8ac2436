"""The likelihood of each participant's choices under a learner, at a point or on a grid."""

from collections.abc import Mapping

import numpy as np
from numba import njit

from ...model.choice import EXPONENT, LAPSE, LEAST_LAPSE, THRESHOLD, utilities
from ...model.errors import InputError
from ...model.parameters import Values
from ...model.salience import SALIENCE, salience_parameter
from ...model.sessions import Divergence, Sessions
from .lattice import Lattice
from .spec import LearnerSpec

# The choice rule's parameters. They act after the replay, so one replay serves all their values.
CHOOSING = EXPONENT.name, LAPSE.name
# Grids take this many two-option rows at a time, so that they work within the processor's cache.
GRID_ROWS = 4096

# Parameters on their link scales.
Point = Mapping[str, float | np.ndarray]


class Likelihood:
    """A learner, the sessions it replays, and the choices that score it.

    Attributes
    ----------
    free, bounds
        The parameters to fit, and the limits of each on its link scale.
    learning
        Those of the theory in which people may differ.
    stepwise
        Those of which the likelihood is a step function, which no gradient can follow.
    """

    def __init__(
        self, sessions: Sessions, spec: LearnerSpec, choices: np.ndarray, scored: np.ndarray
    ) -> None:
        self.sessions, self.spec = sessions, spec
        self.rows = np.flatnonzero(scored).astype(np.int32)
        self.chosen = choices[self.rows]
        self.edges = np.searchsorted(self.rows, sessions.edges)
        self.guess = 1.0 / sessions.option_counts[sessions.kinds[self.rows]]
        self.free = {name: spec.parameter(name) for name in spec.free_names() if sessions.has(name)}
        self.learning = [n for n, p in self.free.items() if p.personal and n not in CHOOSING]
        self.stepwise = [name for name in self.learning if spec.is_stepwise(name)]

        given = {name: value for name, value in spec.values.items() if name not in self.free}
        self.fixed = {LAPSE.name: LEAST_LAPSE, **sessions.checked(given)}
        if self.fixed[LAPSE.name] < LEAST_LAPSE:
            raise InputError(f"{spec.label}: a fit needs a lapse of at least {LEAST_LAPSE}.")
        self.saliences = [name for name in self.free if name.startswith(SALIENCE)]
        self.rates = [p for p in spec.theory.parameters if p.is_rate and spec.theory.load]
        scaled = set().union(*map(sessions.cues_scaled_by, self.saliences))
        anchored = any(p.name not in self.free and not p.follows for p in self.rates)
        if self.saliences and len(scaled) == len(sessions.learned_cues) and not anchored:
            raise InputError(
                f"{spec.label}: choices identify only the ratios between saliences. "
                "Leave one cue or dimension out of `salience`; it stays at 1."
            )
        self.bounds = {name: self._bounds(name) for name in self.free}

    def _bounds(self, name: str) -> tuple[float, float]:
        parameter = self.free[name]
        low, high = parameter.limits
        if parameter.is_rate:
            faintest = {name: salience_parameter(name).limits[0] for name in self.saliences}
            high = min(high, self.sessions.fastest_rate(self.fixed | faintest))
            low = min(low, high / 100)
        return float(parameter.link(low)), float(parameter.link(high))

    def levels(
        self, ranges: Mapping[str, tuple[float, float]], counts: tuple[int, int, int]
    ) -> dict[str, np.ndarray]:
        """Even steps for each parameter in which people differ: of learning, exponent and lapse."""
        each = dict.fromkeys(self.learning, counts[0]) | dict(
            zip(CHOOSING, counts[1:], strict=True)
        )
        return {
            name: np.linspace(*ranges[name], n) for name, n in each.items() if name in self.free
        }

    def uncapped(self, point: Point) -> dict[str, float | np.ndarray]:
        """The parameters' values at `point`, the fixed ones included."""
        return self.fixed | {name: self.free[name].unlink(x) for name, x in point.items()}

    def too_fast(self, point: Point) -> dict[str, float | np.ndarray]:
        """How many times each rate exceeds the stable limit, which moves with free saliences."""
        if not self.saliences:
            return {}
        values = self.uncapped(point)
        fastest = self.sessions.fastest_rate(values)
        own = [p for p in self.rates if p.name in values or not p.follows]
        return {p.name: values.get(p.name, p.default) / fastest for p in own}

    def values(self, point: Point) -> Values:
        """The parameters' values at `point`, with rates held where learning is stable."""
        values = self.uncapped(point)
        for name, excess in self.too_fast(point).items():
            rate = values.get(name, self.sessions.parameters[name].default)
            values[name] = rate / np.maximum(excess, 1.0)
        return values

    def leads(self, point: Point) -> np.ndarray:
        """How far each option not chosen is ahead of the chosen one: options - 1 by scored rows.

        This is the costly step. It does not depend on the exponent or the lapse. Where learning
        diverges, every choice counts as a lapse, so that a search turns away.
        """
        values = self.values(point)
        try:
            support = self.sessions.support(values, self.rows)
        except Divergence:
            return np.full((1, len(self.rows)), np.inf)
        level = values.get(THRESHOLD.name, THRESHOLD.default)
        each = utilities(support, self.spec.response, level).T
        chosen, others = each[0], each[1:]
        for option, utility in enumerate(others, 1):
            swap = self.chosen == option
            chosen, others[option - 1] = (
                np.where(swap, utility, chosen),
                np.where(swap, chosen, utility),
            )
        return others - np.maximum(chosen, -1e300)

    def _choosing(self, point: Point) -> tuple[float | np.ndarray, float | np.ndarray]:
        values = self.uncapped({name: point[name] for name in CHOOSING if name in point})
        return values.get(EXPONENT.name, EXPONENT.default), values[LAPSE.name]

    def nll(self, point: Point, leads: np.ndarray | None = None) -> np.ndarray:
        """Each participant's negative log-likelihood, with one set of parameters for all."""
        exponent, lapse = self._choosing(point)
        share = _share(self.leads(point) if leads is None else leads, exponent)
        logs = np.log(lapse * self.guess + (1 - lapse) * share)
        sums = np.add.reduceat(np.append(logs, 0.0), self.edges[:-1])
        return np.where(np.diff(self.edges) > 0, -sums, 0.0)

    def grid(self, lattice: Lattice, shared: Point) -> np.ndarray:
        """Log-likelihoods by participant, learning node, exponent and lapse.

        A parameter that has no levels in the `lattice` has one, its fixed value.
        """
        exponents, lapses = map(np.atleast_1d, self._choosing(lattice.levels))
        table = np.zeros((len(lattice.nodes), len(self.edges) - 1, len(lapses), len(exponents)))
        for node, logs in enumerate(table):
            leads = self.leads({**shared, **lattice.point(node)})
            size = max(GRID_ROWS // max(len(leads), 1), 64)
            for first in range(0, len(self.rows), size):
                part = slice(first, first + size)
                shares = _share(leads[:, None, part], exponents[:, None])
                edges = np.clip(self.edges - first, 0, shares.shape[1])
                _add_logs(shares, self.guess[part], lapses, edges, logs)
        return table.transpose(1, 0, 3, 2)


def _share(leads: np.ndarray, exponent: float | np.ndarray) -> np.ndarray:
    """The chosen option's probability without lapses."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(exponent * leads).sum(axis=0))


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _add_logs(
    shares: np.ndarray, guess: np.ndarray, lapses: np.ndarray, edges: np.ndarray, logs: np.ndarray
) -> None:
    """Add the log-probabilities of each participant's rows, for each lapse and exponent."""
    least = 0.5
    for row in range(len(guess)):
        least = min(least, guess[row] * lapses[0])
    # Logs are slow, so take one for as many probabilities as can be multiplied without underflow.
    stretch = int(-700 / np.log(least))
    for person in range(len(edges) - 1):
        for first in range(edges[person], edges[person + 1], stretch):
            last = min(first + stretch, edges[person + 1])
            for exponent in range(len(shares)):
                for node in range(len(lapses)):
                    lapse, product = lapses[node], 1.0
                    for row in range(np.uint64(first), np.uint64(last)):
                        product *= lapse * guess[row] + (1 - lapse) * shares[exponent, row]
                    logs[person, node, exponent] += np.log(product)
