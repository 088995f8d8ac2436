"""The parametric bootstrap: refits to responses simulated from a fit.

Plain percentiles take the estimated variances for the true ones, and so are too narrow in small
studies. They are widened here, by amounts that vanish in large ones.
"""

from functools import partial

import numpy as np
import pandas as pd

from ...model.errors import InputError
from .model import FittedModel
from .significance import CRITICAL_Z, t_tests


def bootstrap_intervals(fit: FittedModel, runs: int, seed: int) -> pd.DataFrame:
    """See `MixedFit.bootstrap`."""
    from ..parallel.runner import run_many

    if not fit.converged or not 2 <= runs <= 100_000:
        raise InputError("A bootstrap needs a fit that converged, and 2 to 100,000 runs.")
    draws = pd.DataFrame(run_many(partial(_resample, fit), runs, seed, label="Bootstrap"))
    fixed = pd.DataFrame({"group": "", "term": fit.names, "other": ""})
    labels = pd.concat([fixed, fit.variances()[list(fixed)]], ignore_index=True)
    estimate, ends = _estimates(fit, fit.names), np.array(draws.quantile([0.025, 0.975]))
    is_fixed, is_sd = labels.index < len(fixed), (labels["other"] == "").to_numpy()
    is_sd = is_sd & ~is_fixed
    ends[:, is_fixed] = fit.estimates + _widening(fit) * (ends[:, is_fixed] - fit.estimates)
    ends[:, is_sd] = _with_pivot(estimate[is_sd], ends[:, is_sd], _sampling_variances(fit))
    return labels.assign(estimate=estimate, low=ends[0], high=ends[1], runs=draws.count())


def _widening(fit: FittedModel) -> np.ndarray:
    """How many times as wide as Wald's each coefficient's own interval is."""
    if fit.result.hessian is None:
        fit = FittedModel(fit.design, fit.family, fit.response, fit.estimator, fit)
    tests = t_tests(fit, np.eye(len(fit.names)))
    return (tests.high - tests.estimate) / (CRITICAL_Z * tests.se)


def _with_pivot(sds: np.ndarray, ends: np.ndarray, sampling: np.ndarray) -> np.ndarray:
    """The intervals of SDs, stretched to hold those that are exact for a mean square.

    A mean square is a variance plus its sampling variance, and its error is a ratio. So if refits
    fall to half of the estimate, the truth may be twice it.
    """
    reflected = (sds**2 + sampling) ** 2 / (ends[::-1] ** 2 + sampling) - sampling
    low, high = np.sqrt(np.maximum(reflected, 0))
    return np.array([np.minimum(ends[0], low), np.maximum(ends[1], high)])


def _sampling_variances(fit: FittedModel) -> np.ndarray:
    """For each SD, roughly the error variance of one level's effect. The residual SD has none."""
    information = fit.at_modes().weights.sum()
    found = [
        (c.transform**2).sum(axis=1) * fit.groups[c.group] / information
        for c in fit.design.components
    ]
    return np.concatenate([*found, [0] * (fit.family.residual_sd(fit.extras) is not None)])


def _estimates(fit: FittedModel, names: list[str]) -> np.ndarray:
    """A threshold beside a category that these data lack has no estimate."""
    random = fit.variances()
    return np.concatenate([fit.params.reindex(names), random["sd"].fillna(random["correlation"])])


def _resample(fit: FittedModel, rng: np.random.Generator) -> np.ndarray:
    estimator = "penalised" if fit.penalised else fit.estimator
    new = FittedModel(
        fit.design, fit.family, fit.simulate(rng), estimator, fit, standard_errors=False
    )
    return _estimates(new, fit.names) * (1 if new.converged else np.nan)
