"""The power analysis as a user asks for it."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ....experiments.design.paradigm import load_paradigm
from ....experiments.design.simulation import check_size, cohort
from ....model.errors import InputError
from ....model.own_learner import is_script
from ....tables.outputs import output_folder
from ....tables.writer import write_table
from ...comparison.measures import is_drawn
from ...mixed.formula import parse_formula
from ...plan import Plan, built_in_plans, load_plan
from ...power.choosing import learner_truth, model_truth, pilot_trials
from ...power.runs import count_findings
from ...power.truths import Study
from .assumptions import assumptions
from .page import write_power_report

TRUTHS = ("published", "assumed", "model", "pilot", "null")
MOST_RUNS = 1_000_000


def power(
    paradigm: str | Path,
    participants: Sequence[int],
    *,
    truth: str = "published",
    runs: int = 500,
    seed: int = 0,
    settings: Sequence[str | Path] = (),
    plan: str | Path | Plan | None = None,
    formula: str | None = None,
    family: str | None = None,
    where: str | None = None,
    key: Sequence[str] = (),
    scale: float = 1.0,
    pilot: str | Path | pd.DataFrame | None = None,
    learner: str | Path | None = None,
    spread: float = 0.5,
    cluster: str | None = None,
    out: str | Path | None = None,
    **values: float,
) -> pd.DataFrame:
    """How often the plan's first model finds each key term, two-sided at p < .05.

    Parameters
    ----------
    participants
        The total numbers to try. Each is spread evenly over the groups.
    truth
        `published`, `assumed` or `pilot`: the mixed model with those estimates. `null`: the same
        with the key terms at 0. `model`: a `learner`, with `values` and `spread` as in `simulate`,
        or as fitted to a `pilot`.
    formula, family, where, key
        A model in place of the plan's, as for `write_report`, and the terms to find.
    settings
        Settings files, such as for different numbers of trials. Each gets its own curve.
    scale
        A factor on the key terms of a mixed model's truth.
    out
        A folder for `power.csv` and a report.
    """
    script, own = load_paradigm(paradigm), filter(is_script, [learner])
    with output_folder(out, [paradigm, plan, pilot, *own, *settings], "power") as folder:
        if not (plan or formula) and script.name not in built_in_plans():
            raise InputError(f"{script.name} has no built-in plan. Give one with --plan.")
        designs = {str(file): script.settings(file) for file in settings}
        designs = designs or {"default": script.settings()}
        schedule = cohort(script, next(iter(designs.values())), [0])
        plan = load_plan(plan, schedule)
        first = {"key": list(key or plan.analyses[0].key), "assumed": plan.analyses[0].assumed}
        plan = plan.with_flags(formula, where, family)
        plan = plan.model_copy(update={"analyses": [plan.analyses[0].model_copy(update=first)]})
        assumed = truth == "assumed" or (truth == "null" and bool(plan.analyses[0].assumed))
        _check(plan, schedule, truth, runs, scale, pilot is not None, bool(learner or values))
        if min(participants, default=0) < 2 * len(script.groups):
            raise InputError(f"{script.name} needs at least {2 * len(script.groups)} participants.")
        studies = [
            Study(script, design, check_size(script, design, n), plan, name)
            for name, design in designs.items()
            for n in sorted(set(participants))
        ]
        trials, scale = (
            None if pilot is None else pilot_trials(pilot, plan),
            scale * (truth != "null"),
        )
        if truth == "model":
            true = learner_truth(plan, trials, learner, values, spread)
        else:
            true = model_truth(plan, trials, scale, assumed)
        table = count_findings(studies, true, runs, seed, cluster).assign(truth=truth)
        table["failure"] = table.pop("failure")
        if folder:
            write_table(table, folder / "power.csv")
            sentences = assumptions(true, studies[0], trials, scale, assumed)
            write_power_report(table, script.name, plan, sentences, seed, folder)
    return table


def _check(
    plan: Plan,
    schedule: pd.DataFrame,
    truth: str,
    runs: int,
    scale: float,
    pilot: bool,
    learner: bool,
) -> None:
    analysis = plan.analyses[0]
    formula = parse_formula(analysis.formula)
    drawn = is_drawn(formula, analysis.family, schedule)
    mistakes = {
        f"--truth must be one of {', '.join(TRUTHS)}, not {truth!r}.": truth not in TRUTHS,
        f"--runs must be from 1 to {MOST_RUNS:,}, not {runs}.": not 1 <= runs <= MOST_RUNS,
        f"--scale must be from 0 to 10, not {scale}.": not 0 <= scale <= 10,
        "--truth pilot needs --pilot DATA.": truth == "pilot" and not pilot,
        "With --pilot, choose --truth pilot, model or null.": truth in ("published", "assumed")
        and pilot,
        "A learner and its parameters need --truth model.": learner and truth != "model",
        "A learner's effects cannot be scaled: change its parameters, such as --lapse.": (
            truth == "model" and scale != 1
        ),
        "Name the terms to find: `key` in the plan's first analysis, or --key.": not analysis.key,
        f"On these trials a learner gives no {formula.response} for a model of the family "
        f"{analysis.family}. Use --truth assumed, published or pilot.": (
            truth == "model" and not drawn
        ),
        "Power takes one trial a row, not counts in cbind().": bool(
            formula.failures or formula.totals
        ),
    }
    for message in (message for message, made in mistakes.items() if made):
        raise InputError(message)
