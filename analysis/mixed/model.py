"""Mixed models with values for their parameters: assumed, or fitted to a response."""

from functools import cached_property

import numpy as np
import pandas as pd

from ...model.errors import InputError
from .design import Design
from .estimation import estimate, one_thread
from .family import Family, Likelihood, Modes
from .uncertainty import Uncertainty, corrected, satterthwaite

Seed = int | np.random.Generator
RESIDUAL = "Residual"  # stands for a group beside the residual SD, as in lme4


class Model:
    """A design and a family with values for their parameters, to simulate from."""

    def __init__(
        self,
        design: Design,
        family: Family,
        parameters: np.ndarray,
        used: np.ndarray,
        estimator: str,
    ) -> None:
        if estimator not in ("auto", *family.estimators):
            raise InputError(
                f"The estimator must be auto, {' or '.join(family.estimators)}, not {estimator!r}."
            )
        self.design, self.family = design, family
        self.parameters, self.estimator = parameters, estimator
        self.used = used  # by row of the data
        self._trusted = True

    @property
    def formula(self) -> str:
        return self.design.formula.text

    @property
    def extras(self) -> np.ndarray:
        """The family's own parameters, which follow beta and theta."""
        return self.parameters[len(self.design.names) + len(self.design.theta_places[0]) :]

    @cached_property
    def names(self) -> list[str]:
        """The names of `params`."""
        return self.family.names(self.design)

    @cached_property
    def _coefficients(self) -> tuple[np.ndarray, np.ndarray]:
        beta = self.parameters[: len(self.design.names)]
        return self.family.coefficients(self.design.transform @ beta, self.extras)

    @property
    def estimates(self) -> np.ndarray:
        """`params` as an array."""
        return self._coefficients[0]

    @cached_property
    def params(self) -> pd.Series:
        """The fixed effects, after any thresholds, with R's names and order."""
        return pd.Series(self.estimates, self.names)

    @cached_property
    def jacobian(self) -> np.ndarray:
        """The slope of each of `params` in each of `parameters`."""
        slopes, fixed = self._coefficients[1], len(self.design.names)
        by_theta = np.zeros((len(slopes), len(self.design.theta_places[0])))
        return np.hstack([slopes[:, :fixed] @ self.design.transform, by_theta, slopes[:, fixed:]])

    def mean(self, eta: np.ndarray) -> np.ndarray:
        """The expected response, from the linear predictor."""
        return self.family.mean(np.asarray(eta), self.extras)

    @property
    def references(self) -> dict[str, str]:
        """Each factor's reference level; under sum coding, the level coded -1."""
        return {name: factor.reference for name, factor in self.design.factors.items()}

    def covariances(self) -> list[np.ndarray]:
        """The covariance matrix of each set of correlated random effects."""
        _, root = self.design.unpack(self.parameters)
        factors = (c.transform @ root[c.rows, c.rows] for c in self.design.components)
        return [factor @ factor.T for factor in factors]

    def variances(self) -> pd.DataFrame:
        """A row for each random effect's `sd`, then one for its `correlation` with each `other`.

        A linear model's last row has the residual SD, under the group "Residual".
        """
        rows = []
        for component, covariance in zip(self.design.components, self.covariances(), strict=True):
            group, names = component.group, component.names
            sds = np.sqrt(covariance.diagonal())
            rows += [(group, name, "", sd, np.nan) for name, sd in zip(names, sds, strict=True)]
            for j, k in zip(*np.triu_indices(len(names), 1), strict=True):
                scale = sds[j] * sds[k]
                correlation = np.clip(covariance[j, k] / scale, -1, 1) if scale else np.nan
                rows.append((group, names[j], names[k], np.nan, correlation))
        if (sd := self.family.residual_sd(self.extras)) is not None:
            rows.append((RESIDUAL, "", "", sd, np.nan))
        return pd.DataFrame(rows, columns=["group", "term", "other", "sd", "correlation"])

    def simulate(self, seed: Seed = 0) -> np.ndarray:
        """A response for each row used (NaN for the others), with new random effects."""
        if not self._trusted:
            raise InputError("This fit failed, so there is nothing to simulate from.")
        design, rng = self.design, np.random.default_rng(seed)
        beta, root = design.unpack(self.parameters)
        eta = (design.x @ beta)[design.pattern]
        for component in design.components:
            rows = component.rows
            draws = rng.standard_normal((len(component.names), component.codes.max() + 1))
            eta += ((root[rows, rows] @ draws)[:, component.codes] * design.z[rows]).sum(axis=0)
        return np.where(self.used, self.family.draw(design, eta, self.extras, rng), np.nan)


