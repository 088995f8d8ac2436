"""The precision matrix of the random effects, I + M'WM, and the algebra on it.

M holds the loadings and W the working weights. The effects of one grouping column (usually
participants), and of every factor nested in it, never share a row with those of another of its
levels. Put first, they make the matrix an arrow::

    block                 border
           block          border
                  block   border
    ...    ...    ...     corner      <- the other effects (usually items)

Each block is eliminated by itself, so the cost is linear in their number. Only the corner needs
a dense Cholesky factor.
"""

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from . import kernels
from .layout import Arrangement, Layout

syrk, symm = get_blas_funcs(["syrk", "symm"], dtype=float)
potrf, potri = get_lapack_funcs(["potrf", "potri"], dtype=float)


class Arrow:
    """Working memory for one fit: an arrow or its Cholesky factor, and the arrow of its inverse."""

    def __init__(self, shape: Arrangement) -> None:
        self.entries, self.inverse = np.zeros((2, shape.entries))
        self.blocks, self.border, self.corner = shape.split(self.entries)
        self.inverse_parts = shape.split(self.inverse)

    def eliminate(self) -> bool:
        """Replace the matrix by its upper Cholesky factor, and say whether it has one."""
        kernels.factor_blocks(self.blocks, self.border)
        # BLAS sees each array transposed, and works on it in place.
        corner = self.corner.T
        syrk(-1.0, _for_blas(self.border), 1.0, corner, lower=1, overwrite_c=1)
        return not potrf(corner, lower=1, clean=1, overwrite_a=1)[1]

    def invert(self, scales: np.ndarray | float = 1.0) -> None:
        """The arrow of the inverse, if the rows of the factor's corner were multiplied by `scales`.

        Only the upper triangle of its corner is filled in.
        """
        blocks, border, corner = self.inverse_parts
        np.multiply(self.corner.T, scales, out=corner.T)
        potri(corner.T, lower=1, overwrite_c=1)
        factor, out = _for_blas(self.border), _for_blas(border)
        symm(-1.0, corner.T, factor, 0.0, out, lower=1, overwrite_c=1)
        kernels.invert_blocks(self.blocks, self.border, blocks, border)


class Precision(Arrow):
    """The arrow I + M'WM, built from the cells."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout.arrangement)
        self.layout, self.diagonal = layout, layout.arrangement.diagonal

    def factor(self, loadings: np.ndarray, weights: np.ndarray) -> None:
        """Build the matrix and replace it by its upper Cholesky factor."""
        self.entries.fill(0)
        self.entries[self.diagonal] = 1
        kernels.add_cross_products(self.entries, self.layout.addresses, loadings, weights)
        self.eliminate()

    def half_log_determinant(self) -> float:
        return np.log(self.entries[self.diagonal]).sum()

    def solve(
        self, loadings: np.ndarray, by_cell: np.ndarray, x: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The solution s of (I + M'WM) s = M' by_cell + x, which overwrites x, and M s."""
        effects = self.layout.effects
        kernels.solve(self.blocks, self.border, self.corner, effects, loadings, by_cell, x)
        change = np.zeros(len(by_cell))
        kernels.add_effects(change, x, effects, loadings)
        return x, change

    def inverse_times(self, loadings: np.ndarray) -> np.ndarray:
        """Each cell's loadings times the part of the inverse that belongs to its own effects."""
        self.invert()
        product = np.zeros(loadings.shape)
        kernels.multiply_inverse(self.inverse, self.layout.addresses, loadings, product)
        return product


def _for_blas(border: np.ndarray) -> np.ndarray:
    return border.reshape(-1, border.shape[2]).T
