"""Contrasts for a design that names none: each pair of probes that differ in just one way."""

from collections.abc import Iterator
from itertools import combinations, islice

from ...experiments.design.contrasts import Contrast, Formula, Term
from ...experiments.design.design import Design
from ...model.notation import spelled

MOST_COMPARISONS = 300


def probes(design: Design) -> Iterator[Term]:
    """Each probe, with each outcome that it asks about. A compound keeps its first spelling."""
    spellings = {frozenset(kind.cues): kind.cues for kind in reversed(design.types())}
    for group in design.groups:
        for phase, mixture in design.phases_of(group).items():
            for kind in (kind for kind in mixture.types if kind.probe):
                for outcome in kind.outcomes or design.outcomes:
                    yield Term(group, phase, spellings[frozenset(kind.cues)], outcome)


def comparisons(design: Design) -> tuple[Contrast, ...]:
    """Between groups, phases, outcomes and then cues. A probe with no partner stands against 0."""
    terms = list(dict.fromkeys(probes(design)))
    pairs = [
        pair
        for way in ("group", "phase", "outcome", "cues")
        for pair in islice(_pairs(terms, way), MOST_COMPARISONS)
    ]
    paired = {term for pair in pairs for term in pair}
    parts = [*pairs, *((term,) for term in terms if term not in paired)][:MOST_COMPARISONS]
    several_phases = len({term.phase for term in terms}) > 1

    def written(term: Term) -> str:
        outcome = f">{spelled((term.outcome,))}" * (len(design.outcomes) > 1)
        where = [term.group] * (len(design.groups) > 1) + [term.phase] * several_phases
        return spelled(term.cues) + outcome + f"[{', '.join(where)}]" * bool(where)

    texts = [" - ".join(map(written, part)) for part in parts]
    formulas = [Formula("sum", tuple(zip((1.0, -1.0), part, strict=False))) for part in parts]
    return tuple(Contrast(t, t, f, ("",)) for t, f in zip(texts, formulas, strict=True))


def _pairs(terms: list[Term], way: str) -> Iterator[tuple[Term, Term]]:
    alike: dict[Term, list[Term]] = {}
    for term in terms:
        alike.setdefault(term._replace(**{way: ""}), []).append(term)  # type: ignore[arg-type]
    for others in alike.values():
        yield from combinations(others, 2)
