"""The analyses of a table that comes without a plan. They name no column of the study's own."""

from itertools import combinations
from math import prod

import pandas as pd

from .plan_parts import Analysis, Effect
from .responses import asks_for_rating

CHOICES = Analysis(name="main", formula="chose_target ~ 1 + (1|participant)", compare=True)
MOST_CELLS, MOST_FACTORS = 48, 2


def default_analyses(trials: pd.DataFrame | None) -> list[Analysis]:
    """Choices of the target, and ratings. Failing both, the mean of whatever was measured."""
    if trials is None or not {"choice", "options", "target"} <= set(trials):
        return [CHOICES]
    found = [CHOICES] if ((trials["choice"] != "") & (trials["target"] != "")).any() else []
    asked = asks_for_rating(trials)
    if asked.any() and len(rated := trials[asked].dropna(subset="rating")):
        where = None if asked.all() else "options == '' and scale_min < scale_max"
        found.append(_of_ratings("ratings" if found else "main", rated, where))
    for name in ("rating", "reward", "rt"):
        if not found and name in trials and trials[name].notna().any():
            formula = f"{name} ~ 1 + (1|participant)"
            found.append(Analysis(name="main", formula=formula, family="gaussian", compare=True))
    return found or [CHOICES]


def _of_ratings(name: str, rated: pd.DataFrame, where: str | None) -> Analysis:
    """Ratings by what was rated, with the error terms of a repeated-measures ANOVA."""
    factors: list[str] = []
    for column in ("cues", "target", "phase"):
        if len(factors) < MOST_FACTORS and _are_crossed(rated, [*factors, column]):
            factors.append(column)
    groups = [
        ":".join(("participant", *some))
        for size in range(1, len(factors) + 1)
        for some in combinations(factors, size)
        if _is_error_term(rated, list(some))
    ]
    plain = f"rating ~ {'*'.join(factors) or 1} + (1|participant)"
    return Analysis(
        name=name,
        title="Ratings",
        formula=plain + "".join(f" + (1|{group})" for group in groups),
        simpler=[plain] if groups else [],
        family="gaussian",
        where=where,
        effects=[Effect(factor=first, by=factors[1:], meaning="ratings") for first in factors[:1]],
        compare=True,
    )


def _are_crossed(rated: pd.DataFrame, columns: list[str]) -> bool:
    """Whether each has levels, all of their combinations occur, and a figure can show them."""
    if not set(columns) <= set(rated) or (rated[columns] == "").any(axis=None):
        return False
    levels, cells = rated[columns].nunique(), len(rated[columns].drop_duplicates())
    return bool((levels > 1).all()) and prod(levels) == cells <= min(MOST_CELLS, len(rated) / 2)


def _is_error_term(rated: pd.DataFrame, columns: list[str]) -> bool:
    """Whether these vary within a person, who as a rule gives several ratings at each value."""
    cells = rated.groupby(["participant", *columns]).size()
    return len(cells) > rated["participant"].nunique() and cells.median() > 1
