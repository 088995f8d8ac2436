"""Who is left out of an analysis, and why."""

import pandas as pd

from ..model.errors import InputError
from ..tables.query import matches
from .plan import Plan


def exclude(
    trials: pd.DataFrame, people: pd.DataFrame | None, plan: Plan
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The trials that are kept, and a row (participant, reason) for each person who is not.

    A person's first reason is the one given. A rule on answers passes over those who have no row
    in `people`, such as simulated participants.
    """
    rules = plan.exclude
    sessions = trials.drop_duplicates("participant").set_index("participant")
    lengths = trials["participant"].value_counts().reindex(sessions.index)
    if unknown := sorted(set(rules.participants) - set(sessions.index)):
        raise InputError(f"The plan excludes {unknown[0]!r}, who is not in the data.")
    found: list[tuple[str, str]] = list(rules.participants.items())

    def add(reason: str, who: pd.Series) -> None:
        found.extend((participant, reason) for participant in who.index[who.to_numpy()])

    if "excluded" in sessions:
        flags = sessions["excluded"].fillna("").astype(str).str.strip()
        found.extend((str(p), flag) for p, flag in flags.items() if flag not in ("", "0", "0.0"))
    if rules.pilots and "pilot" in sessions:
        add("pilot", sessions["pilot"] == 1)
    if rules.incomplete and "complete" in sessions:
        add("incomplete", sessions["complete"] == 0)
    if rules.too_many_trials and "planned_trials" in sessions:
        add("too many trials", lengths > sessions["planned_trials"])
    answers = None if people is None else people[people["participant"].isin(sessions.index)]
    for reason, query in rules.unless.items():
        if answers is None or answers.empty:
            break
        try:
            add(reason, pd.Series(~matches(answers, query), index=answers["participant"]))
        except InputError as error:
            # A shared data set has the flags in place of the answers that led to them.
            if "excluded" not in sessions:
                raise InputError(f"[exclude.unless] in the plan, on people/: {error}") from None

    excluded = pd.DataFrame(found, columns=["participant", "reason"], dtype=str)
    excluded = excluded.drop_duplicates("participant").sort_values("participant", ignore_index=True)
    kept = trials[~trials["participant"].isin(excluded["participant"])].reset_index(drop=True)
    if kept.empty:
        reasons = ", ".join(f"{r} ({n})" for r, n in excluded["reason"].value_counts().items())
        raise InputError(f"Every participant is excluded: {reasons}. See [exclude] in the plan.")
    return kept, excluded
