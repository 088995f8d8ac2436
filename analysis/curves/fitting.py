"""One curve fitted to one person's trials, by maximum likelihood within the paper's bounds."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement, product
from math import expm1, hypot, inf, log, log1p, log2, pi, sqrt
from typing import NamedTuple, Self

import numpy as np

from ..fitting.optimise import minimise
from .dprime import LARGEST_D_PRIME, by_trial_d_prime
from .likelihood import (
    ACCURACY,
    CONTINUOUS,
    D_PRIME,
    DOUBLE_EXPONENTIAL,
    EXPONENTIAL,
    EXTRA,
    FLAT,
    POWER,
    POWER4,
    RATE,
    RESPONSE,
    THRESHOLD,
    WEIBULL,
    loss,
)
from .records import Record
from .search import best_start, pool_trials

LEVELS = ("start", "asymptote", "generalisation_start")
# Thresholds are fitted as a share of the strongest stimulus, continuous measures in units of
# their noise, so that one set of tolerances serves any unit.
LEVEL_BOUNDS = {
    ACCURACY: (1e-6, 1 - 1e-6),
    THRESHOLD: (1e-4, 2.0),
    D_PRIME: (0.0, LARGEST_D_PRIME),
    CONTINUOUS: (-inf, inf),
}
EXTRAS = {DOUBLE_EXPONENTIAL: "rate2", WEIBULL: "shape", POWER4: "prior"}
RATES_TRIED = {EXPONENTIAL: 5, DOUBLE_EXPONENTIAL: 3, WEIBULL: 7, POWER: 2, POWER4: 2}


class Layout(NamedTuple):
    """A curve's parameters: their bounds, their `slots` for `loss`, and starts for `best_start`."""

    bounds: dict[str, tuple[float, float]]
    slots: np.ndarray
    grid: np.ndarray
    restarts: np.ndarray


@lru_cache(maxsize=256)
def layout(curve: int, measure: int, phases: int, length: float, trials: int) -> Layout:
    """Lay out a curve for phases that last at most `length`. Levels in the grid are NaN."""
    lowest, highest = (2, log2(2 * length)) if curve >= POWER else (1.598, log2((length - 1) / 2))
    rate = (lowest, min(highest, log(5 * length)))
    roles = ["asymptote", "start", "rate", EXTRAS.get(curve), "slope"]
    if measure != THRESHOLD:
        roles[4] = None
    if curve == FLAT:
        roles[1:4] = [None] * 3
    own = ("start", "rate", "rate2")
    by_phase = [roles, [f"generalisation_{r}" if r in own else r for r in roles]][:phases]
    names = list(dict.fromkeys(name for phase in by_phase for name in phase if name))

    limits: dict[str, tuple[float, float]] = {
        "rate": rate,
        "rate2": rate,
        "shape": (-2, 2),
        "prior": (0, log1p(trials / 2)),
    }
    limits |= {"slope": (0.1, 10), "start": LEVEL_BOUNDS[measure]}
    bounds = {n: limits.get(n.removeprefix("generalisation_"), limits["start"]) for n in names}

    # Each choice is a list of alternatives, and the grid crosses the choices.
    rates = np.linspace(*rate, RATES_TRIED.get(curve, 1))
    timings = list(combinations_with_replacement(rates, 1 + (curve == DOUBLE_EXPONENTIAL)))
    choices = [
        [dict(zip(phase[RATE:], timing, strict=False)) for timing in timings] for phase in by_phase
    ]
    tried = {"shape": (-0.5, 2), "prior": np.linspace(*limits["prior"], 3), "slope": (1.5, 10)}
    choices += [[{name: value} for value in tried[name]] for name in tried if name in names]
    starts = [{k: v for part in parts for k, v in part.items()} for parts in product(*choices)]
    # With the rest fixed, only a threshold's levels can have more than one peak.
    varied = [name for name in names if name not in LEVELS or measure == THRESHOLD]
    restarts = [{name: value} for name in varied for value in np.linspace(*bounds[name], 3)]
    slots = np.array([[names.index(name) if name else -1 for name in phase] for phase in by_phase])
    grids = ([start.get(n, np.nan) for start in rows for n in names] for rows in (starts, restarts))
    return Layout(bounds, slots, *(np.reshape(grid, (-1, len(names))) for grid in grids))


