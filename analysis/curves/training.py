"""People's training choices, beside choices drawn from learners on the same trials."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...model.streams import random_stream
from .likelihood import ACCURACY, CURVES, POWER
from .records import FEWEST_TRIALS, Record, split_records

OBSERVED = "observed"


def training_records(
    trials: pd.DataFrame, predictions: Mapping[str, ArrayLike], cells: list[str]
) -> list[Record]:
    """A learner's choices are drawn once, so that its fits are as noisy as a person's."""
    chance = random_stream(0).random(len(trials))
    sources = {name: chance < np.asarray(p) for name, p in predictions.items()}
    answered = trials["chose_target"].notna().to_numpy()
    keys, time = trials[list(dict.fromkeys(["participant", *cells]))], trials["trial"][answered]
    return [
        record
        for source, response in ({OBSERVED: trials["chose_target"]} | sources).items()
        for record in split_records(
            keys[answered].assign(choices_of=source), time, response[answered], ACCURACY
        )
        if record.trials >= FEWEST_TRIALS
    ]


def family_weights(fits: pd.DataFrame) -> pd.Series:
    """The mean weight of the three exponential curves together, for each source of choices."""
    return _by_record(fits).groupby("choices_of", sort=False)["family"].mean().dropna()


def typical_curves(fits: pd.DataFrame, cells: list[str]) -> pd.DataFrame:
    """A record without an error counts towards the start and asymptote, but has no rate."""
    groups = _by_record(fits).groupby([*cells, "choices_of"], sort=False, dropna=False)
    table = groups.agg(
        participants=("trials", "size"),
        start=("start", "median"),
        asymptote=("asymptote", "median"),
        half_life=("half_life", "median"),
        exponential_family=("family", "mean"),
    ).reset_index()
    as_run = table.assign(phase=pd.factorize(table["phase"])[0])
    return table.loc[as_run.sort_values(cells, kind="stable").index]


def _by_record(fits: pd.DataFrame) -> pd.DataFrame:
    weights = fits["weight"].to_numpy().reshape(-1, len(CURVES))
    rows = fits[fits["curve"] == CURVES[0]]
    return rows.assign(half_life=2 ** rows["rate"], family=weights[:, :POWER].sum(axis=1))
