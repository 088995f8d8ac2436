"""A lab's own scripts, of any kind: where in one a mistake lies."""

import linecache
import re
import traceback
from pathlib import Path

from .errors import InputError


def check_script_exists(script: str) -> None:
    """Raise InputError unless `script` is a file."""
    if not Path(script).is_file():
        raise InputError(f"There is no script {script}. Check its name and folder.")


def describe_failure(error: BaseException, script: str, remedy: str) -> str:
    """What went wrong in running `script`, at the last of its lines that was reached."""
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == script]
    text = str(error)
    if isinstance(error, SyntaxError) and error.filename == script:
        lines, text = [error.lineno], error.msg
    line = f", line {lines[-1]}" if lines and lines[-1] else ""
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return f"{script}{line}: {kind}{text.rstrip('.')}. {remedy}"


def place_of(name: str, script: str) -> str:
    """`mine.py, line 3`, if that is where `name` is defined."""
    return line_with(rf"(def |class )?{name}\b", script)


def line_with(pattern: str, script: str) -> str:
    """`mine.py, line 3`, if that is the first to begin with this regular expression."""
    linecache.checkcache(script)
    for number, line in enumerate(linecache.getlines(script), start=1):
        if re.match(pattern, line):
            return f"{script}, line {number}"
    return script
