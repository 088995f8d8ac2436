"""Finding a paradigm's script, reading its settings, and asking it for schedules."""

import importlib
import inspect
import pkgutil
import runpy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from ...model.errors import InputError
from ...model.scripts import check_script_exists, place_of
from ...model.settings import Settings, read_toml
from ...tables.contract import conform
from ...tables.record import LOG_COLUMNS
from .mistakes import check_not_misspelt, checked_trials, describe_failure, misnamed_columns
from .schedule import ParadigmSettings, Trial


@dataclass(frozen=True)
class Paradigm:
    """A script's `NAME`, `Settings`, `GROUPS`, `PILOT`, `schedule` and `COLUMNS`, and its path."""

    name: str
    settings_type: type[ParadigmSettings]
    groups: tuple[str, ...]
    pilot: Mapping[str, Any]
    schedule: Callable[[Any, str, int], list[Trial]]
    columns: Mapping[str, str]
    script: str

    def settings(
        self, file: str | Path | ParadigmSettings | None = None, pilot: bool = False
    ) -> ParadigmSettings:
        """The defaults, changed by a TOML `file` (less its [station] table), short if `pilot`."""
        if isinstance(file, ParadigmSettings):
            return file
        values = read_toml(file) if file else {}
        values.pop("station", None)
        values |= self.pilot if pilot else {}
        try:
            if isinstance(values.get("instructions"), dict):
                defaults = self.settings_type.model_construct().instructions
                values["instructions"] = defaults | values["instructions"]
            return self.settings_type.checked(values, file or self.script)
        except InputError:
            raise
        except Exception as error:  # In one of the script's own validators.
            raise InputError(describe_failure(error, self.script)) from None

    def trials(self, settings: ParadigmSettings, group: str, seed: int) -> list[Trial]:
        """One person's schedule. A mistake in it is told with the script's line."""
        return checked_trials(self.unchecked_trials(settings, group, seed), group)

    def unchecked_trials(self, settings: ParadigmSettings, group: str, seed: int) -> list[Trial]:
        """The schedule as the script returns it, which is several times quicker."""
        try:
            returned = self.schedule(settings, group, seed)
            trials = list(returned) if hasattr(returned, "__iter__") else []
        except Exception as error:
            raise InputError(describe_failure(error, self.script)) from None
        if not (trials and all(isinstance(trial, Trial) for trial in trials)):
            raise InputError(
                f"{place_of('schedule', self.script)}: schedule() must return a list of one "
                f"Trial or more, not {returned!r:.60}."
            )
        return trials

    def table(
        self, settings: ParadigmSettings, people: Sequence[tuple[str, str, int]]
    ) -> pd.DataFrame:
        """The trial table, with no choices yet, of each (participant, group, seed).

        It is checked as a whole. Only if that fails is each schedule searched for the mistake.
        """
        try:
            return _table(self.unchecked_trials, settings, people)
        except (InputError, AttributeError, TypeError, ValueError):
            return _table(self.trials, settings, people)

    def meanings(self, columns: Iterable[Any]) -> dict[str, str]:
        """Those of a log's `columns` that the script added, each with its meaning if it has one."""
        usual = {"participant", "trial", *Trial("").row(), *LOG_COLUMNS}
        return {name: self.columns.get(name, "") for name in columns if name not in usual}


def _table(
    schedule: Callable[[Any, str, int], list[Trial]],
    settings: ParadigmSettings,
    people: Sequence[tuple[str, str, int]],
) -> pd.DataFrame:
    parts, rows, lengths = [], [], []
    for _, group, seed in people:
        trials = schedule(settings, group, seed)
        if names := misnamed_columns(trials):
            raise ValueError(names)
        rows += map(Trial.row, trials)
        lengths.append(len(trials))
        if len(rows) > 50_000 or len(lengths) == len(people):  # Rows take far more memory.
            parts.append(pd.DataFrame(rows))
            rows = []
    table = pd.concat(parts, ignore_index=True)
    for _, cells in table.items():
        if cells.dtype == object and not all(map(pd.api.types.is_scalar, cells)):
            raise TypeError(cells.name)
    table = table.fillna(dict.fromkeys(table.select_dtypes("str").columns, ""))
    table.insert(0, "participant", pd.array([name for name, *_ in people], "str").repeat(lengths))
    table.insert(1, "trial", np.concatenate([np.arange(1, length + 1) for length in lengths]))
    conform(table, lambda row: "{participant}, trial {trial}".format_map(table.loc[row]))
    return table


class _Script(Settings):
    """What a script may define besides its schedule."""

    NAME: str = Field(default="", min_length=1)
    GROUPS: tuple[str, ...] = Field(default=("all",), min_length=1)
    PILOT: dict[str, Any] = {}
    COLUMNS: dict[str, str] = {}
    Settings: type[ParadigmSettings] = ParadigmSettings


def load_paradigm(name: str | Path | Paradigm) -> Paradigm:
    """A built-in paradigm by its name, or a lab's own by the path of its script."""
    if isinstance(name, Paradigm):
        return name
    if (script := str(name)).endswith(".py"):
        check_script_exists(script)
        try:
            names = runpy.run_path(script)
        except Exception as error:
            raise InputError(describe_failure(error, script)) from None
        check_not_misspelt(names, _Script.model_fields, script)
        return _from_script(names)
    paradigms = built_in_paradigms()
    if str(name) not in paradigms:
        raise InputError(
            f"There is no paradigm called {str(name)!r}. "
            f"Use {', '.join(paradigms)}, or the path of a .py script."
        )
    return paradigms[str(name)]


def built_in_paradigms() -> dict[str, Paradigm]:
    """Every script that stands directly in `experiments/`, by name."""
    package = importlib.import_module("..", __package__)
    found = [
        _from_script(vars(importlib.import_module(f"{package.__name__}.{module.name}")))
        for module in pkgutil.iter_modules(package.__path__)
        if not module.ispkg
    ]
    return {paradigm.name: paradigm for paradigm in found}


def _from_script(names: Mapping[str, Any]) -> Paradigm:
    script = names["__file__"]
    try:
        inspect.signature(names["schedule"]).bind("settings", "group", "seed")
    except (KeyError, TypeError):
        where = place_of("schedule", script)
        raise InputError(f"{where}: define `def schedule(settings, group, seed):`.") from None
    given = {name: names[name] for name in _Script.model_fields if name in names}
    if isinstance(given.get("GROUPS"), Mapping):
        given["GROUPS"] = list(given["GROUPS"])
    for name, value in given.items():
        _Script.checked({name: value}, place_of(name, script))
    own = _Script(**given)
    if unknown := sorted(own.PILOT.keys() - own.Settings.model_fields.keys()):
        raise InputError(f"{place_of('PILOT', script)}: add {unknown[0]} to the class Settings.")
    name = own.NAME or Path(script).stem
    return Paradigm(
        name, own.Settings, own.GROUPS, own.PILOT, names["schedule"], own.COLUMNS, script
    )
