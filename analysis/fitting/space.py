"""The parameters that a fit may move, their bounds, and the values that a point stands for."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...model.choice import EXPONENT, LAPSE, LEAST_LAPSE
from ...model.errors import InputError
from ...model.parameters import Parameter, Values
from ...model.salience import SALIENCE, salience_parameter
from ...model.sessions import Sessions
from .spec import LearnerSpec

# The parameters of the choice rule that can be fitted.
CHOOSING = EXPONENT.name, LAPSE.name

# Parameters on their link scales: each is one number, or one for each participant.
Point = Mapping[str, float | np.ndarray]


class Space:
    """A learner's parameters on these sessions.

    Attributes
    ----------
    free, bounds
        The parameters to fit, and the limits of each on its link scale.
    units
        For each, a change on its link scale that is neither small nor great.
    """

    def __init__(self, sessions: Sessions, spec: LearnerSpec) -> None:
        self.sessions, self.spec = sessions, spec
        names = [name for name in spec.free_names(ratings=True) if sessions.has(name)]
        self.free = {name: spec.parameter(name) for name in names}
        if EXPONENT.name in self.free and spec.response == "softmax":
            paid = sessions.responses.reward
            self.free[EXPONENT.name] = _for_rewards(self.free[EXPONENT.name], paid)
        given = {name: value for name, value in spec.values.items() if name not in self.free}
        self.fixed = {LAPSE.name: LEAST_LAPSE, **sessions.checked(given)}
        if self.fixed[LAPSE.name] < LEAST_LAPSE and spec.response != "softmax":
            raise InputError(
                f"{spec.label}: a fit needs a lapse of at least {LEAST_LAPSE}, or the softmax rule."
            )
        self.saliences = [name for name in self.free if name.startswith(SALIENCE)]
        self.rates = [p for p in spec.theory.parameters if p.is_rate and spec.theory.load]
        scaled = set().union(*map(sessions.cues_scaled_by, self.saliences))
        anchored = any(p.name not in self.free and not p.follows for p in self.rates)
        if self.saliences and len(scaled) == len(sessions.learned_cues) and not anchored:
            raise InputError(
                f"{spec.label}: choices identify only the ratios between saliences. "
                "Leave one cue or dimension out of `salience`; it stays at 1."
            )
        self.bounds = {name: self._bounds(name) for name in self.free}
        self.units = {name: _unit(parameter) for name, parameter in self.free.items()}

    def _bounds(self, name: str) -> tuple[float, float]:
        parameter = self.free[name]
        low, high = parameter.limits
        if parameter.is_rate:
            faintest = {name: salience_parameter(name).limits[0] for name in self.saliences}
            high = min(high, self.sessions.fastest_rate(self.fixed | faintest))
            low = min(low, high / 100)
        return float(parameter.link(low)), float(parameter.link(high))

    def plausible(self, name: str) -> np.ndarray:
        """A free parameter's plausible range, on its link scale and within its bounds."""
        parameter = self.free[name]
        return parameter.link(parameter.plausible or parameter.limits).clip(*self.bounds[name])

    def uncapped(self, point: Point) -> dict[str, float | np.ndarray]:
        """The parameters' values at `point`, the fixed ones included."""
        return self.fixed | {name: self.free[name].unlink(x) for name, x in point.items()}

    def too_fast(self, point: Point) -> dict[str, float | np.ndarray]:
        """How many times each rate exceeds the stable limit, which moves with free saliences."""
        if not self.saliences:
            return {}
        values = self.uncapped(point)
        fastest = self.sessions.fastest_rate(values)
        own = [p for p in self.rates if p.name in values or not p.follows]
        return {p.name: values.get(p.name, p.default) / fastest for p in own}

    def values(self, point: Point) -> Values:
        """The parameters' values at `point`, with rates held where learning is stable."""
        values = self.uncapped(point)
        for name, excess in self.too_fast(point).items():
            rate = values.get(name, self.sessions.parameters[name].default)
            values[name] = rate / np.maximum(excess, 1.0)
        return values


def _for_rewards(exponent: Parameter, rewards: np.ndarray) -> Parameter:
    """Softmax's exponent for rewards of this size: in cents it is a hundredth of that in euros."""
    rewards = rewards[np.isfinite(rewards)]
    if not rewards.size or not (size := rewards.std() if np.ptp(rewards) else abs(rewards[0])):
        return exponent
    factor = 10.0 ** -round(np.clip(np.log10(size), -9, 9))
    (low, high), (least, most) = exponent.limits, exponent.plausible or exponent.limits
    return replace(
        exponent,
        default=exponent.default * factor,
        bounds=(low * min(factor, 1), high * max(factor, 1)),
        plausible=(least * factor, most * factor),
        allowed=(0.0, np.inf),
    )


def _unit(parameter: Parameter) -> float:
    if parameter.scale != "identity":
        return 1.0
    return float(
        max(np.ptp(parameter.plausible or parameter.limits) / 2, np.ptp(parameter.limits) / 10)
    )
