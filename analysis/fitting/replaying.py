"""Replay of a trial table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...model.choice import log_inverse_activation, negative_activation
from ...model.errors import InputError
from ...model.sessions import Sessions
from ...tables.problems import notice
from ...tables.trials import as_trials, options_of
from .spec import LearnerSpec, as_spec


def replay(
    trials: pd.DataFrame,
    spec: LearnerSpec | str = "rescorla-wagner",
    *,
    activations: bool = False,
    **values: Any,
) -> pd.DataFrame:
    """Take a learner through each participant's own trials, predicting before it learns.

    Parameters
    ----------
    trials
        A trial table.
    spec
        A learner's name, or a `LearnerSpec`.
    activations
        Also add the target's `activation`, and the reaction-time predictors `negative_activation`
        and `log_inverse_activation` (Hoppe et al. 2022).
    **values
        Parameters, such as `rate`, `exponent` and `lapse`. They take the place of the spec's.

    Returns
    -------
    pandas.DataFrame
        The table, with the probabilities `p_target` and `p_choice`. Each is NaN where there is no
        such option. A table with ratings also gains `predicted_rating`, and `p_rating`, the
        probability of the rating that was given.
    """
    trials, spec = as_trials(trials), as_spec(spec)
    sessions = sessions_of(trials, spec)
    checked = sessions.checked(spec.values | values)
    support = sessions.support(checked)
    probabilities = sessions.probabilities(checked, support)
    target, choice = options_of(trials, "target"), sessions.responses.choices
    added = {"p_target": pick(probabilities, target), "p_choice": pick(probabilities, choice)}
    if sessions.is_rating.any():
        added["predicted_rating"] = sessions.predicted_ratings(checked, support)
        likelihood = sessions.likelihood(checked, support=support)
        added["p_rating"] = np.where(sessions.is_rating, likelihood, np.nan)
    if activations:
        activation = pick(support, np.where(sessions.is_rating, 0, target))
        added["activation"] = activation
        added["negative_activation"] = negative_activation(activation)
        added["log_inverse_activation"] = log_inverse_activation(activation)
    replaced = [f"The column {name} was replaced." for name in added if name in trials]
    for note in sessions.notes + replaced:
        notice(note)
    return trials.assign(**added)


def replay_weights(
    trials: pd.DataFrame,
    pairs: Sequence[tuple[str, str]],
    spec: LearnerSpec | str = "rescorla-wagner",
    *,
    by: str | Sequence[str] = "participant",
    **values: Any,
) -> pd.DataFrame:
    """The weights of (cue, outcome) `pairs` as each trial begins. No other weights are stored.

    Returns the columns `by`, `trial`, `cue`, `outcome` and `weight`, which is the mean over the
    participants who share the values of `by`. A pair that is never learned keeps a weight of 0.
    """
    trials, spec = as_trials(trials), as_spec(spec)
    keys = list(dict.fromkeys([*([by] if isinstance(by, str) else by), "trial"]))
    if missing := [name for name in keys if name not in trials]:
        raise InputError(f"by: the trials have no column called {missing[0]}.")
    if not pairs or any(isinstance(pair, str) or len(pair) != 2 for pair in pairs):
        raise InputError("pairs must list one or more (cue, outcome).")
    sessions = sessions_of(trials, spec)
    for name in sorted(set().union(*pairs) - {*sessions.cue_rows, *sessions.outcome_columns}):
        notice(f"No cue or outcome called {name} is learned from, so its weights stay at 0.")
    weights = pd.DataFrame(sessions.weights(sessions.checked(spec.values | values), pairs))
    means = weights.groupby([trials[name] for name in keys], dropna=False).mean()
    # A study may have its own column called `cue`, as the blocking paradigm does.
    groups = means.index.to_frame(index=False).rename(
        columns={name: f"{name}_group" for name in ("cue", "outcome", "weight")}
    )
    tables = [
        groups.assign(cue=cue, outcome=outcome, weight=means[number].to_numpy())
        for number, (cue, outcome) in enumerate(pairs)
    ]
    return pd.concat(tables, ignore_index=True)


def sessions_of(trials: pd.DataFrame, spec: LearnerSpec) -> Sessions:
    """A checked trial table, coded for replay."""
    return Sessions.of(trials, first_rows(trials), spec)


def first_rows(trials: pd.DataFrame) -> np.ndarray:
    """The index of each participant's first row."""
    return np.flatnonzero(~trials["participant"].duplicated().to_numpy())


def pick(by_option: np.ndarray, index: np.ndarray) -> np.ndarray:
    """Each row's entry for the option `index`, or NaN where that is -1."""
    picked = np.full(len(index), np.nan)
    rows = np.flatnonzero(index >= 0)
    picked[rows] = by_option[rows, index[rows]]
    return picked
