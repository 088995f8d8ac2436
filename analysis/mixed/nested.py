"""The likelihood-ratio test of two nested models."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, chdtri, fdtri

from ...model.errors import InputError
from .design import Design, distinct
from .model import FittedModel
from .significance import f_test


def likelihood_ratio(first: FittedModel, second: FittedModel) -> pd.DataFrame:
    """Test the larger of two nested models against the smaller, as lme4's ``anova`` does.

    The result has a row for each, smaller first: formula, parameters, llf, aic, bic, and for the
    larger chi2, df, df_error, p and p_chi2. A REML fit is refitted by maximum likelihood. A
    penalised fit is compared by the highest value that its unpenalised likelihood reaches, which
    is finite even under separation.

    `p_chi2` is lme4's p-value, which is too small for fixed effects in small studies. So if only
    fixed effects differ, `p` is their F test in the larger model, on `df` and `df_error` degrees
    of freedom. If only random effects differ, it is `p_chi2`. If both do, chi2 is first shrunk by
    the ratio of Wald's critical value to that F test's.
    """
    fits = small, large = sorted([first, second], key=lambda fit: len(fit.parameters))
    if not np.array_equal(small.used, large.used) or not np.array_equal(
        small.response[small.used], large.response[large.used]
    ):
        raise InputError("The two models must be fitted to the same response on the same rows.")
    if small.family != large.family:
        raise InputError("The two models must be of the same family.")
    df = len(large.parameters) - len(small.parameters)
    added = _added_effects(small.design, large.design)
    if df == 0 or added is None:
        raise InputError("Neither model is nested in the other, so compare their AICs instead.")
    fits = [
        fit if fit.method == "ml" else FittedModel(fit.design, fit.family, fit.response, "ml", fit)
        for fit in fits
    ]
    # The refit's likelihood is known even where separation leaves its coefficients unknown.
    chi2 = np.maximum(2 * (fits[1].llf - fits[0].llf), 0)
    if not (small.converged and large.converged):
        chi2 = np.nan
    p, df_error = (p_chi2 := chdtrc(df, chi2)), np.nan
    if len(added) and large.converged:
        if large.method == "ml" and "reml" in large.family.estimators:
            large = FittedModel(large.design, large.family, large.response, "reml", large)
        test = f_test(large, large.family.contrasts(added))
        p, df_error = test.p, test.df
        if (count := len(added)) < df:
            p = chdtrc(df, chi2 * chdtri(count, 0.05) / (count * fdtri(count, df_error, 0.95)))
    results = {"chi2": chi2, "df": df, "df_error": df_error, "p": p, "p_chi2": p_chi2}
    return pd.DataFrame(
        [(fit.formula, len(fit.parameters), fit.llf, fit.aic, fit.bic) for fit in fits],
        columns=["formula", "parameters", "llf", "aic", "bic"],
    ).assign(**{name: [np.nan, value] for name, value in results.items()})


def _random_effects(design: Design) -> list[tuple[set[str], set[str]]]:
    return [(set(part.group), set(term)) for part in design.formula.random for term in part.terms]


def _added_effects(small: Design, large: Design) -> np.ndarray | None:
    """The larger design's contrasts that the smaller sets to 0, or None if it is not nested."""
    for group, term in _random_effects(small):
        if not any(
            group == outer_group and term <= outer and outer - term <= large.predictors.categorical
            for outer_group, outer in _random_effects(large)
        ):
            return None
    both = small.usable & large.usable
    patterns = [design.pattern[design.cell][both[design.usable]] for design in (small, large)]
    _, rows = distinct(patterns)
    inner, outer = small.x[patterns[0][rows]], large.x[patterns[1][rows]]
    shared = np.linalg.lstsq(outer, inner)[0]
    if np.abs(inner - outer @ shared).max() > 1e-6:
        return None
    return np.linalg.svd(large.transform @ shared)[0][:, inner.shape[1] :].T
