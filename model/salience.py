"""Which salience (alpha) each cue has: one rule, for `learn` and for replay."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .events import dimension
from .parameters import Parameter
from .representations import ConfiguralCue

SALIENCE = "salience_"
_SALIENCE = Parameter(SALIENCE, 1.0, bounds=(0.01, 100.0), plausible=(0.3, 3.0), personal=False)


def salience_parameter(name: str) -> Parameter:
    """The parameter `salience_<dimension or cue>`."""
    return replace(_SALIENCE, name=name)


def names_for(cue: str) -> tuple[str, str]:
    """The names that can set a cue's salience: its own, and then its dimension's.

    A configural cue is a stimulus of its own. It belongs to none of its parts' dimensions.
    """
    return cue, cue if isinstance(cue, ConfiguralCue) else dimension(cue)


def saliences(cues: Iterable[str], given: Mapping[str, Any]) -> np.ndarray:
    """Each cue's salience, which is 1 unless one is `given` by one of its names."""
    names = map(names_for, cues)
    return np.array([given.get(own, given.get(shared, 1)) for own, shared in names], float)
