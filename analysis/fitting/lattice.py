"""The points at which a likelihood is worked out: a grid, or a sample of one that is too large."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod

import numpy as np

# Each learning node costs one replay of everyone. A power of 2, as Sobol's sequence requires.
MOST_NODES = 512


@dataclass(frozen=True)
class Lattice:
    """Evenly spaced `levels` of each parameter, on its link scale, and the nodes taken from them.

    The nodes of the `learning` parameters are crossed with all levels of the others, which belong
    to the choice rule and need no replay.

    Attributes
    ----------
    nodes
        For each node, the index of its level of each learning parameter.
    stands_for
        How many nodes of the full grid each one stands for.
    """

    levels: dict[str, np.ndarray]
    learning: list[str]
    nodes: np.ndarray
    stands_for: np.ndarray

    @classmethod
    def of(
        cls,
        levels: dict[str, np.ndarray],
        learning: list[str],
        chances: Mapping[str, np.ndarray] | None = None,
        most: int = MOST_NODES,
    ) -> "Lattice":
        """Every combination, or else `most` Sobol points, with these `chances` for each level."""
        shape = [len(levels[name]) for name in learning]
        if prod(shape) <= most:
            nodes = np.array(list(np.ndindex(*shape)), int)
            return cls(levels, learning, nodes, np.ones(len(nodes)))
        from scipy.stats.qmc import Sobol  # Slow to import, and few learners need it.

        points = Sobol(len(shape), rng=0).random(most)
        drawn, chance = np.empty(points.shape, int), np.ones(most)
        for axis, name in enumerate(learning):
            own = chances[name] if chances else np.full(shape[axis], 1 / shape[axis])
            drawn[:, axis] = own.cumsum()[:-1].searchsorted(points[:, axis])
            chance *= own[drawn[:, axis]]
        nodes, first, times = np.unique(drawn, axis=0, return_index=True, return_counts=True)
        return cls(levels, learning, nodes, times / (most * chance[first]))

    @property
    def is_sample(self) -> bool:
        return len(self.nodes) < prod(len(self.levels[name]) for name in self.learning)

    def point(self, node: int) -> dict[str, float]:
        """The learning parameters at one node."""
        at = zip(self.learning, self.nodes[node], strict=True)
        return {name: float(self.levels[name][level]) for name, level in at}

    def adjacent(self) -> np.ndarray:
        """For each two nodes, whether they are at most one level apart in every parameter."""
        return np.abs(self.nodes[:, None] - self.nodes).max(axis=2, initial=0) <= 1
