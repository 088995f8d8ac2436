"""Simulated studies, each analysed as the plan says, and how many of them find the effect."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from ...experiments.design.simulation import choice_cells
from ...model.errors import InputError
from ...model.streams import random_stream
from ...tables.query import check_values, query_columns
from ...tables.trials import score_choices
from ..comparison.effects import ALPHA
from ..comparison.models import first_that_fits
from ..mixed.formula import parse_formula
from ..mixed.results import MixedFit, MixedModel
from ..parallel.runner import run_each
from ..plan import Plan
from .truths import LearnerTruth, ModelTruth, Source, Study, sample_schedules, unscheduled

# Runs are counted in blocks, so memory does not grow with their number. Every run has new people.
# Learners, whose choices depend on the order of trials, also get new orders in every block.
BLOCK = 25
COUNTS = ["fitted", "significant", "estimate", "se", "penalised", "simplified"]
# Where more than this share of the fits fail, those that remain are no fair sample.
MOST_FAILED = 0.1


def count_findings(
    studies: Sequence[Study],
    truth: ModelTruth | LearnerTruth,
    runs: int,
    seed: int,
    cluster: str | None,
) -> pd.DataFrame:
    """A row for each study and key term: its power with Wilson's 95% interval, and counts."""
    designs = {study.settings_name: (study.paradigm, study.settings) for study in studies}

    def schedules() -> list[pd.DataFrame]:
        return [sample_schedules(*design) for design in designs.values()]

    samples = dict(zip(designs, schedules(), strict=True))
    if where := studies[0].plan.analyses[0].where:
        _check_query(pd.concat(samples.values(), ignore_index=True), where)
    sources = [
        truth.source(study, random_stream(seed)) if isinstance(truth, ModelTruth) else None
        for study in studies
    ]
    items = list(product(range(0, runs, BLOCK), range(len(studies))))
    task = partial(_block, studies, truth, sources, runs, seed)
    blocks = run_each(task, items, label="Simulating studies", cluster=cluster, inputs=schedules)
    tables = []
    for number, study in enumerate(studies):
        sums, failures = zip(*blocks[number :: len(studies)], strict=True)
        table = _power(np.sum(sums, axis=0), study.plan, runs)
        table.insert(0, "participants", study.participants)
        length = samples[study.settings_name]["participant"].value_counts(sort=False).iloc[0]
        commonest = "".join(cause for cause, _ in sum(failures, Counter()).most_common(1))
        tables.append(table.assign(settings=study.settings_name, trials=length, failure=commonest))
    return pd.concat(tables, ignore_index=True)


def _check_query(schedules: pd.DataFrame, where: str) -> None:
    """Look for its values among the trials, with choices drawn evenly from the options."""
    if lacking := unscheduled(schedules, query_columns(where)):
        raise InputError(
            f'Simulated trials have no {lacking[0]}, so "{where}" cannot choose among them. '
            "A rule on response times belongs in [exclude.trials]."
        )
    counts = schedules["options"].str.count(r"\|").to_numpy() + 1
    choices = choice_cells(schedules["options"], random_stream(0).integers(counts))
    check_values(score_choices(schedules.assign(choice=choices)), where)


def _block(
    studies: Sequence[Study],
    truth: ModelTruth | LearnerTruth,
    sources: Sequence[Source | None],
    runs: int,
    seed: int,
    item: tuple[int, int],
) -> tuple[np.ndarray, Counter[str]]:
    """The sums of `COUNTS` over one block of runs, for each key term, and why fits failed."""
    first, number = item
    study, rng = studies[number], random_stream(seed, studies[number].participants, first)
    source, analysis = sources[number] or truth.source(study, rng), study.plan.analyses[0]
    sums, start = np.zeros((len(analysis.key), len(COUNTS))), source.start
    failures: Counter[str] = Counter()
    for _ in range(first, min(first + BLOCK, runs)):
        fit = _analyse(source.data, source.respond(rng), start, study.plan)
        if isinstance(fit, str):
            failures[fit] += 1
            continue
        simplified = _right(fit.formula) != _right(analysis.formula)
        start = start or (None if simplified else fit)
        if missing := set(analysis.key) - set(fit.names):
            raise InputError(
                f"The plan's key term {missing.pop()} is not among the model's terms: "
                f"{', '.join(fit.names)}."
            )
        tests = fit.test(np.eye(len(fit.names))[list(map(fit.names.index, analysis.key))])
        for row, estimate, se, p in zip(sums, tests.estimate, tests.se, tests.p, strict=True):
            row += [1, p < ALPHA, estimate, se, fit.penalised, simplified]
    return sums, failures


def _analyse(
    data: pd.DataFrame, response: np.ndarray, start: MixedModel | None, plan: Plan
) -> MixedFit | str:
    """The plan's model or a simpler one, on a ready design if possible. Or why none fits."""
    analysis = plan.analyses[0]
    fit = start.refit(response) if start else None
    if fit and (fit.converged or not analysis.simpler):
        return fit if fit.converged else f"Did not converge: {fit.result.failure}."
    formulas = analysis.simpler if start else analysis.formulas
    # The response is drawn on the model's own scale, so log(rt) takes no further logarithm.
    name = parse_formula(analysis.formula).response.replace("`", "")
    formulas = [f"`{name}` ~ {_right(formula)}" for formula in formulas]
    fit, tried = first_that_fits(formulas, data.assign(**{name: response}), plan, analysis.family)
    return fit or tried[-1][1]


def _right(formula: str) -> str:
    return formula.partition("~")[2].strip()


def _power(sums: np.ndarray, plan: Plan, runs: int) -> pd.DataFrame:
    from statsmodels.stats.proportion import proportion_confint

    counts = pd.DataFrame(sums, columns=COUNTS)
    failed = runs - counts["fitted"]
    fitted = counts["fitted"].where(failed <= MOST_FAILED * runs)
    low, high = proportion_confint(counts["significant"], fitted, method="wilson")
    return pd.DataFrame(
        {
            "term": plan.analyses[0].key,
            "power": counts["significant"] / fitted,
            "low": low,
            "high": high,
            "runs": runs,
            "failed": failed.astype(int),
            "penalised": counts["penalised"].astype(int),
            "simplified": counts["simplified"].astype(int),
            "mean_estimate": counts["estimate"] / fitted,
            "mean_se": counts["se"] / fitted,
        }
    )
