"""A learner as a plan states it: which parameters are fitted, and on which trials."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import model_validator

from ...model.errors import InputError
from ...model.learner import Learner
from ...model.learners import LEARNERS
from ...model.own_learner import is_script, name_or_script
from ...model.ratings import RATING
from ...model.salience import SALIENCE

ALL = "all"


class LearnerSpec(Learner):
    """A `Learner`, and how to fit it.

    Attributes
    ----------
    label
        Its name in tables and figures. By default, `learner`.
    free
        The parameters to fit. By default, all that choices can identify, less those in `values`.
    values
        The values of parameters that are not fitted. Replay uses them too.
    salience
        Dimensions or cues whose salience is fitted. All other cues keep a salience of 1.
    scored
        A query for the trials that score the fit. By default, every trial with a choice.
    """

    label: str = ""
    free: list[str] | None = None
    values: dict[str, float] = {}
    salience: list[str] = []
    scored: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _labelled(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and not given.get("label"):
            return {**given, "label": Path(str(given.get("learner", LEARNERS[0]))).name}
        return given

    @model_validator(mode="after")
    def _identified(self) -> Self:
        try:
            self.checked_values(self.values)
        except InputError as error:
            raise ValueError(str(error).rstrip(".")) from None
        for name in self.free or []:
            if name not in self._identifiable():
                raise ValueError(
                    f"{name} cannot be fitted for {self.learner}: choose among "
                    f"{', '.join(self._identifiable())}, and list dimensions under salience"
                )
        if self.response == "threshold" and self.salience:
            raise ValueError("salience cannot be fitted under the threshold rule")
        return self

    def has(self, name: str) -> bool:
        """Whether `parameter` knows this name."""
        return name in self.parameters | RATING or name.startswith(SALIENCE)

    def is_stepwise(self, name: str) -> bool:
        """Whether the likelihood is a step function of one of the theory's parameters."""
        parameter = self.parameter(name)
        learning = parameter in self.theory.parameters
        return parameter.stepwise or (learning and self.response == "threshold")

    def _identifiable(self) -> list[str]:
        # A parameter that everyone shares is fitted by its gradient alone.
        return [
            name
            for name, p in (self.parameters | RATING).items()
            if p.bounds and (p.personal or not self.is_stepwise(name))
        ]

    def free_names(self, ratings: bool = False) -> list[str]:
        """The parameters that a fit estimates, with or without `ratings`. Saliences are last."""
        usual = {name for name in self._identifiable() if self.parameter(name).free} - set(
            self.values
        )
        free = usual if self.free is None else self.free
        saliences = [SALIENCE + name for name in dict.fromkeys(self.salience)]
        names = (name for name in self._identifiable() if ratings or name not in RATING)
        return [name for name in names if name in free] + saliences


def choose_specs(
    planned: Sequence[LearnerSpec],
    names: Sequence[str] | None = None,
    *,
    default_scored: str | None = None,
    **changes: Any,
) -> list[LearnerSpec]:
    """The `planned` learners, or those in `names`, with any `changes` that are not None.

    A name is the label of a planned learner, or else the name of any learner, which is then
    scored by `default_scored`.
    """
    labelled = {spec.label: spec.model_dump() for spec in planned}
    if unknown := [
        name for name in names or [] if name not in (*labelled, *LEARNERS) and not is_script(name)
    ]:
        known = ", ".join(dict.fromkeys([*labelled, *LEARNERS]))
        raise InputError(f"There is no learner called {unknown[0]!r}. Choose among {known}.")
    changes = {key: value for key, value in changes.items() if value is not None}
    return [
        LearnerSpec.checked(
            (labelled.get(name) or {"learner": name_or_script(name), "scored": default_scored})
            | changes,
            name,
        )
        for name in dict.fromkeys(names or labelled)
    ]


def with_parameters(
    specs: Sequence[LearnerSpec], values: Mapping[str, float], free: Sequence[str]
) -> list[LearnerSpec]:
    """Each of `specs`, with those of `values` fixed and those of `free` fitted that it has."""
    for name in [*values, *free]:
        if name in values and name in free:
            raise InputError(f"{name} cannot be both fixed and free.")
        if name in free and name.startswith(SALIENCE):
            raise InputError(f"To fit {name}, use --salience {name.removeprefix(SALIENCE)}.")
        if not any(spec.has(name) for spec in specs):
            specs[0].parameter(name)  # Says what it has.
    changed = []
    for spec in specs:
        fixed = spec.values | {name: x for name, x in values.items() if spec.has(name)}
        fitted = [name for name in [*spec.free_names(ratings=True), *free] if spec.has(name)]
        fitted = [name for name in fitted if name not in values and not name.startswith(SALIENCE)]
        changes = {"values": fixed, "free": fitted} if values or free else {}
        changed.append(LearnerSpec.checked(dict(spec) | changes, spec.label))
    return changed


def with_all(planned: Sequence[LearnerSpec], names: Sequence[str] | None) -> list[str]:
    """`names`, where "all" stands for the `planned` learners and every other that is built in."""
    labels = [spec.label for spec in planned]
    every = [ALL] if ALL in labels else [*labels, *LEARNERS]
    return [each for name in names or [] for each in (every if name == ALL else [name])]


def as_specs(specs: Sequence[LearnerSpec | str] | str) -> list[LearnerSpec]:
    """Learners or their names, each once. "all" adds every built-in one that is not among them."""
    given = [specs] if isinstance(specs, str | Path | LearnerSpec) else list(specs)
    found = [as_spec(spec) for spec in given if spec != ALL]
    if ALL in given:
        labels = {spec.label for spec in found}
        found += [as_spec(name) for name in LEARNERS if name not in labels]
    if not found:
        raise InputError("specs must be a list of one or more learners.")
    labelled = {spec.label: spec for spec in found}
    if twice := [spec.label for spec in found if spec != labelled[spec.label]]:
        raise InputError(f"Two learners are called {twice[0]}. Give each a label of its own.")
    return list(labelled.values())


def as_spec(spec: LearnerSpec | str) -> LearnerSpec:
    """A learner's name stands for its default specification."""
    return (
        spec
        if isinstance(spec, LearnerSpec)
        else LearnerSpec.checked({"learner": name_or_script(spec)}, "spec")
    )