class FittedModel(Model):
    """A design fitted to a response, starting from the model `start` if there is one.

    Attributes
    ----------
    converged : bool
        The one verdict. If it is False, every standard error and p-value is NaN.
    separated, penalised : bool
        Whether the fixed effects predict some responses perfectly, and whether Firth's penalty
        was applied.
    method : str
        The estimator that was used: "ml", "reml" or "penalised".
    llf : float
        The log-likelihood at the estimates, without any penalty. Under REML, the restricted one.
    """

    def __init__(
        self,
        design: Design,
        family: Family,
        response: np.ndarray,
        estimator: str,
        start: Model | None = None,
        standard_errors: bool = True,
    ) -> None:
        if response.shape != design.usable.shape:
            raise InputError(
                f"The response has {response.size:,} values, for {design.usable.size:,} rows of "
                "data."
            )
        family, used = family.for_response(response[design.usable]), ~np.isnan(response)
        size = len(design.names) + len(design.theta_places[0]) + family.count_extras()
        super().__init__(design, family, np.full(size, np.nan), design.usable & used, estimator)
        self.response = response
        first = start.parameters if start and start._trusted and start.family == family else None
        with one_thread(), np.errstate(all="ignore"):
            likelihood = self.likelihood()
            self.result = estimate(likelihood, size, first, standard_errors)
            self.method, self.separation = likelihood.method, likelihood.separated
        self.parameters, self.llf = self.result.parameters, self.result.llf
        self.totals = likelihood.totals  # the responses in each cell
        self.converged = self._trusted = not self.result.failure
        self.separated, self.penalised = bool(self.separation.any()), self.method == "penalised"
        self.nobs = int(np.count_nonzero(self.used))
        self.dropped = len(response) - self.nobs

    def likelihood(self) -> Likelihood:
        """The function that was maximised, with working memory of its own."""
        response = self.response[self.design.usable]
        return self.family.likelihood(self.design, response, self.estimator)

    def at_modes(self) -> Modes:
        """The conditional modes, and each cell's linear predictor, score and weight there."""
        if not self.converged:
            raise InputError(
                "This fit failed, so it has no random effects to show or predict from."
            )
        with one_thread():
            return self.likelihood().at_modes(self.result)

    @property
    def aic(self) -> float:
        return -2 * self.llf + 2 * len(self.parameters)

    @property
    def bic(self) -> float:
        return -2 * self.llf + float(np.log(self.nobs)) * len(self.parameters)

    @property
    def groups(self) -> dict[str, int]:
        """The number of levels of each grouping factor, in the rows used."""
        return {
            component.group: int(np.count_nonzero(np.bincount(component.codes, self.totals)))
            for component in self.design.components
        }

    @cached_property
    def covariance(self) -> np.ndarray:
        """`cov_params` as an array."""
        if self.result.hessian is None:
            return np.full((len(self.names), len(self.names)), np.nan)
        return self.jacobian @ np.linalg.solve(self.result.hessian, self.jacobian.T)

    @cached_property
    def uncertainty(self) -> Uncertainty:
        """What tests need besides `covariance`."""
        result, covariance = self.result, self.covariance
        if result.hessian is None:
            return Uncertainty(covariance, covariance, covariance[None])
        if (slopes := result.covariance_slopes) is not None:
            return satterthwaite(covariance, self.jacobian, result.hessian, slopes)
        with one_thread():
            return corrected(self.design, result, self.jacobian, self.at_modes(), self.totals.sum())

    @cached_property
    def bse(self) -> pd.Series:
        """The standard errors of `params`, as R gives them."""
        return pd.Series(np.sqrt(self.covariance.diagonal()), self.names)

    def cov_params(self) -> pd.DataFrame:
        """The covariance matrix of `params`."""
        return pd.DataFrame(self.covariance, self.names, self.names)
