"""A design: what each group meets in each phase, and the contrasts that it is meant to test."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...model.notation import Mixture, TrialType
from .contrasts import Contrast
from .design_format import DesignFile

# The name of the group in a design that has just one.
EVERYONE = "all"


@dataclass(frozen=True)
class Design:
    """`phases` holds the trials of each phase and then group; a group that skips one is absent.

    `settings` is all that was written, such as the title and each phase's response.
    """

    name: str
    settings: DesignFile
    groups: tuple[str, ...]
    phases: Mapping[str, Mapping[str, Mixture]]
    contrasts: tuple[Contrast, ...] = ()

    @property
    def title(self) -> str:
        return self.settings.title or self.name

    def phases_of(self, group: str) -> dict[str, Mixture]:
        """What one group meets, in order."""
        return {name: phase[group] for name, phase in self.phases.items() if group in phase}

    def types(self, group: str | None = None) -> list[TrialType]:
        """The kinds of trial of one group, phase after phase, or those of all groups."""
        groups = [group] if group else self.groups
        return [kind for g in groups for mix in self.phases_of(g).values() for kind in mix.types]

    @cached_property
    def cues(self) -> tuple[str, ...]:
        return distinct(kind.cues for kind in self.types())

    @cached_property
    def outcomes(self) -> tuple[str, ...]:
        return distinct(kind.outcomes for kind in self.types())

    def orders(self, group: str, people: int, random: np.random.Generator) -> np.ndarray:
        """A row for each person: their trials in order, as places in `types(group)`."""
        parts, first = [], 0
        for mixture in self.phases_of(group).values():
            blocks = np.tile(mixture.block, (people, mixture.blocks, 1)) + first
            blocks = random.permuted(blocks, axis=2) if mixture.shuffled else blocks
            parts.append(blocks.reshape(people, -1))
            first += len(mixture.types)
        return np.hstack(parts)

    def in_order(self, shuffled: bool) -> "Design":
        """The same, with every phase shuffled or every phase as written."""
        phases = {
            name: {group: mixture._replace(shuffled=shuffled) for group, mixture in phase.items()}
            for name, phase in self.phases.items()
        }
        return replace(self, phases=phases)

    def with_probes(self) -> "Design":
        """The same, but a group without probes ends with one of each cue and each compound."""
        name, closing = "end", {}
        while name in self.phases:
            name = f"after {name}"
        terms = [term for contrast in self.contrasts for term in contrast.formula.terms()]
        for group in self.groups:
            if not any(kind.probe for kind in self.types(group)):
                patterns = [(cue,) for cue in sorted(self.cues)]
                patterns += [kind.cues for kind in self.types(group)]
                patterns += [term.cues for term in terms if term.phase == name]
                different = {frozenset(cues): cues for cues in patterns}.values()
                closing[group] = Mixture(tuple(TrialType(1, p, probe=True) for p in different))
        return replace(self, phases={**self.phases, name: closing}) if closing else self


def distinct(lists: Iterable[Iterable[str]]) -> tuple[str, ...]:
    """Each name once, in the order first met."""
    return tuple(dict.fromkeys(name for names in lists for name in names))
