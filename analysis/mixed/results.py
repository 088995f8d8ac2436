"""The objects that users hold: a model's numbers, joined to its tests, predictions and summary.

Nothing is computed here.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from . import inference, prediction, summary
from .bootstrap import bootstrap_intervals
from .evidence import bayes_factor, equivalence
from .model import FittedModel, Model
from .notes import notes
from .significance import JointTest, Tests, f_test, t_tests
from .term_tests import term_tests


class MixedModel(Model):
    """A model to simulate from and refit. See `assume_model`."""

    def refit(
        self, response: Any, estimator: str | None = None, *, standard_errors: bool = True
    ) -> "MixedFit":
        """Fit the same design to another response, starting from this model's parameters.

        `response` has a value for each row of the original data; NaN leaves a row out. Hard data
        raises no error here: look at `converged`. Without `standard_errors`, which are then NaN,
        a refit takes about half the time.
        """
        response, estimator = np.array(response, dtype=float), estimator or self.estimator
        return MixedFit(self.design, self.family, response, estimator, self, standard_errors)

    def __repr__(self) -> str:
        return summary.assumed_as_text(self)


class MixedFit(FittedModel, MixedModel):
    """A fitted mixed model. Print it for a summary. See `fit_mixed`, and `FittedModel` for more."""

    @cached_property
    def notes(self) -> list[str]:
        """Sentences on dropped rows, separation, boundaries and convergence."""
        return notes(self)

    def coefficients(self) -> pd.DataFrame:
        """Tests and 95% intervals: term, estimate, se, z, p, low, high, df, p_wald. See `test`."""
        return inference.coefficients(self)

    def test(self, rows: Any) -> Tests:
        """Test contrasts against 0, one by one. Each of `rows` has a weight for each of `params`.

        `estimate`, `se`, `z` and `p_wald` are lme4's. `p` is a t test that allows for the variances
        being estimated, and `low` and `high` are its 95% interval. Each is an array.
        """
        return t_tests(self, rows)

    def joint_test(self, rows: Any) -> JointTest:
        """The F test that all the contrasts in `rows` are 0."""
        return f_test(self, rows)

    def term_tests(self) -> pd.DataFrame:
        """An F test of each term (type III): term, F, df_term, df, p, p_wald.

        A term's effect is averaged over other factors, with numbers at 0, whatever the coding.
        """
        return term_tests(self)

    def equivalence(self, smallest: Any) -> pd.DataFrame:
        """`coefficients`, each tested for being nearer to 0 than `smallest`. See `equivalence`."""
        return equivalence(self.coefficients(), smallest)

    def bayes_factor(
        self, prior_sd: Any, direction: str = "either", threshold: float = 3.0
    ) -> pd.DataFrame:
        """`coefficients`, each weighed under a normal prior against 0. See `bayes_factor`."""
        return bayes_factor(self.coefficients(), prior_sd, direction, threshold)

    def marginal_means(
        self, factors: str | Sequence[str], at: Mapping[str, Any] | None = None
    ) -> pd.DataFrame:
        """The linear predictor and the mean response for each combination of `factors`.

        As in emmeans, other factors are averaged with equal weights, and numbers are held at their
        means. `at` gives other values or levels, one or a list for each column.
        """
        return inference.marginal_means(self, factors, at or {})

    def simple_effects(
        self, factor: str, by: str | Sequence[str] = (), at: Mapping[str, Any] | None = None
    ) -> pd.DataFrame:
        """Differences between the levels of `factor`, or its slope, at each combination of `by`.

        Each `contrast` is a later level minus an earlier one, with the reference level first.
        The p-values are not adjusted.
        """
        return inference.simple_effects(self, factor, by, at or {})

    def modes(self) -> pd.DataFrame:
        """The random effects' conditional modes: group, level, term, mode."""
        return prediction.modes(self)

    def predict(self, data: pd.DataFrame | None = None, random: bool = True) -> np.ndarray:
        """The expected response for each row of `data`, by default the data of the fit.

        With `random`, each known group's modes are added, and a new group counts as typical.
        """
        return self.mean(prediction.linear_predictor(self, data, random))

    def bootstrap(self, runs: int = 1000, seed: int = 0) -> pd.DataFrame:
        """95% intervals from refits to simulated responses: percentiles, widened in small studies.

        There is a row for each fixed effect (its `group` is empty), SD and correlation. `runs`
        counts the refits that gave it a value.
        """
        return bootstrap_intervals(self, runs, seed)

    def __repr__(self) -> str:
        return summary.as_text(self)

    def _repr_html_(self) -> str:
        return summary.as_html(self)
