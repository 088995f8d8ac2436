"""Who is left out of an analysis, and why."""

import pandas as pd

from ..model.errors import InputError
from ..tables.columns import bare_name, find_column, only_columns
from ..tables.problems import listing, notice
from ..tables.query import check_values, matches, query_columns
from ..tables.trials import as_trials, is_simulated, score_choices
from .people import answers_of, unasked, with_scores
from .plan import Plan


def exclude(
    trials: pd.DataFrame, people: pd.DataFrame | None, plan: Plan
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The trials that are kept, and a row (participant, reason) for each person who is not.

    A person's first reason is the one given. The second table's `attrs["notes"]` says whom a rule
    had to pass over.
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
    checked = {}
    for reason, query in rules.unless.items():
        try:
            checked[reason] = _holds(query, trials, people, plan)
        except InputError as error:
            raise InputError(f"The plan's rule {reason!r} in [exclude.unless]: {error}") from None
        add(reason, ~checked[reason])

    excluded = pd.DataFrame(found, columns=["participant", "reason"], dtype=str)
    excluded = excluded.drop_duplicates("participant").sort_values("participant", ignore_index=True)
    kept = trials[~trials["participant"].isin(excluded["participant"])].reset_index(drop=True)
    if kept.empty:
        reasons = ", ".join(f"{r} ({n})" for r, n in excluded["reason"].value_counts().items())
        raise InputError(f"Every participant is excluded: {reasons}. See [exclude] in the plan.")
    excluded.attrs["notes"] = _passed_over(kept, checked)
    for note in excluded.attrs["notes"]:
        notice(note)
    return kept, excluded


def _holds(query: str, trials: pd.DataFrame, people: pd.DataFrame | None, plan: Plan) -> pd.Series:
    """Whether `query` is true, for each participant whom it can be checked on.

    It may name answers, scores, and those columns of the trials that describe a whole session.
    """
    names, answers = query_columns(query), answers_of(trials, people)
    named = set(map(bare_name, names))
    scores = {name: rows for name, rows in plan.scores.items() if bare_name(name) in named}
    table = with_scores(score_choices(as_trials(trials)), scores) if scores else trials
    asked = only_columns(answers, names - {"participant"}).columns
    facts = only_columns(table.drop(columns=asked, errors="ignore"), ["participant", *names])
    if (facts := facts.drop_duplicates())["participant"].duplicated().any():
        varying = facts.groupby("participant").nunique(dropna=False).max().idxmax()
        raise InputError(
            f"{varying} changes from trial to trial, but the rule is about people. "
            "Make a score of it in [scores]."
        )
    own = pd.DataFrame(columns=[*plan.scores, *table])
    if answers.empty and (lacking := unasked(own, names) or list(asked)):
        if is_simulated(trials):
            return pd.Series(dtype=bool)
        raise InputError(
            f"No participant has a row in people/, so nobody can be checked on {listing(lacking)}. "
            "Put their answers there, under the IDs that the trials have, or remove the rule."
        )
    for name in sorted(names):
        find_column(pd.DataFrame(columns=list(dict.fromkeys([*answers, *own]))), name)
    if len(asked):
        facts = facts.astype({"participant": "str"}).merge(answers[["participant", *asked]])
    check_values(facts, query)
    return pd.Series(matches(facts, query), index=facts["participant"])


def _passed_over(kept: pd.DataFrame, checked: dict[str, pd.Series]) -> list[str]:
    everyone = set(kept["participant"].unique())
    notes = []
    for reason, holds in checked.items():
        if number := len(everyone - set(holds.index)):
            who = f"No answers were recorded for {number} of those kept"
            who = "Simulated participants give no answers" if is_simulated(kept) else who
            notes.append(f'{who}, so the rule "{reason}" passed over them.')
    return notes
