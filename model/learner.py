"""A learner: its theory, what it sees, how it responds, and its parameters."""

from collections.abc import Iterator, Mapping
from typing import Literal

from numpy.typing import ArrayLike
from pydantic import field_validator

from . import representations
from .choice import RESPONSES
from .errors import InputError
from .events import Event, Events
from .learners import LEARNERS, theory_of
from .parameters import Parameter, Values
from .salience import SALIENCE, salience_parameter
from .settings import Settings
from .theory import Theory


class Learner(Settings):
    """Everything about a learner except the values of its parameters.

    `ignore`, `swap`, `configural` and `background` change the events, in that order: see
    `representations`. A theory may do without the background cue.
    """

    learner: str = LEARNERS[0]
    response: Literal["luce", "softmax", "threshold"] = "luce"
    background: bool = True
    ignore: list[str] = []
    configural: bool = False
    swap: bool = False

    @field_validator("learner")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in LEARNERS:
            raise ValueError(f"must be one of {', '.join(LEARNERS)}")
        return name

    def sees(self, events: Events) -> Iterator[Event]:
        """The events as this learner represents them."""
        seen = representations.ignore(events, self.ignore)
        if self.swap:
            seen = representations.swap(seen)
        if self.configural:
            seen = representations.configural(seen)
        if self.background and self.theory.background:
            seen = representations.background(seen)
        return seen

    @property
    def theory(self) -> Theory:
        return theory_of(self.learner)

    @property
    def parameters(self) -> dict[str, Parameter]:
        """Those of its theory and then of its choice rule, by name. Saliences are not listed."""
        return {p.name: p for p in (*self.theory.parameters, *RESPONSES[self.response])}

    def parameter(self, name: str) -> Parameter:
        """One of its `parameters`, or a salience."""
        if name in self.parameters:
            return self.parameters[name]
        if name.startswith(SALIENCE):
            return salience_parameter(name)
        raise InputError(
            f"The learner {self.learner} has no parameter called {name}. It has "
            f"{', '.join(self.parameters)} and {SALIENCE}<dimension>."
        )

    def checked_values(self, values: Mapping[str, ArrayLike], participants: int = 1) -> Values:
        """`values` as numbers, or an error that names the first one that is unknown or invalid."""
        each = dict.fromkeys(self.parameters, participants)  # A salience is the same for everyone.
        return {name: self.parameter(name).checked(x, each.get(name)) for name, x in values.items()}
