"""People who differ: the means and SDs of their parameters, by marginal likelihood.

On their link scales, the parameters are independent and normal across people, and a value beyond
a bound counts as that bound. Each participant's likelihood is integrated over that distribution:
on a grid where that is small, and otherwise by sampling.
"""

from dataclasses import dataclass

import numpy as np

from ...model.errors import InputError
from .gridded import Gridded, fit_on_grid
from .likelihood import Likelihood
from .marginal import Moments
from .optimise import minimise
from .pooled import Pooled
from .sampled import Sampled, fit_by_sampling

# A fit holds about 75 kB for each person on a grid, and up to 500 kB when it samples.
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
    effective_points: float  # how many a typical person's integral rests on, if they are a sample


def check_people(likelihood: Likelihood) -> None:
    """Refuse more people than the memory holds."""
    if (people := likelihood.sessions.participants) > MOST_PEOPLE:
        raise InputError(f"A population fit takes up to {MOST_PEOPLE:,} people, not {people:,}.")


def fit_population(pooled: Pooled) -> Population:
    """Maximise the marginal likelihood, starting from the pooled estimates."""
    likelihood, scan, point = pooled.likelihood, pooled.scan, pooled.best.parameters
    shared = {name: x for name, x in point.items() if name not in likelihood.personal}

    def start(sd: float) -> Moments:
        return {name: (point[name], sd * likelihood.units[name]) for name in likelihood.personal}

    if scan and set(scan.levels) == set(likelihood.personal):
        whole = Gridded(likelihood, scan.levels, scan.table)
        moments = (whole.given(shared) if shared else whole).fit([start(0.5), start(1.5)])
        fit = fit_on_grid
    else:
        moments, fit = start(1.0), fit_by_sampling
    if shared:
        moments, shared = _fit_shared(*fit(likelihood, moments, shared, rough=True), shared)
    marginal, moments = fit(likelihood, moments, shared)
    points = marginal.effective_points(moments) if isinstance(marginal, Sampled) else [np.inf]
    errors, people = marginal.errors(moments), marginal.posterior_means(moments)
    logs = marginal.log_likelihoods(moments)
    return Population(moments, errors, shared, people, logs, float(np.median(points)))


def _fit_shared(
    marginal: Gridded | Sampled, moments: Moments, shared: dict[str, float]
) -> tuple[Moments, dict[str, float]]:
    """Fit shared parameters afresh: their pooled estimates are biased when people differ."""
    step, people = 1e-4, len(marginal.likelihood.counts)

    def profile(x: np.ndarray) -> tuple[float, np.ndarray]:
        point = dict(zip(shared, x, strict=True))
        here = marginal.given(point)
        best = here.fit([moments])
        nll = here.nll(best)[0]
        # At the best moments, their own change adds nothing to the slope.
        moved = [marginal.given(point | {n: point[n] + step}).nll(best)[0] for n in shared]
        return nll / people, (np.array(moved) - nll) / (step * people)

    bounds = {name: marginal.likelihood.bounds[name] for name in shared}
    start = np.array(list(shared.values()))
    shared = minimise(profile, bounds, [start], True, 0.05 / np.sqrt(people)).parameters
    return marginal.given(shared).fit([moments]), shared
