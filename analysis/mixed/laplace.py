"""The Laplace approximation to a mixed model's likelihood, and its exact gradient.

As in lme4, eta is ``X beta + M u`` with ``M = Z Lambda(theta)`` and standard normal u. At the
conditional modes u, the negative log-likelihood is approximately::

    -log p(y | u) + |u|^2 / 2 + log det(I + M'WM) / 2

A family fills in the first term and its derivatives. The search sees the parameters as they are.
"""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from . import kernels
from .design import Design
from .family import Estimate, Likelihood, Modes
from .precision import Precision
from .search import Minimum

# The modes are found when a Newton step would move no eta by more than this. That last step is
# still applied to first order, so the error left in the objective is about its square.
TOLERANCE = 1e-5
MOST_STEPS = 100
# Above this SD, the approximation has run away on groups that are all at floor or ceiling.
RUNAWAY = 15.0


class Laplace(Likelihood):
    """Each call starts from the modes that the last one found."""

    constant = 0.0  # what `misfit` leaves out of the log-likelihood

    def __init__(self, design: Design, totals: np.ndarray, estimator: str, extras: int = 0) -> None:
        super().__init__(design, totals, estimator)
        counts = len(design.names), len(design.theta_places[0]), extras
        self.is_theta, self.first_extra = np.repeat([False, True, False], counts), sum(counts[:2])
        self.modes = np.zeros(design.layout.unknowns)
        self.scores, self.weights, self.weight_slopes = np.empty((3, len(totals)))
        self.factored = False

    @abstractmethod
    def update(self, eta: np.ndarray, extras: np.ndarray) -> None:
        """Set each cell's `scores`, `weights` and `weight_slopes`, as `Modes` describes them."""

    @abstractmethod
    def misfit(self, extras: np.ndarray) -> float:
        """``-log p(y | u)`` at the last update."""

    @abstractmethod
    def penalty(self, beta: np.ndarray, extras: np.ndarray) -> tuple[float, np.ndarray]:
        """What keeps the estimates finite under separation, and its slopes in beta and extras."""

    @abstractmethod
    def fixed_start(self) -> tuple[np.ndarray, np.ndarray]:
        """Rough beta and extras for the model without random effects."""

    def extras_gradient(
        self, extras: np.ndarray, by_weight: np.ndarray, by_score: np.ndarray
    ) -> np.ndarray:
        """The extras' slopes of ``misfit + by_weight @ weights + by_score @ scores``."""
        return np.empty(0)

    def extras_information(self, extras: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rough second derivatives of `misfit`: in two extras, and in one and each cell's eta."""
        return np.empty((0, 0)), np.empty((0, self.design.cells))

    def steepen(self, extras: np.ndarray, factor: float) -> np.ndarray:
        """The extras that go with an eta that is `factor` times as large."""
        return extras

    @cached_property
    def precision(self) -> Precision:
        return Precision(self.design.layout)

    @cached_property
    def method(self) -> str:  # pyright: ignore[reportIncompatibleMethodOverride]
        if self.estimator == "auto":
            return "penalised" if self.separated.any() else "ml"
        return self.estimator

    def __call__(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        design, precision = self.design, self.precision
        if not self.find_modes(x):
            return np.inf, np.zeros(len(x))
        loadings, weights, extras = self.loadings, self.weights, self.extras
        scores = self.scores - weights * self.change
        modes = self.modes + self.step

        # The log-determinant depends on eta through W, and so also through the modes.
        product = precision.inverse_times(loadings)
        log_det_by_weight = np.einsum("ji,ji->i", product, loadings) / 2
        log_det_by_eta = log_det_by_weight * self.weight_slopes
        adjoint, moved = precision.solve(loadings, log_det_by_eta, np.zeros(len(modes)))
        by_eta = log_det_by_eta - scores - weights * moved
        effects = design.layout.effects
        kernels.loading_gradient(product, effects, weights, by_eta, modes, scores, adjoint)
        by_beta = design.by_pattern(by_eta) @ design.x
        self.by_root = design.z @ product.T * design.correlated
        by_extras = self.extras_gradient(extras, log_det_by_weight, moved - self.change)
        gradient = np.concatenate([by_beta, self.by_root[design.theta_places], by_extras])

        value = self.misfit(extras) + (modes @ modes / 2 + precision.half_log_determinant())
        value += (log_det_by_eta - (scores + self.scores) / 2) @ self.change
        self.modes = modes
        if self.method == "penalised":
            penalty, slopes = self.penalty(x[: len(by_beta)], extras)
            value += penalty
            gradient[~self.is_theta] += slopes
        return value, gradient

    def find_modes(self, parameters: np.ndarray) -> bool:
        """Newton's method, keeping an old factor for as long as the steps shrink quickly."""
        design, precision = self.design, self.precision
        beta, self.root = design.unpack(parameters)
        self.extras = parameters[self.first_extra :]
        self.loadings = loadings = self.root.T @ design.z
        self.eta = eta = (design.x @ beta)[design.pattern]
        kernels.add_effects(eta, self.modes, design.layout.effects, loadings)
        longest, previous = float(self.factored), 1.0
        for _ in range(MOST_STEPS):
            self.update(eta, self.extras)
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
        """The Hessian if W were fixed, and theta apart from the rest.

        For theta it is the average information of linear mixed models, plus the curvature that
        comes from the covariance being the square of Lambda.
        """
        design, places = self.design, self.design.theta_places
        fixed = [
            design.by_pattern(self._unexplained(column[design.pattern])) @ design.x
            for column in design.x.T
        ]
        effects = design.layout.effects
        modes = self.modes[effects]
        scores = np.array(
            [np.bincount(e, z * self.scores)[e] for e, z in zip(effects, design.z, strict=True)]
        )
        random = []
        for j, k in zip(*places, strict=True):
            left = self._unexplained(design.z[j] * modes[k] + scores[j] * self.loadings[k])
            random.append(((design.z * left) @ modes.T + (scores * left) @ self.loadings.T)[places])
        by_covariance = self.by_root @ np.linalg.pinv(self.root) * design.correlated
        sizes, axes = np.linalg.eigh(by_covariance)
        from_squaring = ((axes * np.maximum(sizes, 1)) @ axes.T)[np.ix_(places[0], places[0])]
        from_squaring *= np.equal.outer(places[1], places[1])
        hessian = np.zeros((len(self.is_theta), len(self.is_theta)))
        beta, extras = slice(len(fixed)), slice(self.first_extra, None)
        theta = slice(beta.stop, extras.start)
        hessian[beta, beta], hessian[theta, theta] = fixed, np.array(random) / 2 + from_squaring
        own, with_eta = self.extras_information(self.extras)
        for j, column in enumerate(with_eta):
            absorbed, place = self._absorbed(column), self.first_extra + j
            with_beta = design.by_pattern(column - self.weights * absorbed) @ design.x
            hessian[place, beta] = hessian[beta, place] = with_beta
            hessian[place, extras] = own[j] - with_eta @ absorbed
        return hessian

    def starts(self) -> Iterator[np.ndarray]:
        (beta, extras), diagonal = self.fixed_start(), np.equal(*self.design.theta_places)
        for sd in (0.6, 0.2, 2.0):
            # Random effects flatten the average curve, so the conditional slopes are steeper.
            steeper = np.sqrt(1 + 0.35 * sd**2 * diagonal.sum())
            yield np.concatenate([beta * steeper, sd * diagonal, self.steepen(extras, steeper)])

    def conclude(self, best: Minimum) -> Estimate:
        llf, failure = self.constant - best.value, self.runaway(best.x, RUNAWAY)
        if self.method == "penalised":
            llf += self.penalty(best.x[: len(self.design.names)], best.x[self.first_extra :])[0]
        elif self.separated.any():
            failure = "maximum likelihood has no finite answer under separation"
        elif failure:
            failure += ", or the penalised estimator"
        return Estimate(best.x, float(llf), best.hessian, effects=self.modes, failure=failure)

    def at_modes(self, result: Estimate) -> Modes:
        self.modes = np.array(result.effects)
        self.find_modes(result.parameters)
        effects, eta = self.modes + self.step, self.eta + self.change
        self.update(eta, self.extras)
        return Modes(effects, eta, self.scores, self.weights, self.weight_slopes)

    def _absorbed(self, by_cell: np.ndarray) -> np.ndarray:
        """How far each eta moves through the modes, if `by_cell` is added to the scores."""
        return self.precision.solve(self.loadings, by_cell, np.zeros(len(self.modes)))[1]

    def _unexplained(self, column: np.ndarray) -> np.ndarray:
        """W times the part of `column` that the random effects do not absorb."""
        return self.weights * (column - self._absorbed(self.weights * column))

    def _newton_step(self) -> float:
        self.step, self.change = self.precision.solve(self.loadings, self.scores, -self.modes)
        return float(np.abs(self.change).max())
