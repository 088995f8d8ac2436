"""The likelihood-ratio test of two nested models."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ...model.errors import InputError
from .design import Design, distinct
from .model import FittedModel


def likelihood_ratio(first: FittedModel, second: FittedModel) -> pd.DataFrame:
    """Test the larger of two nested models against the smaller, as lme4's ``anova`` does.

    The result has a row for each, smaller first: formula, parameters, llf, aic, bic, and for the
    larger chi2, df and p. A REML fit is refitted by maximum likelihood. A penalised fit is compared
    by the highest value that its unpenalised likelihood reaches, which is finite even under
    separation.
    """
    fits = small, large = sorted([first, second], key=lambda fit: len(fit.parameters))
    if not np.array_equal(small.used, large.used) or not np.array_equal(
        small.response[small.used], large.response[large.used]
    ):
        raise InputError("The two models must be fitted to the same response on the same rows.")
    if small.family != large.family:
        raise InputError("The two models must be of the same family.")
    df = len(large.parameters) - len(small.parameters)
    if df == 0 or not _nested(small.design, large.design):
        raise InputError("Neither model is nested in the other, so compare their AICs instead.")
    fits = [
        fit if fit.method == "ml" else FittedModel(fit.design, fit.family, fit.response, "ml", fit)
        for fit in fits
    ]
    # The refit's likelihood is known even where separation leaves its coefficients unknown.
    chi2 = np.maximum(2 * (fits[1].llf - fits[0].llf), 0)
    if not (small.converged and large.converged):
        chi2 = np.nan
    return pd.DataFrame(
        [(fit.formula, len(fit.parameters), fit.llf, fit.aic, fit.bic) for fit in fits],
        columns=["formula", "parameters", "llf", "aic", "bic"],
    ).assign(chi2=[np.nan, chi2], df=[np.nan, df], p=[np.nan, chdtrc(df, chi2)])


def _random_effects(design: Design) -> list[tuple[set[str], set[str]]]:
    return [(set(part.group), set(term)) for part in design.formula.random for term in part.terms]


def _nested(small: Design, large: Design) -> bool:
    """Whether the larger design has the smaller's random effects and spans its fixed effects."""
    for group, term in _random_effects(small):
        if not any(
            group == outer_group and term <= outer and outer - term <= large.predictors.categorical
            for outer_group, outer in _random_effects(large)
        ):
            return False
    both = small.usable & large.usable
    patterns = [design.pattern[design.cell][both[design.usable]] for design in (small, large)]
    _, rows = distinct(patterns)
    inner, outer = small.x[patterns[0][rows]], large.x[patterns[1][rows]]
    left = inner - outer @ np.linalg.lstsq(outer, inner)[0]
    return np.abs(left).max() < 1e-6
