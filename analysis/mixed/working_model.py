"""The linear mixed model that a fit resembles at its modes, and REML's algebra for it.

With working weights W and random-effect loadings M, the working response has the covariance
``V = inv(W) + M (I + sum of delta[k] G[k]) M'`` at delta = 0. Each G[k] pairs two columns of one
random term, level by level, so delta spans every variance and covariance, and V is linear in it.

REML needs only ``Q = M'PM``, where P is inv(V) with the fixed effects projected out. Q is never
formed. It is ``D - UU'``, where D has the blocks of `precision.py` and U has a column for each
effect in the corner and each fixed effect, so the cost is linear in the number of blocks.
"""

import numpy as np
from scipy.linalg import get_lapack_funcs

from .design import Design
from .family import Modes
from .precision import Precision

potrf, trtri = get_lapack_funcs(["potrf", "trtri"], dtype=float)

# A variance of zero is raised to this share of one level's sampling variance, so that M shows it.
LEAST_VARIANCE = 0.003


class WorkingModel:
    """What the data say of delta, and how the standardised fixed effects' covariance depends on it.

    Attributes
    ----------
    covariance, slopes
        The fixed effects' covariance if delta were known, and its slope in each delta.
    information
        The restricted likelihood's expected information about delta.
    score
        The slope of the fit's own log-likelihood in delta, plus `restriction`.
    restriction
        What REML adds to that slope for the degrees of freedom that the fixed effects use up.
    expected
        ``tr(Q G[k]) / 2``: for a variance, its degrees of freedom times their reliability.
    """

    def __init__(self, design: Design, parameters: np.ndarray, modes: Modes) -> None:
        loadings, raised = _loadings(design, parameters, modes.weights)
        precision = Precision(design.layout)
        precision.factor(loadings, modes.weights)
        self.root, by_fixed = _fixed_effects(design, precision, loadings, modes.weights)
        self.blocks, low_rank = _parts_of_q(precision, by_fixed)
        effects, (first, second) = _effects_by_level(design), design.theta_places
        self.pairs = [(effects[j], effects[k]) for j, k in zip(first, second, strict=True)]

        grams = np.array([low_rank[j].T @ low_rank[k] for j, k in self.pairs])  # U'GU
        grams += grams.transpose(0, 2, 1)
        traces = grams.trace(axis1=1, axis2=2)
        self.by_fixed, self.fixed_grams = by_fixed, grams[:, :, -len(self.root) :]
        slopes = self.fixed_grams[:, -len(self.root) :]
        self.covariance, self.slopes = self.root @ self.root.T, self.root @ slopes @ self.root.T

        # tr(QGQG) / 2 and tr(QG) / 2, multiplied out.
        in_blocks, block_traces = self._block_terms(low_rank)
        in_corner, corner_traces = _corner_terms(design, effects, traces)
        self.information = (_inner(grams, grams) + in_blocks + in_corner) / 2
        self.expected = (block_traces + corner_traces - traces) / 2

        # The fit's own slope is 0, except for variances that stopped at 0 on their way down.
        self.restriction = slopes.trace(axis1=1, axis2=2) / 2
        self.score = self.restriction.copy()
        if raised.any():
            sums = np.bincount(design.layout.effects.ravel(), (loadings * modes.scores).ravel())
            for k in np.flatnonzero(raised[first] & raised[second]):
                one, other = self.pairs[k]
                self.score[k] = sums[one] @ sums[other] - self.expected[k]

    def inflation(self, spread: np.ndarray) -> np.ndarray:
        """What errors in delta, of covariance `spread`, add to the fixed effects' covariance."""
        count, size, _ = self.blocks.shape
        paired = self._paired(self.by_fixed)
        mixed = (spread @ paired.reshape(len(spread), -1)).reshape(paired.shape)
        in_blocks = mixed[:, : count * size].reshape(len(spread), count, size, -1)
        mixed[:, : count * size] = (self.blocks @ in_blocks).reshape(len(spread), count * size, -1)
        grams, width = self.fixed_grams.reshape(len(spread), -1), len(self.root)
        total = paired.reshape(-1, width).T @ mixed.reshape(-1, width)
        total -= grams.reshape(-1, width).T @ (spread @ grams).reshape(-1, width)
        return self.root @ total @ self.root.T

    def _paired(self, matrix: np.ndarray) -> np.ndarray:
        """Each G times `matrix`, which has a row for every effect or for those in the blocks."""
        products = np.zeros((len(self.pairs), *matrix.shape))
        for k, (one, other) in enumerate(self.pairs):
            if one[0] < len(matrix):
                products[k, one] = matrix[other]
                products[k, other] += matrix[one]
        return products

    def _block_terms(self, low_rank: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The blocks' share of ``tr(G D G (D - 2UU'))`` and of ``tr(G D)``."""
        count, size, _ = self.blocks.shape
        parts = low_rank[: count * size].reshape(count, size, -1)
        both = np.concatenate([self.blocks, self.blocks - 2 * parts @ parts.mT], axis=2)
        paired = self._paired(both.reshape(count * size, -1)).reshape(-1, *both.shape)
        left, right = paired[..., :size], paired[..., size:]
        return _inner(left, right.mT), np.einsum("kbii->k", left)


def _loadings(
    design: Design, parameters: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Loadings along each term's principal axes, and which of these had a variance of about 0."""
    _, root = design.unpack(parameters)
    raised, total = np.zeros(len(root), dtype=bool), weights.sum()
    for component in design.components:
        rows, least = component.rows, LEAST_VARIANCE * (component.codes.max() + 1) / total
        axes, sds, _ = np.linalg.svd(root[rows, rows])
        root[rows, rows] = axes * np.maximum(sds, least**0.5)
        raised[rows] = sds**2 < least
    return root.T @ design.z, raised


