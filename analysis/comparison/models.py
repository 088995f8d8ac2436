"""A plan's mixed model on the observed responses: fitting it, simplifying it, and adding to it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...model.errors import InputError
from ...tables.columns import find_column, only_columns
from ...tables.query import matches
from ...tables.trials import is_simulated
from ..mixed.fitting import fit_mixed
from ..mixed.formula import Formula, parse_formula
from ..mixed.nested import likelihood_ratio
from ..mixed.results import MixedFit
from ..mixed.significance import JointTest
from ..people import unasked
from ..plan import Plan
from ..plan_parts import Analysis
from ..scores import counted

ESTIMATORS = {"ml": "maximum likelihood", "reml": "REML", "penalised": "penalised"}


@dataclass(frozen=True)
class Model:
    """An analysis, the rows that it selects, and the first of its formulas that converged.

    `tried` holds each formula that was tried, with what became of it.
    """

    analysis: Analysis
    data: pd.DataFrame
    fit: MixedFit | None
    tried: list[tuple[str, str]]

    @property
    def title(self) -> str:
        return self.analysis.title or f"Mixed model: {self.analysis.name}"

    @property
    def participants(self) -> int:
        """How many the fit used."""
        return self.data["participant"][self.fit.used].nunique() if self.fit else 0


def fit_analysis(analysis: Analysis, table: pd.DataFrame, plan: Plan) -> Model:
    """A mistake in a formula or query is an error. Data that cannot bear the model is a result."""
    for formula in analysis.formulas:
        for name in parse_formula(formula).columns:
            try:
                find_column(table, name)
            except InputError as error:
                raise InputError(f"{formula}: {error}") from None
    for name in set(analysis.also_test) - set(unasked(table, analysis.also_test)):
        find_column(table, name)
    named = [name for effect in analysis.effects for name in (effect.factor, *effect.by)]
    data = model_columns(table, analysis.formulas, plan, ["simulated", *named, *analysis.also_test])
    data = data[counted(table) & (matches(table, analysis.where) if analysis.where else True)]
    if data.empty:
        return Model(analysis, data, None, [(analysis.formula, "Its query selects no rows.")])
    return Model(analysis, data, *first_that_fits(analysis.formulas, data, plan, analysis.family))


def model_columns(
    table: pd.DataFrame, formulas: Sequence[str], plan: Plan, more: Iterable[str] = ()
) -> pd.DataFrame:
    """The columns that fitting `formulas` takes, and `more`."""
    named = (name for formula in formulas for name in parse_formula(formula).columns)
    return only_columns(table, ["participant", *named, *plan.references, *plan.coding, *more])


def first_that_fits(
    formulas: Sequence[str | Formula], data: pd.DataFrame, plan: Plan, family: str = "binomial"
) -> tuple[MixedFit | None, list[tuple[str, str]]]:
    """The first fit that converges, if any does, and what became of each formula tried."""
    tried = []
    for formula in formulas:
        try:
            fit = fit_formula(formula, data, plan, family)
        except InputError as error:
            tried.append((str(formula), str(error)))
            continue
        if fit.converged:
            return fit, [*tried, (str(formula), "Converged.")]
        tried.append((str(formula), f"Did not converge: {fit.result.failure}."))
    return None, tried


def fit_formula(formula: str | Formula, data: pd.DataFrame, plan: Plan, family: str) -> MixedFit:
    """A fit with the plan's factors. Participants count in the table's order, not by name."""
    people = pd.Categorical(data["participant"], data["participant"].unique())
    data = data.assign(participant=people)
    return fit_mixed(formula, data, family, references=plan.references, coding=plan.coding)


def beside(cells: pd.DataFrame, numbers: pd.DataFrame) -> pd.DataFrame:
    """Both tables side by side. A user's column that has the name of one of ours gets a `_`."""
    cells = cells.rename(columns={name: f"{name}_" for name in numbers.columns})
    return pd.concat([cells.reset_index(drop=True), numbers.reset_index(drop=True)], axis=1)


def cell_labels(cells: pd.DataFrame) -> list[str]:
    """Each row as `cue = nasal, size = original`."""
    return [
        ", ".join(f"{name} = {_level(cells[name].iloc[row])}" for name in cells.columns)
        for row in range(len(cells))
    ]


def _level(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def added_predictor(model: Model, fit: MixedFit, name: str, plan: Plan) -> dict[str, object]:
    """The F test of adding the column `name`, on the rows that have it, and lme4's `anova`."""
    numbers = [*JointTest._fields, "chi2", "p_chi2"]
    row: dict[str, object] = {"added": name, **dict.fromkeys(numbers, np.nan), "note": ""}
    try:
        column = model.data[find_column(model.data, name)]
    except InputError:
        why = "Simulated participants give no answers." * is_simulated(model.data)
        return row | {"note": f"Not tested: it was not recorded. {why}".strip()}
    data = model.data[column.notna() & (column != "")]
    formula, family = fit.design.formula, fit.family.name
    try:
        smaller = fit if len(data) == len(model.data) else fit_formula(formula, data, plan, family)
        added = formula.rewritten(f"{formula} + {formula.term_text((name,))}")
        larger = fit_formula(added, data, plan, family)
        ratio = likelihood_ratio(smaller, larger).iloc[-1]
    except InputError as error:
        return row | {"note": f"Not tested. {error}"}
    if not larger.converged:
        return row | {"note": f"Not tested. It did not converge: {larger.result.failure}."}
    test = larger.term_tests().set_index("term").loc[name]
    return row | dict(test) | {"chi2": ratio["chi2"], "p_chi2": ratio["p_chi2"]}
