"""The learners that predict: the values that each takes, and those that would be plausible."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...experiments.design.design_format import suggestion
from ...model.errors import InputError
from ...model.learner import Learner
from ...model.learners import LEARNERS, theory_of
from ...model.parameters import RATE, Parameter
from ...model.salience import SALIENCE, names_for


@dataclass(frozen=True)
class Theorist:
    """A learner, the parameters of its theory, and the values that the user has `given` it."""

    learner: Learner
    parameters: Mapping[str, Parameter]
    given: Mapping[str, float]

    @property
    def name(self) -> str:
        return self.learner.name

    @property
    def values(self) -> dict[str, float]:
        defaults = {name: p.default for name, p in self.parameters.items() if not p.follows}
        return {**defaults, **self.given}

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The plausible range of each parameter that is free, and was not given."""
        return {
            name: span
            for name, p in self.parameters.items()
            if (span := p.plausible or p.bounds) and p.free and name not in self.given
        }

    def draws(self, number: int, random: np.random.Generator) -> dict[str, np.ndarray]:
        """A Latin hypercube over the `ranges`, even on each parameter's link scale."""
        drawn = {}
        for name, span in self.ranges.items():
            (low, high), shares = self.parameters[name].link(span), random.permutation(number) + 0.5
            drawn[name] = self.parameters[name].unlink(low + (high - low) * shares / number)
        return drawn


def choose_theorists(
    names: Sequence[str], values: Mapping[str, float], background: bool, cues: Sequence[str]
) -> list[Theorist]:
    """The learners named, or all that learn from outcomes, each with those `values` that it has."""
    every = [name for name in LEARNERS if theory_of(name).learns_from == "outcomes"]
    chosen = dict.fromkeys(
        n for name in names or ["all"] for n in (every if name == "all" else [name])
    )
    saliences = dict.fromkeys(SALIENCE + name for cue in cues for name in names_for(cue))
    theorists = []
    for name in chosen:
        learner = Learner.named(name).model_copy(update={"background": background})
        parameters = {p.name: _for_few_trials(p) for p in learner.theory.parameters}
        given = {n: value for n, value in values.items() if n in parameters or n in saliences}
        try:
            learner.checked_values(given)
        except InputError as error:
            raise InputError(f"For {learner.name}, {error} Choose with --learner.") from None
        theorists.append(Theorist(learner, parameters, given))
    known = [*dict.fromkeys(name for one in theorists for name in one.parameters), *saliences]
    for name in (name for name in values if name not in known):
        fault = f"No chosen learner has a parameter {name} that acts on its activations here"
        raise InputError(f"{fault}. {suggestion(name, known)}")
    return theorists


def _for_few_trials(parameter: Parameter) -> Parameter:
    """The shared `RATE` suits hundreds of trials. A design has tens, and the textbooks' rate."""
    if replace(parameter, bounds=None) == replace(RATE, bounds=None):
        return replace(parameter, default=0.2, plausible=(0.05, 0.4))
    return parameter
