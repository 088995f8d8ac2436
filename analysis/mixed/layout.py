"""Where each random effect sits in the arrow-shaped matrix that `precision.py` describes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from ...model.errors import InputError

MOST_ENTRIES = 30_000_000  # stored twice, in 8 bytes each
MOST_PRODUCTS = 200_000_000  # of two random-effect columns in one cell; 4 bytes each


@dataclass(frozen=True)
class Arrangement:
    """One way to lay the effects out: `count` blocks of `size`, and a corner of `width`."""

    count: int
    size: int
    width: int
    # For each random term, the first effect of each of its levels.
    firsts: list[np.ndarray]

    @property
    def in_blocks(self) -> int:
        return self.count * self.size

    @property
    def entries(self) -> int:
        return self.in_blocks * (self.size + self.width) + self.width**2

    @cached_property
    def diagonal(self) -> np.ndarray:
        every = np.arange(self.in_blocks + self.width)
        return self.address(every, every)

    @property
    def cost(self) -> int:
        """Roughly the time of an elimination. BLAS does the corner's share ten times faster."""
        in_blocks = self.in_blocks
        return 10 * in_blocks * self.size * (self.size + self.width) + self.width**2 * (
            in_blocks + self.width
        )

    def split(self, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Views of a flat array as the blocks, the border and the corner."""
        count, size, width = self.count, self.size, self.width
        return (
            entries[: self.in_blocks * size].reshape(count, size, size),
            entries[self.in_blocks * size : -(width**2)].reshape(count, size, width),
            entries[-(width**2) :].reshape(width, width),
        )

    def address(self, row: np.ndarray, column: np.ndarray) -> np.ndarray:
        """The place in the flat array of entries in the upper triangle."""
        size, width = self.size, self.width
        in_block = row * size + column % size
        beyond = self.in_blocks * size + row * width + column - self.in_blocks
        return np.where(column < self.in_blocks, in_block, beyond)


class Layout:
    """The cheapest arrangement of some random terms, and the index arrays that kernels follow.

    `codes` has each term's level in every cell, `columns` its number of columns, and
    `candidates` the groupings of the cells that might serve as blocks.
    """

    def __init__(
        self, codes: Sequence[np.ndarray], columns: Sequence[int], candidates: Iterable[np.ndarray]
    ) -> None:
        arrangements = (_arrange(codes, columns, block) for block in candidates)
        self.arrangement = arrangement = min(arrangements, key=lambda arrangement: arrangement.cost)
        self.in_blocks = arrangement.in_blocks
        self.unknowns = self.in_blocks + arrangement.width
        pairs = sum(columns) * (sum(columns) + 1) // 2
        if arrangement.entries > MOST_ENTRIES or pairs * len(codes[0]) > MOST_PRODUCTS:
            raise InputError(
                f"This model is too large: it crosses {self.in_blocks:,} random effects with "
                f"{arrangement.width:,} others over {len(codes[0]):,} distinct rows. The limit is "
                "about 3,800 by 3,800, or 29,000 by 1,000. Use fewer random slopes or groups."
            )
        effects = [
            arrangement.firsts[term][codes[term]] + column
            for term in range(len(codes))
            for column in range(columns[term])
        ]
        self.effects = np.array(effects, dtype=np.uint32)

    @cached_property
    def addresses(self) -> np.ndarray:
        """For each pair of random-effect columns, each cell's entry of the matrix."""
        pairs = list(combinations_with_replacement(self.effects, 2))
        addresses = np.empty((len(pairs), self.effects.shape[1]), dtype=np.uint32)
        for pair, effects in enumerate(pairs):
            addresses[pair] = self.arrangement.address(np.minimum(*effects), np.maximum(*effects))
        return addresses


def _arrange(codes: Sequence[np.ndarray], columns: Sequence[int], block: np.ndarray) -> Arrangement:
    """Put each term that is nested in `block` into the blocks, padded to one size."""
    homes = {}
    for term, code in enumerate(codes):
        home = np.zeros(code.max() + 1, dtype=np.int64)
        home[code] = block
        if (home[code] == block).all():
            homes[term] = home
    size = sum(int(np.bincount(home).max()) * columns[term] for term, home in homes.items())
    count = int(block.max()) + 1
    firsts, within, width = [], 0, 0
    for term, code in enumerate(codes):
        if term in homes:
            home = homes[term]
            order = np.argsort(home, kind="stable")
            rank = np.empty_like(home)
            rank[order] = np.arange(len(home)) - np.searchsorted(home[order], home[order])
            firsts.append(home * size + within + rank * columns[term])
            within += (rank.max() + 1) * columns[term]
        else:
            levels = int(code.max()) + 1
            firsts.append(count * size + width + np.arange(levels) * columns[term])
            width += levels * columns[term]
    # An idle effect keeps the corner from being empty, which BLAS refuses.
    return Arrangement(count, size, max(width, 1), firsts)
