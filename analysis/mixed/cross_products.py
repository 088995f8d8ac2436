"""A linear mixed model's likelihood from the cross-products of Z, X and y, whatever the rows.

With ``S = [Z X y]'[Z X y]``, let T multiply Z by Lambda, here in units of the residual SD, and
leave X and y alone. ``T'ST``, plus 1 on the random effects' diagonal, is the arrow of
`precision.py` with X and y added to its corner. The diagonal of its Cholesky factor holds both
determinants and, last, the root of the penalised sum of squares (Bates et al. 2015, section 3).

T is kept as a band: ``band[d, e]`` is ``T[e + d, e]``.
"""

from dataclasses import replace

import numpy as np

from .design import Design
from .kernels import kernel
from .precision import Arrow


class CrossProducts:
    """`sums` has the sum of y in each cell, and `squares` its sum of squares. X'y must be 0."""

    def __init__(
        self, design: Design, totals: np.ndarray, sums: np.ndarray, squares: float
    ) -> None:
        layout, self.fixed = design.layout, len(design.names)
        self.shape = shape = replace(
            layout.arrangement, width=layout.arrangement.width + self.fixed + 1
        )
        self.arrow, self.entries = Arrow(shape), np.zeros(shape.entries)
        self.random_diagonal = shape.diagonal[: layout.unknowns]
        blocks, _, corner = shape.split(self.entries)
        # The border and the corner together: a row for each effect, fixed effect and y.
        self.beyond = self.entries[blocks.size :].reshape(-1, shape.width)
        by_cell = layout.effects, design.z, design.x, design.pattern, totals, sums
        _add_rows(*by_cell, blocks.reshape(-1, shape.size), self.beyond)
        own = slice(-self.fixed - 1, -1)
        corner[own, own] = (design.x.T * design.by_pattern(totals)) @ design.x
        corner[-1, -1] = squares
        corner[own.start :, : own.start] = corner[: own.start, own.start :].T
        self.parts = blocks, shape.split(self.entries)[1], corner[None]
        self.places = _band_places(design, shape.size + shape.width)
        self.values = np.zeros(len(design.theta_places[0]) + 2)
        self.values[-1] = 1

    def factor(self, theta: np.ndarray) -> np.ndarray:
        """The Cholesky factor's diagonal: the random effects', the fixed effects' and y's."""
        arrow, size = self.arrow, self.shape.size
        self.values[:-2] = theta
        self.band = band = self.values[self.places]
        blocks, border, corner = self.parts
        _scale(blocks, band, 0, 0, arrow.blocks)
        _scale(border, band, 0, size, arrow.border)
        _scale(corner, band, size, size, arrow.corner[None])
        arrow.entries[self.random_diagonal] += 1
        if not arrow.eliminate():
            arrow.entries.fill(np.nan)
        return arrow.entries[self.shape.diagonal]

    def fixed_factor(self) -> tuple[np.ndarray, np.ndarray]:
        """After `factor`: the triangular R and the vector r, for which R beta = r."""
        rows = self.arrow.corner[-self.fixed - 1 : -1, -self.fixed - 1 :]
        return np.triu(rows[:, :-1]), rows[:, -1].copy()

    def gradient(self, fixed_weight: float, y_weight: float) -> np.ndarray:
        """The slope in theta of the sum of the logs of the last diagonal, with these weights."""
        weights, size = np.ones(self.shape.width), self.shape.size
        weights[-self.fixed - 1 :], weights[-1] = fixed_weight, y_weight
        self.arrow.invert(np.maximum(weights, 1e-60) ** -0.5)
        blocks, border, corner = self.arrow.inverse_parts
        corner.flat[:: len(corner) + 1] /= 2  # the rest of its triangle stands for both sides
        by_band = np.zeros(self.band.shape)
        _add_slopes(self.parts[0], self.band, 0, 0, blocks, 0.5, by_band)
        _add_slopes(self.parts[1], self.band, 0, size, border, 1.0, by_band)
        _add_slopes(self.parts[2], self.band, size, size, corner[None], 1.0, by_band)
        return np.bincount(self.places.ravel(), by_band.ravel())[: len(self.values) - 2]


