"""A theory with the values that `learn` gives it, checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real

import numpy as np

from ..errors import InputError
from ..learners import LEARNERS, theory_of
from ..parameters import with_defaults
from ..salience import names_for, saliences
from ..theory import Theory


def corpus_learners() -> list[str]:
    """The learners that `learn` takes."""
    return [name for name in LEARNERS if theory_of(name).weights_only]


@dataclass(frozen=True)
class Rule:
    """A learner and its parameters. `learn` describes them."""

    learner: str = LEARNERS[0]
    rate: float = 0.01
    rate_absent: float | None = None
    limit: float = 1.0
    salience: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.learner not in LEARNERS or not self.theory.weights_only:
            known = ", ".join(corpus_learners())
            raise InputError(f"learner must be one of {known}, not {self.learner!r}.")
        values = {"rate": self.rate, "rate_absent": self.rate_absent or 0, "limit": self.limit}
        values |= {f"The salience of {name}": value for name, value in self.salience.items()}
        for name, value in values.items():
            if not (isinstance(value, Real) and 0 <= float(value) <= 1e6):
                raise InputError(f"{name} must be a number from 0 to a million, not {value!r}.")

    @property
    def theory(self) -> Theory:
        return theory_of(self.learner)

    @property
    def values(self) -> dict[str, float]:
        """The rates and the limit, and the defaults of any other parameters."""
        absent = self.rate if self.rate_absent is None else self.rate_absent
        given = {"rate": self.rate, "rate_absent": absent, "limit": self.limit}
        values = with_defaults({p.name: p for p in self.theory.parameters}, given)
        return {name: float(x) for name, x in {**values, **self.theory.corpus_values}.items()}

    def saliences(self, cues: Sequence[str]) -> np.ndarray:
        """Alpha for each cue. A name that stands for no cue is a mistake."""
        if unknown := sorted(set(self.salience).difference(*map(names_for, cues))):
            raise InputError(f"salience: the events have no cue or dimension {unknown[0]!r}.")
        return saliences(cues, self.salience)
