"""The compiled loops of the Laplace approximation. `precision.py` explains the matrices.

A cell is a set of identical rows. `loadings[j, i]` is the weight in cell i of its j-th standardised
random effect, and `effects[j, i]` says which effect that is. The long loop over cells is always
the inner one.
"""

import numpy as np
from numba import njit

# Sums may be reordered so that they vectorise. The order is still the same in every run.
kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


@kernel
def add_effects(
    eta: np.ndarray, values: np.ndarray, effects: np.ndarray, loadings: np.ndarray
) -> None:
    """Add each cell's random effects to its linear predictor."""
    for j in range(len(effects)):
        for i in range(len(eta)):
            eta[i] += loadings[j, i] * values[effects[j, i]]


@kernel
def binomial_derivatives(
    eta: np.ndarray,
    odds: np.ndarray,
    successes: np.ndarray,
    totals: np.ndarray,
    scores: np.ndarray,
    weights: np.ndarray,
    weight_slopes: np.ndarray,
) -> None:
    """Fill in binomial scores, variances and the variances' slopes. `odds` is exp(-|eta|)."""
    for i in range(len(eta)):
        likelier = 1 / (1 + odds[i])
        rarer = odds[i] * likelier
        expected = totals[i] * rarer
        up = eta[i] > 0
        scores[i] = (successes[i] - totals[i]) + expected if up else successes[i] - expected
        weights[i] = expected * likelier
        weight_slopes[i] = expected * likelier * (rarer - likelier if up else likelier - rarer)


@kernel
def add_cross_products(
    matrix: np.ndarray, addresses: np.ndarray, loadings: np.ndarray, weights: np.ndarray
) -> None:
    """Add each cell's weighted products of loadings to the upper triangle of the precision."""
    pair = 0
    for j in range(len(loadings)):
        for k in range(j, len(loadings)):
            for i in range(len(weights)):
                matrix[addresses[pair, i]] += weights[i] * loadings[j, i] * loadings[k, i]
            pair += 1


@kernel
def factor_blocks(blocks: np.ndarray, border: np.ndarray) -> None:
    """Replace each block and its rows of the border by the same rows of the Cholesky factor."""
    count, size, width = border.shape
    for b in range(count):
        for j in range(size):
            for above in range(j):
                multiple = blocks[b, above, j]
                for k in range(j, size):
                    blocks[b, j, k] -= multiple * blocks[b, above, k]
                for r in range(width):
                    border[b, j, r] -= multiple * border[b, above, r]
            scale = 1 / np.sqrt(blocks[b, j, j])
            for k in range(j, size):
                blocks[b, j, k] *= scale
            for r in range(width):
                border[b, j, r] *= scale


@kernel
def solve(
    blocks: np.ndarray,
    border: np.ndarray,
    corner: np.ndarray,
    effects: np.ndarray,
    loadings: np.ndarray,
    by_cell: np.ndarray,
    x: np.ndarray,
) -> None:
    """Add the loadings times `by_cell` to `x`, then divide `x` by the factored precision."""
    for j in range(len(effects)):
        for i in range(len(by_cell)):
            x[effects[j, i]] += loadings[j, i] * by_cell[i]
    count, size, width = border.shape
    rest = x[count * size :]
    for b in range(count):
        for j in range(size):
            value = x[b * size + j] / blocks[b, j, j]
            x[b * size + j] = value
            for k in range(j + 1, size):
                x[b * size + k] -= value * blocks[b, j, k]
            for r in range(width):
                rest[r] -= value * border[b, j, r]
    for j in range(width):
        value = rest[j] / corner[j, j]
        rest[j] = value
        row, later = corner[j, j + 1 :], rest[j + 1 :]
        for r in range(len(row)):
            later[r] -= value * row[r]
    for j in range(width - 1, -1, -1):
        value = rest[j]
        row, later = corner[j, j + 1 :], rest[j + 1 :]
        for r in range(len(row)):
            value -= row[r] * later[r]
        rest[j] = value / corner[j, j]
    for b in range(count):
        for j in range(size - 1, -1, -1):
            value = x[b * size + j]
            for k in range(j + 1, size):
                value -= blocks[b, j, k] * x[b * size + k]
            for r in range(width):
                value -= border[b, j, r] * rest[r]
            x[b * size + j] = value / blocks[b, j, j]


@kernel
def invert_blocks(
    blocks: np.ndarray, border: np.ndarray, inverse: np.ndarray, inverse_border: np.ndarray
) -> None:
    """The blocks and border of the inverse, by back-substitution in the Cholesky factor.

    `inverse_border` comes in as minus the factor's border times the inverse's corner.
    """
    count, size, width = border.shape
    for b in range(count):
        for j in range(size - 1, -1, -1):
            scale = 1 / blocks[b, j, j]
            for below in range(j + 1, size):
                multiple = blocks[b, j, below]
                for r in range(width):
                    inverse_border[b, j, r] -= multiple * inverse_border[b, below, r]
            for r in range(width):
                inverse_border[b, j, r] *= scale
            for k in range(size - 1, j - 1, -1):
                value = scale if k == j else 0.0
                for below in range(j + 1, size):
                    value -= blocks[b, j, below] * inverse[b, below, k]
                for r in range(width):
                    value -= border[b, j, r] * inverse_border[b, k, r]
                inverse[b, j, k] = inverse[b, k, j] = value * scale


@kernel
def multiply_inverse(
    inverse: np.ndarray, addresses: np.ndarray, loadings: np.ndarray, product: np.ndarray
) -> None:
    """Add to `product` the covariance of each cell's own effects times its loadings."""
    pair = 0
    for j in range(len(loadings)):
        for i in range(loadings.shape[1]):
            product[j, i] += inverse[addresses[pair, i]] * loadings[j, i]
        pair += 1
        for k in range(j + 1, len(loadings)):
            for i in range(loadings.shape[1]):
                covariance = inverse[addresses[pair, i]]
                product[j, i] += covariance * loadings[k, i]
                product[k, i] += covariance * loadings[j, i]
            pair += 1


@kernel
def loading_gradient(
    product: np.ndarray,
    effects: np.ndarray,
    weights: np.ndarray,
    by_eta: np.ndarray,
    modes: np.ndarray,
    scores: np.ndarray,
    adjoint: np.ndarray,
) -> None:
    """Turn the result of `multiply_inverse` into the objective's gradient in the loadings."""
    for j in range(len(effects)):
        for i in range(len(weights)):
            effect = effects[j, i]
            through_modes = by_eta[i] * modes[effect] + scores[i] * adjoint[effect]
            product[j, i] = weights[i] * product[j, i] + through_modes
