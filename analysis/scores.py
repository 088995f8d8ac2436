"""What a plan works out from each person's trials: scores, and which trials are left out."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ..model.errors import InputError
from ..tables.columns import bare_name, find_column
from ..tables.query import check_values, matches, query_columns
from ..tables.trials import options_of
from .fitting.spec import LearnerSpec
from .mixed import coding
from .mixed.formula import Formula, parse_formula
from .mixed.response import response_column
from .plan import both
from .plan_parts import Score, TrialRule
from .responses import POSITION, from_response

# The column that `exclude` adds if the plan has rules on trials: 1 on each that they leave out.
LEFT_OUT = "left_out_by_plan"


def counted(table: pd.DataFrame) -> np.ndarray:
    """Whether each row may enter a score, fit, model, rate or curve."""
    return table[LEFT_OUT].to_numpy() == 0 if LEFT_OUT in table else np.ones(len(table), bool)


def scoring_counted(specs: Sequence[LearnerSpec], table: pd.DataFrame) -> list[LearnerSpec]:
    """The learners, with fits that no trial scores which is left out. They still learn from it."""
    query = f"{LEFT_OUT} == 0" if LEFT_OUT in table else None
    return [spec.model_copy(update={"scored": both(spec.scored, query)}) for spec in specs]


def columns_of(part: Score | TrialRule) -> set[str]:
    """The columns that a score or a rule reads."""
    names = query_columns(part.where) if part.where else set()
    if isinstance(part, Score) or part.sds:
        names |= set(_as_response(part.of).response_columns)
    return names


def with_scores(table: pd.DataFrame, scores: Mapping[str, Score]) -> pd.DataFrame:
    """Add a column for each score. It is NaN for a person who has no value on its trials."""
    columns = {}
    for name, score in scores.items():
        try:
            if name in table and table.groupby("participant")[name].nunique().max() > 1:
                raise InputError("the trials have a column of that name. Give the score another.")
            columns[name] = _score(table, score).reindex(table["participant"]).to_numpy(float)
        except InputError as error:
            raise InputError(f"The plan's score {name}: {error}") from None
    return table.assign(**columns)


def _score(table: pd.DataFrame, score: Score) -> pd.Series:
    values = _values(table, score.of, numbers=score.summary != "commonest")
    rows = table[["participant"]].assign(value=values, counted=counted(table))
    rows = rows[matches(table, score.where)] if score.where else rows
    rows = rows.groupby("participant").tail(score.last) if score.last else rows
    people = rows[rows["counted"]].dropna().groupby("participant")["value"]
    if score.summary == "commonest":
        return people.value_counts(normalize=True).groupby(level=0).max()
    return people.agg("std" if score.summary == "sd" else score.summary)


def caught_by(rule: TrialRule, table: pd.DataFrame) -> np.ndarray:
    """The rows that `rule` leaves out, among those that are still counted."""
    if set(map(bare_name, columns_of(rule))) & set(map(bare_name, from_response(table))):
        raise InputError(
            f'"{rule.where or rule.of}" depends on the choice or rating, and simulated cohorts '
            "give their own. Put it in an analysis's `where`, which is applied to each afresh."
        )
    rows = counted(table)
    if rule.where:
        check_values(table, rule.where)
        rows = rows & matches(table, rule.where)
    if not rule.sds:
        return rows
    values = _values(table[rows], rule.of)
    people = values.groupby(table["participant"][rows])
    rows = rows.copy()
    rows[rows] = (values - people.transform("mean")).abs() > rule.sds * people.transform("std")
    return rows


def _as_response(text: str) -> Formula:
    """A column, or a function of columns, is written as on the left of a formula."""
    return parse_formula(f"{text} ~ (1|person)")


def _values(table: pd.DataFrame, text: str, numbers: bool = True) -> pd.Series:
    if bare_name(text) == bare_name(POSITION) and {"options", "choice"} <= set(table):
        return pd.Series(options_of(table, "choice") + 1.0, table.index).replace(0, np.nan)
    formula = _as_response(text)
    for name in formula.response_columns:
        find_column(table, name)
    column = response_column(formula, table)
    if numbers:
        return pd.Series(coding.numbers(column), table.index)
    return column.where(column != "")
