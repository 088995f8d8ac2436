"""Trial by trial: how well does each learner predict people whom its fit did not see?"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import logit

from ...tables.columns import only_columns
from ..fitting.fit import LearnerFit
from ..fitting.ranking import heldout_losses, rank_by_losses
from ..fitting.replaying import options_of, pick
from ..parallel.runner import run_each
from ..plan import Plan
from .models import first_that_fits, model_columns

# Keeps log-odds finite where a learner with no lapses is certain.
LEAST_PROBABILITY = 1e-6
SLOPE = {"estimate": "slope"} | {n: f"slope_{n}" for n in ("se", "df", "p", "p_wald")}


@dataclass(frozen=True)
class Ranking:
    """The negative log-likelihood of each row (`losses`) and participant (`people`), by learner.

    `guessing` holds the same for choosing at random. `table` ranks the learners, best first.
    `calibration` has observed against predicted rates.
    """

    losses: pd.DataFrame
    people: pd.DataFrame
    guessing: pd.Series
    trials: pd.Series
    table: pd.DataFrame
    calibration: pd.DataFrame
    tried: pd.DataFrame


def rank_learners(
    table: pd.DataFrame, learners: Mapping[str, LearnerFit], plan: Plan, cluster: str | None
) -> Ranking | None:
    """Compare the learners on the trials that scored all of them. None for a single person."""
    rows = np.logical_and.reduce([fit.scored for fit in learners.values()])
    data = only_columns(table, ["participant", "options", "choice", "target", "chose_target"])[rows]
    if data["participant"].nunique() < 2:
        return None
    target, limits = options_of(data, "target"), (LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    predictions = {
        label: pick(fit.heldout_probabilities[rows].clip(*limits), target)
        for label, fit in learners.items()
    }
    by_row = heldout_losses(learners.values()).set_axis(data.index)
    by_person = by_row.groupby(data["participant"], sort=False)
    people = by_person.sum()
    ranks = rank_by_losses(people)
    order = ranks["learner"].tolist()
    task = partial(
        _regression, model_columns(table, plan.trial_by_trial, plan)[rows], predictions, plan
    )
    regressions = run_each(task, order, label="Predicting single trials", cluster=cluster)
    ranks = ranks.join(pd.DataFrame(numbers for numbers, _ in regressions))
    tried = pd.DataFrame(
        [
            (label, *row)
            for label, (_, rows) in zip(order, regressions, strict=True)
            for row in rows
        ],
        columns=["learner", "formula", "result"],
    )
    calibration = pd.concat(
        _calibration(p, data["chose_target"].to_numpy()).assign(learner=label)
        for label, p in predictions.items()
    )
    guessing = np.log(data["options"].str.count(r"\|") + 1).groupby(data["participant"]).sum()
    return Ranking(by_row, people, guessing, by_person.size(), ranks, calibration, tried)  # type: ignore


def _regression(
    data: pd.DataFrame, predictions: Mapping[str, np.ndarray], plan: Plan, label: str
) -> tuple[dict[str, float], list[tuple[str, str]]]:
    data = data.assign(log_odds=logit(predictions[label]))
    fit, tried = first_that_fits(plan.trial_by_trial, data, plan)
    if fit is None:
        return dict.fromkeys([*SLOPE.values(), "aic"], np.nan), tried
    slope = fit.coefficients().set_index("term").reindex(["log_odds"]).iloc[0]
    return {name: slope[column] for column, name in SLOPE.items()} | {"aic": fit.aic}, tried


def _calibration(predicted: np.ndarray, observed: np.ndarray) -> pd.DataFrame:
    """Mean predicted and observed rates, in ten bins of the prediction."""
    pairs = pd.DataFrame({"predicted": predicted, "observed": observed}).dropna()
    bins = pairs.groupby((pairs["predicted"] * 10).astype(int))
    return bins.mean().assign(trials=bins.size()).reset_index(drop=True)
