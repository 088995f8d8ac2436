"""Several learners, fitted to everyone or to each group, as tables."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import pandas as pd

from ...model.errors import InputError
from ...tables.columns import find_column
from ...tables.trials import as_trials
from ..parallel.runner import run_each
from .fit import LearnerFit, fit_learner, fitted_columns
from .spec import LearnerSpec, as_spec


class FitTables(NamedTuple):
    """Pooled fits and their intervals, populations, shrunken estimates, and any cautions."""

    learners: pd.DataFrame
    estimates: pd.DataFrame
    population: pd.DataFrame
    participants: pd.DataFrame
    notes: pd.DataFrame


def fit_learners(
    trials: pd.DataFrame, specs: Sequence[LearnerSpec | str], by: str | Sequence[str] = ()
) -> FitTables:
    """Fit each learner as `fit_learner` does.

    With `by`, columns that hold one value for each participant, each group is fitted on its own.
    """
    trials, names = as_trials(trials), [by] if isinstance(by, str) else by
    columns = list(dict.fromkeys(find_column(trials, name) for name in names))
    if isinstance(specs, str | LearnerSpec) or not specs:
        raise InputError("specs must be a list of one or more learners.")
    for name in columns:
        if (trials.groupby("participant")[name].nunique(dropna=False) > 1).any():
            raise InputError(
                f"by: {name} changes within a participant, so it does not name a group. "
                "To fit some trials only, choose which are scored."
            )
    groups = [group for _, group in trials.groupby(columns, dropna=False)] if columns else [trials]
    jobs = [(group, as_spec(spec)) for group in range(len(groups)) for spec in specs]
    slim = [fitted_columns(group, map(as_spec, specs)) for group in groups]
    fits = run_each(partial(_fit, slim), jobs, label="Fitting learners")

    tables = []
    for (group, spec), fit in zip(jobs, fits, strict=True):
        labels = {name: groups[group][name].iloc[0] for name in columns} | {"learner": spec.label}
        notes = pd.DataFrame({"note": fit.notes}, dtype="str")
        parts = pd.DataFrame([fit.row()]), fit.estimates, fit.population, fit.participants, notes
        if taken := [c for c in columns if c != "participant" and any(c in p for p in parts)]:
            raise InputError(f"by: the results have a column {taken[0]} too. Rename yours.")
        tables.append([part.assign(**labels)[[*(labels | dict(part))]] for part in parts])
    return FitTables(*(pd.concat(kind, ignore_index=True) for kind in zip(*tables, strict=True)))


def _fit(groups: list[pd.DataFrame], job: tuple[int, LearnerSpec]) -> LearnerFit:
    return fit_learner(groups[job[0]], job[1])
