"""Mixed logistic models with values for their parameters: assumed, or fitted to a response."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit

from ...model.errors import InputError
from .design import Design
from .estimation import count_successes, estimate

Seed = int | np.random.Generator


class Model:
    """A design with fixed effects and variances, to simulate from."""

    def __init__(
        self, design: Design, parameters: np.ndarray, used: np.ndarray, estimator: str
    ) -> None:
        self.design, self.parameters, self.estimator = design, parameters, estimator
        self.used = used  # by row of the data
        self._trusted = True

    @property
    def formula(self) -> str:
        return self.design.formula.text

    @cached_property
    def params(self) -> pd.Series:
        """The fixed effects in log-odds, with lme4's names and order."""
        beta, _ = self.design.unpack(self.parameters)
        return pd.Series(self.design.transform @ beta, self.design.names)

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
        """A row for each random effect's `sd`, then one for its `correlation` with each `other`."""
        rows = []
        for component, covariance in zip(self.design.components, self.covariances(), strict=True):
            group, names = component.group, component.names
            sds = np.sqrt(covariance.diagonal())
            rows += [(group, name, "", sd, np.nan) for name, sd in zip(names, sds, strict=True)]
            for j, k in zip(*np.triu_indices(len(names), 1), strict=True):
                scale = sds[j] * sds[k]
                correlation = np.clip(covariance[j, k] / scale, -1, 1) if scale else np.nan
                rows.append((group, names[j], names[k], np.nan, correlation))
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
        p = design.by_row(expit(eta))
        if design.row_totals is None:
            return np.where(self.used, rng.random(len(p)) < p, np.nan)
        draws = rng.binomial(design.row_totals.astype(np.int64), np.nan_to_num(p))
        return np.where(self.used, draws, np.nan)


class FittedModel(Model):
    """A design fitted to a response, starting from the model `start` if there is one.

    Attributes
    ----------
    converged : bool
        The one verdict. If it is False, every standard error and p-value is NaN.
    separated, penalised : bool
        Whether the fixed effects predict some responses perfectly, and whether Firth's penalty
        was applied.
    llf : float
        The Laplace log-likelihood at the estimates, without any penalty.
    """

    def __init__(
        self,
        design: Design,
        response: np.ndarray,
        estimator: str,
        start: Model | None = None,
        standard_errors: bool = True,
    ) -> None:
        first = start.parameters if start and start._trusted else None
        result = estimate(design, response, estimator, first, standard_errors)
        super().__init__(design, result.parameters, design.usable & ~np.isnan(response), estimator)
        self.response, self.result = response, result
        self.llf, self.penalised = result.llf, result.penalised
        self.converged = self._trusted = not result.failure
        self.separated = bool(result.separated.any())
        self.nobs = int(np.count_nonzero(self.used))
        self.dropped = len(response) - self.nobs

    @property
    def aic(self) -> float:
        return -2 * self.llf + 2 * len(self.parameters)

    @property
    def bic(self) -> float:
        return -2 * self.llf + float(np.log(self.nobs)) * len(self.parameters)

    @property
    def groups(self) -> dict[str, int]:
        """The number of levels of each grouping factor, in the rows used."""
        totals = count_successes(self.design, self.response)[1]
        return {
            component.group: int(np.count_nonzero(np.bincount(component.codes, totals)))
            for component in self.design.components
        }

    @cached_property
    def covariance(self) -> np.ndarray:
        """`cov_params` as an array."""
        size, transform = len(self.design.names), self.design.transform
        if self.result.hessian is None:
            return np.full((size, size), np.nan)
        return transform @ np.linalg.inv(self.result.hessian)[:size, :size] @ transform.T

    @cached_property
    def bse(self) -> pd.Series:
        """Standard errors, from the Hessian over fixed effects and variances together."""
        return pd.Series(np.sqrt(self.covariance.diagonal()), self.design.names)

    def cov_params(self) -> pd.DataFrame:
        """The covariance matrix of the fixed effects."""
        return pd.DataFrame(self.covariance, self.design.names, self.design.names)
