"""Designs as the textbooks and calmr write them: `10 A+ ; 10 AB+ / 10 C>(o2) ; #B`.

The stimuli before `>` are cues, and those after it are outcomes. `+` is `>(US)`, and `US` is an
outcome wherever it stands. Whatever is left over, or has no such reading, is refused.
"""

import math
import re
from typing import NamedTuple

from .scanner import Scanner

US = "US"
NOTHING = "nothing"
MOST_TRIALS = 10_000
MOST_STIMULI = 200
LARGEST_SIZE = 10

NAME = r"\(([^()]*)\)"
LETTER = r"[^\W\d_²³¹⁰-₉]"
ARROW = r"-*>|→"
_STIMULI = rf"(?:{NAME}|{LETTER})"
# What to say of the first thing that is left over.
_REMEDIES = {
    r"\(": "This ( is never closed. A longer name is written (light).",
    r"\)": "This ) closes nothing. A longer name is written (light).",
    r",": "Put / between kinds of trial that are mixed, and ; between phases.",
    r"\|": "Put ; between phases.",
    r"%": "For an outcome on some trials only, mix two kinds: 5 A+ / 5 A-.",
    r"[-+±]": "A trial has one sign. Write AB+ for a compound, and A+2 for a doubled outcome.",
    ARROW: "A trial has cues and then outcomes, so either one > or one sign, and no third period.",
    r"#": "# goes between the count and the cues: 2 #B.",
    rf"(?<={LETTER})[\d²³¹⁰-₉]": "A count comes first, and a longer name in brackets: 10 (A1)+.",
    r"[\w#]": "Put / or ; between kinds of trial, and no space within a compound: 10 AB+ / 10 C-.",
    r"": "A kind of trial is written like 10 AB+, 10 A-, 10 (light)>(food) or #B.",
}


class TrialType(NamedTuple):
    """One kind of trial. A probe teaches nothing: it asks about its `outcomes`, or about all."""

    count: int  # type: ignore[assignment]
    cues: tuple[str, ...]
    outcomes: tuple[str, ...] = ()
    size: float = 1.0  # of its outcomes, as a share of lambda
    probe: bool = False

    def __str__(self) -> str:
        if self.outcomes == (US,):
            ending = "+" if self.size == 1 else f"+{self.size:.12f}".rstrip("0").rstrip(".")
        else:
            ending = f">{spelled(self.outcomes)}" if self.outcomes else "-" * (not self.probe)
        count = "" if self.probe and self.count == 1 else f"{self.count} "
        return f"{count}{'#' * self.probe}{spelled(self.cues)}{ending}"


