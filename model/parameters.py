"""A parameter describes itself, so nothing that fits, draws or reports one needs a table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .errors import InputError

# Each parameter is one number, or one number for each participant.
Values = Mapping[str, float | np.ndarray]


@dataclass(frozen=True)
class Parameter:
    """One number in a learning rule or a choice rule.

    Attributes
    ----------
    bounds
        The limits of a fit, which must be finite on the link scale. Without them, it is not fitted.
    plausible
        The range from which `recover` draws a study's median person. By default, `bounds`.
    allowed
        The values that a user may give it.
    scale
        Its link: the scale on which it is fitted, and on which people differ normally.
    personal
        Whether people differ in it, in a population and in a simulation.
    free
        Whether it is fitted without being asked for.
    follows
        A parameter whose value it takes, unless it is given one.
    is_rate
        Whether it is a share of the error, and so is held within the theory's stable limit.
    stepwise
        Whether predictions change with it in steps, which no gradient can follow.
    """

    name: str
    default: float
    bounds: tuple[float, float] | None = None
    plausible: tuple[float, float] | None = None
    allowed: tuple[float, float] = (0.0, 1000.0)
    scale: Literal["log", "logit", "identity"] = "log"
    personal: bool = True
    free: bool = True
    follows: str = ""
    is_rate: bool = False
    stepwise: bool = False

    def __post_init__(self) -> None:
        if self.scale not in ("log", "logit", "identity"):
            raise InputError(f"The scale of {self.name} must be log, logit or identity.")
        for ends in self.bounds, self.plausible:
            if ends is not None and not (np.shape(ends) == (2,) and ends[0] < ends[1]):
                raise InputError(f"A range of {self.name} must be (least, most), not {ends!r}.")
        if self.scale == "logit":
            object.__setattr__(self, "allowed", tuple(np.clip(self.allowed, 0, 1).tolist()))
        for value in self.default, *(self.bounds or ()), *(self.plausible or ()):
            try:
                self.checked(value)
            except InputError as error:
                raise InputError(f"{error} To widen that, give it allowed=(least, most).") from None
        if self.bounds and not np.isfinite(self.link(self.bounds)).all():
            raise InputError(
                f"The bounds of {self.name} must be finite on the {self.scale} scale. Move them "
                'inwards, or give it scale="identity".'
            )

    @property
    def limits(self) -> tuple[float, float]:
        """The bounds of a fit, or else the allowed values."""
        return self.bounds or self.allowed

    def sd(self, spread: float) -> float:
        """How much people differ on the link scale. A plain number's unit is its usual range."""
        plain = self.scale == "identity" and self.plausible
        return spread * (plain[1] - plain[0]) if plain else spread

    def link(self, value: ArrayLike) -> np.ndarray:
        """`value` on the link scale."""
        value = np.asarray(value, float)
        if self.scale == "identity":
            return value
        with np.errstate(divide="ignore"):
            return np.log(value / (1 - value) if self.scale == "logit" else value)

    def unlink(self, linked: float | np.ndarray) -> np.ndarray:
        """The value that is `linked` on the link scale."""
        if self.scale == "identity":
            return np.asarray(linked)
        return 1 / (1 + np.exp(-linked)) if self.scale == "logit" else np.exp(linked)

    def checked(self, value: ArrayLike, participants: int | None = None) -> float | np.ndarray:
        """`value`, if it is one allowed number, or one for each of the `participants`."""
        number, (least, most) = np.asarray(value), self.allowed
        if number.dtype.kind not in "iuf" or number.shape not in [(), (participants,)]:
            each = ", or one for each participant" if participants else ""
            raise InputError(f"{self.name} must be one number{each}, not {value!r:.60}.")
        wrong = number[~((number >= least) & (number <= most))]
        if wrong.size:
            raise InputError(f"{self.name} must be from {least:g} to {most:g}, not {wrong[0]:g}.")
        return number.astype(float) if number.ndim else float(number)


def with_defaults(parameters: Mapping[str, Parameter], values: Values) -> Values:
    """`values`, and a default for each of the `parameters` that has none among them."""
    filled = {name: values.get(name, p.default) for name, p in parameters.items()}
    followed = {name: filled[p.follows] for name, p in parameters.items() if p.follows}
    return {**filled, **followed, **values}


def share(name: str, default: float, plausible: tuple[float, float], **more: Any) -> Parameter:
    """A parameter from 0 to 1, such as a learning rate, which is fitted from 0.001 upwards."""
    return Parameter(name, default, (0.001, 1.0), plausible, allowed=(0.0, 1.0), **more)


# Parameters that several theories have. The plausible ranges are our assumptions.
RATE = Parameter("rate", 0.01, bounds=(0.0001, 1.0), plausible=(0.01, 0.3), is_rate=True)
RATE_ABSENT = replace(RATE, name="rate_absent", follows="rate", personal=False, free=False)
# Lambda scales all weights alike. Luce's ratio cancels that, and softmax has the exponent for it.
LIMIT = Parameter("limit", 1.0, allowed=(0.001, 1000.0), personal=False)
