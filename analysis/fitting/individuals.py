"""Each person's own maximum-likelihood estimates. One replay takes a step for everyone."""

import numpy as np
import pandas as pd

from ...model.errors import InputError
from .climbing import climb
from .fit import scored_responses
from .likelihood import Likelihood
from .scan import Scan
from .spec import LearnerSpec

# A climb ends when a step promises less log-likelihood than this.
ENOUGH = 1e-4


def fit_individuals(
    trials: pd.DataFrame, spec: LearnerSpec | str = "rescorla-wagner"
) -> pd.DataFrame:
    """Fit a learner to each participant alone, with no shrinkage towards the others.

    Returns a row for each `participant` who has scored `trials`: their estimates and `nll`.
    """
    likelihood, _, names, places = scored_responses(trials, spec)
    if shared := [name for name in likelihood.free if name not in likelihood.personal]:
        raise InputError(
            f"{shared[0]} is the same for everyone. Set it under `values`, or fit by participant."
        )
    peaks, nlls = [], []
    for who, start in Scan(likelihood).own_starts():
        peak, nll = _climb(likelihood.of(who), start)
        peaks.append(peak)
        nlls.append(np.where(who, nll, np.inf))
    best = np.argmin(nlls, axis=0)
    people = np.arange(len(best))
    point = {name: np.array([p[name] for p in peaks])[best, people] for name in likelihood.free}
    values = likelihood.values(point)
    likelihood.sessions.support(values)  # Or it diverges.
    table = pd.DataFrame(
        {"participant": names}
        | {name: values[name] for name in point}
        | {"nll": np.min(nlls, axis=0), "trials": likelihood.counts}
    )
    order = pd.unique(likelihood.sessions.people[places])
    return table.iloc[order[likelihood.counts[order] > 0]].reset_index(drop=True)


def _climb(
    likelihood: Likelihood, start: dict[str, np.ndarray]
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    smooth = [name for name in likelihood.free if name not in likelihood.stepwise]
    units = np.array([likelihood.units[name] for name in smooth])

    def point(x: np.ndarray) -> dict[str, np.ndarray]:
        return start | dict(zip(smooth, (x * units).T, strict=True))

    def nll(x: np.ndarray, which: np.ndarray) -> np.ndarray:
        return likelihood.of(which).nll(point(x))

    def slopes(x: np.ndarray, which: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return likelihood.of(which).own_slopes(point(x), smooth, units)

    limits = np.reshape([likelihood.bounds[name] for name in smooth], (-1, 2)) / units[:, None]
    first = np.reshape([start[name] for name in smooth], (len(smooth), len(likelihood.counts)))
    x, value = climb(nll, slopes, first.T / units, limits, ENOUGH)
    return point(x), value
