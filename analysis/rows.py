"""The rows of a file or folder that a formula is to be fitted to."""

from pathlib import Path

import pandas as pd

from ..model.errors import InputError
from ..tables.columns import bare_name, column_name
from ..tables.contract import TEXT, can_exclude
from ..tables.names import REQUIRED, tidy_names
from ..tables.query import query_columns, select
from ..tables.reader import read_tables
from ..tables.trials import read_people, read_trials, score_choices
from .mixed.formula import parse_formula

SCORES = {"chose_target", "chose_competitor"}


def read_rows(
    path: Path, formula: str, where: str | None, plan: str | None, encoding: str | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of any table, and a row (participant, reason) for each person left out.

    A trial table loses the people and trials that its plan excludes, as in a report. In any table,
    a mark such as `NA` is a missing value, as in R.
    """
    named = {*parse_formula(formula).columns, *(query_columns(where) if where else ())}
    table = None
    if not path.is_dir():
        table, source = read_tables([path], encoding=encoding, as_written=TEXT)
        table = tidy_names(table, source.place)
    if table is None or _is_unscored(table, named):
        table = score_choices(read_trials(path, encoding=encoding))
    elif can_exclude(table) or (plan and set(REQUIRED) <= set(table.columns)):
        table = read_trials(path, encoding=encoding)
    excluded = pd.DataFrame(columns=["participant", "reason"])
    if plan and "participant" not in table:
        raise InputError(f"--plan excludes participants, but {path} has no column participant.")
    if plan or set(REQUIRED) <= set(table.columns):
        table, excluded = _as_planned(table, read_people(path, encoding=encoding), plan, named)
    return table[select(table, where)] if where else table, excluded


def _is_unscored(table: pd.DataFrame, named: set[str]) -> bool:
    return "choice" in table and not SCORES & set(map(column_name, named)) <= set(table.columns)


def _as_planned(
    table: pd.DataFrame, people: pd.DataFrame, plan: str | None, named: set[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that count, with any answers and scores that are `named`, and who is left out."""
    from .exclusions import exclude
    from .people import with_answers
    from .plan import load_plan
    from .scores import counted, with_scores

    planned, wanted = load_plan(plan, table), set(map(bare_name, named))
    table, excluded = exclude(table, people, planned)
    scores = {name: score for name, score in planned.scores.items() if bare_name(name) in wanted}
    if wanted - set(map(bare_name, table.columns)):
        table = score_choices(table) if scores and _is_unscored(table, {"chose_target"}) else table
        table = with_scores(with_answers(table, people), scores)
    return table[counted(table)], excluded