class Mixture(NamedTuple):
    """The trials of one phase. `shuffled` is whether `!` marks it."""

    types: tuple[TrialType, ...]
    shuffled: bool = False

    def __str__(self) -> str:
        return " / ".join(map(str, self.types))

    @property
    def trials(self) -> int:
        return sum(kind.count for kind in self.types)

    @property
    def blocks(self) -> int:
        """As many blocks as can be alike: the greatest common divisor of the counts."""
        return math.gcd(*(kind.count for kind in self.types))

    @property
    def block(self) -> list[int]:
        """One block in the order written, as places in `types`."""
        blocks = self.blocks
        return [n for n, kind in enumerate(self.types) for _ in range(kind.count // blocks)]


def spelled(names: tuple[str, ...]) -> str:
    """`AB`, or `(light)A`: stimuli as the notation writes them."""
    plain = "".join(name if re.fullmatch(LETTER, name) else f"({name})" for name in names)
    letters = "".join(name if len(name) == 1 else " " for name in names)
    return "".join(f"({name})" for name in names) if _is_word(letters) else plain


def parse_phases(text: str) -> list[Mixture]:
    """The phases of `text`, which has `;` or a line break between them."""
    scanner = Scanner(text)
    scanner.take(r"\s*")
    phases = [_mixture(scanner)]
    while scanner.take(r"\s*;\s*|\n\s*") and not scanner.finished:
        phases.append(_mixture(scanner))
    _refuse_the_rest(scanner)
    return phases


def parse_phase(text: str) -> Mixture:
    """The trials of one phase, which may run over several lines."""
    scanner = Scanner(re.sub(r"\s", " ", text))
    mixture = _mixture(scanner)
    if scanner.sees(";"):
        scanner.refuse("This is one phase. Put / between kinds of trial, or begin another phase.")
    _refuse_the_rest(scanner)
    return mixture


def read_stimuli(scanner: Scanner) -> tuple[str, ...]:
    """A run of letters and of names in brackets. Spaces may stand beside a bracket."""
    names: list[str] = []
    scanner.take("")
    first, after_letter = scanner.position, False
    while found := scanner.take(rf"{NAME}|(?<!\s){LETTER}" if after_letter else _STIMULI):
        name = " ".join((found[0] if found[1] is None else found[1]).split())
        if not name or len(name) > 60 or re.search(r"[+|&;/>#\[\]]", name):
            fault = "A name has 1 to 60 characters, and none of + | & ; / > # [ ]."
            scanner.refuse(fault, found.start())
        if re.fullmatch(rf"({US}|{LETTER})_.+", name):
            fault = f"calmr reads ({name}) as a variant of one stimulus, which no learner here has."
            scanner.refuse(f"{fault} Give it a name of its own, without _.", found.start())
        names.append(name)
        after_letter = found[1] is None
        if len(names) > MOST_STIMULI:
            scanner.refuse(f"A design has at most {MOST_STIMULI} stimuli.")
    for run in re.finditer(rf"{NAME}|({LETTER}+)", scanner.text[first : scanner.position]):
        if (word := run[2]) and _is_word(word):
            name = US if word.endswith(US) or word == "us" else word
            fault = f"{word} would be {len(word)} stimuli, one for each letter. Write ({name})"
            remedy = "for one stimulus, and capitals or (x)(y)(z) for a compound"
            scanner.refuse(f"{fault} {remedy}.", first + run.start())
    if twice := [name for name in names if names.count(name) > 1]:
        fault = f"{twice[0]} stands twice in one compound. A longer name is written (light)."
        scanner.refuse(fault, first)
    return tuple(names)


def _is_word(letters: str) -> bool:
    """Whether a run of letters looks like one name: `light`, `Egg` or `US`, but not `aB`."""
    shapes = "".join("A" if c.isupper() else "a" if c.isalpha() else " " for c in letters)
    return bool(re.search("[Aa]aa", shapes) or re.search(r"US\b|\b(us|cs|U?CS)\b", letters))


def _mixture(scanner: Scanner) -> Mixture:
    first, types = scanner.position, []
    while not types or scanner.take(r"/\s*"):
        types.append(_trial_type(scanner))
        if len(types) > MOST_TRIALS:
            scanner.refuse(f"A design has at most {MOST_TRIALS:,} trials.")
    outside_names = re.sub(NAME, "", scanner.text[first : scanner.position])
    return Mixture(tuple(types), "!" in outside_names)


def _trial_type(scanner: Scanner) -> TrialType:
    scanner.take("!")
    count = _count(scanner)
    scanner.take("!")
    probe = bool(scanner.take("#"))
    scanner.take("")
    first, stimuli = scanner.position, read_stimuli(scanner)
    if not stimuli:
        if scanner.sees(r"\("):
            _refuse_the_rest(scanner)
        scanner.refuse("Cues are missing here. A kind of trial is written like 10 AB+ or 2 #B.")
    cues, outcomes, size = tuple(s for s in stimuli if s != US), (), 1.0
    if US in stimuli:
        if not cues or scanner.sees(rf"{ARROW}|[-+]"):
            fault = "US is an outcome, so it needs cues and cannot come before anything"
            scanner.refuse(f"{fault}. Write A+, or X+ with X for the context.", first)
        outcomes = (US,)
    elif scanner.take(ARROW):
        if not (outcomes := read_stimuli(scanner)):
            scanner.refuse("An outcome is missing after >. Write A>(food), or A- for none.")
        if NOTHING in outcomes and len(outcomes) > 1:
            scanner.refuse(f"({NOTHING}) means no outcome, so it stands alone.", first)
        outcomes = () if NOTHING in outcomes else outcomes
    elif scanner.take(r"\+"):
        outcomes, size = (US,), 1.0 if probe else _size(scanner)
    elif not scanner.take("-"):
        probe = bool(scanner.take(r"\?")) or probe
    if scanner.sees(r"/\s*-\s*([;/]|$)"):
        scanner.refuse(_REMEDIES["%"])
    scanner.take("!")
    return TrialType(count, cues, outcomes, size, probe)


def _count(scanner: Scanner) -> int:
    if not (found := scanner.take(r"[0-9]+([.,][0-9]+|[eE]\+?[0-9]+)?")):
        return 1
    if found[1] or len(found[0]) > 9 or not 1 <= int(found[0]) <= MOST_TRIALS:
        scanner.refuse(f"A count is a whole number from 1 to {MOST_TRIALS:,}.", found.start())
    if scanner.sees(rf"(?<!\s)x{_STIMULI}|[xX] +[\w(#]"):
        scanner.refuse("A count needs no x: write 10 A+. If x is a cue, write 10 (x)A+.")
    scanner.take("[×*]")
    return int(found[0])


def _size(scanner: Scanner) -> float:
    """The number in `+.5`. One that cues follow is the count of a trial that lacks its `/`."""
    if not (found := scanner.take(r"(?<!\s)(?>[0-9]*\.?[0-9]+)(?! *[\w(#%])")):
        return 1.0
    if not 0.001 <= float(found[0]) <= LARGEST_SIZE:
        fault = f"The number after + is the outcome's size, from .001 to {LARGEST_SIZE}"
        scanner.refuse(f"{fault}. A count comes first: 20 A+.", found.start())
    return float(found[0])


def _refuse_the_rest(scanner: Scanner) -> None:
    if not scanner.finished:
        scanner.refuse(next(remedy for start, remedy in _REMEDIES.items() if scanner.sees(start)))
