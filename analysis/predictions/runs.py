"""One group's trials in many orders, and one learner taken through them."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...experiments.design.design import Design
from ...model.errors import InputError
from ...model.learner import Learner
from ...model.limits import Divergence
from ...model.notation import TrialType
from ...model.parameters import Values
from ...model.sessions import SIZE, Sessions

# Weights are followed in as many orders, and kept for as many trials, as these numbers allow.
MOST_FOLLOWED = 5_000_000
MOST_KEPT = 50_000


class GroupTrials:
    """`orders` has a row of places in `types` for each run. Responses to the `asked` are read."""

    def __init__(
        self, design: Design, group: str, orders: np.ndarray, asked: Collection[int]
    ) -> None:
        self.design, self.group, self.orders, self.asked = design, group, orders, sorted(asked)
        self.types = design.types(group)
        # A last row, which teaches nothing, shows what the last trial has left.
        kinds = [*self.types, TrialType(1, self.types[0].cues, probe=True)]
        self._rows = np.pad(orders, [(0, 0), (0, 1)], constant_values=len(self.types))
        offer = "|".join(design.outcomes)
        columns = {
            "cues": ["+".join(kind.cues) for kind in kinds],
            "outcomes": ["+".join(kind.outcomes) for kind in kinds],
            "options": [offer if n in asked else "" for n in range(len(kinds))],
            "learn": [not kind.probe for kind in kinds],
        }
        self._columns = {name: self._by_row(cells).tolist() for name, cells in columns.items()}
        self._sizes = self._by_row([kind.size for kind in kinds], float)
        self._rewards = self._by_row([kind.size * bool(kind.outcomes) for kind in kinds], float)
        by_type = np.argsort(self._rows, axis=1, kind="stable")
        by_type = by_type[:, np.isin(np.sort(self._rows[0]), self.asked)]
        self.starts = np.arange(len(orders)) * self._rows.shape[1]
        self.asked_rows = (by_type + self.starts[:, None]).ravel()

    def _by_row(self, cells: list[Any], kind: type = object) -> np.ndarray:
        return np.array(cells, kind)[self._rows.ravel()]

    def first(self, runs: int) -> "GroupTrials":
        return GroupTrials(self.design, self.group, self.orders[:runs], self.asked)

    def sessions(self, learner: Learner) -> Sessions:
        columns = {**self._columns, SIZE: self._sizes}
        if learner.theory.learns_from == "rewards":
            if len(self.design.outcomes) > 1:
                raise InputError(f"{learner.name} learns one reward, so it needs one outcome.")
            # It has one option, which it always takes, and the outcome is what that pays.
            only = list(self.design.outcomes) * len(self._rewards)
            columns |= {"options": only, "choice": only, "reward": self._rewards}
        return Sessions.of(columns, self.starts, learner)


class Run:
    """A learner on a group's trials. Each method raises `Divergence` if learning runs away."""

    def __init__(self, trials: GroupTrials, learner: Learner) -> None:
        self.trials, self.learner, self.sessions = trials, learner, trials.sessions(learner)

    def responses(self, values: Values) -> np.ndarray:
        """Runs by asked types by outcomes: the mean activation on the trials of that type."""
        trials = self.trials
        counts = np.array([trials.types[n].count for n in trials.asked])
        support = self.sessions.support(values, trials.asked_rows)
        support = support.reshape(len(trials.orders), counts.sum(), -1)
        return np.add.reduceat(support, counts.cumsum() - counts, axis=1) / counts[:, None]

    def responses_over(
        self, values: Mapping[str, float], draws: Mapping[str, np.ndarray], orders: int
    ) -> np.ndarray:
        """The `responses` of each draw in turn, in that many orders. NaN where a draw diverges."""
        runs, each = len(self.trials.orders), {n: x.repeat(orders) for n, x in draws.items()}
        total = len(next(iter(each.values())))

        def part(run: Run, start: int, number: int) -> np.ndarray:
            return run.responses({**values, **{n: x[start:][:number] for n, x in each.items()}})

        try:
            return np.concatenate([part(self, start, runs) for start in range(0, total, runs)])
        except Divergence:
            alone = Run(self.trials.first(orders), self.learner)
        found = np.full((total, len(self.trials.asked), len(self.trials.design.outcomes)), np.nan)
        for start in range(0, total, orders):
            try:
                found[start : start + orders] = part(alone, start, orders)
            except Divergence:
                continue
        return found

    def weights(self, values: Values) -> pd.DataFrame:
        """How much each cue alone activates each outcome, after each trial."""
        outcomes = self.trials.design.outcomes
        pairs = [(cue, outcome) for cue in self.sessions.learned_cues for outcome in outcomes]
        return self._course(Sessions.weights, values, pairs, ["cue", "outcome", "weight"])

    def attention(self, values: Values) -> pd.DataFrame:
        """The attention to each cue after each trial, among its largest and latest compound."""
        taught = [kind.cues for kind in self.trials.types if not kind.probe]
        among = {cue: "+".join(cues) for cues in sorted(taught, key=len) for cue in cues}
        pairs = [(among[cue], cue) for cue in sorted(among) if self.learner.theory.attention]
        return self._course(Sessions.attention, values, pairs, ["among", "cue", "attention"])

    def _course(
        self, read: Any, values: Values, pairs: list[tuple[str, str]], names: list[str]
    ) -> pd.DataFrame:
        if not pairs:
            return pd.DataFrame()
        trials, (runs, length) = self.trials, self.trials.orders.shape
        numbers, sessions = (length + 1) * len(pairs), self.sessions
        if runs * numbers > MOST_FOLLOWED:
            sessions = trials.first(max(1, MOST_FOLLOWED // numbers)).sessions(self.learner)
        mean = read(sessions, values, pairs).reshape(-1, length + 1, len(pairs)).mean(axis=0)
        kept = np.append(np.arange(0, length, -(-numbers // MOST_KEPT)), length)
        phases = trials.design.phases_of(trials.group)
        phase = np.repeat(list(phases), [mixture.trials for mixture in phases.values()])
        first, second = np.tile(pairs, (len(kept), 1)).T
        columns = {
            "learner": self.learner.name,
            "group": trials.group,
            "phase": phase[np.maximum(kept - 1, 0)].repeat(len(pairs)),
            "trial": kept.repeat(len(pairs)),
        }
        return pd.DataFrame(
            columns | dict(zip(names, [first, second, mean[kept].ravel().round(14)], strict=True))
        )
