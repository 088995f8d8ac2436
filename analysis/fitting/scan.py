"""A first look over the whole of the bounds, which shows where to begin to climb."""

from collections.abc import Iterator
from typing import Any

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

    def own_starts(self) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
        """Each participant's best nodes, or along a line their best peaks, and who has one more."""
        table = self.table.reshape(*self.table.shape[:2], -1)
        heights, people = table.max(axis=2), np.arange(len(table))
        if self.is_line and not self.likelihood.stepwise:
            hopeful = _is_peak(heights) & (heights > heights.max(axis=1, keepdims=True) - HOPELESS)
            heights = np.where(hopeful, heights, -np.inf)
        count = 1 + 2 * len(self.likelihood.learning)
        for nodes in np.argsort(-heights, axis=1, kind="stable").T[:count]:
            if (who := np.isfinite(heights[people, nodes]) & (self.likelihood.counts > 0)).any():
                yield who, self.point(nodes, table[people, nodes].argmax(axis=1))

    def differs_for(self, people: np.ndarray) -> bool:
        """Whether their best peak may be another than everyone's."""
        own, everyone = (self.table[which].sum(axis=0).max(axis=(1, 2)) for which in (people, ...))
        rivals = np.flatnonzero(_is_peak(own) & (own > own.max() - HOPELESS))
        return bool(self.likelihood.stepwise or (np.abs(rivals - everyone.argmax()) > 1).any())

    def point(self, node: Any, choosing: Any) -> dict[str, Any]:
        """One or more nodes, with the exponent and lapse at those places in the flattened table."""
        at = zip(CHOOSING, np.unravel_index(choosing, self.table.shape[2:]), strict=True)
        point = {name: np.array([x[name] for x in self.nodes])[node] for name in self.nodes[0]}
        return point | {n: self.levels[n][i] for n, i in at if n in self.likelihood.responding}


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
