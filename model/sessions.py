"""Replay: each participant meets their own trials in their order, and responds on each."""

import copy
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .choice import LAPSE, RESPONSES, choose, draw
from .errors import InputError
from .learner import Learner
from .parameters import LIMIT, Values, with_defaults
from .ratings import RATING, draw_ratings, likeliest_rating, rating_probability, scales_of
from .replay_loop import Choosing
from .replayer import NO_CHOOSING, Replayer
from .responses import (
    RATING_COLUMNS,
    SIZE,
    Columns,
    Responses,
    cells,
    has_payoffs,
    has_ratings,
    numbers,
    option_index,
    payoffs,
    why_unsuited,
)
from .salience import SALIENCE


def choice_probabilities(
    cues: Iterable[str],
    outcomes: Iterable[str],
    options: Iterable[str],
    learn: Iterable[Any],
    starts: ArrayLike = (0,),
    learner: str | Path | Learner = "rescorla-wagner",
    **values: ArrayLike,
) -> np.ndarray:
    """The probability of each option on each trial, before the learner learns from that trial.

    Parameters
    ----------
    cues, outcomes, options, learn
        The columns of a trial table, with each participant's rows together and in order.
    starts
        The index of each participant's first row.
    learner
        A learner's name, the path of a script, or a `Learner`.
    **values
        Parameters such as `rate`, `exponent` and `lapse`: one number, or one per participant.

    Returns
    -------
    numpy.ndarray
        A row for each trial and a column for each option, with 0 beyond a trial's options.
    """
    sessions = Sessions(cues, outcomes, options, learn, starts, Learner.named(learner))
    return sessions.probabilities(sessions.checked(values))


