"""A learner as a plan states it: which parameters are fitted, and on which trials."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import model_validator

from ...model.errors import InputError
from ...model.learner import Learner
from ...model.learners import LEARNERS
from ...model.own_learner import is_script, name_or_script
from ...model.salience import SALIENCE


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

    def is_stepwise(self, name: str) -> bool:
        """Whether the likelihood is a step function of one of the theory's parameters."""
        parameter = self.parameter(name)
        learning = parameter in self.theory.parameters
        return parameter.stepwise or (learning and self.response == "threshold")

    def _identifiable(self) -> list[str]:
        # A parameter that everyone shares is fitted by its gradient alone.
        return [
            name
            for name, p in self.parameters.items()
            if p.bounds and (p.personal or not self.is_stepwise(name))
        ]

    def free_names(self) -> list[str]:
        """The parameters that a fit estimates, saliences last."""
        usual = {name for name, p in self.parameters.items() if p.free} - set(self.values)
        free = usual if self.free is None else self.free
        saliences = [SALIENCE + name for name in dict.fromkeys(self.salience)]
        return [name for name in self._identifiable() if name in free] + saliences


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


def as_spec(spec: LearnerSpec | str) -> LearnerSpec:
    """A learner's name stands for its default specification."""
    return (
        spec
        if isinstance(spec, LearnerSpec)
        else LearnerSpec.checked({"learner": name_or_script(spec)}, "spec")
    )
