"""A plan: what to exclude, which learners to fit, and which models to test. It runs no code."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Self

import pandas as pd
from pydantic import Field, PositiveInt, ValidationInfo, field_validator, model_validator

from ..experiments.design.plan_files import built_in_plans
from ..model.errors import InputError
from ..model.own_learner import Script
from ..model.settings import Settings, read_toml
from ..tables.query import query_columns
from .fitting.spec import ALL, LearnerSpec, choose_specs, with_all
from .plan_defaults import CHOICES, default_analyses
from .plan_migration import to_format_2
from .plan_parts import Analysis, Exclusions, Name, Rates, Score

# The learners of a plan that names none.
RIVALS = ("rescorla-wagner", "positive-only", "no-cue-competition", "counts")
# Of all learners, so many get cohorts besides the plan's first.
LEADERS = 3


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
    leaders: PositiveInt | None = None
    analyses: list[Analysis] = Field(default=[CHOICES], min_length=1)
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

    def with_learners(self, names: Sequence[str | Path]) -> Self:
        """With those named, if any: by a label in the plan, a name, a script's path, or "all"."""
        if not names:
            return self
        chosen = with_all(self.learners, [str(name) for name in names])
        specs = choose_specs(self.learners, chosen, default_scored=self.scored)
        labels = [spec.label for spec in specs]
        if twice := [label for label in labels if labels.count(label) > 1]:
            raise InputError(f"Two learners are called {twice[0]}. Rename one of the scripts.")
        leaders = self.leaders or (LEADERS if ALL in names else None)
        return self.model_copy(update={"learners": specs, "leaders": leaders})

    @property
    def scripts(self) -> list[Script]:
        """A lab's own learners, which only a command or a caller can add."""
        return [spec.learner for spec in self.learners if isinstance(spec.learner, Script)]

    def without_scripts(self) -> Self:
        """The plan as a file can hold it."""
        rest = [spec for spec in self.learners if not isinstance(spec.learner, Script)]
        return self.model_copy(update={"learners": rest or Plan(scored=self.scored).learners})


def both(first: str | None, second: str | None) -> str | None:
    """The query that holds where both do."""
    return f"({first}) and ({second})" if first and second else first or second


def load_plan(plan: str | Path | Plan | None = None, trials: pd.DataFrame | None = None) -> Plan:
    """A plan from a TOML file, a report's plan.json, or by a built-in paradigm's name.

    Without either, the built-in plan of the paradigm that made `trials`, or else the defaults.
    A plan of format 1 keeps its meaning.
    """
    made_by = _paradigm(trials)
    if plan is None:
        if made_by in built_in_plans():
            return load_plan(made_by)
        return Plan(format_version=2, analyses=default_analyses(trials))
    if not isinstance(plan, Plan):
        plan = Plan.checked(_read(plan_file(plan)), plan)
    stated = plan.model_dump(exclude_unset=True)
    changes = to_format_2(stated, trials, made_by)
    return Plan.checked(stated | changes, "The plan") if changes else plan


def plan_to_report(
    plan: str | Path | Plan | None, trials: pd.DataFrame, learners: Sequence[str | Path] = ()
) -> Plan:
    """`load_plan`, with any `learners` for its own. A study without any plan meets them all."""
    planned = plan is not None or _paradigm(trials) in built_in_plans()
    return load_plan(plan, trials).with_learners(learners or ([] if planned else [ALL]))


def _paradigm(trials: pd.DataFrame | None) -> str:
    return str(trials["paradigm"].iloc[0]) if trials is not None and "paradigm" in trials else ""


def _read(path: Path) -> dict[str, Any]:
    if path.suffix.lower() != ".json":
        return read_toml(path)
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as JSON: {error}.") from None


def plan_file(plan: str | Path) -> Path:
    """The file that a built-in plan's name, or a path, stands for."""
    path = built_in_plans().get(str(plan), Path(plan))
    if not path.is_file():
        raise InputError(
            f"There is no plan {plan}. Give a TOML file, or one of {', '.join(built_in_plans())}."
        )
    return path
