"""What a power analysis takes to be true, and the simulated studies that follow from it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...experiments.design.paradigm import Paradigm
from ...experiments.design.schedule import ParadigmSettings
from ...experiments.design.simulation import cohort, draw_people, sessions_for
from ...model.errors import InputError
from ...model.parameters import Values, with_defaults
from ...tables.query import matches
from ...tables.trials import score_choices
from ..comparison.measures import ChoiceMeasure, Measure, Measures, is_drawn
from ..comparison.models import model_columns
from ..fitting.diverging import draw_stable
from ..fitting.fit import LearnerFit
from ..fitting.spec import LearnerSpec
from ..mixed.fitting import assume_model
from ..mixed.formula import Formula, parse_formula
from ..mixed.results import MixedFit, MixedModel
from ..people import unasked
from ..plan import Plan
from ..plan_parts import TrialRule
from ..responses import CHOICE_SCORES
from ..scores import caught_by, columns_of

SAMPLED_PEOPLE = 32
RESPONSES = ("rt", "rating")


@dataclass(frozen=True)
class Study:
    """A planned study: a balanced cohort of `participants`, analysed by the plan's first model."""

    paradigm: Paradigm
    settings: ParadigmSettings
    participants: int
    plan: Plan
    settings_name: str = "default"

    def trials(self, rng: np.random.Generator) -> tuple[pd.DataFrame, Measure]:
        """New schedules for everyone, and the rows of them that the model can use."""
        seeds = rng.integers(2**31, size=self.participants).tolist()
        table = score_choices(cohort(self.paradigm, self.settings, seeds))
        analysis = self.plan.analyses[0]
        asked = np.ones(len(table), bool)
        for rule in self.rules_on_design(table).values():
            asked &= ~caught_by(rule, table)
        formula = parse_formula(analysis.formula)
        if is_drawn(formula, analysis.family, table):
            measure = Measures(table, asked).response(formula.response_columns[0], analysis.where)
        else:
            measure = _other_response(table, asked, analysis.formula, analysis.where)
        if not len(measure.rows):
            where = f" has {analysis.where} and" if analysis.where else ""
            raise InputError(f"No trial of {self.paradigm.name}{where} asks for a response.")
        return table, measure

    def rules_on_design(self, table: pd.DataFrame) -> dict[str, TrialRule]:
        """The plan's rules on trials that need no response, and so apply to simulated studies."""
        return {
            reason: rule
            for reason, rule in self.plan.exclude.trials.items()
            if not rule.sds and not unscheduled(table, columns_of(rule))
        }


def unscheduled(table: pd.DataFrame, names: Collection[str]) -> list[str]:
    """Those of `names` that schedules have no values of, such as rt."""
    empty = [
        name for name in RESPONSES if name in names and name not in table.dropna(axis=1, how="all")
    ]
    return [*empty, *unasked(table, set(names) - {*empty, *CHOICE_SCORES})]


def _other_response(
    table: pd.DataFrame, asked: np.ndarray, formula: str, where: str | None
) -> Measure:
    """The trials that can have a rating, time or the like, and that some choice would bring in."""
    offered = (table["options"] != "").to_numpy()
    scaled = table["scale_min"].notna().to_numpy() if "scale_min" in table else offered & False
    rated = "rating" in parse_formula(formula).response_columns and scaled.any()
    selected = np.zeros(len(table), bool)
    for chosen in Measures(table, asked).if_chosen:
        selected |= matches(chosen, where) if where else True
    rows = np.flatnonzero(asked & selected & (scaled if rated else offered | scaled))
    return ChoiceMeasure(rows, np.empty((len(rows), 0)))


def sample_schedules(paradigm: Paradigm, settings: ParadigmSettings) -> pd.DataFrame:
    """What a script makes today, whatever files it reads: the trials of some fixed seeds."""
    return cohort(paradigm, settings, range(max(SAMPLED_PEOPLE, len(paradigm.groups))))


@dataclass(frozen=True)
class Source:
    """The analysed rows of a study, and a way to draw new people's responses to them.

    `start` is a model whose design every run reuses, if there is one yet.
    """

    data: pd.DataFrame
    respond: Callable[[np.random.Generator], np.ndarray]
    start: MixedModel | None = None


@dataclass(frozen=True)
class ModelTruth:
    """Responses come from the plan's own mixed model, with these parameters."""

    formula: Formula
    coefficients: Mapping[str, float]
    sds: Mapping[str, list[float]]
    correlations: Mapping[str, np.ndarray]

    @classmethod
    def fitted(cls, fit: MixedFit) -> "ModelTruth":
        sds, correlations = {}, {}
        for group, rows in fit.variances().groupby("group", sort=False):
            terms = rows["term"][rows["other"] == ""].tolist()
            sds[group], matrix = rows["sd"].dropna().tolist(), np.eye(len(terms))
            for _, row in rows.dropna(subset="correlation").iterrows():
                one, other = terms.index(row["term"]), terms.index(row["other"])
                matrix[one, other] = matrix[other, one] = row["correlation"] * (1 - 1e-9)
            correlations[group] = matrix
        return cls(fit.design.formula, dict(fit.params), sds, correlations)

    def source(self, study: Study, rng: np.random.Generator) -> Source:
        table, measure = study.trials(rng)
        plan = study.plan
        data = model_columns(table, plan.analyses[0].formulas, plan).iloc[measure.rows]
        model = assume_model(
            self.formula,
            data,
            self.coefficients,
            self.sds,
            self.correlations,
            family=plan.analyses[0].family,
            references=plan.references,
            coding=plan.coding,
        )
        # A study centres and scales by its own data, not by the pilot's.
        same = self.formula.text == plan.analyses[0].formula.strip() and not self.formula.learned
        return Source(data, model.simulate, model if same else None)


@dataclass(frozen=True)
class LearnerTruth:
    """Responses come from learners who differ: around `values`, or like a `fitted` pilot."""

    spec: LearnerSpec
    values: Values
    spread: float
    fitted: LearnerFit | None = None

    def medians(self, schedules: pd.DataFrame) -> dict[str, float]:
        """The median person's parameters: those given, and the defaults of the usual others."""
        sessions = sessions_for(schedules, self.spec)
        names = dict.fromkeys([*self.spec.free_names(ratings=True), *self.values])
        values = with_defaults(sessions.parameters, self.values)
        return {n: float(values[n]) for n in names if n in values and sessions.has(n)}

    def source(self, study: Study, rng: np.random.Generator) -> Source:
        table, measure = study.trials(rng)
        sessions = sessions_for(table, self.spec)

        def people(rng: np.random.Generator) -> Values:
            if self.fitted:
                return self.fitted.draw_people(rng, study.participants)
            return draw_people(sessions, self.values, self.spread, rng)

        def respond(rng: np.random.Generator) -> np.ndarray:
            return measure.of(draw_stable(sessions, lambda: people(rng), rng)[1])

        return Source(table.iloc[measure.rows], respond)