def _fixed_effects(
    design: Design, precision: Precision, loadings: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A square root R of ``inv(X' inv(V) X)``, and ``M' inv(V) X R``."""
    solutions, information = np.zeros((design.x.shape[1], design.layout.unknowns)), []
    for by_pattern, solution in zip(design.x.T, solutions, strict=True):
        weighted = weights * by_pattern[design.pattern]
        absorbed = precision.solve(loadings, weighted, solution)[1]
        information.append(design.by_pattern(weighted - weights * absorbed))
    root = trtri(potrf(information @ design.x)[0])[0]
    return root, solutions.T @ root


def _parts_of_q(precision: Precision, by_fixed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """D's blocks, and U. In the corner, D is the identity."""
    inverse, corner = np.linalg.inv(precision.blocks), trtri(precision.corner)[0]
    border = (inverse @ precision.border).reshape(-1, len(corner))
    blocks = np.eye(inverse.shape[1]) - inverse @ inverse.mT
    return blocks, np.hstack([np.concatenate([border @ -corner, corner]), by_fixed])


def _effects_by_level(design: Design) -> list[np.ndarray]:
    """For each random-effect column, the place of each level's effect."""
    places = zip(design.components, design.layout.arrangement.firsts, strict=True)
    return [firsts + j for component, firsts in places for j in range(len(component.names))]


def _corner_terms(
    design: Design, effects: list[np.ndarray], traces: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The corner's share of ``tr(G G (I - 2UU'))`` and of ``tr(G)``, from each ``tr(U'GU)``."""
    first, second = design.theta_places
    levels = np.array([len(e) * (e[0] >= design.layout.in_blocks) for e in effects], dtype=float)
    pairing = np.zeros((len(first), len(effects), len(effects)))  # G for a single level
    pairing[np.arange(len(first)), first, second] = levels[first] > 0
    pairing += pairing.mT
    sums = np.diag(levels)
    sums[first, second] = sums[second, first] = sums[first, second] - traces
    return _inner(pairing, pairing @ sums), 2 * levels[first] * (first == second)


def _inner(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The sum of products of each array in `left` with each in `right`."""
    return left.reshape(len(left), -1) @ right.reshape(len(right), -1).T
