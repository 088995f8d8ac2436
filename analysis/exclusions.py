"""Who and which trials are left out of an analysis, and why."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..model.errors import InputError
from ..tables.columns import bare_name, find_column, only_columns
from ..tables.problems import listing, notice
from ..tables.query import check_values, matches, query_columns
from ..tables.trials import as_trials, is_simulated, score_choices
from .people import answers_of, unasked
from .plan import Plan
from .responses import FROM_CHOICE
from .scores import LEFT_OUT, caught_by, columns_of, counted, with_scores


class Step(NamedTuple):
    """A reason, its rule, and how many it left out of those that earlier rules had kept."""

    reason: str
    rule: str
    participants: int
    trials: int


def exclude(
    trials: pd.DataFrame, people: pd.DataFrame | None, plan: Plan
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The trials of those who are kept, and a row (participant, reason) for each who is not.

    A person's first reason is the one given. A trial that is left out stays in the table, to be
    learned from: see `counted`. The second table's `attrs` has the `steps` in their order, and
    `notes` on what a rule had to pass over.
    """
    rules = plan.exclude
    sessions = trials.drop_duplicates("participant").set_index("participant")
    lengths = trials["participant"].value_counts().reindex(sessions.index)
    if unknown := sorted(set(rules.participants) - set(sessions.index)):
        raise InputError(f"The plan excludes {unknown[0]!r}, who is not in the data.")
    found: dict[str, str] = {}
    steps: list[Step] = []

    def add(reason: str, who: Collection[str], rule: str = "") -> None:
        new = [participant for participant in who if participant not in found]
        found.update(dict.fromkeys(new, reason))
        steps.append(Step(reason, rule, len(new), int(lengths[new].sum())))

    for reason in dict.fromkeys(rules.participants.values()):
        add(reason, [p for p, why in rules.participants.items() if why == reason], "by name")
    if "excluded" in sessions:
        flags = sessions["excluded"].fillna("").astype(str).str.strip()
        for flag in sorted(set(flags) - {"", "0", "0.0"}):
            add(flag, flags.index[flags == flag], "the column excluded")
    if rules.pilots and "pilot" in sessions:
        add("pilot", sessions.index[sessions["pilot"] == 1])
    if rules.incomplete and "complete" in sessions:
        add("incomplete", sessions.index[sessions["complete"] == 0])
    if rules.too_many_trials and "planned_trials" in sessions:
        add("too many trials", sessions.index[lengths > sessions["planned_trials"]])
    checked = {}
    for reason, query in rules.unless.items():
        try:
            checked[reason] = _holds(query, trials, people, plan)
        except InputError as error:
            raise InputError(f"The plan's rule {reason!r} in [exclude.unless]: {error}") from None
        holds = checked[reason]
        add(reason, holds.index[~holds.fillna(True)], f"unless {query}")
        if holds.hasnans:
            add(
                f'no responses to check for "{reason}"',
                holds.index[holds.isna()],
                f"unless {query}",
            )

    excluded = pd.DataFrame(list(found.items()), columns=["participant", "reason"], dtype=str)
    excluded = excluded.sort_values("participant", ignore_index=True)
    kept = trials[~trials["participant"].isin(list(found))].reset_index(drop=True)
    if kept.empty:
        reasons = ", ".join(f"{r} ({n})" for r, n in excluded["reason"].value_counts().items())
        raise InputError(f"Every participant is excluded: {reasons}. See [exclude] in the plan.")
    notes = _passed_over(kept, checked)
    kept, trial_steps, unchecked = _leave_out_trials(kept, plan)
    excluded.attrs = {"steps": steps + trial_steps, "notes": notes + unchecked}
    for note in excluded.attrs["notes"]:
        notice(note)
    return kept, excluded


def _leave_out_trials(
    trials: pd.DataFrame, plan: Plan
) -> tuple[pd.DataFrame, list[Step], list[str]]:
    """Each rule sees only the trials that the earlier ones kept."""
    trials, steps, notes = trials.drop(columns=LEFT_OUT, errors="ignore"), [], []
    for reason, rule in plan.exclude.trials.items():
        if lacking := _not_simulated(trials, columns_of(rule)):
            notes.append(
                f'Simulated participants have no {lacking}, so the rule "{reason}" passed over '
                "their trials."
            )
            continue
        try:
            _check_recorded(trials, columns_of(rule))
            caught = caught_by(rule, trials)
        except InputError as error:
            raise InputError(f"The plan's rule {reason!r} in [exclude.trials]: {error}") from None
        trials = trials.assign(**{LEFT_OUT: (caught | ~counted(trials)).astype(np.int8)})
        far = f"{rule.of} over {rule.sds:g} SDs from the person's mean" if rule.sds else ""
        text = ", among trials with ".join(filter(None, [far, rule.where]))
        steps.append(Step(reason, text, 0, int(caught.sum())))
        if not counted(trials).any():
            raise InputError(f"The rule {reason!r} in [exclude.trials] leaves no trial: {text}.")
    return trials, steps, notes


def _not_simulated(trials: pd.DataFrame, names: Collection[str]) -> str:
    """Those of `names`, such as rt, for which simulated participants have no values."""
    if not is_simulated(trials):
        return ""
    empty = [name for name, column in only_columns(trials, names).items() if column.isna().all()]
    lacking = [*empty, *unasked(trials, set(names) - set(FROM_CHOICE))]
    return listing(lacking) if lacking else ""


def _check_recorded(trials: pd.DataFrame, names: Collection[str]) -> None:
    for name, column in only_columns(trials, names).items():
        if column.isna().all():
            raise InputError(f"{name} is empty on every trial, so the rule cannot be checked.")


def _holds(query: str, trials: pd.DataFrame, people: pd.DataFrame | None, plan: Plan) -> pd.Series:
    """Whether `query` is true, for each participant whom it applies to. NA if a score is lacking.

    It may name answers, scores, and those columns of the trials that describe a whole session.
    """
    names, answers = query_columns(query), answers_of(trials, people)
    named = set(map(bare_name, names))
    scores = {name: score for name, score in plan.scores.items() if bare_name(name) in named}
    if _not_simulated(trials, set().union(*map(columns_of, scores.values()))):
        return pd.Series(dtype=bool)
    table = trials.drop(columns=LEFT_OUT, errors="ignore")
    if scores and {"cues", "outcomes"} <= set(table):
        table = score_choices(as_trials(table))
    table = with_scores(table, scores)
    for where in filter(None, (score.where for score in scores.values())):
        check_values(table, where)
    answers = answers.drop(columns=list(only_columns(answers, scores)))  # A score has the name.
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
    holds = pd.Series(matches(facts, query), index=facts["participant"], dtype="boolean")
    return holds.where(holds | facts[list(scores)].notna().all(axis=1).to_numpy())


def _passed_over(kept: pd.DataFrame, checked: dict[str, pd.Series]) -> list[str]:
    everyone = set(kept["participant"].unique())
    notes = []
    for reason, holds in checked.items():
        if number := len(everyone - set(holds.index)):
            who = f"No answers were recorded for {number} of those kept"
            who = "Simulated participants give no answers" if is_simulated(kept) else who
            notes.append(f'{who}, so the rule "{reason}" passed over them.')
    return notes
