"""From a trial table to a fit."""

import hashlib
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ...model.errors import InputError
from ...model.limits import Divergence, TooLarge
from ...model.responses import RATING_COLUMNS, SIZE, why_unsuited
from ...tables.columns import only_columns
from ...tables.query import query_columns, select
from ...tables.trials import as_trials, options_of
from .likelihood import Likelihood
from .pooled import Pooled
from .population import check_people, fit_population
from .replaying import first_rows, sessions_of
from .result import LearnerFit as LearnerFit
from .spec import LearnerSpec, as_spec
from .uncertainty import margins

USUAL_COLUMNS = "participant", "trial", "cues", "outcomes", "learn", "options", "choice", "target"
FURTHER_COLUMNS = *RATING_COLUMNS, "reward", "rewards", SIZE


def fit_learner(
    trials: pd.DataFrame,
    spec: LearnerSpec | str = "rescorla-wagner",
    population: bool = True,
    heldout: bool = True,
) -> LearnerFit:
    """Fit a learner to the choices and ratings in a trial table, by maximum likelihood.

    Parameters
    ----------
    trials
        A trial table. Every trial is replayed, whether or not it scores the fit.
    spec
        A learner's name, or a `LearnerSpec`.
    population
        Also fit the distribution of parameters across people, by marginal likelihood.
    heldout
        Also predict each of five folds of participants from a pooled fit to the other four.
    """
    likelihood, scored, names, places = scored_responses(trials, spec)
    if population:
        check_people(likelihood)
    with threadpool_limits(1):
        pooled = Pooled(likelihood)
        likelihood.sessions.support(likelihood.values(pooled.best.parameters))  # Or it diverges.
        return LearnerFit(
            spec=likelihood.spec,
            scored=scored,
            _likelihood=likelihood,
            _best=pooled.best,
            _margins=margins(likelihood, pooled.best),
            _folds=pooled.folds() if heldout else None,
            _population=fit_population(pooled) if population else None,
            _names=names,
            _places=places,
        )


def fit_or_reason(
    trials: pd.DataFrame, spec: LearnerSpec, population: bool = True
) -> LearnerFit | str:
    """A fit, or why there is none: the learner is unsuited, cannot take so much, or diverges."""
    try:
        return why_unsuited(spec, trials) or fit_learner(trials, spec, population)
    except (Divergence, TooLarge) as error:
        return str(error)


class Scored(NamedTuple):
    """A `likelihood` takes participants in an order of its own, that of their `names`."""

    likelihood: Likelihood
    scored: np.ndarray  # for each row of the table: whether its response counts,
    names: list[str]
    places: np.ndarray  # and where it stands in that order


def scored_responses(trials: pd.DataFrame, spec: LearnerSpec | str) -> Scored:
    """The likelihood of the responses that `spec` scores."""
    trials, spec = as_trials(trials), as_spec(spec)
    choices = options_of(trials, "choice")
    asked = select(trials, spec.scored) if spec.scored else np.ones(len(trials), bool)
    order = by_content(trials, choices, asked & (choices >= 0))
    ordered = fitted_columns(trials, []).iloc[order]
    sessions, places = sessions_of(ordered, spec), np.argsort(order).astype(np.int32)
    scored = asked[order] & sessions.responses.given
    if not scored.any():
        raise InputError(
            f"{spec.label}: no scored trial has a choice or a rating, so there is nothing to fit."
        )
    names = ordered["participant"].unique().tolist()
    return Scored(Likelihood(sessions, spec, scored), scored[places], names, places)


def fitted_columns(trials: pd.DataFrame, specs: Iterable[LearnerSpec]) -> pd.DataFrame:
    """The columns that `fit_learner` reads."""
    queried = (name for spec in specs if spec.scored for name in query_columns(spec.scored))
    return only_columns(trials, [*USUAL_COLUMNS, *FURTHER_COLUMNS, *queried])


def by_content(trials: pd.DataFrame, choices: np.ndarray, scored: np.ndarray) -> np.ndarray:
    """The rows, with participants sorted by a hash of what they saw and did.

    Folds, sums and random draws follow this order, so no result depends on names or file order.
    """
    cells = trials[["cues", "outcomes", "options"]].assign(
        rest=4 * choices.astype(np.int64) + 2 * scored + (trials["learn"].to_numpy() != 0)
    )
    further = [name for name in ("target", *FURTHER_COLUMNS) if name in trials]
    tables = [cells, trials[further]] if len(further) > 1 else [cells]
    hashes = [pd.util.hash_pandas_object(t, index=False).to_numpy().astype("<u8") for t in tables]
    people = [np.arange(*span) for span in pairwise([*first_rows(trials), len(trials)])]
    people.sort(key=lambda rows: [hashlib.sha256(each[rows].data).digest() for each in hashes])
    return np.concatenate(people)
