"""The highest peak of a pooled likelihood, which may have several, and kinks and jumps too."""

from functools import lru_cache

import numpy as np
from scipy.optimize import differential_evolution

from .climbing import MOST_STEPS, climb
from .likelihood import Likelihood, Replayed
from .optimise import Optimum
from .scan import Scan

# A climb ends when a step promises less log-likelihood than this.
CLOSE, ROUGH = 0.002, 0.02
# Climbs race on a few people's responses, and the best go on with more.
FEW_ROWS, MORE_ROWS, EVOLVED_ROWS = 3_000, 12_000, 24_000
STARTS_FOR_EACH, FIRST_STEPS, FINALISTS = 3, 8, 4
# Peaks this close in log-likelihood count as one, and one this far behind is given up.
SAME, HOPELESS = 0.2, 10.0
# Points are near if no parameter differs by this share of its range.
NEAR = 0.15

Start = dict[str, float]


def search(likelihood: Likelihood, groups: np.ndarray) -> tuple[list[Optimum], list[Start]]:
    """The best peaks, for a learner with several parameters of learning.

    Also some other points that suit `groups` of the people, each a row of who is in it.
    """
    few, more = _sample(likelihood, FEW_ROWS), _sample(likelihood, MORE_ROWS)
    starts = Scan(few).starts(few.counts > 0)[: STARTS_FOR_EACH * len(likelihood.learning)]
    points = [peak_above(few, start, ROUGH, FIRST_STEPS).parameters for start in starts]
    points.sort(key=lambda point: more.nll(point).sum())
    finalists = [peak_above(more, point, ROUGH) for point in _apart(points, likelihood)[:FINALISTS]]
    points = [peak.parameters for peak in finalists]
    # But for softmax, a choice's probability jumps where supports cross a level, and climbs stick.
    jumps = likelihood.spec.response != "softmax" and np.ptp([p.nll for p in finalists]) > SAME
    others: list[Start] = []
    if jumps or likelihood.stepwise:
        best, *others = _evolved(_sample(likelihood, EVOLVED_ROWS), groups)
        points.append(best)
    nlls = np.array([likelihood.nll(point).sum() for point in points])
    peaks, last = [], -np.inf
    for number in np.argsort(nlls, kind="stable"):
        if last + SAME < nlls[number] < nlls.min() + HOPELESS:
            peaks.append(peak_above(likelihood, points[number], CLOSE))
            last = nlls[number]
    return peaks, others


def _sample(likelihood: Likelihood, rows: int) -> Likelihood:
    """Participants are in the order of a hash, so the first are a fair sample."""
    return likelihood.of(np.cumsum(likelihood.counts) - likelihood.counts < rows)


def _apart(points: list[Start], likelihood: Likelihood) -> list[Start]:
    """The same points, with those that lie near an earlier one put last."""
    x = np.array(
        [[p[n] / np.ptp(likelihood.bounds[n]) for n in likelihood.learning] for p in points]
    )
    near = np.tril(np.abs(x[:, None] - x).max(axis=2) < NEAR, -1).any(axis=1)
    return [points[number] for number in np.argsort(near, kind="stable")]


def _evolved(likelihood: Likelihood, groups: np.ndarray) -> list[Start]:
    """By differential evolution: the best point that it meets for all, and for each group."""
    members = np.vstack([np.ones(len(likelihood.counts)), groups])
    points: list[Start] = []
    nlls: list[np.ndarray] = []

    def nll(x: np.ndarray) -> float:
        points.append(dict(zip(likelihood.free, x.tolist(), strict=True)))
        nlls.append(members @ likelihood.nll(points[-1]))
        return nlls[-1][0]

    differential_evolution(
        nll,
        list(likelihood.bounds.values()),
        popsize=6,
        maxiter=80,
        recombination=0.9,
        tol=0,
        atol=SAME,  # type: ignore
        polish=False,
        rng=1,
    )
    return [points[number] for number in np.argmin(nlls, axis=0)]


def peak_above(
    likelihood: Likelihood, start: Start, enough: float, steps: int = MOST_STEPS
) -> Optimum:
    """The peak above `start`, on the link scale."""
    smooth = [name for name in likelihood.free if name not in likelihood.stepwise]
    peak = _climb(likelihood, start, smooth, enough, steps)
    if len(likelihood.learning) > 1 and steps == MOST_STEPS:
        # A jump in learning can halt a climb before the response rules' parameters are in place.
        peak = _climb(likelihood, peak.parameters, likelihood.responding, enough / 10, steps)
    return peak


def _climb(
    likelihood: Likelihood, start: Start, smooth: list[str], enough: float, steps: int
) -> Optimum:
    units = np.array([likelihood.units[name] for name in smooth])

    def point(x: np.ndarray) -> Start:
        return start | dict(zip(smooth, (x[0] * units).tolist(), strict=True))

    @lru_cache(maxsize=1)
    def replayed(*x: float) -> Replayed:
        return likelihood.replayed(point(np.array([x])))

    def penalty(x: np.ndarray) -> float:
        """Beyond the stable limit the likelihood is flat. This leads the search back."""
        excess = np.log(max([1.0, *map(float, likelihood.too_fast(point(x)).values())]))
        return np.count_nonzero(likelihood.counts) * excess**2

    def nll(x: np.ndarray, _: np.ndarray) -> np.ndarray:
        return np.array([penalty(x) - likelihood.logs(point(x), replayed(*x[0])).sum()])

    def slopes(x: np.ndarray, _: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = likelihood.scores(point(x), smooth, replayed(*x[0])) * units[:, None]
        gradient = -scores.sum(axis=1)
        if here := penalty(x):
            gradient += [(penalty(x + 1e-6 * axis) - here) / 1e-6 for axis in np.eye(len(smooth))]
        return gradient[None], (scores @ scores.T)[None]

    limits = np.reshape([likelihood.bounds[name] for name in smooth], (-1, 2)) / units[:, None]
    first = np.array([[start[name] for name in smooth]]) / units
    x, value = climb(nll, slopes, first, limits, enough, steps)
    best = point(x)
    limited = [name for name, excess in likelihood.too_fast(best).items() if excess > 0.999]
    at_bound = tuple(
        name
        for name, bounds in likelihood.bounds.items()
        if name in limited or np.abs(np.subtract(bounds, best[name])).min() < 0.001
    )
    return Optimum(
        {n: float(best[n]) for n in likelihood.free}, float(value[0] - penalty(x)), at_bound
    )
