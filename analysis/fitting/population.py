"""People who differ: the means and SDs of their parameters, by marginal likelihood.

On their link scales, the parameters are independent and normal across people, and a value beyond
a bound counts as that bound. Each participant's likelihood is integrated over that distribution on
a grid, which needs no assumption about the likelihood's shape: it may be flat, skewed or a ridge.
The grid follows the distribution, so that its step stays small beside each SD. With more than two
learning parameters, a sample of their grid stands for all of it.
"""

from dataclasses import dataclass

import numpy as np

from ...model.errors import InputError
from .lattice import Lattice
from .likelihood import Likelihood
from .marginal import Marginal, Moments, level_masses
from .optimise import minimise
from .pooled import Pooled

# Levels of each learning parameter, the exponent and the lapse. The rough grid is for searching.
FINE = (21, 17, 13)
ROUGH = (11, 9, 7)
# A grid reaches this many SDs either side of the mean, and at least this far on the link scale.
REACH, LEAST_REACH = 3.5, 0.5
# A sample is drawn with SDs this many times the distribution's, so that it covers the tails.
WIDER = 1.2
MOST_ROUNDS = 5
# A fit holds about 75 kB for each person, and up to 2 MB with several learning parameters.
MOST_PEOPLE = 10_000


@dataclass(frozen=True)
class Population:
    """A fitted population, on the link scale.

    `moments` holds the mean and SD of each parameter that varies, and `errors` their standard
    errors. `shared` holds the free parameters that do not vary, and `people` the posterior means.
    """

    moments: Moments
    errors: Moments
    shared: dict[str, float]
    people: dict[str, np.ndarray]
    log_likelihoods: np.ndarray  # each participant's, with their parameters integrated out
    effective_nodes: float  # how many a typical person's likelihood rests on, if they are a sample


def check_people(likelihood: Likelihood) -> None:
    """Refuse more people than the memory holds."""
    most = MOST_PEOPLE if len(likelihood.learning) <= 1 else MOST_PEOPLE // 10
    if (people := likelihood.sessions.participants) > most:
        raise InputError(f"A population fit takes up to {most:,} people, not {people:,}.")


def fit_population(pooled: Pooled, point: dict[str, float]) -> Population:
    """Maximise the marginal likelihood, starting from the pooled estimates in `point`."""
    likelihood = pooled.likelihood
    shared = {name: point[name] for name in pooled.shared}
    starts = [{name: (point[name], sd) for name in pooled.lattice.levels} for sd in (0.5, 1.5)]
    if pooled.lattice.is_sample:  # A sample from all over the bounds is too thin to start from.
        moments = _refine(likelihood, starts[0], shared, ROUGH)[1]
    else:
        scan = likelihood.grid(pooled.lattice, shared) if shared else pooled.scan
        moments = Marginal(pooled.lattice, scan).fit(starts)
    if shared:
        moments, shared = _fit_shared(likelihood, moments, shared)
    marginal, moments = _refine(likelihood, moments, shared, FINE)
    errors, people = marginal.errors(moments), marginal.posterior_means(moments)
    nodes = marginal.effective_nodes(moments) if marginal.lattice.is_sample else np.inf
    return Population(moments, errors, shared, people, marginal.log_likelihoods(moments), nodes)


def _refine(
    likelihood: Likelihood, moments: Moments, shared: dict[str, float], counts: tuple[int, int, int]
) -> tuple[Marginal, Moments]:
    """Lay a grid over the distribution and fit it again, until the grid suits the result."""
    rounds = 0
    while True:
        levels = _levels(likelihood, moments, counts)
        chances = {n: level_masses(levels[n], m, WIDER * sd)[0] for n, (m, sd) in moments.items()}
        lattice = Lattice.of(levels, likelihood.learning, chances)
        marginal = Marginal(lattice, likelihood.grid(lattice, shared))
        moments, rounds = marginal.fit([moments]), rounds + 1
        wanted = _levels(likelihood, moments, counts)
        suits = (
            max(x[0] - wanted[name][0], wanted[name][-1] - x[-1]) <= 0.08 * np.ptp(x)
            and np.ptp(x) <= 1.5 * np.ptp(wanted[name])
            for name, x in levels.items()
        )
        if all(suits) or rounds == MOST_ROUNDS:
            return marginal, moments


def _levels(
    likelihood: Likelihood, moments: Moments, counts: tuple[int, int, int]
) -> dict[str, np.ndarray]:
    ranges = {}
    for name, (mean, sd) in moments.items():
        reach = max(REACH * sd, LEAST_REACH)
        ranges[name] = tuple(np.clip([mean - reach, mean + reach], *likelihood.bounds[name]))
    return likelihood.levels(ranges, counts)


def _fit_shared(
    likelihood: Likelihood, moments: Moments, shared: dict[str, float]
) -> tuple[Moments, dict[str, float]]:
    """Fit shared parameters afresh: their pooled estimates are biased when people differ."""
    marginal, moments = _refine(likelihood, moments, shared, ROUGH)
    lattice, step, people = marginal.lattice, 1e-4, len(marginal.table)

    def at(point: dict[str, float]) -> Marginal:
        return Marginal(lattice, likelihood.grid(lattice, point))

    def profile(x: np.ndarray) -> tuple[float, np.ndarray]:
        point = dict(zip(shared, x, strict=True))
        here = at(point)
        best = here.fit([moments])
        nll = here.nll(best)[0]
        # At the best moments, their own change adds nothing to the slope.
        moved = [at(point | {name: point[name] + step}).nll(best)[0] for name in shared]
        return nll / people, (np.array(moved) - nll) / (step * people)

    bounds = {name: likelihood.bounds[name] for name in shared}
    start = np.array(list(shared.values()))
    shared = minimise(profile, bounds, [start], True, 0.05 / np.sqrt(people)).parameters
    return at(shared).fit([moments]), shared
