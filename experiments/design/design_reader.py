"""A design from a TOML file, calmr's table, a built-in name or a line of notation."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ...model.errors import InputError
from ...model.notation import (
    MOST_STIMULI,
    MOST_TRIALS,
    NOTHING,
    Mixture,
    parse_phase,
    parse_phases,
)
from ...tables.problems import notice
from .contrast_reader import parse_contrast
from .design import EVERYONE, Design, distinct
from .design_format import DesignFile, Keys, place, read_design_file, suggestion

MOST_BYTES = 200_000
MOST_GROUPS = 24
TABLES = (".csv", ".tsv", ".txt", ".xlsx")

# Says where a setting was written: "design.toml, line 12".
Place = Callable[[Keys], str]


def phenomena() -> dict[str, Path]:
    """The file of each built-in phenomenon, by name, in the order of their numbers."""
    files = sorted(Path(__file__).with_name("phenomena").glob("*.toml"))
    return {path.stem.partition("-")[2]: path for path in files}


def load_design(source: str | Path, contrasts: Sequence[str] = ()) -> Design:
    """Read and check a design. `contrasts` are added to its own."""
    name, path = str(source), phenomena().get(str(source), Path(source))
    if os.path.isfile(source):  # noqa: PTH113 (Path's own fails on notation too long for a name)
        name, path = Path(source).stem, Path(source)
    elif name not in phenomena():
        return _checked(name.strip(), _from_notation(source), lambda _: "The design", contrasts)
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is too large for a design: the limit is {MOST_BYTES:,} bytes.")
    if path.suffix.lower() == ".toml":
        return _checked(name, read_design_file(path), lambda keys: place(path, keys), contrasts)
    if path.suffix.lower() not in TABLES:
        raise InputError(f"{path}: a design is a .toml file, or a table in .csv or .xlsx.")
    from .design_table import read_design_table  # The readers of tables are slow to load.

    settings, cells = read_design_table(path)
    return _checked(name, settings, lambda keys: cells.get(keys, str(path)), contrasts)


def _from_notation(source: str | Path) -> DesignFile:
    text = str(source)
    if isinstance(source, Path) or text.lower().endswith((".toml", ".py", *TABLES)):
        raise InputError(f"{text}: there is no such file.")
    if re.fullmatch(r"[A-Za-z][a-z]{2,}([-_ ][A-Za-z]+)*", text):
        raise InputError(
            f"There is no file or design called {text}. {suggestion(text, phenomena())}"
        )
    with _at(lambda: "The design"):
        mixtures = parse_phases(text)
    _tell_of_missing_counts(text)
    phases = {str(n): {"trials": "!" * m.shuffled + str(m)} for n, m in enumerate(mixtures, 1)}
    # Whoever marks some phases with calmr's ! means the others to stay as written.
    order = "written" if any(mixture.shuffled for mixture in mixtures) else "shuffled"
    return DesignFile.checked({"order": order, "phases": phases}, "The design")


def _tell_of_missing_counts(text: str) -> None:
    if found := re.search(r"(?:^|[/;\n])[\s!]*([^\s\d#!/;][^#?/;\n]*)(?:[/;\n]|$)", text):
        notice(f"{found[1].strip()} has no count, so it is one trial.")


def _checked(name: str, settings: DesignFile, where: Place, more: Sequence[str]) -> Design:
    groups = _groups(settings, where)
    phases = {phase: _mixtures(settings, phase, groups, where) for phase in settings.phases}
    design = Design(name, settings, groups, phases)
    _check_trials(design, where)
    _check_labels(design, where)
    contrasts, probed = [], design.with_probes()
    for label, text in settings.contrasts.items():
        if label in DesignFile.model_fields:
            fault = f"{label} belongs to the whole design. Move it above the first [table]"
            raise InputError(f"{where(('contrasts', label))}: {fault}, or rename the contrast.")
        with _at(lambda label=label: where(("contrasts", label))):
            contrasts.append(parse_contrast(label, text, probed))
    for text in dict.fromkeys(more):
        with _at(lambda: "The contrast"):
            contrasts.append(parse_contrast(text.strip(), text, probed))
    return replace(design, contrasts=tuple(contrasts))


@contextmanager
def _at(where: Callable[[], str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{where()}, {error}") from None


def _groups(settings: DesignFile, where: Place) -> tuple[str, ...]:
    """Every phase that names groups names them all, so a misspelt one cannot become another."""
    tables = {name: p.trials for name, p in settings.phases.items() if isinstance(p.trials, dict)}
    groups = tuple(max(tables.values(), key=len, default=[EVERYONE]))
    if not 0 < len(groups) <= MOST_GROUPS or not all(map(str.strip, groups)):
        raise InputError(f"{where(('phases',))}: a design has 1 to {MOST_GROUPS} named groups.")
    for phase, table in tables.items():
        keys = ("phases", phase, "trials")
        for group in (group for group in table if group not in groups):
            fault = f"the other phases have no group {group}. {suggestion(group, groups)}"
            raise InputError(f"{where((*keys, group))}: {fault}")
        for group in (group for group in groups if group not in table):
            fault = f'{phase} has no trials for {group}. To skip the phase, add {group} = ""'
            raise InputError(f"{where(keys)}: {fault}.")
    return groups


def _mixtures(
    settings: DesignFile, name: str, groups: Sequence[str], where: Place
) -> dict[str, Mixture]:
    phase, mixtures = settings.phases[name], {}
    for group in groups:
        text = phase.trials if isinstance(phase.trials, str) else phase.trials[group]
        if text.strip():
            with _at(lambda group=group: where(("phases", name, "trials", group))):
                mixture = parse_phase(text)
            _tell_of_missing_counts(text)
            shuffled = mixture.shuffled or (phase.order or settings.order) == "shuffled"
            mixtures[group] = mixture._replace(shuffled=shuffled)
    if not mixtures:
        raise InputError(f"{where(('phases', name))}: {name} has no trials. Add some, or drop it.")
    return mixtures


def _check_trials(design: Design, where: Place) -> None:
    def refuse(fault: str, group: str = "", stimulus: str = "") -> None:
        """At the last phase that has this group or this stimulus."""
        places = [
            ("phases", name, "trials", own)
            for name, phase in design.phases.items()
            for own, mixture in phase.items()
            if own == group or any(stimulus in k.cues + k.outcomes for k in mixture.types)
        ]
        raise InputError(f"{where(places[-1] if places else ('phases',))}: {fault}")

    for group in design.groups:
        if not 0 < (trials := sum(kind.count for kind in design.types(group))) <= MOST_TRIALS:
            whose = f"the group {group} has" if len(design.groups) > 1 else "there are"
            refuse(f"{whose} {trials:,} trials. Give from 1 to {MOST_TRIALS:,}.", group)
    stimuli = distinct([design.cues, design.outcomes])
    if len(stimuli) > MOST_STIMULI:
        refuse(f"there are {len(stimuli):,} stimuli, and the limit is {MOST_STIMULI}.")
    spellings: dict[str, str] = {}
    for name in stimuli:
        if (other := spellings.setdefault(name.casefold(), name)) != name:
            fault = f"{other} and {name} differ only in case. Spell them alike"
            refuse(f"{fault}, or give one another name, such as ({name}2).", stimulus=name)
    for name in (name for name in design.cues if name in design.outcomes):
        fault = f"{name} is both a cue and an outcome, and no learner here joins the two roles"
        refuse(f"{fault}. Put outcomes after >, and give each a name of its own.", stimulus=name)
    taught = distinct(kind.outcomes for kind in design.types() if not kind.probe)
    if not taught:
        refuse("no trial has an outcome to learn. Write A+, or A>(food) for a named outcome.")
    for name in (name for name in design.outcomes if name not in taught):
        hint = suggestion(name, taught)
        refuse(f"a probe asks about {name}, which never occurs. {hint}", stimulus=name)


def _check_labels(design: Design, where: Place) -> None:
    cues = design.settings.cues
    named = {"outcomes": [*design.outcomes, NOTHING], "cues": list(design.cues)}
    for setting, known in named.items():
        given = getattr(design.settings, setting)
        for name in (name for name in given if isinstance(given, dict) and name not in known):
            fault = f"{name} is none of the trials' {setting}. {suggestion(name, known)}"
            raise InputError(f"{where((setting, name))}: {fault}")
    stimuli = list(cues.values()) if isinstance(cues, dict) else cues
    for stimulus in (stimulus for stimulus in stimuli if stimuli.count(stimulus) > 1):
        raise InputError(f"{where(('cues',))}: {stimulus} stands twice. Each cue needs its own.")
    letters = [cue for cue in design.cues if len(cue) == 1]
    if isinstance(cues, list) and 0 < len(cues) < len(letters):
        fault = f"the trials have {len(letters)} letters, so cues needs at least as many stimuli"
        raise InputError(f"{where(('cues',))}: {fault}, not {len(cues)}.")
