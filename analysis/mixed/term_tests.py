"""An F test of each term of a formula, with every other term in the model (type III)."""

from copy import copy

import numpy as np
import pandas as pd

from .coding import Factor
from .design import Design
from .model import FittedModel
from .significance import JointTest, f_test


class _Centred(Factor):
    """Codes under which each level is compared with one other, on average over other factors."""

    def contrasts(self, every_level: bool) -> tuple[np.ndarray, list[str]]:
        base = self.reference if self.coding == "treatment" else self.levels[0]
        codes, suffixes = Factor(self.levels, base, "treatment").contrasts(every_level)
        return codes if every_level else codes - codes.mean(axis=0), suffixes


def term_tests(fit: FittedModel) -> pd.DataFrame:
    """See `MixedFit.term_tests`."""
    tests = [
        (term, *f_test(fit, fit.family.contrasts(rows)))
        for term, rows in _hypotheses(fit.design).items()
    ]
    return pd.DataFrame(tests, columns=["term", *JointTest._fields])


def _hypotheses(design: Design) -> dict[str, np.ndarray]:
    """For each term, the contrasts of the fixed effects that are 0 if it has no effect."""
    predictors = copy(design.predictors)
    predictors.factors = {name: _Centred(**vars(f)) for name, f in design.factors.items()}
    centred, _, owners = predictors.matrix(
        design.formula.fixed, design.pattern_values, len(design.x)
    )
    to_standard = np.linalg.inv(design.transform)
    rows = np.linalg.solve(design.x.T @ centred, design.x.T @ design.x @ to_standard)
    terms = filter(None, design.formula.fixed)
    return {":".join(term): rows[[owner == term for owner in owners]] for term in terms}
