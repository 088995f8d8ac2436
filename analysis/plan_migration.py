"""Plans of format 1 (cuelab 0.1.0), read so that they keep their meaning."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ..tables.problems import notice

_COLUMN = "pair_position"


def to_format_2(
    plan: Mapping[str, Any], trials: pd.DataFrame | None, paradigm: str
) -> dict[str, Any]:
    """The changes that make `plan`, as it was written, say what it meant for these `trials`.

    Format 1 left a trial unscored if it had a `pair_position` of 2. Format 2 has to say so.
    A plan that states no version could be of either. It is taken for format 1 on the logs of
    `blocking`, for which that rule was made.
    """
    if plan.get("format_version") == 2 or "scored" in plan:
        return {}
    if trials is None:  # Only a plan that names the column is sure to meet it.
        return {"format_version": 2, "scored": f"{_COLUMN} != 2"} if _COLUMN in str(plan) else {}
    if _COLUMN not in trials:
        return {"format_version": 2}
    query = f"{_COLUMN} != {'2' if trials[_COLUMN].dtype == 'str' else 2!r}"
    old = "format_version" in plan or paradigm == "blocking"
    if "format_version" not in plan:
        scored = f'only trials with "{query}", as in format 1' if old else "every choice"
        notice(f"The plan states neither format_version nor scored, so fits score {scored}.")
    return {"format_version": 2, "scored": query if old else None}
