"""A learner fitted to people's choices."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ...model.choice import draw
from ...model.errors import InputError
from ...model.parameters import Values
from ...model.salience import SALIENCE
from ...tables.columns import only_columns
from ...tables.query import query_columns, select
from ...tables.trials import as_trials
from .likelihood import Likelihood, Point
from .optimise import Optimum
from .pooled import Pooled
from .population import Population, check_people, fit_population
from .replaying import first_rows, options_of, pick, replay_weights, sessions_of
from .spec import LearnerSpec, as_spec

# With fewer effective nodes than this, a sampled grid cannot be trusted.
FEW_NODES = 10


def fit_learner(
    trials: pd.DataFrame,
    spec: LearnerSpec | str = "rescorla-wagner",
    population: bool = True,
    heldout: bool = True,
) -> "LearnerFit":
    """Fit a learner to the choices in a trial table, by maximum likelihood.

    Parameters
    ----------
    trials
        A trial table. Every trial is replayed, whether or not it scores the fit.
    spec
        A learner's name, or a `LearnerSpec`.
    population
        Also fit the distribution of parameters across people, by marginal likelihood.
    heldout
        Also predict each of five folds of participants from a pooled fit to the other four.
    """
    trials, spec = as_trials(trials), as_spec(spec)
    choices = options_of(trials, "choice")
    scored = scored_rows(trials, spec) & (choices >= 0)
    if not scored.any():
        raise InputError(f"{spec.label}: no scored trial has a choice, so there is nothing to fit.")
    order = by_content(trials, choices, scored)
    ordered = trials[["participant", "cues", "outcomes", "options", "learn"]].iloc[order]
    likelihood = Likelihood(sessions_of(ordered, spec), spec, choices[order], scored[order])
    if population:
        check_people(likelihood)
    with threadpool_limits(1):
        pooled = Pooled(likelihood)
        best = pooled.fit(pooled.counted)
        likelihood.sessions.support(likelihood.values(best.parameters))  # Stops if it diverges.
        around = pooled.uncertainty(best)
        return LearnerFit(
            spec=spec,
            scored=scored,
            _likelihood=likelihood,
            _best=best,
            _margins=around.margins(),
            _folds=pooled.folds(best, around) if heldout else (np.zeros(0), []),
            _population=fit_population(pooled, best.parameters) if population else None,
            _names=ordered["participant"].unique().tolist(),
            _places=np.argsort(order).astype(np.int32),
            _answered=choices >= 0,
        )


def fitted_columns(trials: pd.DataFrame, specs: Iterable[LearnerSpec]) -> pd.DataFrame:
    """The columns that `fit_learner` reads."""
    queried = (name for spec in specs if spec.scored for name in query_columns(spec.scored))
    read = ["participant", "trial", "cues", "outcomes", "learn", "options", "choice", "target"]
    return only_columns(trials, [*read, *queried])


def scored_rows(trials: pd.DataFrame, spec: LearnerSpec) -> np.ndarray:
    """The rows that score a fit, if they have a choice."""
    return select(trials, spec.scored) if spec.scored else np.ones(len(trials), bool)


def by_content(trials: pd.DataFrame, choices: np.ndarray, scored: np.ndarray) -> np.ndarray:
    """The rows, with participants sorted by a hash of what they saw and did.

    Folds, sums and random draws follow this order, so no result depends on names or file order.
    """
    cells = trials[["cues", "outcomes", "options"]].assign(
        rest=4 * choices.astype(np.int64) + 2 * scored + (trials["learn"].to_numpy() != 0)
    )
    hashes = pd.util.hash_pandas_object(cells, index=False).to_numpy().astype("<u8")
    people = [np.arange(*span) for span in pairwise([*first_rows(trials), len(trials)])]
    return np.concatenate(
        sorted(people, key=lambda rows: hashlib.sha256(hashes[rows].data).digest())
    )


@dataclass(frozen=True, repr=False)
class LearnerFit:
    """The result of `fit_learner`. Arrays have a row for each row of the trial table.

    Attributes
    ----------
    spec
        What was fitted.
    scored
        Whether each row's choice scored the fit.
    """

    spec: LearnerSpec
    scored: np.ndarray
    _likelihood: Likelihood
    _best: Optimum
    _margins: dict[str, float]
    _folds: tuple[np.ndarray, list[dict[str, float]]]
    _population: Population | None
    _names: list[str]
    _places: np.ndarray
    _answered: np.ndarray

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
        fold, points = self._folds
        each = [self._likelihood.nll(point)[fold == n].sum() for n, point in enumerate(points)]
        return float(sum(each)) if each else np.nan

    @property
    def notes(self) -> list[str]:
        """What a reader should know before quoting the estimates."""
        notes = [f"The {name} ended at a bound." for name in self.at_bound]
        notes += [
            f"These choices say little about the {name}: its interval spans a factor of over 100."
            for name, margin in self._margins.items()
            if margin > np.log(10) and self.spec.parameter(name).scale != "identity"
        ]
        notes += [
            f"No cue or dimension called {name} is learned from, so its salience was not fitted."
            for name in self.spec.salience
            if SALIENCE + name not in self.free
        ]
        if self._population and self._population.effective_nodes < FEW_NODES:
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
    def heldout_probabilities(self) -> np.ndarray:
        """The same, each participant's from the fit that left them out. NaN for one person."""
        (fold, points), sessions = self._folds, self._likelihood.sessions
        probabilities = np.full((len(self.scored), sessions.width), np.nan)
        for number, point in enumerate(points):
            rows = fold[sessions.people] == number
            probabilities[rows] = self._replayed(point)[rows]
        return probabilities[self._places]

    @property
    def heldout_log_probabilities(self) -> np.ndarray:
        """The held-out log probability of each row's response. NaN unless the row is scored."""
        likelihood, logs = self._likelihood, np.full(len(self.scored), np.nan)
        ordered = self.heldout_probabilities[np.argsort(self._places)]
        logs[likelihood.rows] = np.log(pick(ordered[likelihood.rows], likelihood.chosen))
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
        people, counted = self._people, np.diff(self._likelihood.edges) > 0
        fitted, n = 2 * len(people.moments) + len(people.shared), counted.sum()
        logs = pd.Series(people.log_likelihoods - fitted / 2 * np.log(n) / n, self._names)
        order = pd.unique(self._likelihood.sessions.people[self._places])
        return logs.iloc[order[counted[order]]]

    @property
    def participants(self) -> pd.DataFrame:
        """Each participant's shrunken estimates, with `nll` there and their scored `trials`."""
        likelihood, point = self._likelihood, self._people.people | self._people.shared
        values = likelihood.values(point)
        logs = np.log(pick(self._replayed(point)[likelihood.rows], likelihood.chosen))
        people = likelihood.sessions.people
        table = pd.DataFrame({"participant": self._names} | {n: values[n] for n in self.free})
        table["nll"] = np.bincount(people[likelihood.rows], -logs, len(table))
        table["trials"] = np.diff(likelihood.edges)
        return table.iloc[pd.unique(people[self._places])].reset_index(drop=True)

    def draw_people(self, rng: np.random.Generator, people: int) -> Values:
        """Parameters for new people from the fitted population, all within the bounds."""
        point = {
            name: np.clip(rng.normal(mean, sd, people), *self._likelihood.bounds[name])
            for name, (mean, sd) in self._people.moments.items()
        }
        return self._likelihood.values(point | self._people.shared)

    def draw_choices(self, rng: np.random.Generator) -> np.ndarray:
        """A new cohort's options on the same trials, and -1 where the person chose none."""
        sessions = self._likelihood.sessions
        probabilities = sessions.probabilities(self.draw_people(rng, sessions.participants))
        return np.where(self._answered, draw(probabilities, rng)[self._places], -1)
