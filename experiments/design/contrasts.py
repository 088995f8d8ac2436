"""A contrast: a formula over the responses to a design's trials."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

FUNCTIONS: Mapping[str, Callable[..., Any]] = {"mean": np.mean, "min": np.min, "max": np.max}


class Term(NamedTuple):
    """The mean response to `cues`, in any order. Without a group, each is taken in turn."""

    group: str
    phase: str
    cues: tuple[str, ...]
    outcome: str


class Formula(NamedTuple):
    """One of the `FUNCTIONS`, or `sum`, of weighted parts."""

    function: str
    parts: "tuple[tuple[float, Term | Formula], ...]"

    def terms(self) -> Iterator[Term]:
        for _, part in self.parts:
            yield from [part] if isinstance(part, Term) else part.terms()

    def value(self, response: Callable[[Term], np.ndarray]) -> np.ndarray:
        """The formula's value, element by element, given each term's `response`."""
        values = [
            weight * (response(part) if isinstance(part, Term) else part.value(response))
            for weight, part in self.parts
        ]
        return FUNCTIONS.get(self.function, np.sum)(values, axis=0)


class Contrast(NamedTuple):
    """`groups` are those for which it is worked out, or just `""` if each term names its own."""

    name: str
    text: str
    formula: Formula
    groups: tuple[str, ...]
