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
    """The best pooled fit of a likelihood, and the other `peaks` that were found on the way."""

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood, self.counted = likelihood, likelihood.counts > 0
        if len(likelihood.learning) <= 1:
            self.scan, self.enough = Scan(likelihood), EXACT
            self.peaks = [peak_above(likelihood, x, EXACT) for x in self.scan.starts(self.counted)]
        else:
            self.scan, self.enough = None, ROUGH
            self.peaks = search(likelihood)
        self.best = min(self.peaks, key=lambda peak: peak.nll)

    def folds(self) -> Folds | None:
        """Each fold of participants, predicted by a fit to the others. None for one person."""
        likelihood, people = self.likelihood, self.counted.sum()
        if people < 2:
            return None
        fold = (np.cumsum(self.counted) - 1) % min(FOLDS, people)
        each = [likelihood.nll(peak.parameters) for peak in self.peaks]
        folds = Folds([], np.empty(len(likelihood.rows)))
        for number in range(fold.max() + 1):
            others = self.counted & (fold != number)
            # A climb may start at a peak of the full fit, but the held-out do not say at which.
            starts = [self.peaks[np.argmin([nll[others].sum() for nll in each])].parameters]
            if self.scan and self.scan.differs_for(others):
                starts = self.scan.starts(others)
            fits = [peak_above(likelihood.of(others), start, self.enough) for start in starts]
            point = min(fits, key=lambda fit: fit.nll).parameters
            # Whether learning diverges depends on the held-out people's trials too.
            while (replayed := likelihood.replayed(point)).diverged.any():
                point = {
                    name: (x + 3 * self.best.parameters[name]) / 4 for name, x in point.items()
                }
            rows = (~others).repeat(likelihood.counts)
            folds.logs[rows] = likelihood.logs(point, replayed)[rows]
            folds.fits.append((fold == number, point))
        return folds
