"""Times and other measures: normal errors, as in lme4's lmer. The extra is the log of their SD."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ....model.errors import InputError
from ..cross_products import CrossProducts
from ..design import Design
from ..family import Estimate, Family, Likelihood, Modes
from ..formula import Formula
from ..precision import Precision
from ..response import Response, response_column, response_numbers
from ..search import Minimum

# Random effects this many times the residual SD leave too few digits to measure that with.
RUNAWAY = 1e4


class Gaussian(Family):
    name, title = "gaussian", "Linear mixed model"
    scale, mean_name = "the response's units", "mean"
    estimators = ("reml", "ml")

    def read(self, formula: Formula, data: pd.DataFrame) -> Response:
        return Response(response_numbers(response_column(formula, data)))

    def likelihood(self, design: Design, response: np.ndarray, estimator: str) -> Likelihood:
        return LinearLikelihood(design, response, estimator)

    def mean(self, eta: np.ndarray, extras: np.ndarray) -> np.ndarray:
        return eta

    def draw(
        self, design: Design, eta: np.ndarray, extras: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        return rng.normal(design.by_row(eta), np.exp(extras[0]))

    def count_extras(self) -> int:
        return 1

    def residual_sd(self, extras: np.ndarray) -> float:
        return float(np.exp(extras[0]))

    def assume(
        self, design: Design, coefficients: Mapping[str, float], residual_sd: Any
    ) -> tuple[Family, np.ndarray, np.ndarray]:
        sd = np.ravel(residual_sd).astype(float)
        if sd.shape != (1,) or not 0 < sd[0] < np.inf:
            raise InputError("Among the SDs, give 'Residual' one that is above 0.")
        return self, super().assume(design, coefficients, None)[1], np.log(sd)


class LinearLikelihood(Likelihood):
    """The restricted or full likelihood, at the best beta and residual SD for each theta.

    The search sees theta in residual SDs, divided by `typical`, so that it starts near 1.
    """

    # Degrees of freedom need this near a variance of zero, and the gradient is exact enough.
    close = 1e-9

    def __init__(self, design: Design, response: np.ndarray, estimator: str) -> None:
        if np.isinf(response).any():
            raise InputError("Each response must be NaN or a finite number.")
        self.response, self.answered = response, ~np.isnan(response)
        super().__init__(design, design.by_cell(self.answered), estimator)
        self.is_theta = np.ones(len(design.theta_places[0]), dtype=bool)
        self.rows = float(self.totals.sum())
        self.restricted = float(self.method == "reml")
        self.freedom = self.rows - self.restricted * len(design.names)

    @property
    def method(self) -> str:
        return "ml" if self.estimator == "ml" else "reml"

    def obstacle(self) -> str:
        design, values = self.design, self.response[self.answered]
        if not len(values) or values.min() == values.max():
            return self.constant_response()
        if empty := self.empty_cells():
            return empty
        for component in design.components:
            if (count := self.levels[component.rows].sum()) >= self.rows:
                return (
                    f"there are {count:,.0f} random effects by {component.group} for "
                    f"{self.rows:,.0f} rows, so they cannot be told from the residuals; use fewer "
                    "random terms, or rows that are not averaged"
                )
        if self.least_squares[2] < 1e-12 * np.abs(values).max():
            return (
                f"the response follows exactly from {design.columns_behind(self.least_squares[0])}"
            )
        return ""

    @cached_property
    def levels(self) -> np.ndarray:
        """For each random-effect column, the number of levels with responses."""
        components = self.design.components
        counts = [np.count_nonzero(np.bincount(c.codes, self.totals)) for c in components]
        return np.repeat(counts, [len(c.names) for c in components])

    @cached_property
    def least_squares(self) -> tuple[np.ndarray, np.ndarray, float]:
        """beta without random effects, each cell's summed residuals, and their root mean square.

        The fit works on these residuals, so that no digits are lost to the response's mean.
        """
        design, y = self.design, np.where(self.answered, self.response, 0)
        information = (design.x.T * design.by_pattern(self.totals)) @ design.x
        beta = np.linalg.solve(information, design.by_pattern(design.by_cell(y)) @ design.x)
        residuals = y - (design.x @ beta)[design.pattern][design.cell] * self.answered
        return beta, design.by_cell(residuals), float(residuals @ residuals / self.rows) ** 0.5

    @cached_property
    def products(self) -> CrossProducts:
        _, sums, spread = self.least_squares
        return CrossProducts(self.design, self.totals, sums / spread, self.rows)

    @cached_property
    def typical(self) -> np.ndarray:
        """The likely size of each theta, from the share of variance that its column explains."""
        products, design = self.products, self.design
        squares, with_y = products.entries[products.shape.diagonal], products.beyond[:, -1]
        explained = with_y**2 / np.maximum(squares, 1e-300)
        shares = np.array(
            [
                explained[firsts + column].sum() / self.rows
                for c, firsts in zip(design.components, products.shape.firsts, strict=True)
                for column in range(len(c.names))
            ]
        )
        by_chance = self.levels / self.rows
        left = max((1 - shares.sum()) / max(1 - by_chance.sum(), 0.5), 0.2)
        return np.sqrt(np.maximum(shares / left - by_chance, by_chance / 2))[design.theta_places[0]]

    def __call__(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        self.theta = x * self.typical
        logs, fixed = np.log(self.products.factor(self.theta)), len(self.design.names)
        value = logs[: -fixed - 1].sum() + self.freedom * logs[-1]
        value += self.restricted * logs[-fixed - 1 : -1].sum()
        if np.isnan(value):
            return np.inf, np.zeros(len(x))
        return value, self.products.gradient(self.restricted, self.freedom) * self.typical

    def rough_hessian(self) -> np.ndarray:
        """The expected information, if every term were alone in a balanced design."""
        j, k = self.design.theta_places
        root = np.zeros(self.design.correlated.shape)
        root[j, k] = self.theta
        inverse = np.linalg.inv(root @ root.T + np.diag(self.levels / self.rows))
        once = inverse @ root
        twice = root.T @ once + 0.05 * np.eye(len(root))
        crossed = once[j][:, k]
        information = inverse[j][:, j] * twice[k][:, k] + crossed * crossed.T
        return information * (self.levels[j] * self.typical)[:, None] * self.typical

    def starts(self) -> Iterator[np.ndarray]:
        for size in (1.0, 0.3, 3.0):
            yield size * np.equal(*self.design.theta_places)

    def steps(self, x: np.ndarray) -> np.ndarray:
        """Rounding errors grow with the largest variance, so the steps must too."""
        scale = np.maximum(np.abs(x), 1)
        return scale * min(1e-6 * scale.max(), 1e-3)

    def coordinates(self, parameters: np.ndarray) -> np.ndarray:
        return parameters[len(self.design.names) : -1] / np.exp(parameters[-1]) / self.typical

    def deviance(self, variances: np.ndarray) -> float:
        """Minus twice the likelihood at the best beta. `variances` are the parameters after it."""
        diagonal, fixed = self._factor_at(variances), len(self.design.names)
        log_sd, spread = variances[-1], self.least_squares[2]
        # REML depends on the units of the fixed effects, so it must be told the named columns'.
        named = np.log(diagonal[-fixed - 1 : -1] / np.abs(self.design.transform.diagonal())).sum()
        determinants = np.log(diagonal[: -fixed - 1]).sum() + self.restricted * named
        misfit = (diagonal[-1] * spread / np.exp(log_sd)) ** 2
        return 2 * determinants + misfit + self.freedom * (np.log(2 * np.pi) + 2 * log_sd)

    def covariance(self, variances: np.ndarray) -> np.ndarray:
        """The covariance matrix of the best beta. `variances` are the parameters after it."""
        self._factor_at(variances)
        root = np.linalg.inv(self.products.fixed_factor()[0])
        return np.exp(2 * variances[-1]) * root @ root.T

    def _factor_at(self, variances: np.ndarray) -> np.ndarray:
        return self.products.factor(variances[:-1] / np.exp(variances[-1]))

    def conclude(self, best: Minimum) -> Estimate:
        products, typical = self.products, self.typical
        theta, (beta, _, spread) = best.x * typical, self.least_squares
        size, fixed, steps = len(theta), len(beta), self.steps(best.x)
        # The best log SD and beta's covariance there, and then a small step along each theta.
        factors, targets, log_sds = np.empty((size + 1, fixed, fixed)), [], np.empty(size + 1)
        for place, step in enumerate(np.vstack([np.zeros(size), np.diag(steps * typical)])):
            log_sds[place] = np.log(products.factor(theta + step)[-1] * spread / self.freedom**0.5)
            factors[place], target = products.fixed_factor()
            targets.append(target)
        roots, sd = np.linalg.inv(factors), np.exp(log_sds[0])
        covariances = sd**2 * roots @ roots.transpose(0, 2, 1)
        variances = np.append(theta * sd, log_sds[0])
        parameters = np.concatenate([beta + spread * roots[0] @ targets[0], variances])

        # From the search's coordinates and the log SD to the parameters after beta.
        jacobian = np.diag(np.append(1 / (typical * sd), 1))
        jacobian[:-1, -1] = -best.x
        off_best = np.append((log_sds[0] - log_sds[1:]) / steps, 1)
        curvature = 2 * self.freedom * np.outer(off_best, off_best)
        curvature[:-1, :-1] += best.hessian
        hessian = np.zeros((len(parameters), len(parameters)))
        hessian[:fixed, :fixed] = factors[0].T @ factors[0] / sd**2
        hessian[fixed:, fixed:] = jacobian.T @ curvature @ jacobian
        by_x = (covariances[1:] - covariances[0]) / steps[:, None, None]
        slopes = np.concatenate([by_x, 2 * covariances[:1]])
        slopes = (jacobian.T @ slopes.reshape(size + 1, -1)).reshape(slopes.shape)
        failure = self.runaway(parameters, RUNAWAY * sd)
        return Estimate(parameters, -self.deviance(variances) / 2, hessian, slopes, failure=failure)

    def why_lost(self) -> str:
        return self.runaway(np.concatenate([self.least_squares[0], self.theta]), RUNAWAY)

    def at_modes(self, result: Estimate) -> Modes:
        design, precision = self.design, Precision(self.design.layout)
        (beta, root), variance = design.unpack(result.parameters), np.exp(2 * result.parameters[-1])
        loadings, weights = root.T @ design.z, self.totals / variance
        eta = (design.x @ beta)[design.pattern]
        scores = design.by_cell(np.nan_to_num(self.response - eta[design.cell])) / variance
        precision.factor(loadings, weights)
        effects, change = precision.solve(loadings, scores, np.zeros(design.layout.unknowns))
        return Modes(effects, eta + change, scores - weights * change, weights, 0 * weights)
