"""What is known of each participant: their answers in `people/`."""

import difflib
import re
from collections.abc import Iterable
from functools import partial

import pandas as pd

from ..model.errors import InputError
from ..tables.columns import bare_name, folded
from ..tables.trials import is_simulated


def answers_of(trials: pd.DataFrame, people: pd.DataFrame | None) -> pd.DataFrame:
    """The rows of `people` that belong to `trials`. Simulated participants have none.

    Raises InputError if a row is lost only because an ID is spelt in two ways, such as 008 and 8.
    """
    if people is None or is_simulated(trials):
        return pd.DataFrame({"participant": pd.Series(dtype="str")})
    people = people.astype({"participant": "str"})
    real = set(map(str, trials["participant"].unique()))
    answered = set(people["participant"])
    strays = {_plain(name): name for name in sorted(answered - real)}
    for name in sorted(real - answered):
        if other := strays.get(_plain(name)):
            raise InputError(
                f"The participant {name!r} has no row in people/, but {other!r} has one, and no "
                "trials. Spell the IDs alike: a spreadsheet may have dropped their zeros."
            )
    return people[people["participant"].isin(real)]


def _plain(participant: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)|\.0$", "", folded(participant))


def with_answers(table: pd.DataFrame, people: pd.DataFrame | None) -> pd.DataFrame:
    """Add a column for each answer. One that the trials have already stays as it is."""
    answers = answers_of(table, people)
    if answers.empty:
        return table
    answers = answers[["participant", *answers.columns.difference(table.columns)]]
    table = table.merge(answers, how="left", on="participant")
    return table.fillna(dict.fromkeys(answers.select_dtypes("str").columns, ""))


def unasked(table: pd.DataFrame, names: Iterable[str]) -> list[str]:
    """Those of `names` that are no column of `table`, and so may be answers that it lacks.

    A near miss of a column is not among them: that is a slip of the pen.
    """
    columns = [bare_name(column) for column in table.columns]
    near = partial(difflib.get_close_matches, possibilities=columns, n=1, cutoff=0.8)
    return [name for name in sorted(names) if not near(bare_name(name))]
