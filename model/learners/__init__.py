"""A file for each theory of learning. `../theory.py` says what such a file defines."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..theory import Theory

# Each is the name of its file, with - for _. The first is the default.
LEARNERS = (
    "rescorla-wagner",
    "positive-only",
    "no-cue-competition",
    "counts",
    "adaptive-memory",
    "mackintosh",
    "pearce-kaye-hall",
    "le-pelley",
    "van-hamme-wasserman",
    "pearce",
    "unique-cue",
    "kalman",
    "exit",
    "q-learning",
)


def theory_of(learner: str) -> Theory:
    """The theory of one of the `LEARNERS`."""
    return import_module(f"{__name__}.{learner.replace('-', '_')}").THEORY
