"""Finding a paradigm's script, and reading its settings."""

import importlib
import pkgutil
import runpy
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from ...model.errors import InputError
from ...model.settings import Settings, read_toml
from .schedule import ParadigmSettings, Trial


@dataclass(frozen=True)
class Paradigm:
    """A script's `NAME`, `Settings`, `GROUPS`, `PILOT`, `schedule` and `COLUMNS`."""

    name: str
    settings_type: type[ParadigmSettings]
    groups: tuple[str, ...]
    pilot: Mapping[str, Any]
    schedule: Callable[[Any, str, int], list[Trial]]
    columns: Mapping[str, str]

    def settings(
        self, file: str | Path | ParadigmSettings | None = None, pilot: bool = False
    ) -> ParadigmSettings:
        """The defaults, changed by a TOML `file` (less its [station] table), short if `pilot`."""
        if isinstance(file, ParadigmSettings):
            return file
        values = read_toml(file) if file else {}
        values.pop("station", None)
        if isinstance(values.get("instructions"), dict):
            values["instructions"] = self.settings_type().instructions | values["instructions"]
        return self.settings_type.checked(values | dict(self.pilot if pilot else {}), file or "")

    def trials(self, settings: ParadigmSettings, group: str, seed: int) -> list[Trial]:
        """The script's schedule. A fault in a lab's own script becomes a plain message."""
        try:
            trials = list(self.schedule(settings, group, seed))
        except Exception as error:
            raise InputError(f"{self.name}: schedule() failed{_fault(error)}") from None
        if not (trials and all(isinstance(trial, Trial) for trial in trials)):
            raise InputError(f"{self.name}: schedule() must return a list of one Trial or more.")
        return trials

    def columns_of(self, trials: list[Trial]) -> dict[str, str]:
        """The columns that `trials` add to a log, each with its meaning if the script gives one."""
        return {name: self.columns.get(name, "") for trial in trials for name in trial.columns}


class _Script(Settings):
    """What a script may define besides its schedule."""

    NAME: str = Field(min_length=1)
    GROUPS: tuple[str, ...] = Field(default=("all",), min_length=1)
    PILOT: dict[str, Any] = {}
    COLUMNS: dict[str, str] = {}
    Settings: type[ParadigmSettings] = ParadigmSettings


def load_paradigm(name: str | Path | Paradigm) -> Paradigm:
    """A built-in paradigm by its name, or a lab's own by the path of its script."""
    if isinstance(name, Paradigm):
        return name
    if str(name).endswith(".py"):
        return _from_script(_run_script(Path(name)), Path(name).stem)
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
        _from_script(vars(importlib.import_module(f"{package.__name__}.{m.name}")), m.name)
        for m in pkgutil.iter_modules(package.__path__)
        if not m.ispkg
    ]
    return {paradigm.name: paradigm for paradigm in found}


def _run_script(path: Path) -> dict[str, Any]:
    try:
        return runpy.run_path(str(path))
    except Exception as error:
        raise InputError(f"{path} could not be run{_fault(error)}") from None


def _fault(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename != __file__ and "<" not in frame.filename]
    line = f" at line {own[0].lineno}" if own else ""
    return f"{line}: {type(error).__name__}: {error}"


def _from_script(names: Mapping[str, Any], stem: str) -> Paradigm:
    if "schedule" not in names:
        raise InputError(f"{stem}.py needs a function schedule(settings, group, seed).")
    given = {name: names[name] for name in _Script.model_fields if name in names}
    if isinstance(given.get("GROUPS"), Mapping):
        given["GROUPS"] = list(given["GROUPS"])
    script = _Script.checked({"NAME": stem} | given, f"{stem}.py")
    return Paradigm(
        script.NAME, script.Settings, script.GROUPS, script.PILOT, names["schedule"], script.COLUMNS
    )