@dataclass(frozen=True)
class Problem:
    """A record made ready for fitting: `points` are in units of `scale` from `centre`."""

    record: Record
    points: np.ndarray
    centre: float
    scale: float

    @classmethod
    def of(cls, record: Record) -> Self:
        response, stimulus, centre, scale = record.response, 0 * record.stimulus, 0.0, 1.0
        if record.measure == D_PRIME:
            phases = [record.phase == phase for phase in range(record.phases)]
            response = np.concatenate(
                [by_trial_d_prime(response[rows], record.stimulus[rows]) for rows in phases]
            )
        elif record.measure == THRESHOLD:
            scale = float(record.stimulus.max())
            stimulus = record.stimulus / scale
        elif record.measure == CONTINUOUS:
            centre, scale = (
                float(response.mean()),
                hypot(*np.diff(response)) / sqrt(2 * len(response)),
            )
            response = (response - centre) / scale
        columns = (record.phase, record.elapsed, stimulus, response, np.ones(len(response)))
        return cls(record, np.column_stack(columns), centre, scale)

    @cached_property
    def pooled(self) -> np.ndarray:
        return pool_trials(self.points)

    def layout(self, curve: int) -> Layout:
        record = self.record
        return layout(curve, record.measure, record.phases, record.length, record.trials)

    def evaluate(
        self, curve: int, x: np.ndarray, points: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The loss of `x` on `points`, its gradient, and each point's level and expectation."""
        derivatives, fitted = np.empty((len(x) + 1, len(x))), np.empty((len(points), 2))
        slots = self.layout(curve).slots
        value = loss(x, curve, self.record.measure, slots, points, derivatives, fitted)
        return value, derivatives[-1], fitted

    def fit(self, curve: int) -> "CurveFit":
        """Maximise the likelihood of a curve, which is an index into CURVES, or FLAT."""
        bounds, slots, grid, restarts = self.layout(curve)
        measure, limits = self.record.measure, np.array(list(bounds.values()), dtype=float)
        level = 0.4 if measure == THRESHOLD else self.points[:, RESPONSE].mean()
        grid = np.where(np.isnan(grid), level, grid).clip(*limits.T)
        start = best_start(
            grid, restarts, limits, (curve, measure, slots), self.pooled, self.points
        )
        if curve == DOUBLE_EXPONENTIAL:  # its two terms can swap places: the faster goes first
            start[slots[:, [RATE, EXTRA]]] = np.sort(start[slots[:, [RATE, EXTRA]]])
        optimum = minimise(
            lambda x: self.evaluate(curve, x, self.points)[:2], bounds, [start], gradient=True
        )
        x = np.array(list(optimum.parameters.values()))
        return CurveFit(self, curve, x, optimum.nll, optimum.at_bound)


@dataclass(frozen=True)
class CurveFit:
    """The best parameters `x` of one curve, in the order and units of its problem's layout."""

    problem: Problem
    curve: int
    x: np.ndarray
    loss: float
    at_bound: tuple[str, ...]

    @property
    def least_squares(self) -> bool:
        return self.problem.record.measure >= D_PRIME

    @property
    def variance(self) -> float:
        """Of the residuals. The floor keeps the likelihood of an exact fit finite."""
        return max(2 * self.loss / len(self.problem.points), 1e-12)

    @property
    def nll(self) -> float:
        return self._as_nll(self.loss, len(self.problem.points))

    @property
    def size(self) -> int:
        """The number of parameters, counting the residual variance."""
        return len(self.x) + self.least_squares

    @property
    def bic(self) -> float:
        return 2 * self.nll + self.size * log(len(self.problem.points))

    @property
    def parameters(self) -> dict[str, float]:
        """In the units of the table."""
        values = dict(zip(self.problem.layout(self.curve).bounds, self.x.tolist(), strict=True))
        for name in values.keys() & LEVELS:
            values[name] = self.problem.centre + self.problem.scale * values[name]
        if "prior" in values:
            values["prior"] = expm1(values["prior"])
        return values

    def levels(self) -> np.ndarray:
        """The curve on each trial, in the units of the table."""
        fitted = self.problem.evaluate(self.curve, self.x, self.problem.points)[2]
        return self.problem.centre + self.problem.scale * fitted[:, 0]

    def expected(self) -> np.ndarray:
        """The response expected on each trial, in the units of the problem's points."""
        return self.problem.evaluate(self.curve, self.x, self.problem.points)[2][:, 1]

    def observed(self, rows: np.ndarray) -> float:
        """The mean response on some trials, or their own threshold at the fitted slope."""
        problem, points = self.problem, self.problem.points[rows]
        if problem.record.measure != THRESHOLD:
            return problem.centre + problem.scale * points[:, RESPONSE].mean()
        slope = self.parameters["slope"]
        tried = np.array([(level, slope) for level in np.geomspace(0.01, 2, 60)])
        return problem.scale * min(tried, key=lambda x: problem.evaluate(FLAT, x, points)[0])[0]

    def nll_of(self, points: np.ndarray) -> float:
        """The negative log-likelihood of other trials."""
        return self._as_nll(self.problem.evaluate(self.curve, self.x, points)[0], len(points))

    def _as_nll(self, value: float, trials: int) -> float:
        if not self.least_squares:
            return value
        spread = log(2 * pi * self.variance) / 2 + log(self.problem.scale)
        return value / self.variance + trials * spread
