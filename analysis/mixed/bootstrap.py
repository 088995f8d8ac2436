"""The parametric bootstrap: refits to responses simulated from a fit."""

from functools import partial

import numpy as np
import pandas as pd

from ...model.errors import InputError
from .model import FittedModel


def percentile_intervals(fit: FittedModel, runs: int, seed: int) -> pd.DataFrame:
    """See `MixedFit.bootstrap`."""
    from ..parallel.runner import run_many

    if not fit.converged or not 2 <= runs <= 100_000:
        raise InputError("A bootstrap needs a fit that converged, and 2 to 100,000 runs.")
    draws = pd.DataFrame(run_many(partial(_resample, fit), runs, seed, label="Bootstrap"))
    fixed = pd.DataFrame({"group": "", "term": fit.names, "other": ""})
    labels = pd.concat([fixed, fit.variances()[list(fixed)]], ignore_index=True)
    low, high = draws.quantile(0.025), draws.quantile(0.975)
    return labels.assign(
        estimate=_estimates(fit, fit.names), low=low, high=high, runs=draws.count()
    )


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
