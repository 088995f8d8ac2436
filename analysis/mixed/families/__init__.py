"""The kinds of response. A new family is a file in this folder, and a line in this list."""

from ....model.errors import InputError
from ..family import Family
from .binomial import Binomial
from .gaussian import Gaussian
from .ordinal import Ordinal

FAMILIES: list[Family] = [
    Binomial(),
    Gaussian(),
    Ordinal(),
]


def find_family(name: str) -> Family:
    for family in FAMILIES:
        if family.name == name:
            return family
    known = ", ".join(family.name for family in FAMILIES)
    raise InputError(f"The family must be one of {known}, not {name!r}.")
