"""A first look over the whole of the bounds, which shows where to begin to climb."""

from collections.abc import Iterator

import numpy as np

from . import grid
from .likelihood import Likelihood
from .space import CHOOSING

# Levels of a single learning parameter, the exponent and the lapse.
LEVELS = (13, 8, 6)
STEPWISE_LEVELS = 40
# Few responses give a likelihood with more peaks, and cost little to scan more finely.
FEW_RESPONSES, FINE_LEVELS = 3000, (25, 8, 6)
# A peak this far below the best in the scan's log-likelihood will not overtake it.
HOPELESS = 10.0
# With several learning parameters, this many points are spread over their plausible ranges, and
# as many over their bounds.
SPREAD_POINTS = 32


class Scan:
    """Each participant's log-likelihood at some `nodes`, for all `levels` of exponent and lapse.

    Attributes
    ----------
    is_line
        Whether the nodes are the levels of one learning parameter, or there is none.
    table
        By participant, node, exponent and lapse.
    """

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood, self.is_line = likelihood, len(likelihood.learning) <= 1
        counts = FINE_LEVELS if len(likelihood.rows) < FEW_RESPONSES else LEVELS
        self.levels = likelihood.levels(likelihood.bounds, counts)
        for name in likelihood.stepwise:
            self.levels[name] = np.linspace(*likelihood.bounds[name], STEPWISE_LEVELS)
        usual = {
            name: float(np.clip(parameter.link(parameter.default), *likelihood.bounds[name]))
            for name, parameter in likelihood.free.items()
        }
        if self.is_line:
            line = [{name: float(x)} for name in likelihood.learning for x in self.levels[name]]
            self.nodes = [usual | node for node in line] or [usual]
        else:
            self.nodes = [usual, *(usual | node for node in _spread(likelihood))]
        self.table = grid.log_likelihoods(likelihood, self.nodes, self.levels)

    def starts(self, people: np.ndarray) -> list[dict[str, float]]:
        """The nodes, best first for `people`, each with its best exponent and lapse.

        Along a line, they are its peaks: the best three, and at least two nodes.
        """
        table = self.table[people].sum(axis=0)
        heights = table.max(axis=(1, 2))
        best = np.argsort(-heights, kind="stable")
        if self.is_line and self.likelihood.stepwise:
            best = best[:3]
        elif self.is_line:
            peaks = _is_peak(heights)[best]
            best = np.append(best[peaks], best[~peaks])[: np.clip(peaks.sum(), 2, 3)]
        return [self.point(node, table[node].argmax()) for node in best]

    def own_starts(self) -> Iterator[dict[str, np.ndarray]]:
        """Points for each participant: their best nodes, which along a line are not neighbours."""
        table = self.table.reshape(*self.table.shape[:2], -1)
        heights, people = table.max(axis=2), np.arange(len(table))
        apart = 0 if self.likelihood.stepwise or not self.is_line else 2
        for _ in range(min(len(self.nodes), 1 + 2 * len(self.likelihood.learning))):
            nodes = heights.argmax(axis=1)
            points = list(map(self.point, nodes, table[people, nodes].argmax(axis=1)))
            yield {name: np.array([point[name] for point in points]) for name in points[0]}
            heights[np.abs(np.arange(len(self.nodes)) - nodes[:, None]) <= apart] = -np.inf

    def differs_for(self, people: np.ndarray) -> bool:
        """Whether their best peak may be another than everyone's."""
        own, everyone = (self.table[which].sum(axis=0).max(axis=(1, 2)) for which in (people, ...))
        rivals = np.flatnonzero(_is_peak(own) & (own > own.max() - HOPELESS))
        return bool(self.likelihood.stepwise or (np.abs(rivals - everyone.argmax()) > 1).any())

    def point(self, node: int, choosing: int) -> dict[str, float]:
        """A node, with the exponent and lapse at that place in the flattened table."""
        at = zip(CHOOSING, np.unravel_index(choosing, self.table.shape[2:]), strict=True)
        scanned = self.likelihood.responding
        return self.nodes[node] | {n: float(self.levels[n][i]) for n, i in at if n in scanned}


def _is_peak(heights: np.ndarray) -> np.ndarray:
    return (np.diff(heights, prepend=-np.inf) > 0) & (np.diff(heights, append=-np.inf) <= 0)


def _spread(likelihood: Likelihood) -> list[dict[str, float]]:
    from scipy.stats.qmc import Sobol  # Slow to import, and few learners need it.

    names = likelihood.learning
    bounds = np.array([likelihood.bounds[name] for name in names]).T
    plausible = np.array([likelihood.plausible(name) for name in names]).T
    sobol = Sobol(len(names), rng=0)
    return [
        dict(zip(names, x, strict=True))
        for low, high in (plausible, bounds)
        for x in (low + (high - low) * sobol.random(SPREAD_POINTS)).tolist()
    ]