class Sessions(Replayer):
    """Participants' trials as one learner sees them, and its responses to them.

    `further` may hold more columns of the trial table: `choice`, `lambda_share`, `reward`,
    `rewards`, and `rating` with `target`, `scale_min` and `scale_max`.

    Attributes
    ----------
    parameters
        The learner's, and those of ratings if the trials have any.
    responses
        Those that were observed.
    is_rating
        Whether each row asks for a rating.
    """

    def __init__(
        self,
        cues: Iterable[str],
        outcomes: Iterable[str],
        options: Iterable[str],
        learn: Iterable[Any],
        starts: ArrayLike,
        learner: Learner,
        further: Columns = (),
    ) -> None:
        if reason := why_unsuited(learner, further):
            raise InputError(reason)
        options, learn = cells(options), cells(learn)
        n, rated = len(options), [""] * len(options)
        ratings = least = most = reward = np.full(n, np.nan)
        if has_ratings(further):
            ratings, least, most = (numbers(further[name]) for name in RATING_COLUMNS)
            asked = zip(cells(further["target"]), options, np.isnan(least + most), strict=True)
            rated = ["" if offer or no_scale else target for target, offer, no_scale in asked]
        sizes = np.nan_to_num(numbers(further[SIZE]), nan=1) if SIZE in further else np.ones(n)
        columns = cells(cues), cells(outcomes), options, learn, sizes.tolist(), rated
        super().__init__(zip(*columns, strict=True), starts, learner)

        self.is_rating = (self._supports > self.option_counts)[self.kinds]
        ratings, least = (np.where(self.is_rating, x, np.nan) for x in (ratings, least))
        self.scales = scales_of(least, most, ratings, self.people)
        if self.is_rating.any():
            self.parameters = self.parameters | RATING
        choices = np.full(n, -1, np.int32)
        if "choice" in further:
            choices = option_index(options, cells(further["choice"]))
        self._payoffs = None
        if self._coding.by_reward:
            self._shown = np.array(learn, bool)
            if has_payoffs(further):
                self._payoffs = payoffs(further["rewards"], self.width)
                reward = self._payoffs[np.arange(n), choices]
            if "reward" in further:
                reward = np.where(np.isnan(given := numbers(further["reward"])), reward, given)
            reward = np.where(self._shown & (choices >= 0), reward, np.nan)
        self._observe(Responses(choices, ratings, reward))

    @classmethod
    def of(cls, trials: Columns, starts: ArrayLike, learner: Learner) -> Self:
        """From a checked trial table, whose participants begin at the rows `starts`."""
        cues, outcomes, options = trials["cues"], trials["outcomes"], trials["options"]
        return cls(cues, outcomes, options, trials["learn"], starts, learner, trials)

    def _observe(self, responses: Responses) -> None:
        self.responses = responses
        if self._coding.by_reward:
            choices = responses.choices.astype(np.int32)
            self._choosing = NO_CHOOSING._replace(choices=choices, reward=responses.reward)

    def with_responses(self, responses: Responses) -> Self:
        """The same trials, had these been the responses."""
        other = copy.copy(self)
        other._observe(responses)
        return other

    @property
    def response_parameters(self) -> list[str]:
        """The parameters that act only after the replay, so that `support` does not need them."""
        learning = {parameter.name for parameter in self.learner.theory.parameters}
        return [name for name in self.parameters if name not in learning and self.has(name)]

    def has(self, name: str) -> bool:
        """False for a parameter that has nothing to act on in these trials."""
        if name.startswith(SALIENCE):
            return bool(self.cues_scaled_by(name))
        if name in RATING:
            return name in self.parameters
        choosing = {p.name for p in RESPONSES[self.learner.response]} - {LAPSE.name}
        return name not in choosing or bool(self.option_counts.any() or not self.is_rating.any())

    def checked(self, values: Mapping[str, Any]) -> Values:
        """`values` as numbers, if the learner has such parameters and the trials such cues."""
        for name in values:
            if name.startswith(SALIENCE) and not self.has(name):
                cue = name.removeprefix(SALIENCE)
                raise InputError(f"{name}: no cue or dimension called {cue} is learned from.")
            if name in RATING and not self.has(name):
                raise InputError(f"{name}: these trials have no ratings.")
        return self.learner.checked_values(values, self.participants)

    def probabilities(self, values: Values, support: np.ndarray | None = None) -> np.ndarray:
        """Each option's probability on each row, and 0 beyond a row's options."""
        support = self.support(values) if support is None else support
        probabilities = choose(support, self.learner.response, **self._choice_values(values))
        probabilities[self.is_rating] = 0.0
        return probabilities

    def likelihood(
        self, values: Values, rows: np.ndarray | None = None, support: np.ndarray | None = None
    ) -> np.ndarray:
        """The probability of the response on each of `rows` (default: all), or NaN if it has none.

        Given `support`, that of these rows, nothing is replayed.
        """
        rows = np.arange(len(self.kinds)) if rows is None else rows
        support = self.support(values, rows) if support is None else support
        found, choices = np.full(len(rows), np.nan), self.responses.choices[rows]
        if (some := np.flatnonzero(choices >= 0)).size:
            own = self._choice_values(values, rows[some])
            each = choose(support[some], self.learner.response, **own)
            found[some] = each[np.arange(len(some)), choices[some]]
        if (some := np.flatnonzero(self.is_rating[rows])).size:
            rating = self._rating(values, support[some], rows[some])
            found[some] = rating_probability(self.responses.ratings[rows[some]], *rating)
        return found

    def predicted_ratings(self, values: Values, support: np.ndarray | None = None) -> np.ndarray:
        """The learner's median rating on each row, or NaN where none is asked for."""
        support = self.support(values) if support is None else support
        found, rows = np.full(len(self.kinds), np.nan), np.flatnonzero(self.is_rating)
        if rows.size:
            found[rows] = likeliest_rating(*self._rating(values, support[rows], rows))
        return found

    def why_not_drawn(self) -> str:
        """Why `draw` is not possible, or "" if it is."""
        if self._coding.by_reward:
            wanted = np.arange(self.width) < self.option_counts[self.kinds, None]
            wanted &= self._shown[:, None]
            if self._payoffs is None or np.isnan(self._payoffs[wanted]).any():
                return (
                    f"Simulated people make their own choices, so {self.learner.name} needs the "
                    "column rewards, with what each option would have paid, such as 1|0."
                )
        return ""

    def draw(self, values: Values, rng: np.random.Generator) -> Responses:
        """The responses of simulated people on every row that asks for one."""
        if reason := self.why_not_drawn():
            raise InputError(reason)
        ratings, reward = np.full((2, len(self.kinds)), np.nan)
        if self._coding.by_reward:
            choosing = self._own_choosing(values, rng)
            support = self._support(values, None, choosing)
            choices, reward = choosing.choices, choosing.reward
        else:
            support = self.support(values)
            choices = draw(self.probabilities(values, support), rng)
        if (rows := np.flatnonzero(self.is_rating)).size:
            ratings[rows] = draw_ratings(*self._rating(values, support[rows], rows), rng)
        return Responses(choices, ratings, reward)

    def _own_choosing(self, values: Values, rng: np.random.Generator) -> Choosing:
        n, own = len(self.kinds), self._choice_values(values)
        rewards = np.where(self._shown[:, None], np.asarray(self._payoffs), np.nan)
        exponent = np.where(rng.random(n) < own["lapse"], 0.0, own.get("exponent", 1.0))
        return Choosing(
            *(
                np.full(n, -1, np.int32),
                np.full(n, np.nan),
                rewards,
                rng.gumbel(size=rewards.shape),
            ),
            *(exponent, np.zeros(n) + own.get("threshold", 0.0)),
            list(RESPONSES).index(self.learner.response),
        )

    def _choice_values(self, values: Values, rows: np.ndarray | None = None) -> dict[str, Any]:
        filled, rule = with_defaults(self.parameters, values), RESPONSES[self.learner.response]
        return {p.name: self.by_row(filled[p.name], rows) for p in rule}

    def _rating(
        self, values: Values, support: np.ndarray, rows: np.ndarray
    ) -> tuple[Any, Any, Any]:
        """What the rule for ratings takes: activations, scales and values."""
        filled = {LIMIT.name: LIMIT.default, **with_defaults(self.parameters, values)}
        own = {name: self.by_row(filled[name], rows) for name in (*RATING, LAPSE.name, LIMIT.name)}
        return support[:, 0], self.scales.on(rows), own
