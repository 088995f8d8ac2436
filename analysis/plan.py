"""A plan: what to exclude, which learners to fit, and which models to test. It runs no code."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pandas as pd
from pydantic import (
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ..experiments.design.plan_files import built_in_plans
from ..model.errors import InputError
from ..model.settings import Settings, read_toml
from ..tables.query import query_columns
from .fitting.spec import LearnerSpec
from .plan_migration import to_format_2

RIVALS = ("rescorla-wagner", "positive-only", "no-cue-competition", "counts")

# Names become file names.
Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]


class Score(Settings):
    """A `summary` of each person's values `of` a column, on the `last` of the trials `where`.

    `commonest` is the share that has the person's most frequent value. A query alone stands for
    `where`.
    """

    of: str = "chose_target"
    summary: Literal["mean", "median", "sd", "commonest"] = "mean"
    where: str | None = None
    last: PositiveInt | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_query(cls, given: Any) -> Any:
        return {"where": given} if isinstance(given, str) else given


class TrialRule(Settings):
    """Leaves out the trials `where` a query holds, which can be given alone.

    With `sds`, only those of them whose value `of` a column is so far from the person's mean.
    """

    where: str | None = None
    of: str = "rt"
    sds: PositiveFloat | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_query(cls, given: Any) -> Any:
        return {"where": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _says_what(self) -> Self:
        if not self.sds and (not self.where or self.of != "rt"):
            raise ValueError('give a query such as "rt < 0.2", or { of = "rt", sds = 3 }')
        return self


class Exclusions(Settings):
    """Who is left out, and then which `trials`, each under its reason.

    `unless` maps a reason to a query that must hold of each person.
    """

    pilots: bool = True
    incomplete: bool = True
    too_many_trials: bool = True
    unless: dict[str, str] = {}
    participants: dict[str, str] = {}
    trials: dict[str, TrialRule] = {}


class Effect(Settings):
    """The differences between the levels of `factor`, at each combination of `by`.

    They are averaged over the model's other factors. `meaning` names the effect in the findings.
    `smallest` is the smallest effect of interest. `prior_sd` and `direction` state the prior for
    a Bayes factor. An effect with none of these stands only in the tables.
    """

    factor: str
    by: list[str] = []
    meaning: str = ""
    smallest: PositiveFloat | None = None
    prior_sd: PositiveFloat | None = None
    direction: Literal["either", "positive", "negative"] = "either"

    @model_validator(mode="after")
    def _direction_of_a_prior(self) -> Self:
        if self.direction != "either" and not self.prior_sd:
            raise ValueError("direction belongs to a prior, so give prior_sd too")
        return self

    @property
    def is_weighed(self) -> bool:
        """Whether the plan asks for evidence of its absence."""
        return bool(self.smallest or self.prior_sd)

    @property
    def averaged(self) -> Self:
        return self.model_copy(update={"by": []})


class Assumed(Settings):
    """Fixed effects, and the SDs of each group's random effects, to take as true for power."""

    terms: dict[str, float]
    sd: dict[str, list[float]]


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
    family: Literal["binomial", "gaussian", "ordinal"] = "binomial"
    simpler: list[str] = []
    where: str | None = None
    effects: list[Effect] = []
    key: list[str] = []
    also_test: list[str] = []
    compare: bool = False
    published: Published | None = None
    assumed: Assumed | None = None

    @property
    def formulas(self) -> list[str]:
        return [self.formula, *self.simpler]

    @property
    def is_shown_in_full(self) -> bool:
        """Whether it gets findings and figures unasked. A side analysis of choices does not."""
        return self.compare or self.family != "binomial"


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
    scores: dict[Name, Score] = {}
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
            *(part.where for part in (*self.scores.values(), *self.exclude.trials.values())),
            *(part.scored for part in (self, *self.learners)),
            *(part.where for part in (*self.analyses, *self.rates)),
            *(rates.event for rates in self.rates),
        ]
        return list(dict.fromkeys(filter(None, queries)))

    def with_flags(self, formula: str | None, where: str | None, family: str | None = None) -> Self:
        """`formula` takes the place of all analyses. `where` alone narrows each of them."""
        if where:
            query_columns(where)  # It must be a query by itself, not only inside brackets.
        if family and not formula:
            raise InputError("--family needs --formula. In a plan, each analysis names its family.")
        if formula:
            main = {"name": "main", "formula": formula, "family": family or "binomial"}
            main |= {"where": where or self.analyses[0].where, "compare": True}
            analyses = [Analysis.checked(main, "The model")]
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
        return load_plan(made_by) if made_by in built_in_plans() else _default_plan(trials)
    if not isinstance(plan, Plan):
        plan = Plan.checked(read_toml(plan_file(plan)), plan)
    stated = plan.model_dump(exclude_unset=True)
    changes = to_format_2(stated, trials, made_by)
    return Plan.checked(stated | changes, "The plan") if changes else plan


def _default_plan(trials: pd.DataFrame | None) -> Plan:
    """A table without choices gets the mean of its ratings, or else of its response times."""
    if trials is not None and "choice" in trials and (trials["choice"] == "").all():
        for name in ("rating", "rt"):
            if name in trials and trials[name].notna().any():
                formula = f"{name} ~ 1 + (1|participant)"
                return Plan(format_version=2).with_flags(formula, None, "gaussian")
    return Plan(format_version=2)


def plan_file(plan: str | Path) -> Path:
    """The file that a built-in plan's name, or a path, stands for."""
    path = built_in_plans().get(str(plan), Path(plan))
    if not path.is_file():
        raise InputError(
            f"There is no plan {plan}. Give a TOML file, or one of {', '.join(built_in_plans())}."
        )
    return path
