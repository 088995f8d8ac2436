"""One set of parameters for everyone, by maximum likelihood."""

from typing import NamedTuple

import numpy as np

from .likelihood import Likelihood
from .scan import Scan
from .search import ROUGH, Start, peak_above, search

FOLDS = 5
# With one learning parameter, a climb ends when a step promises less log-likelihood than this.
EXACT = 1e-6


class Folds(NamedTuple):
    """For each fold, who is in it and the fit without them. `logs` has each scored row's result."""

    fits: list[tuple[np.ndarray, Start]]
    logs: np.ndarray


class Pooled:
    """The `best` pooled fit of a likelihood, and fits that each leave out a fold of the people."""

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood, counted = likelihood, likelihood.counts > 0
        folds = min(FOLDS, counted.sum())
        self.held_out = (np.cumsum(counted) - 1) % folds == np.arange(folds)[:, None]
        self.training = counted & ~self.held_out
        if len(likelihood.learning) <= 1:
            self.scan, self.enough = Scan(likelihood), EXACT
            peaks = [peak_above(likelihood, x, EXACT) for x in self.scan.starts(counted)]
            others = []
        else:
            self.scan, self.enough = None, ROUGH
            peaks, others = search(likelihood, self.training)
        self.best = min(peaks, key=lambda peak: peak.nll)
        self.starts = [*(peak.parameters for peak in peaks), *others]

    def folds(self) -> Folds | None:
        """Each fold of participants, predicted by a fit to the others. None for one person."""
        if len(self.held_out) < 2:
            return None
        likelihood = self.likelihood
        each = np.array([likelihood.nll(start) for start in self.starts])
        folds = Folds([], np.empty(len(likelihood.rows)))
        for held_out, others in zip(self.held_out, self.training, strict=True):
            # A climb may start where the full search has been, but the held-out do not say where.
            starts = [self.starts[(each @ others).argmin()]]
            if self.scan and self.scan.differs_for(others):
                starts = self.scan.starts(others)
            fits = [peak_above(likelihood.of(others), start, self.enough) for start in starts]
            point = min(fits, key=lambda fit: fit.nll).parameters
            # Whether learning diverges depends on the held-out people's trials too.
            while (replayed := likelihood.replayed(point)).diverged.any():
                point = {
                    name: (x + 3 * self.best.parameters[name]) / 4 for name, x in point.items()
                }
            rows = held_out.repeat(likelihood.counts)
            folds.logs[rows] = likelihood.logs(point, replayed)[rows]
            folds.fits.append((held_out, point))
        return folds
