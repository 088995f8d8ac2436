"""Several learners, fitted to everyone or to each group and compared, as tables."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import pandas as pd

from ...model.errors import InputError
from ...tables.columns import find_column
from ...tables.trials import as_trials
from ..parallel.runner import run_each
from .fit import LearnerFit, fit_or_reason, fitted_columns
from .ranking import rank_fits
from .selection import select_learners
from .spec import LearnerSpec, as_specs

# `run_each` does this many itself, one after another, before it calls on other cores.
FIRST_ALONE = 3


class FitTables(NamedTuple):
    """What `cuelab fit` writes.

    Attributes
    ----------
    learners, estimates, population, participants, notes
        Pooled fits and their intervals, populations, shrunken estimates, and any cautions.
    ranking
        The learners by held-out likelihood, best first.
    selection, evidence
        The `table` of `select_learners` with its `omnibus_risk`, and its `people`.
    unfitted
        Each learner that is unsuited, cannot take so much, or diverges, with the `reason`.
    """

    learners: pd.DataFrame
    estimates: pd.DataFrame
    population: pd.DataFrame
    participants: pd.DataFrame
    notes: pd.DataFrame
    ranking: pd.DataFrame
    selection: pd.DataFrame
    evidence: pd.DataFrame
    unfitted: pd.DataFrame


def fit_learners(
    trials: pd.DataFrame,
    specs: Sequence[LearnerSpec | str] | str,
    by: str | Sequence[str] = (),
    population: bool = True,
) -> FitTables:
    """Fit each learner as `fit_learner` does, and compare them. `specs` may be "all".

    With `by`, columns that hold one value for each participant, each group is fitted on its own.
    Without `population`, the fits are pooled and held out only, and there is no selection.
    """
    trials, names, specs = as_trials(trials), [by] if isinstance(by, str) else by, as_specs(specs)
    columns = list(dict.fromkeys(find_column(trials, name) for name in names))
    for name in columns:
        if (trials.groupby("participant")[name].nunique(dropna=False) > 1).any():
            raise InputError(
                f"by: {name} changes within a participant, so it does not name a group. "
                "To fit some trials only, choose which are scored."
            )
    groups = [group for _, group in trials.groupby(columns, dropna=False)] if columns else [trials]
    found = fit_each(groups, specs, population)
    if all(isinstance(fit, str) for fits in found for fit in fits.values()):
        raise InputError("\n".join(dict.fromkeys(map(str, found[0].values()))))

    parts: dict[str, list[pd.DataFrame]] = {}
    for group, fits in zip(groups, found, strict=True):
        labels = {name: group[name].iloc[0] for name in columns}
        for kind, table in _tables(group, fits, population):
            if taken := [name for name in columns if name != "participant" and name in table]:
                raise InputError(f"by: the results have a column {taken[0]} too. Rename yours.")
            parts.setdefault(kind, []).append(table.assign(**labels)[[*(labels | dict(table))]])
    empty = [pd.DataFrame(columns=[*columns, "learner"])]
    return FitTables(
        *(pd.concat(parts.get(k, empty), ignore_index=True) for k in FitTables._fields)
    )


def fit_each(
    groups: Sequence[pd.DataFrame], specs: Sequence[LearnerSpec], population: bool = True
) -> list[dict[str, LearnerFit | str]]:
    """For each trial table: by its label, each learner's fit or the reason that it has none."""
    jobs = [(group, spec) for group in range(len(groups)) for spec in specs]
    # The longest fits start early, so that no core is left with one at the end.
    jobs.sort(key=lambda job: len(job[1].free_names()))
    jobs[FIRST_ALONE:] = reversed(jobs[FIRST_ALONE:])
    task = partial(_fit, [fitted_columns(group, specs) for group in groups], population)
    fits = run_each(task, jobs, label="Fitting learners")
    found = {(group, spec.label): fit for (group, spec), fit in zip(jobs, fits, strict=True)}
    return [{s.label: found[group, s.label] for s in specs} for group in range(len(groups))]


def _fit(
    groups: list[pd.DataFrame], population: bool, job: tuple[int, LearnerSpec]
) -> LearnerFit | str:
    return fit_or_reason(groups[job[0]], job[1], population)


def _tables(
    trials: pd.DataFrame, found: dict[str, LearnerFit | str], population: bool
) -> Iterator[tuple[str, pd.DataFrame]]:
    for label, fit in found.items():
        if isinstance(fit, str):
            own = {"unfitted": pd.DataFrame({"reason": [fit]})}
        else:
            own = {"learners": pd.DataFrame([fit.row()]), "estimates": fit.estimates}
            own["notes"] = pd.DataFrame({"note": fit.notes}, dtype="str")
            if population:
                own |= {"population": fit.population, "participants": fit.participants}
                if own["participants"]["trials"].gt(0).sum() == 1:  # One person has no SD.
                    own["population"][["sd", "sd_se"]] = float("nan")
        for kind, table in own.items():
            yield kind, pd.DataFrame({"learner": label} | dict(table), index=table.index)
    fits = [fit for fit in found.values() if not isinstance(fit, str)]
    if (ranking := rank_fits(fits, trials["participant"])) is not None:
        yield "ranking", ranking
    if population and (selection := select_learners(fits)):
        yield "selection", selection.table.assign(omnibus_risk=selection.omnibus_risk)
        yield "evidence", selection.people
