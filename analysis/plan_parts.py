"""The parts of a plan: scores, exclusions, analyses with their effects, and rates."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from ..model.settings import Settings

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
    of: str = ""
    sds: PositiveFloat | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_query(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("sds"):
            return {"of": "rt"} | given
        return {"where": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _says_what(self) -> Self:
        if not self.sds and (not self.where or self.of):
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
