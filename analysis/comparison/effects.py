"""The simple effects of a mixed model, as a plan names them or as its formula implies them."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.special import chdtrc, expit

from ...model.errors import InputError
from ...tables.columns import find_column
from ..mixed.formula import Formula, parse_formula
from ..mixed.inference import mean_rows
from ..mixed.results import MixedFit
from ..plan import Effect
from .models import Model, cell_labels


def predictors(formula: Formula) -> list[str]:
    """The columns in the fixed effects, as the formula spells them."""
    return list(dict.fromkeys(name for term in formula.fixed for name in term))


def partners(fit: MixedFit, name: str) -> list[str]:
    """The factors that interact with the predictor `name`."""
    others = (other for term in fit.design.formula.fixed if name in term for other in term)
    return [other for other in dict.fromkeys(others) if other != name and other in fit.references]


def effects_of(model: Model) -> list[Effect]:
    """The plan's effects, less any that a simpler model lacks.

    A compared model that names neither effects nor key terms gets each predictor's effect, at each
    level of the factors that it interacts with.
    """
    analysis, fit = model.analysis, model.fit
    if fit is None:
        return []
    names = predictors(fit.design.formula)
    if analysis.compare and not (analysis.effects or analysis.key):
        return [Effect(factor=name, by=partners(fit, name), meaning=name) for name in names]
    planned = {find_column(model.data, n) for n in predictors(parse_formula(analysis.formula))}
    spelled, effects = {find_column(model.data, name): name for name in names}, []
    for effect in analysis.effects:
        columns = [find_column(model.data, name) for name in (effect.factor, *effect.by)]
        if absent := [column for column in columns if column not in planned]:
            raise InputError(
                f"The plan asks for an effect with {absent[0]}, which is not a fixed effect in "
                f"{analysis.formula}."
            )
        if set(columns) <= set(spelled):
            factor, *by = (spelled[column] for column in columns)
            effects.append(effect.model_copy(update={"factor": factor, "by": by}))
    return effects


def effect_table(fit: MixedFit, effect: Effect) -> pd.DataFrame:
    """A row for each contrast: factor, at, contrast, and its Wald test."""
    table = fit.simple_effects(effect.factor, effect.by)
    cells = table.iloc[:, : len(effect.by)].set_axis(effect.by, axis=1)
    tests = table.iloc[:, len(effect.by) :]
    labels = pd.DataFrame({"factor": effect.factor, "at": cell_labels(cells)})
    return pd.concat([labels, tests], axis=1)


def with_holm(tests: pd.DataFrame) -> pd.DataFrame:
    """Add `p_holm`: each p after Holm's (1979) correction for all the `tests`."""
    if len(tests) == 1:
        return tests.assign(p_holm=tests["p"])
    from statsmodels.stats.multitest import multipletests

    return tests.assign(p_holm=multipletests(tests["p"], method="holm")[1])


def compared_cells(fit: MixedFit, effect: Effect) -> tuple[pd.DataFrame, np.ndarray]:
    """What each row of `effect_table` compares, and the matrix of those contrasts.

    For a factor, each compares a `level` with a `baseline`, whose estimated proportions follow.
    """
    levels: list[Any] = [0.0, 1.0]
    if effect.factor in fit.references:
        levels = list(fit.design.factors[effect.factor].levels)
        levels.sort(key=lambda level: level != fit.references[effect.factor])
    means = mean_rows(fit, [*effect.by, effect.factor], {effect.factor: levels})
    pairs = [
        (levels[b], levels[a], cell[b], cell[a])
        for cell in means.reshape(-1, len(levels), means.shape[1])
        for a, b in combinations(range(len(levels)), 2)
    ]
    beta = fit.params.to_numpy()
    table = pd.DataFrame(
        [(level, baseline, *expit([x @ beta, x0 @ beta])) for level, baseline, x, x0 in pairs],
        columns=["level", "baseline", "proportion", "baseline_proportion"],
    )
    return table, np.array([x - x0 for *_, x, x0 in pairs])


def overall_tests(fit: MixedFit, effect: Effect) -> tuple[float, float]:
    """The p of the main effect, and that of its differing between the cells of `by` (or NaN)."""
    main = compared_cells(fit, effect.model_copy(update={"by": []}))[1]
    simple = compared_cells(fit, effect)[1].reshape(-1, *main.shape)
    return joint_p(fit, main), joint_p(fit, (simple[1:] - simple[0]).reshape(-1, main.shape[1]))


def joint_p(fit: MixedFit, contrasts: np.ndarray) -> float:
    """The test that all `contrasts` are 0. They need not be independent."""
    rows = orth(contrasts.T, 1e-9).T if np.abs(contrasts).max(initial=0) > 1e-9 else contrasts[:0]
    estimates = rows @ fit.params.to_numpy()
    chi2 = estimates @ np.linalg.solve(rows @ fit.covariance @ rows.T, estimates)
    return float(chdtrc(len(rows), chi2)) if len(rows) else np.nan
