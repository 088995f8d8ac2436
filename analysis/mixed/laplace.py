"""The Laplace approximation to a mixed logistic model's likelihood, and its exact gradient.

As in lme4, the log-odds are ``X beta + M u`` with ``M = Z Lambda(theta)`` and standard normal u.
At the conditional modes u, the negative log-likelihood is approximately::

    -log p(y | u) + |u|^2 / 2 + log det(I + M'WM) / 2

A parameter vector holds beta and then theta, both for the design's standardised columns.
"""

import numpy as np

from . import kernels
from .design import Design
from .precision import Precision

# The modes are found when a Newton step would move no log-odds by more than this. That last step
# is still applied to first order, so the error left in the objective is about its square.
TOLERANCE = 1e-5
MOST_STEPS = 100


class Laplace:
    """The objective for one response. Each call starts from the modes that the last one found."""

    def __init__(self, design: Design, successes: np.ndarray, totals: np.ndarray) -> None:
        self.design, self.successes, self.totals = design, successes, totals
        self.precision = Precision(design.layout)
        self.modes = np.zeros(design.layout.unknowns)
        self.residuals, self.weights, self.weight_slopes = np.empty((3, len(totals)))
        self.factored = False

    def __call__(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log-likelihood, less the binomial coefficients, and its gradient."""
        design, precision = self.design, self.precision
        if not self.find_modes(parameters):
            return np.inf, np.zeros(len(parameters))
        loadings, weights, eta = self.loadings, self.weights, self.eta
        residuals = self.residuals - weights * self.change
        modes = self.modes + self.step

        # The log-determinant depends on the log-odds through W, and so also through the modes.
        product = precision.inverse_times(loadings)
        log_det_by_eta = np.einsum("ji,ji,i->i", product, loadings, self.weight_slopes) / 2
        adjoint, moved = precision.solve(loadings, log_det_by_eta, np.zeros(len(modes)))
        by_eta = log_det_by_eta - residuals - weights * moved
        effects = design.layout.effects
        kernels.loading_gradient(product, effects, weights, by_eta, modes, residuals, adjoint)
        by_beta = design.by_pattern(by_eta) @ design.x
        self.by_root = design.z @ product.T * design.correlated

        value = self.totals @ (np.log1p(self.odds) + np.maximum(eta, 0)) - self.successes @ eta
        value += modes @ modes / 2 + precision.half_log_determinant()
        value += (log_det_by_eta - (residuals + self.residuals) / 2) @ self.change
        self.modes = modes
        return value, np.concatenate([by_beta, self.by_root[design.theta_places]])

    def find_modes(self, parameters: np.ndarray) -> bool:
        """Newton's method, keeping an old factor for as long as the steps shrink quickly."""
        design, precision = self.design, self.precision
        beta, self.root = design.unpack(parameters)
        self.loadings = loadings = self.root.T @ design.z
        self.eta = eta = (design.x @ beta)[design.pattern]
        kernels.add_effects(eta, self.modes, design.layout.effects, loadings)
        longest, previous = float(self.factored), 1.0
        for _ in range(MOST_STEPS):
            self.odds = np.exp(-np.abs(eta))
            outputs = self.residuals, self.weights, self.weight_slopes
            kernels.binomial_derivatives(eta, self.odds, self.successes, self.totals, *outputs)
            length = self._newton_step() if longest else np.inf
            if not length <= longest:
                precision.factor(loadings, self.weights)
                length, previous, self.factored = self._newton_step(), 1.0, True
                if length < TOLERANCE:
                    return True
            # A logistic variance changes by at most exp(length), so this much is sure to descend.
            if length > 1.5:
                self.step *= np.log1p(length) / length
                self.change *= np.log1p(length) / length
            self.modes += self.step
            eta += self.change
            nearly_there = length**2 < TOLERANCE * previous
            longest, previous = 0.0 if nearly_there or length > 1 else length / 4, length
        self.modes.fill(0)
        self.factored = False
        return False

    def rough_hessian(self) -> np.ndarray:
        """A cheap, positive guess at the Hessian at the last point, to steer a search with.

        It treats W as fixed. For theta it is the average information of linear mixed models, plus
        the curvature that comes from the covariance being the square of Lambda.
        """
        design, places = self.design, self.design.theta_places
        fixed = [
            design.by_pattern(self._unexplained(column[design.pattern])) @ design.x
            for column in design.x.T
        ]
        effects = design.layout.effects
        modes = self.modes[effects]
        scores = np.array(
            [np.bincount(e, z * self.residuals)[e] for e, z in zip(effects, design.z, strict=True)]
        )
        random = []
        for j, k in zip(*places, strict=True):
            left = self._unexplained(design.z[j] * modes[k] + scores[j] * self.loadings[k])
            random.append(((design.z * left) @ modes.T + (scores * left) @ self.loadings.T)[places])
        by_covariance = self.by_root @ np.linalg.pinv(self.root) * design.correlated
        sizes, axes = np.linalg.eigh(by_covariance)
        from_squaring = ((axes * np.maximum(sizes, 1)) @ axes.T)[np.ix_(places[0], places[0])]
        from_squaring *= np.equal.outer(places[1], places[1])
        between = np.zeros((len(fixed), len(random)))
        return np.block(
            [[np.array(fixed), between], [between.T, np.array(random) / 2 + from_squaring]]
        )

    def _unexplained(self, column: np.ndarray) -> np.ndarray:
        """W times the part of `column` that the random effects do not absorb."""
        nothing = np.zeros(len(self.modes))
        _, absorbed = self.precision.solve(self.loadings, self.weights * column, nothing)
        return self.weights * (column - absorbed)

    def _newton_step(self) -> float:
        self.step, self.change = self.precision.solve(self.loadings, self.residuals, -self.modes)
        return float(np.abs(self.change).max())
