"""Trial by trial: how well does each learner predict people whom its fit did not see?"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit, stdtrit

from ...model.ratings import scales_of
from ...model.responses import RATING_COLUMNS, numbers
from ...tables.trials import options_of
from ..fitting.fit import LearnerFit
from ..fitting.ranking import heldout_losses, lead, rank_by_losses
from ..fitting.replaying import pick
from ..parallel.runner import run_each
from ..plan import Plan
from ..responses import asks_for_rating
from .models import first_that_fits, model_columns

# Keeps log-odds finite where a learner with no lapses is certain.
LEAST_PROBABILITY = 1e-6
# Learners that make the same predictions still differ a little, by where their searches stopped.
LEAST_GAIN = 1.0
SLOPE = {"estimate": "slope"} | {n: f"slope_{n}" for n in ("se", "df", "p", "p_wald")}


@dataclass(frozen=True)
class Ranking:
    """The negative log-likelihood of each row (`losses`) and participant (`people`), by learner.

    `guessing` holds the same for responding at random, and `rated` marks the rows that are
    ratings. `table` ranks the learners, best first. `calibration` has observed against predicted
    rates of choosing the target.
    """

    losses: pd.DataFrame
    rated: np.ndarray
    people: pd.DataFrame
    guessing: pd.Series
    trials: pd.Series
    table: pd.DataFrame
    calibration: pd.DataFrame
    tried: pd.DataFrame

    @property
    def above_guessing(self) -> list[str]:
        """The learners that predict clearly better than guessing does, best first."""
        order = self.table["learner"]
        return [name for name in order if is_clear(*lead(self.people[name], self.guessing)[:2])]


def is_clear(gain: Any, low: Any) -> Any:
    """Whether a gain in log-likelihood, with this lower end of its interval, is worth stating."""
    return (low > 0) & (gain > LEAST_GAIN)


def ranked(people: pd.DataFrame) -> pd.DataFrame:
    """`rank_by_losses`, with whether each learner is `clearly_behind` the best.

    The best of many leads partly by luck, so each is tested one-sidedly with Bonferroni's
    correction, and never more leniently than by its 95% interval.
    """
    ranks, df = rank_by_losses(people), len(people) - 1
    level = min(0.025, 0.05 / max(len(ranks) - 1, 1))
    margin = (ranks["high"] - ranks["behind"]) * stdtrit(df, 1 - level) / stdtrit(df, 0.975)
    return ranks.assign(clearly_behind=is_clear(ranks["behind"], ranks["behind"] - margin))


def rank_learners(
    table: pd.DataFrame, learners: Mapping[str, LearnerFit], plan: Plan, cluster: str | None
) -> Ranking | None:
    """Compare the learners on the trials that scored all of them. None for a single person."""
    by_row = heldout_losses(learners.values())
    rows = by_row.index.to_numpy()
    names, rated = table["participant"].iloc[rows], asks_for_rating(table)[rows]
    if names.nunique() < 2:
        return None
    by_person = by_row.groupby(names, sort=False)
    people = by_person.sum()
    ranks = ranked(people)
    if 0 < rated.sum() < len(rated):
        for kind, some in (("choices", ~rated), ("ratings", rated)):
            ranks[f"heldout_{kind}"] = ranks["learner"].map(by_row[some].sum())
    ordered = {label: learners[label] for label in ranks["learner"]}
    slopes, calibration, tried = _choices_of_target(table, rows[~rated], ordered, plan, cluster)
    guessing = pd.Series(np.log(_alternatives(table)[rows]), rows).groupby(names, sort=False).sum()
    return Ranking(
        by_row,
        rated,
        people,
        guessing,
        by_person.size(),
        ranks.join(slopes),
        calibration,
        tried,  # type: ignore
    )


def _alternatives(table: pd.DataFrame) -> np.ndarray:
    """The number of each row's options, or of the points of its scale."""
    counts, rated = table["options"].str.count(r"\|").to_numpy() + 1.0, asks_for_rating(table)
    if rated.any():
        ratings, least, most = (numbers(table[name])[rated] for name in RATING_COLUMNS)
        people = pd.factorize(table["participant"])[0][rated]
        counts[rated] = scales_of(least, most, ratings, people).steps + 1
    return counts


def _choices_of_target(
    table: pd.DataFrame,
    rows: np.ndarray,
    learners: Mapping[str, LearnerFit],
    plan: Plan,
    cluster: str | None,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Each learner's held-out predictions against the choices: slopes, bins, and models tried."""
    target, limits = options_of(table, "target")[rows], (LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    if (target < 0).all():
        return pd.DataFrame(), pd.DataFrame(), pd.DataFrame()
    predictions = {
        label: pick(fit.heldout_probabilities[rows].clip(*limits), target)
        for label, fit in learners.items()
    }
    data = model_columns(table, plan.trial_by_trial, plan).iloc[rows]
    task = partial(_regression, data, predictions, plan)
    found = run_each(task, list(learners), label="Predicting single trials", cluster=cluster)
    tried = [(label, *row) for label, (_, own) in zip(learners, found, strict=True) for row in own]
    calibration = pd.concat(
        _calibration(p, table["chose_target"].to_numpy()[rows]).assign(learner=label)
        for label, p in predictions.items()
    )
    slopes = pd.DataFrame(slope for slope, _ in found)
    return slopes, calibration, pd.DataFrame(tried, columns=["learner", "formula", "result"])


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
