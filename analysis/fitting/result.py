"""A learner fitted to people's responses: its estimates, its predictions, and new people."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...model.errors import InputError
from ...model.parameters import Values
from ...model.responses import Responses
from ...model.salience import SALIENCE
from .diverging import draw_stable
from .likelihood import Likelihood
from .optimise import Optimum
from .pooled import Folds
from .population import Population
from .replaying import replay_weights
from .space import Point
from .spec import LearnerSpec

# With fewer effective points than this, a sampled integral cannot be trusted.
FEW_POINTS = 20


@dataclass(frozen=True, repr=False)
class LearnerFit:
    """The result of `fit_learner`. Arrays have a row for each row of the trial table.

    Attributes
    ----------
    spec
        What was fitted.
    scored
        Whether each row's response scored the fit.
    """

    spec: LearnerSpec
    scored: np.ndarray
    _likelihood: Likelihood
    _best: Optimum
    _margins: dict[str, float]
    _folds: Folds | None
    _population: Population | None
    _names: list[str]
    _places: np.ndarray

    def __repr__(self) -> str:
        values = ", ".join(f"{name} {value:.4g}" for name, value in self.parameters.items())
        return f"<LearnerFit {self.spec.label}: {values}, nll {self.nll:.1f}>"

    @property
    def free(self) -> list[str]:
        """The names of the parameters that were fitted."""
        return list(self._best.parameters)

    @property
    def parameters(self) -> dict[str, float]:
        """The pooled estimates, and any fixed values. `replay` takes them as they are."""
        values = self._likelihood.values(self._best.parameters)
        return {name: float(values[name]) for name in [*self.free, *values]}

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """95% intervals of the pooled estimates, within their bounds. NaN at a bound."""
        intervals = {}
        for name, estimate in self._best.parameters.items():
            ends = estimate + np.array([-1, 1]) * self._margins.get(name, np.nan)
            ends = ends.clip(*self._likelihood.bounds[name])
            intervals[name] = tuple(self.spec.parameter(name).unlink(ends).tolist())
        return intervals

    @property
    def estimates(self) -> pd.DataFrame:
        """The same as a table: `parameter`, `estimate`, `low` and `high`."""
        rows = [(name, self.parameters[name], *ends) for name, ends in self.intervals.items()]
        return pd.DataFrame(rows, columns=["parameter", "estimate", "low", "high"])

    @property
    def at_bound(self) -> tuple[str, ...]:
        """The pooled estimates that ended at a bound."""
        return self._best.at_bound

    @property
    def nll(self) -> float:
        return self._best.nll

    @property
    def aic(self) -> float:
        return self._best.aic

    @property
    def bic(self) -> float:
        return self._best.bic(int(self.scored.sum()))

    @property
    def heldout_nll(self) -> float:
        """The summed `nll` of each fold under a fit to the others. NaN for one participant."""
        return -float(self._folds.logs.sum()) if self._folds else np.nan

    @property
    def notes(self) -> list[str]:
        """What a reader should know before quoting the estimates."""
        notes = [f"The {name} ended at a bound." for name in self.at_bound]
        notes += [
            f"These responses say little about the {name}: its interval spans a factor of over 100."
            for name, margin in self._margins.items()
            if margin > np.log(10) and self.spec.parameter(name).scale != "identity"
        ]
        notes += [
            f"No cue or dimension called {name} is learned from, so its salience was not fitted."
            for name in self.spec.salience
            if SALIENCE + name not in self.free
        ]
        if self._population and np.count_nonzero(self._likelihood.counts) == 1:
            notes.append("One person cannot show how people differ: quote the pooled estimates.")
        if self._population and self._population.effective_points < FEW_POINTS:
            notes.append(
                "The population's estimates are rough: too few of the sampled points suit each "
                "person. Fix some learning parameters under `values`."
            )
        return notes + self._likelihood.sessions.notes

    def row(self) -> dict[str, Any]:
        """The pooled fit, as a row of learners.csv."""
        fit = {"nll": self.nll, "aic": self.aic, "bic": self.bic, "heldout_nll": self.heldout_nll}
        counts = {"participants": len(self._names), "trials": int(self.scored.sum())}
        flags = {"at_bound": ", ".join(self.at_bound)}
        return {"learner": self.spec.label, **fit, **self.parameters, **flags, **counts}

    @property
    def probabilities(self) -> np.ndarray:
        """Each option's probability under the pooled estimates: rows by options."""
        return self._replayed(self._best.parameters)[self._places]

    @property
    def predicted_ratings(self) -> np.ndarray:
        """The median rating under the pooled estimates, or NaN where none is asked for."""
        return self._likelihood.sessions.predicted_ratings(self.parameters)[self._places]

    @property
    def heldout_probabilities(self) -> np.ndarray:
        """As `probabilities`, each person's from the fit that left them out. NaN for one person."""
        sessions = self._likelihood.sessions
        probabilities = np.full((len(self.scored), sessions.width), np.nan)
        for people, point in self._folds.fits if self._folds else ():
            rows = people[sessions.people]
            probabilities[rows] = self._replayed(point)[rows]
        return probabilities[self._places]

    @property
    def heldout_log_probabilities(self) -> np.ndarray:
        """The held-out log probability of each row's choice or rating. NaN unless it is scored."""
        logs = np.full(len(self.scored), np.nan)
        if self._folds:
            logs[self._likelihood.rows] = self._folds.logs
        return logs[self._places]

    def _replayed(self, point: Point) -> np.ndarray:
        return self._likelihood.sessions.probabilities(self._likelihood.values(point))

    def weights_over_trials(
        self,
        trials: pd.DataFrame,
        pairs: Sequence[tuple[str, str]],
        by: str | Sequence[str] = "participant",
    ) -> pd.DataFrame:
        """`replay_weights` with the pooled estimates."""
        return replay_weights(trials, pairs, self.spec, by=by, **self.parameters)

    @property
    def _people(self) -> Population:
        if self._population is None:
            raise InputError("This needs a fit made with population=True.")
        return self._population

    @property
    def population(self) -> pd.DataFrame:
        """Each parameter's `mean` and `sd` across people on its `scale`, and its plain `median`.

        A parameter that is the same for everyone, such as a salience, has an SD of 0.
        """
        people = self._people
        moments = people.moments | {name: (value, 0.0) for name, value in people.shared.items()}
        medians = self._likelihood.values({name: mean for name, (mean, _) in moments.items()})
        rows = [
            (name, self.spec.parameter(name).scale, mean, sd, float(medians[name]), *errors)
            for name, (mean, sd) in moments.items()
            for errors in [people.errors.get(name, (np.nan, np.nan))]
        ]
        columns = ["parameter", "scale", "mean", "sd", "median", "mean_se", "sd_se"]
        return pd.DataFrame(rows, columns=columns)

    @property
    def marginal_nll(self) -> float:
        """The negative log marginal likelihood of the population."""
        return -float(self._people.log_likelihoods.sum())

    @property
    def log_evidence(self) -> pd.Series:
        """Each scored participant's log marginal likelihood under the fitted population.

        The population was fitted to these same people, so they share BIC's penalty for it evenly.
        """
        people, counted = self._people, self._likelihood.counts > 0
        fitted, n = 2 * len(people.moments) + len(people.shared), counted.sum()
        logs = pd.Series(people.log_likelihoods - fitted / 2 * np.log(n) / n, self._names)
        order = self._as_in_table
        return logs.iloc[order[counted[order]]]

    @property
    def participants(self) -> pd.DataFrame:
        """Each participant's shrunken estimates, with `nll` there and their scored `trials`."""
        likelihood, point = self._likelihood, self._people.people | self._people.shared
        values = likelihood.values(point)
        table = pd.DataFrame({"participant": self._names} | {n: values[n] for n in self.free})
        table = table.assign(nll=likelihood.nll(point), trials=likelihood.counts)
        return table.iloc[self._as_in_table].reset_index(drop=True)

    @property
    def _as_in_table(self) -> np.ndarray:
        return pd.unique(self._likelihood.sessions.people[self._places])

    def draw_people(self, rng: np.random.Generator, people: int) -> Values:
        """Parameters for new people from the fitted population, all within the bounds."""
        point = {
            name: np.clip(rng.normal(mean, sd, people), *self._likelihood.bounds[name])
            for name, (mean, sd) in self._people.moments.items()
        }
        return self._likelihood.values(point | self._people.shared)

    @property
    def why_not_drawn(self) -> str:
        """Why no cohort can be drawn on these trials, or "" if one can."""
        return self._likelihood.sessions.why_not_drawn()

    def draw_responses(self, rng: np.random.Generator) -> Responses:
        """A new cohort's `choices`, `ratings` and `reward` on the same trials.

        Where the person gave no response, neither does the cohort: -1, or NaN.
        """
        sessions = self._likelihood.sessions
        drawn = draw_stable(sessions, lambda: self.draw_people(rng, sessions.participants), rng)[1]
        given = sessions.responses.given
        blanks = zip(drawn, (-1, np.nan, np.nan), strict=True)
        return Responses(*(np.where(given, each, blank)[self._places] for each, blank in blanks))

    def draw_choices(self, rng: np.random.Generator) -> np.ndarray:
        """A new cohort's options on the same trials, and -1 where the person chose none."""
        return self.draw_responses(rng).choices
