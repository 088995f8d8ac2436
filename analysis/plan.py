"""A plan: what to exclude, which learners to fit, and which models to test. It runs no code."""

from pathlib import Path
from typing import Annotated, Literal, Self

import pandas as pd
from pydantic import Field, ValidationInfo, field_validator, model_validator

from ..experiments.design.plan_files import built_in_plans
from ..model.errors import InputError
from ..model.settings import Settings, read_toml
from ..tables.query import query_columns
from .fitting.spec import LearnerSpec
from .plan_migration import to_format_2

RIVALS = ("rescorla-wagner", "positive-only", "no-cue-competition", "counts")

# Names become file names.
Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]


class Exclusions(Settings):
    """Who is left out. `unless` maps a reason to a query that must hold of each person."""

    pilots: bool = True
    incomplete: bool = True
    too_many_trials: bool = True
    unless: dict[str, str] = {}
    participants: dict[str, str] = {}


class Effect(Settings):
    """The differences between the levels of `factor`, at each combination of `by`.

    They are averaged over the model's other factors. `meaning` names the effect in the findings;
    an effect without it stands only in the tables.
    """

    factor: str
    by: list[str] = []
    meaning: str = ""


class Published(Settings):
    """A paper's fixed effects, each as [estimate, standard error].

    `sd` holds the SDs of each group's random effects. Only power analyses use them.
    """

    source: str
    terms: dict[str, tuple[float, float]]
    sd: dict[str, list[float]] = {}


class Analysis(Settings):
    """One mixed model. Should it fail, each of `simpler` is tried in turn."""

    name: Name
    title: str = ""
    note: str = ""
    formula: str
    simpler: list[str] = []
    where: str | None = None
    effects: list[Effect] = []
    key: list[str] = []
    also_test: list[str] = []
    compare: bool = False
    published: Published | None = None

    @property
    def formulas(self) -> list[str]:
        return [self.formula, *self.simpler]


class Rates(Settings):
    """How often `event` is true of a choice, along `x`, in a panel for each value of `panels`."""

    name: Name
    title: str = ""
    event: str = "chose_target == 1"
    label: str = "proportion choosing the target"
    where: str | None = None
    x: str
    panels: list[str] = []


class Plan(Settings):
    """Everything that `replay`, `fit`, `report` and `power` need to know of a study."""

    format_version: Literal[1, 2] = 2
    title: str = "People and learning models compared"
    exclude: Exclusions = Exclusions()
    groups: list[str] = []
    references: dict[str, str] = {}
    coding: dict[str, Literal["treatment", "sum"]] = {}
    scores: dict[Name, str] = {}
    scored: str | None = None
    learners: list[LearnerSpec] = Field(
        default=[LearnerSpec(learner=n) for n in RIVALS], min_length=1, validate_default=True
    )
    analyses: list[Analysis] = Field(
        default=[Analysis(name="main", formula="chose_target ~ 1 + (1|participant)", compare=True)],
        min_length=1,
    )
    rates: list[Rates] = []
    weights: list[tuple[str, str]] = []
    curves: bool = True
    trial_by_trial: list[str] = Field(
        default=[
            "chose_target ~ log_odds + (1+log_odds|participant)",
            "chose_target ~ log_odds + (1|participant)",
        ],
        min_length=1,
    )
    cohorts: int = Field(default=200, ge=20, le=10_000)
    joint_draws: int = Field(default=5, ge=1, le=200)

    @field_validator("learners")
    @classmethod
    def _scored_by_default(
        cls, specs: list[LearnerSpec], plan: ValidationInfo
    ) -> list[LearnerSpec]:
        default = plan.data.get("scored")
        return [spec.model_copy(update={"scored": spec.scored or default}) for spec in specs]

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for kind, names in {
            "learners": [spec.label for spec in self.learners],
            "analyses": [analysis.name for analysis in self.analyses],
            "rates": [rates.name for rates in self.rates],
        }.items():
            if repeated := sorted({name for name in names if names.count(name) > 1}):
                raise ValueError(f"two {kind} are called {repeated[0]}")
        return self

    @property
    def queries(self) -> list[str]:
        """Each query on trials."""
        queries = [
            *self.scores.values(),
            *(part.scored for part in (self, *self.learners)),
            *(part.where for part in (*self.analyses, *self.rates)),
            *(rates.event for rates in self.rates),
        ]
        return list(dict.fromkeys(filter(None, queries)))

    def with_flags(self, formula: str | None, where: str | None) -> Self:
        """`formula` takes the place of all analyses. `where` alone narrows each of them."""
        if where:
            query_columns(where)  # It must be a query by itself, not only inside brackets.
        if formula:
            where = where or self.analyses[0].where
            analyses = [Analysis(name="main", formula=formula, where=where, compare=True)]
        else:
            analyses = [a.model_copy(update={"where": both(a.where, where)}) for a in self.analyses]
        return self.model_copy(update={"analyses": analyses})


def both(first: str | None, second: str | None) -> str | None:
    """The query that holds where both do."""
    return f"({first}) and ({second})" if first and second else first or second


def load_plan(plan: str | Path | Plan | None = None, trials: pd.DataFrame | None = None) -> Plan:
    """A plan from a TOML file or by a built-in paradigm's name.

    Without either, the built-in plan of the paradigm that made `trials`, or else the defaults.
    A plan of format 1 keeps its meaning.
    """
    made_by = str(trials["paradigm"].iloc[0]) if trials is not None and "paradigm" in trials else ""
    if plan is None:
        return load_plan(made_by) if made_by in built_in_plans() else Plan(format_version=2)
    if not isinstance(plan, Plan):
        plan = Plan.checked(read_toml(plan_file(plan)), plan)
    stated = plan.model_dump(exclude_unset=True)
    changes = to_format_2(stated, trials, made_by)
    return Plan.checked(stated | changes, "The plan") if changes else plan


def plan_file(plan: str | Path) -> Path:
    """The file that a built-in plan's name, or a path, stands for."""
    path = built_in_plans().get(str(plan), Path(plan))
    if not path.is_file():
        raise InputError(
            f"There is no plan {plan}. Give a TOML file, or one of {', '.join(built_in_plans())}."
        )
    return path
