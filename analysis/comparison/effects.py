"""The simple effects of a mixed model, as a plan names them or as its formula implies them."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ...model.errors import InputError
from ...tables.columns import bare_name
from ..mixed.evidence import bayes_factor, equivalence
from ..mixed.formula import Formula, parse_formula
from ..mixed.inference import mean_rows
from ..mixed.results import MixedFit
from ..mixed.significance import JointTest
from ..mixed.slopes import is_curved, sloped_column
from ..plan_parts import Effect
from .models import Model, cell_labels

ALPHA = 0.05
# A number has an effect if the model differs among this many of its values.
MOST_VALUES = 12


def predictors(formula: Formula) -> list[str]:
    """The columns in the fixed effects, as the formula spells them."""
    return formula.columns_in(formula.fixed)


def moderators(fit: MixedFit, name: str) -> list[str]:
    """The columns that interact with the predictor `name`."""
    formula = fit.design.formula
    column = sloped_column(formula, name)
    shared = [term for term in formula.fixed if column in formula.columns_in([term])]
    return [other for other in formula.columns_in(shared) if other != column]


def partners(fit: MixedFit, name: str) -> list[str]:
    """The factors that interact with the predictor `name`."""
    return [other for other in moderators(fit, name) if other in fit.references]


def bends(fit: MixedFit, name: str) -> bool:
    """Whether `name` is a number with different slopes at different values."""
    formula = fit.design.formula
    return name in predictors(formula) and name not in fit.references and is_curved(formula, name)


def _with_one_slope(fit: MixedFit, column: str) -> str:
    """`log(x)` for `x`, if that is all that the model makes of it."""
    formula = fit.design.formula
    first, *more = (v for v in formula.variables_in(formula.fixed) if column in v.columns)
    single = not more and len(first.columns) == 1 and first.function != "poly"
    return first.name if single and column not in fit.references else column


def effects_of(model: Model) -> list[Effect]:
    """The plan's effects, less any that a simpler model lacks.

    A model that is shown in full, and names neither effects nor key terms, gets each predictor's
    effect at each level of the factors that it interacts with.
    """
    analysis, fit = model.analysis, model.fit
    if fit is None:
        return []
    if analysis.is_shown_in_full and not (analysis.effects or analysis.key):
        names = [_with_one_slope(fit, column) for column in predictors(fit.design.formula)]
        return [Effect(factor=name, by=partners(fit, name), meaning=name) for name in names]
    planned, fitted = _spellings(parse_formula(analysis.formula)), _spellings(fit.design.formula)
    effects = []
    for effect in analysis.effects:
        names = {bare_name(name): name for name in (effect.factor, *effect.by)}
        if absent := [name for bare, name in names.items() if bare not in planned]:
            raise InputError(
                f"The plan asks for an effect with {absent[0]}, which is not a fixed effect in "
                f"{analysis.formula}."
            )
        if set(names) <= set(fitted):
            factor, *by = (fitted[bare_name(name)] for name in (effect.factor, *effect.by))
            if bends(fit, factor) and effect.is_weighed:
                raise InputError(
                    f"{factor} has no one slope in {fit.formula}, so it can have no smallest "
                    "effect or prior. Name the function that is in the model, such as log(x)."
                )
            effects.append(effect.model_copy(update={"factor": factor, "by": by}))
    return effects


def _spellings(formula: Formula) -> dict[str, str]:
    """An effect may name a column, or a function that the formula applies."""
    names = [*predictors(formula), *(v.name for v in formula.variables_in(formula.fixed))]
    return {bare_name(name): formula.column_of(name) for name in names}


def effect_table(fit: MixedFit, effect: Effect) -> pd.DataFrame:
    """A row for each contrast: factor, at, contrast, and its test."""
    table = fit.simple_effects(effect.factor, effect.by)
    cells = table.iloc[:, : len(effect.by)].set_axis(effect.by, axis=1)
    tests = table.iloc[:, len(effect.by) :]
    labels = pd.DataFrame({"factor": effect.factor, "at": cell_labels(cells)})
    return pd.concat([labels, tests], axis=1)


def evidence_table(fit: MixedFit, effect: Effect) -> pd.DataFrame:
    """The effect on average and then in each cell, with whichever evidence the plan asks for."""
    parts = [effect.averaged, effect] if effect.by else [effect]
    table = pd.concat((effect_table(fit, part) for part in parts), ignore_index=True)
    if effect.smallest:
        table = equivalence(table, effect.smallest)
    return bayes_factor(table, effect.prior_sd, effect.direction) if effect.prior_sd else table


def with_holm(tests: pd.DataFrame) -> pd.DataFrame:
    """Add `p_holm`: each p after Holm's (1979) correction for all the `tests`."""
    if len(tests) == 1:  # statsmodels collects the garbage on each call, which takes 0.1 s.
        return tests.assign(p_holm=tests["p"])
    from statsmodels.stats.multitest import multipletests

    return tests.assign(p_holm=multipletests(tests["p"], method="holm")[1])


def compared_cells(fit: MixedFit, effect: Effect) -> tuple[pd.DataFrame, np.ndarray]:
    """What each row of `effect_table` compares, and the matrix of those contrasts.

    For a factor, each compares a `level` with a `baseline`, whose estimated means follow. For a
    number, the contrasts are between values across its range.
    """
    column = sloped_column(fit.design.formula, effect.factor)
    levels: list[Any]
    if column in fit.references:
        levels = list(fit.design.factors[column].levels)
        levels.sort(key=lambda level: level != fit.references[column])
    else:
        values = np.unique(fit.design.pattern_values[column])
        levels = [part[0] for part in np.array_split(values, min(len(values), MOST_VALUES))]
    means = mean_rows(fit, [*effect.by, column], {column: levels})
    pairs = [
        (levels[b], levels[a], cell[b], cell[a])
        for cell in means.reshape(-1, len(levels), means.shape[1])
        for a, b in combinations(range(len(levels)), 2)
    ]
    beta = fit.params.to_numpy()
    table = pd.DataFrame(
        [
            (level, baseline, *fit.mean(np.array([x, x0]) @ beta))
            for level, baseline, x, x0 in pairs
        ],
        columns=["level", "baseline", "mean", "baseline_mean"],
    )
    return table, np.array([x - x0 for *_, x, x0 in pairs])


def overall_tests(fit: MixedFit, effect: Effect) -> tuple[JointTest, JointTest]:
    """The test of the main effect, and that of its differing between the cells of `by`."""
    main = compared_cells(fit, effect.averaged)[1]
    simple = compared_cells(fit, effect)[1].reshape(-1, *main.shape)
    differences = (simple - simple[0]).reshape(-1, main.shape[1])
    size = np.abs(simple).max()
    return _all_zero(fit, main / size), _all_zero(fit, differences / size)


def _all_zero(fit: MixedFit, contrasts: np.ndarray) -> JointTest:
    """Rounding error must not count as one more contrast."""
    _, sizes, axes = np.linalg.svd(contrasts, full_matrices=False)
    rows = axes[sizes > 1e-9]
    return fit.joint_test(rows if len(rows) else 0 * axes)
