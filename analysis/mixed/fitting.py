"""The ways in: fit a mixed model, or assume one."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...model.errors import InputError
from .design import Design
from .estimation import one_thread
from .families import find_family
from .formula import Formula, parse_formula
from .model import RESIDUAL
from .response import Response
from .results import MixedFit, MixedModel


def fit_mixed(
    formula: str | Formula,
    data: pd.DataFrame,
    family: str = "binomial",
    *,
    references: Mapping[str, Any] | None = None,
    coding: Mapping[str, str] | None = None,
    estimator: str = "auto",
) -> MixedFit:
    """Fit a mixed model of any family.

    Parameters
    ----------
    formula
        Such as ``"correct ~ order*frequency + (1 + frequency | participant) + (1 | item)"``.
    data
        Text, boolean and categorical columns are factors. Rows with a missing value are dropped
        and counted.
    family
        ``"binomial"``, ``"gaussian"`` or ``"ordinal"``: see `glmer`, `lmer` and `clmm`.
    references
        The reference level of any factor; otherwise its first. Naming a numeric column here or in
        `coding` makes it a factor.
    coding
        ``"treatment"`` (the default) or ``"sum"`` for any factor.
    estimator
        ``"ml"`` maximises the likelihood, and ``"auto"`` is the family's default.

    Returns
    -------
    MixedFit
    """
    parsed, kind = parse_formula(formula), find_family(family)
    response = kind.read(parsed, _checked(data))
    with one_thread():
        design = Design(parsed, data, response, references or {}, coding or {})
    fit = MixedFit(design, kind, response.values, estimator)
    if fit.result.hopeless:
        raise InputError(f"This model cannot be fitted: {fit.result.failure}.")
    return fit


def glmer(
    formula: str | Formula,
    data: pd.DataFrame,
    *,
    references: Mapping[str, Any] | None = None,
    coding: Mapping[str, str] | None = None,
    estimator: str = "auto",
) -> MixedFit:
    """Fit a mixed logistic model, as lme4's ``glmer(formula, data, family = binomial)`` does.

    The estimator ``"ml"`` maximises the Laplace likelihood. ``"penalised"`` adds Jeffreys' prior
    for the fixed effects (Firth 1993), which keeps them finite. ``"auto"`` adds it only where the
    fixed effects predict some responses perfectly, so that maximum likelihood has no answer.
    See `fit_mixed` for the rest.
    """
    return fit_mixed(
        formula, data, "binomial", references=references, coding=coding, estimator=estimator
    )


def lmer(
    formula: str | Formula,
    data: pd.DataFrame,
    *,
    references: Mapping[str, Any] | None = None,
    coding: Mapping[str, str] | None = None,
    estimator: str = "auto",
) -> MixedFit:
    """Fit a linear mixed model, as lmerTest's ``lmer(formula, data)`` does.

    The estimator is ``"reml"``, which ``"auto"`` stands for, or ``"ml"``. See `fit_mixed` for the
    rest.
    """
    return fit_mixed(
        formula, data, "gaussian", references=references, coding=coding, estimator=estimator
    )


def clmm(
    formula: str | Formula,
    data: pd.DataFrame,
    *,
    references: Mapping[str, Any] | None = None,
    coding: Mapping[str, str] | None = None,
    estimator: str = "auto",
) -> MixedFit:
    """Fit a cumulative logit model to ratings, as the ordinal package's ``clmm`` does.

    The response is numbers, or an ordered Categorical. The thresholds between the values that
    occur are named as in R (``1|2``), and listed before the fixed effects. The estimators are
    those of `glmer`. See `fit_mixed` for the rest.
    """
    return fit_mixed(
        formula, data, "ordinal", references=references, coding=coding, estimator=estimator
    )


def assume_model(
    formula: str | Formula,
    data: pd.DataFrame,
    coefficients: Mapping[str, float],
    sds: Mapping[str, float | Sequence[float]],
    correlations: Mapping[str, Any] | None = None,
    *,
    family: str = "binomial",
    references: Mapping[str, Any] | None = None,
    coding: Mapping[str, str] | None = None,
    estimator: str = "auto",
) -> MixedModel:
    """A model with given parameters, for ``model.refit(model.simulate(rng))`` in power analyses.

    Parameters
    ----------
    formula, data, family, references, coding, estimator
        As for `fit_mixed`, but `data` needs no response, and each row is one trial. `scale` and
        `poly` are worked out from `data`. To keep those of a fit, give its ``design.formula``.
    coefficients
        Every fixed effect, by name. For ratings, thresholds such as `1|2` replace the intercept.
    sds
        For each grouping factor, the SD of each of its random effects, in the formula's order.
        The gaussian family also needs one for ``"Residual"``.
    correlations
        For any grouping factor, one correlation for all pairs of its effects, or their matrix.
        Otherwise 0.
    """
    parsed = parse_formula(formula)
    with one_thread():
        everyone = Response(np.zeros(len(_checked(data))))
        design = Design(parsed, data, everyone, references or {}, coding or {})
    groups = list(dict.fromkeys(component.group for component in design.components))
    residual_sd = None if RESIDUAL in groups else sds.get(RESIDUAL)
    kind, fixed, extras = find_family(family).assume(design, coefficients, residual_sd)
    correlations = correlations or {}
    if {*sds, RESIDUAL} != {*groups, RESIDUAL} or not set(correlations) <= set(sds):
        raise InputError(f"Give SDs, and any correlations, for the groups: {', '.join(groups)}.")
    root = np.zeros((len(design.z), len(design.z)))
    for group in groups:
        components = [component for component in design.components if component.group == group]
        names = [name for component in components for name in component.names]
        covariance = _covariance(group, names, sds[group], correlations.get(group, 0.0))
        for component in components:
            size, back = len(component.names), np.linalg.inv(component.transform)
            standardised = back @ covariance[:size, :size] @ back.T
            # The tiny ridge lets Cholesky's method pass a variance of zero.
            ridge = 1e-14 * (standardised.trace() + 1e-14) * np.eye(size)
            root[component.rows, component.rows] = np.linalg.cholesky(standardised + ridge)
            covariance = covariance[size:, size:]
    beta = np.linalg.solve(design.transform, fixed)
    parameters = np.concatenate([beta, root[design.theta_places], extras])
    if not np.isfinite(parameters).all():
        raise InputError("Every coefficient must be a finite number.")
    return MixedModel(design, kind, parameters, design.usable, estimator)


def _checked(data: Any) -> pd.DataFrame:
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"The data must be a DataFrame, not {type(data).__name__}.")
    return data


def _covariance(group: str, names: list[str], sds: Any, correlation: Any) -> np.ndarray:
    sds, size = np.atleast_1d(sds), len(names)
    if sds.shape != (size,) or not (np.isfinite(sds) & (sds >= 0)).all():
        raise InputError(f"Give {group!r} an SD of 0 or more for each of: {', '.join(names)}.")
    if np.shape(correlation) in ((), (size, size)):
        matrix = np.where(np.eye(size), 1.0, correlation)
        if np.allclose(matrix, matrix.T) and np.linalg.eigvalsh(matrix)[0] > -1e-15:
            return matrix * np.outer(sds, sds)
    raise InputError(f"The correlations of {group!r} do not make a correlation matrix.")