def _band_places(design: Design, length: int) -> np.ndarray:
    """For one block and then the corner, the band as places in theta followed by 0 and 1."""
    shape, zero = design.layout.arrangement, len(design.theta_places[0])
    places = np.full((max(len(c.names) for c in design.components), length), zero)
    places[0, shape.size + shape.width :] = zero + 1
    numbers = {(j, k): n for n, (j, k) in enumerate(zip(*design.theta_places, strict=True))}
    for component, firsts in zip(design.components, shape.firsts, strict=True):
        in_blocks = firsts[0] < shape.in_blocks
        firsts = firsts % shape.size if in_blocks else firsts - shape.in_blocks + shape.size
        start, stop = component.rows.start, component.rows.stop
        for k in range(start, stop):
            for j in range(k, stop):
                places[j - k, firsts + k - start] = numbers[j, k]
    return places


@kernel
def _add_rows(
    effects: np.ndarray,
    z: np.ndarray,
    x: np.ndarray,
    pattern: np.ndarray,
    totals: np.ndarray,
    sums: np.ndarray,
    blocks: np.ndarray,
    beyond: np.ndarray,
) -> None:
    """Add every cell's products of Z with Z, X and y."""
    in_blocks, size = blocks.shape
    first_fixed = beyond.shape[1] - x.shape[1] - 1
    for i in range(len(totals)):
        for j in range(len(z)):
            row, weighted = effects[j, i], z[j, i] * totals[i]
            for k in range(len(z)):
                column = np.int64(effects[k, i])
                if column >= in_blocks:
                    beyond[row, column - in_blocks] += weighted * z[k, i]
                elif row < in_blocks:
                    blocks[row, effects[k, i] % np.uint32(size)] += weighted * z[k, i]
            for k in range(x.shape[1]):
                beyond[row, first_fixed + k] += weighted * x[pattern[i], k]
            beyond[row, -1] += z[j, i] * sums[i]


@kernel
def _scale(part: np.ndarray, band: np.ndarray, top: int, left: int, out: np.ndarray) -> None:
    """T'ST for each matrix of `part`, whose rows and columns start at `top` and `left` of T."""
    count, height, width = part.shape
    for b in range(count):
        for e in range(height):
            for m in range(width):
                out[b, e, m] = band[0, top + e] * part[b, e, m]
            for d in range(1, min(len(band), height - e)):
                for m in range(width):
                    out[b, e, m] += band[d, top + e] * part[b, e + d, m]
            for m in range(width):
                value = out[b, e, m] * band[0, left + m]
                for d in range(1, min(len(band), width - m)):
                    value += out[b, e, m + d] * band[d, left + m]
                out[b, e, m] = value


@kernel
def _add_slopes(
    part: np.ndarray,
    band: np.ndarray,
    top: int,
    left: int,
    inverse: np.ndarray,
    share: float,
    by_band: np.ndarray,
) -> None:
    """Add `share` of the slopes, in the band, of the sum of `inverse` times `_scale`'s result."""
    count, height, width = part.shape
    row, back = np.empty(width), np.empty(width)
    for b in range(count):
        for e in range(height):
            depth = min(len(band), height - e)
            for m in range(width):
                row[m] = back[m] = 0.0
            for d in range(depth):
                for m in range(width):
                    row[m] += band[d, top + e] * part[b, e + d, m]
            for d in range(len(band)):
                for m in range(width - d):
                    by_band[d, left + m] += share * inverse[b, e, m] * row[m + d]
                    back[m + d] += inverse[b, e, m] * band[d, left + m]
            for d in range(depth):
                value = 0.0
                for m in range(width):
                    value += part[b, e + d, m] * back[m]
                by_band[d, top + e] += share * value
