"""A mixed model's numbers in words, in the units of its family and response."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..mixed.results import MixedFit
from ..mixed.significance import JointTest
from .wording import decimals, degrees, interval, p_value

# What other programs give, for those who compare: in the CSV files, but not on the page.
UNCORRECTED = ["z", "p_wald", "slope_p_wald", "chi2", "p_chi2"]
_CHOICES = {"chose_target": "choosing the target", "chose_competitor": "choosing the competitor"}

_UNITS = {"rt": ("s", "rt (s)"), "rating": ("points", "rating points")}


@dataclass(frozen=True)
class Words:
    """For sentences such as "{subject} was {more} for b than for a (0.4 {unit})".

    `scale` and `means` label the axes of effects and of estimated means.
    """

    subject: str
    more: str
    less: str
    unit: str
    scale: str
    means: str
    is_probability: bool = False
    is_log: bool = False

    def way(self, estimate: float) -> str:
        return self.more if estimate > 0 else self.less

    @property
    def unclear(self) -> str:
        return "not clearly " + (
            "more or less likely" if self.is_probability else "higher or lower"
        )

    def mean(self, value: float, error: float) -> str:
        return f"{value:.1%}" if self.is_probability else f"{value:z.{decimals(error)}f}"

    def effect(self, test: pd.Series, per: str = "") -> str:
        """An estimate with its interval and test."""
        places, estimate = decimals(test["se"]), test["estimate"]
        bounds = interval(test["low"], test["high"], places)
        size = f"{estimate:z.{places}f} {self.unit}{per}"
        if pd.isna(test["p"]):
            return f"{size}, with too few degrees of freedom for a test"
        ratio = f"; a ratio of {np.exp(estimate):.{places}f}" if self.is_log else ""
        return f"{size}, 95% interval {bounds}, {t_test(test)}{ratio}"


def words_for(fit: MixedFit) -> Words:
    """The words that suit this fit's family and response."""
    formula, scale = fit.design.formula, fit.family.scale
    response = formula.response
    if fit.family.name == "binomial":
        success = (fit.design.response_levels or [1])[-1]
        other = f"the response {response} = {success}"
        subject = _CHOICES.get(response.lower(), other)
        if formula.failures or formula.totals:
            subject = f"a response counted in {response}"
        means = "estimated proportion"
        return Words(subject, "more likely", "less likely", scale, scale, means, True)
    mean, variable = f"mean {response}", formula.variables[response]
    if fit.family.name == "ordinal":
        return Words(mean, "higher", "lower", "log-odds", scale, f"estimated {mean}")
    unit, scale = _UNITS.get(response, (f"in {response}", response))
    is_log = variable.function == "log" and len(variable.arguments) == 1
    return Words(mean, "higher", "lower", unit, scale, f"estimated {mean}", is_log=is_log)


def t_statistic(tests: pd.DataFrame | pd.Series) -> np.ndarray:
    """The t that has a test's `p` on its `df`, or for a p too small to hold, its interval."""
    estimate, high, df, p = (np.asarray(tests[n], float) for n in ("estimate", "high", "df", "p"))
    from_interval = estimate / (high - estimate) * stdtrit(df, 0.975)
    return np.where(p > 1e-12, np.copysign(stdtrit(df, p / 2), estimate), from_interval)


def with_t(tests: pd.DataFrame) -> pd.DataFrame:
    """The table with `t`, and its tests' columns in the order in which they are read."""
    order = ["estimate", "se", "low", "high", "t", "df", "p"]
    labels = list(tests.columns[: list(tests.columns).index("estimate")])
    tests = tests.assign(t=t_statistic(tests))
    return tests[list(dict.fromkeys([*labels, *order, *tests.columns]))]


def t_test(test: pd.Series) -> str:
    """`t(37.6) = 2.24, p = .031`."""
    return f"t({degrees(test['df'])}) = {t_statistic(test):z.2f}, {p_value(test['p'])}"


def f_test(test: JointTest) -> str:
    """`F(2, 37.6) = 3.81, p = .031`."""
    return f"F({test.df_term}, {degrees(test.df)}) = {test.F:.2f}, {p_value(test.p)}"
