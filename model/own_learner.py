"""A lab's own learner, from a script."""

import hashlib
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from .errors import InputError
from .own_mistakes import checked_theory, explained
from .scripts import check_script_exists
from .theory import Theory


class Script(str):
    """A script's file name, which is all that tables and plans show of it.

    It carries its text to other processes, which so run the same rule, and into checkpoints, which
    so notice an edit. No plan can hold one, as TOML gives only plain text.
    """

    path: str
    source: bytes

    def __new__(cls, path: str, source: bytes) -> Self:
        script = super().__new__(cls, Path(path).name)
        script.path, script.source = path, source
        return script

    def __reduce__(self) -> tuple[Any, ...]:
        return Script, (self.path, self.source)

    @property
    def theory(self) -> Theory:
        return _run(self.path, self.source)


def is_script(learner: object) -> bool:
    """Whether this is the path of a script, and not a learner's name."""
    return isinstance(learner, Path) or (isinstance(learner, str) and learner.endswith(".py"))


def name_or_script(learner: str | Path) -> str:
    """What a command line or a caller names. Never call this on what a plan says: it runs code."""
    if isinstance(learner, Script) or not is_script(learner):
        return learner if isinstance(learner, str) else str(learner)
    check_script_exists(path := str(learner))
    try:
        source = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    _run(path, source)
    return Script(path, source)


@cache
def _run(path: str, source: bytes) -> Theory:
    # Numba's cache refers to functions by their module, so each version has a module of its own.
    version = hashlib.sha256(repr((path, source)).encode()).hexdigest()[:20]
    module = ModuleType(f"own_learner_{version}")
    module.__file__, sys.modules[module.__name__] = path, module
    names = vars(module)
    with explained(path):
        exec(compile(source, path, "exec", dont_inherit=True), names)
    # What `njit` was given is compiled with the rest, so that its indices are checked too.
    names |= {name: value.py_func for name, value in names.items() if hasattr(value, "py_func")}
    return checked_theory(names.get("THEORY"), path)
