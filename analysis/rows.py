"""The rows of a file or folder that a formula is to be fitted to."""

from pathlib import Path

import pandas as pd

from ..model.errors import InputError
from ..tables.columns import column_name
from ..tables.contract import TEXT
from ..tables.names import tidy_names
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
    parsed = parse_formula(formula)
    named = {*parsed.columns, *(query_columns(where) if where else ())}
    scores = SCORES & set(map(column_name, named))
    table = None
    if not path.is_dir():
        table, source = read_tables([path], encoding=encoding, as_written=TEXT)
        table = tidy_names(table, source.place)
    if table is None or ("choice" in table and not scores <= set(table.columns)):
        table = score_choices(read_trials(path, encoding=encoding))
    excluded = pd.DataFrame(columns=["participant", "reason"])
    if plan and "participant" not in table:
        raise InputError(f"--plan excludes participants, but {path} has no column participant.")
    if plan or {"participant", "cues", "outcomes"} <= set(table.columns):
        from .exclusions import exclude
        from .plan import load_plan
        from .scores import counted

        people = read_people(path, encoding=encoding)
        table, excluded = exclude(table, people, load_plan(plan, table))
        table = table[counted(table)]
    return table[select(table, where)] if where else table, excluded
