"""What a family gives a mixed model. Everything else is shared by all families.

A model's parameters are beta, theta and extras, in that order. Beta and theta belong to the
design's standardised columns, and the *extras* are the family's own, such as a residual SD.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ...model.errors import InputError
from .design import Design
from .formula import Formula
from .response import Response
from .search import CLOSE, Minimum


@dataclass(frozen=True)
class Modes:
    """A model at its conditional modes. Each of a cell's rows adds to its weight and score."""

    effects: np.ndarray  # standard normal, in the layout's order
    eta: np.ndarray  # each cell's linear predictor
    scores: np.ndarray  # the slope of its log-likelihood in eta
    weights: np.ndarray  # the working weights: minus the scores' slopes
    weight_slopes: np.ndarray


@dataclass(frozen=True)
class Estimate:
    """The numbers of a fit. `failure` says why they are no answer."""

    parameters: np.ndarray
    llf: float = np.nan
    hessian: np.ndarray | None = None  # of the negative log-likelihood, in all the parameters
    # Of a linear model: the slope of beta's covariance matrix in each of theta and the extras.
    covariance_slopes: np.ndarray | None = None
    effects: np.ndarray | None = None  # near the modes, if the search knows them
    failure: str = ""
    hopeless: bool = False  # the failure was plain before any search


class Likelihood(ABC):
    """One response on one design: what the search minimises, in coordinates of its own choice.

    Attributes
    ----------
    totals
        The number of responses in each cell.
    is_theta
        Which of the search's coordinates belong to theta.
    close
        Twice the log-likelihood that the search may leave to gain.
    """

    is_theta: np.ndarray
    close = CLOSE

    def __init__(self, design: Design, totals: np.ndarray, estimator: str) -> None:
        self.design, self.totals, self.estimator = design, totals, estimator

    @property
    @abstractmethod
    def method(self) -> str:
        """The estimator that is in use: "ml", "reml" or "penalised"."""

    @cached_property
    def separated(self) -> np.ndarray:
        """For each of the family's `sides` and each pattern, +1 or -1 if it runs off that way."""
        return np.zeros((0, len(self.design.x)), dtype=int)

    @abstractmethod
    def obstacle(self) -> str:
        """Why these data can have no estimates, if that is plain before any search."""

    @abstractmethod
    def __call__(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log-likelihood, but for a constant, and its gradient."""

    @abstractmethod
    def rough_hessian(self) -> np.ndarray:
        """A cheap, positive guess at the Hessian at the last point, to steer a search with."""

    @abstractmethod
    def starts(self) -> Iterator[np.ndarray]:
        """Places to search from, the most promising first."""

    def steps(self, x: np.ndarray) -> np.ndarray:
        """How far from `x` to go in each coordinate, for differences of the gradient."""
        return np.full(len(x), 1e-4)

    def coordinates(self, parameters: np.ndarray) -> np.ndarray:
        """A model's parameters as the search sees them."""
        return parameters

    @abstractmethod
    def conclude(self, best: Minimum) -> Estimate:
        """The estimates, from where the search ended."""

    @abstractmethod
    def at_modes(self, result: Estimate) -> Modes:
        """The conditional modes for these estimates."""

    def why_lost(self) -> str:
        """Why every search failed, if the last point shows that."""
        return ""

    def constant_response(self) -> str:
        return f"the response {self.design.formula.response!r} is the same in every row used"

    def empty_cells(self) -> str:
        """The obstacle, if missing responses leave some fixed effect undetermined."""
        x, totals = self.design.x, self.design.by_pattern(self.totals)
        if not totals.all() and np.linalg.matrix_rank(x[totals > 0], tol=1e-9) < x.shape[1]:
            return self.design.why_not_estimable(totals)
        return ""

    def runaway(self, parameters: np.ndarray, largest_sd: float) -> str:
        """The failure, if some random effects have grown past `largest_sd`."""
        _, root = self.design.unpack(parameters)
        for component in self.design.components:
            if np.linalg.norm(root[component.rows]) > largest_sd:
                return (
                    f"the random effects by {component.group} predict the responses almost "
                    "perfectly, so their variance cannot be estimated; try fewer random slopes"
                )
        return ""


@dataclass(frozen=True)
class Family(ABC):
    """A kind of response: how it is read, fitted, predicted and drawn."""

    name: ClassVar[str]
    title: ClassVar[str]
    scale: ClassVar[str]  # of the linear predictor, for captions
    mean_name: ClassVar[str]  # what `mean` gives
    estimators: ClassVar[tuple[str, ...]]  # besides "auto"
    first_code: ClassVar[int] = 0  # the number for the first of a response's words

    @abstractmethod
    def read(self, formula: Formula, data: pd.DataFrame) -> Response:
        """The left of the formula as numbers."""

    def for_response(self, values: np.ndarray) -> "Family":
        """This family, with whatever it must know of the values that occur."""
        return self

    @abstractmethod
    def likelihood(self, design: Design, response: np.ndarray, estimator: str) -> Likelihood:
        """`response` has a value, or NaN, for each of the design's usable rows."""

    @abstractmethod
    def mean(self, eta: np.ndarray, extras: np.ndarray) -> np.ndarray:
        """The expected response, from the linear predictor."""

    @abstractmethod
    def draw(
        self, design: Design, eta: np.ndarray, extras: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """A response for each row of the data, from each cell's linear predictor."""

    def count_extras(self) -> int:
        return 0

    def residual_sd(self, extras: np.ndarray) -> float | None:
        """The SD that is listed with the random effects', if the family has one."""
        return None

    def sides(self, design: Design) -> list[tuple[str, str]]:
        """For each boundary at which responses can be separated, those below it and above."""
        return []

    def above(self, response: np.ndarray, boundary: int) -> np.ndarray:
        """How many of each row's responses lie above a boundary of `sides`."""
        return response

    def names(self, design: Design) -> list[str]:
        """The names of the listed coefficients."""
        return design.names

    def coefficients(self, fixed: np.ndarray, extras: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The listed coefficients, and their slopes in the fixed effects and then the extras."""
        return fixed, np.eye(len(fixed), len(fixed) + len(extras))

    def contrasts(self, rows: np.ndarray) -> np.ndarray:
        """Rows of the model matrix as weights on the listed coefficients."""
        return rows

    def behind_mean(self, contrasts: np.ndarray, eta: np.ndarray, extras: np.ndarray) -> np.ndarray:
        """Given the `contrasts` that make `eta`, those whose errors move the expected response."""
        return contrasts

    def assume(
        self, design: Design, coefficients: Mapping[str, float], residual_sd: Any
    ) -> tuple["Family", np.ndarray, np.ndarray]:
        """The family, fixed effects and extras that have these coefficients and residual SD."""
        if set(coefficients) != set(design.names):
            raise InputError(f"Give one coefficient for each of: {', '.join(design.names)}.")
        if residual_sd is not None:
            raise InputError(f"The {self.name} family has no residual SD.")
        return self, np.array([coefficients[name] for name in design.names], float), np.empty(0)
