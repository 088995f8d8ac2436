"""Every learner through every group of a design: probes, contrasts, weights and attention."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...experiments.design.contrasts import Term
from ...experiments.design.design import Design
from ...model.limits import Divergence
from ...model.streams import random_stream
from ..parallel.progress import track
from .comparisons import comparisons
from .runs import GroupTrials, Run
from .theorists import Theorist
from .verdicts import DRAWS, ORDERS, ORDERS_OF_A_DRAW, judge

PROBE_COLUMNS = ["learner", "group", "phase", "cues", "outcome", "activation"]
CONTRAST_COLUMNS = [
    *("learner", "contrast", "formula", "group", "value", "se", "verdict"),
    *("over_range", "agreeing", "low", "high"),
]

# For each group: runs by asked types by outcomes.
Responses = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Predictions:
    """What learners predict for a design. No person's data is in it.

    Attributes
    ----------
    probes, contrasts, weights, attention
        The tables that `cuelab predict` writes; `probes` is predictions.csv.
    diverged
        Why a learner has no predictions, by its name.
    """

    probes: pd.DataFrame
    contrasts: pd.DataFrame
    weights: pd.DataFrame
    attention: pd.DataFrame
    diverged: Mapping[str, str]


class Predictor:
    """A design with its orders drawn, which all learners then share."""

    def __init__(self, design: Design, seed: int) -> None:
        self.design, self.seed = design.with_probes(), seed
        self.contrasts = design.contrasts or comparisons(self.design)
        self.shuffled = any(
            mixture.shuffled and len(mixture.types) > 1 and not all(k.probe for k in mixture.types)
            for phase in design.phases.values()
            for mixture in phase.values()
        )
        self.trials = {group: self._trials(group) for group in design.groups}

    def _trials(self, group: str) -> GroupTrials:
        asked = {n for n, kind in enumerate(self.design.types(group)) if kind.probe}
        for contrast in self.contrasts:
            for term in contrast.formula.terms():
                if term.group == group or (not term.group and group in contrast.groups):
                    asked.update(self._places(term, group))
        # Each group has the same stream, so that groups with the same trials cannot differ.
        runs = ORDERS if self.shuffled else DRAWS
        orders = self.design.orders(group, runs // 2, random_stream(self.seed, 0))
        # Each order is followed by its mirror image, which cancels much of the effect of order.
        pairs = np.stack([orders, orders[:, self._mirror(group)]], axis=1)
        return GroupTrials(self.design, group, pairs.reshape(runs, -1), asked)

    def _mirror(self, group: str) -> np.ndarray:
        """The places of the trials, with each shuffled block back to front."""
        places, first = [], 0
        for mixture in self.design.phases_of(group).values():
            blocks = first + np.arange(mixture.trials).reshape(mixture.blocks, -1)
            places.append((blocks[:, ::-1] if mixture.shuffled else blocks).ravel())
            first += mixture.trials
        return np.concatenate(places)

    def _phased(self, group: str) -> list[tuple[str, Any]]:
        phases = self.design.phases_of(group)
        return [(name, kind) for name, mixture in phases.items() for kind in mixture.types]

    def _places(self, term: Term, group: str) -> list[int]:
        """The types that a term means: its probes, or if there are none its learning trials."""
        found = {
            n: kind.probe
            for n, (phase, kind) in enumerate(self._phased(group))
            if phase == term.phase and set(kind.cues) == set(term.cues)
        }
        return [n for n in found if found[n]] or list(found)

    def predict(self, theorists: Sequence[Theorist]) -> Predictions:
        """Everything that these learners predict."""
        probes, contrasts, weights, attention, diverged = [], [], [], [], {}
        for theorist in track(theorists, "Predicting (each learner is compiled on its first use)"):
            runs, responses = self._runs(theorist), None
            try:
                courses = [run.weights(theorist.values) for run in runs.values()]
                responses = {group: run.responses(theorist.values) for group, run in runs.items()}
                attention += [run.attention(theorist.values) for run in runs.values()]
                weights += courses
            except Divergence as error:
                diverged[theorist.name], responses = str(error), None
            probes += self._probe_rows(theorist, responses)
            contrasts += self._contrast_rows(theorist, runs, responses)
        return Predictions(
            pd.DataFrame(probes, columns=PROBE_COLUMNS),
            pd.DataFrame(contrasts, columns=CONTRAST_COLUMNS),
            _joined(weights),
            _joined(attention),
            diverged,
        )

    def verdicts(self, theorist: Theorist) -> pd.DataFrame:
        """One learner's contrasts alone."""
        runs, responses = self._runs(theorist), None
        with suppress(Divergence):
            responses = {group: run.responses(theorist.values) for group, run in runs.items()}
        rows = self._contrast_rows(theorist, runs, responses)
        return pd.DataFrame(list(rows), columns=CONTRAST_COLUMNS)

    def _runs(self, theorist: Theorist) -> dict[str, Run]:
        return {group: Run(trials, theorist.learner) for group, trials in self.trials.items()}

    def _probe_rows(self, theorist: Theorist, responses: Responses | None) -> Iterator[tuple]:
        outcomes = self.design.outcomes
        for group, trials in self.trials.items():
            phased = self._phased(group)
            for place, (phase, kind) in enumerate(phased[n] for n in trials.asked):
                for outcome in (kind.outcomes or outcomes) if kind.probe else ():
                    column = outcomes.index(outcome)
                    mean = responses[group][:, place, column].mean() if responses else np.nan
                    yield theorist.name, group, phase, "+".join(kind.cues), outcome, mean

    def _contrast_rows(
        self, theorist: Theorist, runs: Mapping[str, Run], responses: Responses | None
    ) -> Iterator[dict[str, Any]]:
        over_range, orders = None, ORDERS_OF_A_DRAW if self.shuffled else 1
        if responses and (draws := theorist.draws(DRAWS, random_stream(self.seed, 1))):
            over_range = {
                g: r.responses_over(theorist.values, draws, orders) for g, r in runs.items()
            }
        for name, text, formula, groups in self.contrasts:
            for group in groups:
                named = dict.fromkeys(term.group or group for term in formula.terms())
                row = {"learner": theorist.name, "contrast": name, "formula": text}
                row["group"] = group or " vs ".join(named)
                if not responses:
                    yield row | {"verdict": "diverges"}
                    continue
                by_draw = None
                if over_range:
                    by_draw = formula.value(partial(self._response, over_range, group))
                    by_draw = by_draw.reshape(DRAWS, orders)
                yield row | judge(formula.value(partial(self._response, responses, group)), by_draw)

    def _response(self, responses: Responses, group: str, term: Term) -> np.ndarray:
        trials = self.trials[term.group or group]
        places = self._places(term, trials.group)
        found = responses[trials.group][:, :, self.design.outcomes.index(term.outcome)]
        counts = np.array([trials.types[n].count for n in places])
        return found[:, np.searchsorted(trials.asked, places)] @ (counts / counts.sum())


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    filled = [table for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
