"""Simulated studies, each analysed as the plan says, and how many of them find the effect."""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from ...model.errors import InputError
from ...model.streams import random_stream
from ..comparison.models import first_that_fits
from ..mixed.formula import parse_formula
from ..mixed.inference import CRITICAL_Z
from ..mixed.results import MixedFit, MixedModel
from ..parallel.runner import run_each
from ..plan import Plan
from .truths import LearnerTruth, ModelTruth, Source, Study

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
) -> list[pd.DataFrame]:
    """For each study, a row for each key term: its power with Wilson's 95% interval, and counts."""
    sources = [
        truth.source(study, random_stream(seed)) if isinstance(truth, ModelTruth) else None
        for study in studies
    ]
    items = list(product(range(0, runs, BLOCK), range(len(studies))))
    task = partial(_block, studies, truth, sources, runs, seed)
    blocks = run_each(task, items, label="Simulating studies", cluster=cluster)
    return [
        _power(np.sum(blocks[number :: len(studies)], axis=0), study.plan, runs)
        for number, study in enumerate(studies)
    ]


def _block(
    studies: Sequence[Study],
    truth: ModelTruth | LearnerTruth,
    sources: Sequence[Source | None],
    runs: int,
    seed: int,
    item: tuple[int, int],
) -> np.ndarray:
    """The sums of `COUNTS` over one block of runs, for each key term."""
    first, number = item
    study, rng = studies[number], random_stream(seed, studies[number].participants, first)
    source, analysis = sources[number] or truth.source(study, rng), study.plan.analyses[0]
    sums, start = np.zeros((len(analysis.key), len(COUNTS))), source.start
    for _ in range(first, min(first + BLOCK, runs)):
        fit = _analyse(source.data, source.respond(rng), start, study.plan)
        if fit is None:
            continue
        simplified = fit.formula != analysis.formula
        start = start or (None if simplified else fit)
        if missing := set(analysis.key) - set(fit.design.names):
            raise InputError(
                f"The plan's key term {missing.pop()} is not among the model's terms: "
                f"{', '.join(fit.design.names)}."
            )
        for row, term in zip(sums, analysis.key, strict=True):
            estimate, se = fit.params[term], fit.bse[term]
            row += [1, abs(estimate) > CRITICAL_Z * se, estimate, se, fit.penalised, simplified]
    return sums


def _analyse(
    data: pd.DataFrame, response: np.ndarray, start: MixedModel | None, plan: Plan
) -> MixedFit | None:
    """The plan's model, on a design that is ready if possible, then its simpler ones."""
    analysis = plan.analyses[0]
    if start and (fit := start.refit(response)).converged:
        return fit
    formulas = analysis.simpler if start else analysis.formulas
    name = parse_formula(analysis.formula).response.lower()
    return first_that_fits(formulas, data.assign(**{name: response}), plan)[0]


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
