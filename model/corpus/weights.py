"""Labelled weights, and the activations that they give."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import psutil

from ..errors import InputError
from ..events import BACKGROUND, Features, features

if TYPE_CHECKING:
    from xarray import DataArray


@dataclass(frozen=True)
class Matrix:
    """Weights, outcomes by cues. Users get an xarray; a command need not wait for its import."""

    values: np.ndarray
    outcomes: list[str]
    cues: list[str]
    attrs: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, weights: DataArray, source: str = "weights") -> Matrix:
        """Check weights that came from elsewhere."""
        if set(getattr(weights, "dims", ())) != {"outcomes", "cues"}:
            raise InputError(f"{source} must have the two dimensions outcomes and cues.")
        weights = weights.transpose("outcomes", "cues")
        outcomes, cues = ([*map(str, weights[side].values)] for side in weights.dims)
        if any(len(features(names)) < len(names) for names in (outcomes, cues)):
            raise InputError(f"{source} has an empty or repeated name.")
        if weights.values.dtype.kind not in "fiu" or not np.isfinite(weights.values.sum()):
            raise InputError(f"{source} must hold a finite number for every cue and outcome.")
        return cls(weights.values, outcomes, cues, weights.attrs)

    def labelled(self) -> DataArray:
        """The same numbers, laid out as pyndl's are."""
        from xarray import DataArray

        coordinates = [("outcomes", self.outcomes), ("cues", self.cues)]
        return DataArray(self.values, coordinates, name="weights", attrs=self.attrs)


def activation(
    weights: DataArray, events: Iterable[Features | tuple], ignore_unknown: bool = False
) -> DataArray:
    """Each outcome's summed weight from the cues present (Hoppe et al. 2022, Eq. 3).

    Parameters
    ----------
    weights
        From `learn`, `learn_over_trials` or `equilibrium`. If they have a background cue, it is
        always present.
    events
        The cues of each test, as a string or a list: `["light", "light+tone"]`. Of a whole
        event, only the cues count.
    ignore_unknown
        Let a cue without weights count as 0. Otherwise it is taken for a misspelling.

    Returns
    -------
    `weights` with the dimension `events`, labelled by their cues, in place of `cues`.
    """
    from scipy.sparse import csr_array
    from xarray import DataArray

    weights = weights.transpose(..., "cues")
    number = {cue: i for i, cue in enumerate(weights["cues"].values.tolist())}
    constant = [BACKGROUND] if BACKGROUND in number else []
    labels, found, bounds = [], [], [0]
    for event in [events] if isinstance(events, str) else events:
        cues = _cues_of(event)
        if not ignore_unknown and (unknown := [cue for cue in cues if cue not in number]):
            raise InputError(
                f"The weights have no cue {unknown[0]!r}. To count it as 0, set ignore_unknown."
            )
        labels.append("+".join(cue for cue in cues if cue != BACKGROUND))
        found += [number[cue] for cue in features([*cues, *constant]) if cue in number]
        bounds.append(len(found))
    rows = weights.values.reshape(-1, len(number))
    check_memory(len(rows) * len(labels), f"The activations for {len(labels):,} events")
    present = csr_array((np.ones(len(found)), found, bounds), (len(labels), len(number)))
    sums = (present @ rows.T).T.reshape(*weights.shape[:-1], len(labels))
    coordinates = [(side, weights[side].values) for side in weights.dims[:-1]]
    return DataArray(sums, [*coordinates, ("events", labels)], name="activation")


def _cues_of(test: Features | tuple) -> tuple[str, ...]:
    if isinstance(test, tuple):
        if not all(isinstance(part, str) for part in test):
            return features(test[0])
        if len(test) == 2:
            raise InputError(
                f"{test} could be two cues, or cues and outcomes. Give the cues as a list, or as "
                "one string joined by +."
            )
    return features(test)


def check_memory(numbers: int, what: str) -> None:
    """Refuse to start on more floating-point numbers than the free memory holds."""
    needed, free = 8 * numbers, psutil.virtual_memory().available
    if needed > 0.9 * free:
        raise InputError(
            f"{what} need {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB are free."
        )
