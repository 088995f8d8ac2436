"""Contrasts: `test: D - B`, `min(A, B) - AB`, `BC>(rare) - BC>(common)`, `X[one] - X[other]`.

A term is the response to a trial's cues. After `>` comes the outcome that is asked about, and
in square brackets a group, a phase or both.
"""

from ...model.notation import ARROW, NAME, read_stimuli, spelled
from ...model.scanner import Scanner
from .contrasts import FUNCTIONS, Contrast, Formula, Term
from .design import Design
from .design_format import suggestion

DEEPEST = 20
_NUMBER = r"[0-9]*\.?[0-9]+"


def parse_contrast(name: str, text: str, design: Design) -> Contrast:
    """The contrast that `text` describes, if the design has every trial that it names."""
    reader = _Reader(Scanner(text.replace("\n", " ")), design)
    formula = reader.sum(0)
    if not reader.scanner.finished:
        reader.scanner.refuse('A contrast is written like "test: D - B" or "min(A, B) - AB".')
    each_named = all(term.group for term in formula.terms())
    return Contrast(name, text.strip(), formula, ("",) if each_named else reader.groups)


class _Reader:
    def __init__(self, scanner: Scanner, design: Design) -> None:
        self.scanner, self.design = scanner, design
        self.groups = design.groups  # those that meet all the terms so far
        probed = [
            name
            for name, phase in design.phases.items()
            if any(kind.probe for mixture in phase.values() for kind in mixture.types)
        ]
        self.phase = [*design.phases, *probed][-1]
        if found := scanner.take(r"([^:]*?) *:"):
            self.phase = self._known("phase", found[1], [*design.phases], found.start())

    def sum(self, depth: int) -> Formula:
        if depth > DEEPEST:
            self.scanner.refuse(f"Brackets go at most {DEEPEST} deep.")
        parts, sign = [], self.scanner.take("[-+]?")
        while sign:
            factor = self.scanner.take(rf"({_NUMBER}) *[*×]?")
            weight = (-1 if sign[0] == "-" else 1) * (float(factor[1]) if factor else 1.0)
            part = self._part(depth)
            if divisor := self.scanner.take(rf"/ *(?=[0.]*[1-9])({_NUMBER})"):
                weight /= float(divisor[1])
            parts.append((weight, part))
            sign = self.scanner.take("[-+]")
        return Formula("sum", tuple(parts))

    def _part(self, depth: int) -> Term | Formula:
        scanner = self.scanner
        if called := scanner.take(r"([A-Za-z][a-z]{2,}) *\("):
            function = self._known("function", called[1].lower(), [*FUNCTIONS], called.start())
            parts = [(1.0, self.sum(depth + 1))]
            while scanner.take(","):
                parts.append((1.0, self.sum(depth + 1)))
            return self._closed(Formula(function, tuple(parts)))
        name = scanner.sees(NAME)
        is_name = name and (name[1].strip() in self.design.cues or not {*"+-["} & {*name[1]})
        if not is_name and scanner.take(r"\("):
            return self._closed(self.sum(depth + 1))
        return self._term()

    def _closed(self, formula: Formula) -> Formula:
        if not self.scanner.take(r"\)"):
            self.scanner.refuse("A ) is missing here.")
        return formula

    def _term(self) -> Term:
        scanner, design = self.scanner, self.design
        scanner.take("#? *")
        first, cues = scanner.position, read_stimuli(scanner)
        if not cues:
            scanner.refuse('Cues are missing here. A contrast is written like "test: D - B".')
        for cue in cues:
            self._known("cue", cue, list(design.cues), first)
        named = read_stimuli(scanner) if scanner.take(ARROW) else None
        group, phase = self._group_and_phase()
        shown = {
            name: [kind for kind in mixture.types if set(kind.cues) == set(cues)]
            for name, mixture in design.phases[phase].items()
        }
        # The phase that `with_probes` adds will probe whatever a contrast asks for.
        meeting = [name for name in shown if shown[name] or phase not in design.settings.phases]
        if not group:
            self.groups = tuple(name for name in self.groups if name in meeting)
        if not (group in meeting if group else self.groups):
            whose = f" for {group}" if group else " for a group that meets the other terms"
            whose = whose if group or meeting else ""
            fault = f"The phase {phase} has no trial of {spelled(cues)}{whose}"
            scanner.refuse(f"{fault}. Add #{spelled(cues)} to it, or name another phase.", first)
        if named is None:
            kinds = [kind for kinds in shown.values() for kind in kinds if kind.probe]
            named = tuple({name for kind in kinds for name in kind.outcomes}) or design.outcomes
        if len(named) != 1:
            example = f"{spelled(cues)}>{spelled(design.outcomes[:1])}"
            scanner.refuse(f"Say which one outcome is meant, as in {example}.", first)
        outcome = self._known("outcome", named[0], list(design.outcomes), first)
        return Term(group, phase, cues, outcome)

    def _group_and_phase(self) -> tuple[str, str]:
        found = self.scanner.take(r"\[([^\]]*)\]")
        if not found:
            return "", self.phase
        known = [*self.design.groups, *self.design.phases]
        names = [found[1]] if found[1].strip() in known else found[1].split(",")
        names = [self._known("group or phase", n.strip(), known, found.start()) for n in names]
        groups = [name for name in names if name in self.design.groups][:1]
        phases = [name for name in names if name not in groups]
        if len(phases) > 1 or not set(phases) <= set(self.design.phases):
            self.scanner.refuse("Name one group, one phase, or one of each.", found.start())
        return (*groups, "")[0], (*phases, self.phase)[0]

    def _known(self, what: str, name: str, known: list[str], position: int) -> str:
        # The scanner has made dashes and wide letters plain, also within names.
        plain = {Scanner(other).text: other for other in known}
        if name not in plain:
            self.scanner.refuse(f"There is no {what} {name}. {suggestion(name, known)}", position)
        return plain[name]
