"""The simple effects of a mixed model, as a plan names them or as its formula implies them."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import expit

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
    """A row for each contrast: factor, at, contrast, its Wald test, and Holm's adjusted p."""
    table = fit.simple_effects(effect.factor, effect.by)
    cells = table.iloc[:, : len(effect.by)].set_axis(effect.by, axis=1)
    tests = table.iloc[:, len(effect.by) :]
    labels = pd.DataFrame({"factor": effect.factor, "at": cell_labels(cells)})
    return pd.concat([labels, tests], axis=1).assign(p_holm=holm(tests["p"]))


def holm(p: pd.Series) -> pd.Series:
    """Holm's (1979) adjusted p-values. statsmodels collects garbage on each call, which is slow."""
    rising = p.sort_values()
    return (rising * np.arange(len(p), 0, -1)).cummax().clip(upper=1).reindex(p.index)


def compared_cells(fit: MixedFit, effect: Effect) -> tuple[pd.DataFrame, np.ndarray]:
    """What each row of a factor's `effect_table` compares, and the matrix of those contrasts.

    Each compares a `level` with a `baseline`, whose estimated proportions follow.
    """
    levels = fit.design.factors[effect.factor].levels
    levels = sorted(levels, key=lambda level: level != fit.references[effect.factor])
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
