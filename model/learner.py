"""A learner: its theory, what it sees, how it responds, and its parameters."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from numpy.typing import ArrayLike
from pydantic import field_validator, model_validator

from . import representations
from .choice import RESPONSES
from .errors import InputError
from .events import BACKGROUND, Event, Events
from .learners import LEARNERS, theory_of
from .own_learner import Script, is_script, name_or_script
from .parameters import Parameter, Values
from .ratings import RATING
from .salience import SALIENCE, salience_parameter
from .settings import Settings
from .theory import Theory


class Learner(Settings):
    """Everything about a learner except the values of its parameters.

    `learner` is one of the `LEARNERS`, or the `Path` of a lab's own script.

    `ignore`, `swap`, `configural` and `background` change the events, in that order: see
    `representations`. A theory may settle the last two for itself, and has a `response` rule of
    its own. `absent` says which outcomes count as absent when they do not occur: "all", or on a
    trial with options only those "offered".
    """

    learner: str = LEARNERS[0]
    response: Literal["luce", "softmax", "threshold"] = "luce"
    background: bool = True
    ignore: list[str] = []
    configural: bool = False
    swap: bool = False
    absent: Literal["all", "offered"] = "all"

    @classmethod
    def named(cls, learner: "str | Path | Learner") -> "Learner":
        """A learner's name, or the path of a script, stands for that learner as it comes."""
        if isinstance(learner, Learner):
            return learner
        return cls.checked({"learner": name_or_script(learner)}, "The learner")

    @model_validator(mode="before")
    @classmethod
    def _own_response(cls, given: Any) -> Any:
        name = given.get("learner") if isinstance(given, Mapping) else None
        if isinstance(name, Path):
            name = name_or_script(name)
        if isinstance(name, Script) or name in LEARNERS:
            return {"response": _theory(name).response, **given, "learner": name}
        return given

    @field_validator("learner", mode="plain")
    @classmethod
    def _known(cls, name: Any) -> str:
        if isinstance(name, Script) or name in LEARNERS:
            return name
        if is_script(name):
            raise ValueError(
                "a plan runs no code, so give a script with --learner, or in Python as a Path. "
                "Here it must be a built-in learner"
            )
        raise ValueError(f"must be one of {', '.join(LEARNERS)}, or a .py script")

    def sees(self, events: Events) -> Iterator[Event]:
        """The events as this learner represents them."""
        theory, seen = self.theory, representations.ignore(events, self.ignore)
        if self.swap:
            seen = representations.swap(seen)
        if self.configural or theory.configural:
            seen = representations.configural(seen)
        if theory.background == "always" or (theory.background == "optional" and self.background):
            seen = representations.background(seen)
        if theory.background == "without cues":
            seen = (event._replace(cues=event.cues or (BACKGROUND,)) for event in seen)
        return seen

    @property
    def name(self) -> str:
        """What messages and records call it."""
        return str(self.learner)

    @property
    def theory(self) -> Theory:
        return _theory(self.learner)

    @property
    def parameters(self) -> dict[str, Parameter]:
        """Those of its theory and then of its choice rule, by name.

        Saliences and the parameters of ratings depend on the trials, and are not listed.
        """
        theory = self.theory
        own = theory.response_parameters if self.response == theory.response else ()
        return {p.name: p for p in (*theory.parameters, *RESPONSES[self.response], *own)}

    def parameter(self, name: str) -> Parameter:
        """One of its `parameters`, a parameter of ratings, or a salience."""
        if name in (known := RATING | self.parameters):
            return known[name]
        if name.startswith(SALIENCE):
            return salience_parameter(name)
        raise InputError(
            f"The learner {self.learner} has no parameter called {name}. It has "
            f"{', '.join(self.parameters)} and {SALIENCE}<dimension>."
        )

    def checked_values(self, values: Mapping[str, ArrayLike], participants: int = 1) -> Values:
        """`values` as numbers, or an error that names the first one that is unknown or invalid."""
        # A salience is the same for everyone.
        each = dict.fromkeys(self.parameters | RATING, participants)
        return {name: self.parameter(name).checked(x, each.get(name)) for name, x in values.items()}


def _theory(learner: Any) -> Theory:
    return learner.theory if isinstance(learner, Script) else theory_of(learner)
