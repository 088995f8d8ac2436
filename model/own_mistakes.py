"""Mistakes in a lab's own learner, each told with its line and its remedy."""

import inspect
import keyword
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import numpy as np

from .choice import RESPONSES
from .errors import InputError
from .parameters import Parameter
from .ratings import RATING
from .rehearsal import arrays_in, rehearse
from .salience import SALIENCE
from .scripts import describe_failure, line_with, place_of
from .theory import Theory

MANUAL = "docs/own-learner.md has an example."
ARGUMENTS = {
    "start": ("task", "p"),
    "predict": ("state", "p", "cues", "activation"),
    "update": ("state", "p", "lesson"),
    "attention": ("state", "p", "cues", "i"),
}
_REMEDIES = {
    IndexError: "Cues are numbered below task.cues, and outcomes below task.outcomes: check the "
    "shapes that start() gives its arrays, and the order of the indices.",
    NameError: "Define or import it above this line, or mend its spelling.",
}


class OwnMistake(InputError):
    """A mistake in a learner's script, which no other values of its parameters would mend."""


@contextmanager
def explained(script: str) -> Iterator[None]:
    """Tell any failure within as a mistake at the script's line."""
    try:
        with np.errstate(all="ignore"):
            yield
    except (Exception, SystemExit) as error:
        remedy = _REMEDIES.get(type(error), f"Mend the script; {MANUAL}")
        raise OwnMistake(describe_failure(error, script, remedy)) from None


def not_compiled(error: Exception, script: str) -> OwnMistake:
    """For an error of Numba's, in a script that runs as plain Python."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    found = re.search(re.escape(Path(script).name) + r'(?:", line | \()(\d+)', text)
    place = f"{script}, line {found[1]}" if found else script
    # The cause stands under the innermost "Failed in ...", before the place that it names.
    inner = re.split(r"Failed in .*\n", text[: found.start()] if found else text)[-1].strip()
    cause = inner.partition("\n")[0].partition(". Raised from")[0].rstrip(".: ")
    if call := re.search(r">>> ([a-z]\w*)\(", inner):
        cause = f"it does not know {call[1]} with these arguments"
    if isinstance(error, KeyError) and (name := str(error.args[0])).isidentifier():
        place = line_with(rf".*\.{name}\b", script)
        return OwnMistake(f"{place}: p.{name} is not among the parameters given to Theory.")
    return OwnMistake(
        f"{place}: Numba cannot compile this ({cause:.160}). Use only numbers, NumPy arrays, "
        f"tuples, loops and the script's own functions; {MANUAL}"
    )


def checked_theory(theory: Any, script: str) -> Theory:
    """A script's `THEORY`, if it is well formed and behaves on a few trials."""
    place = place_of("THEORY", script)
    if not isinstance(theory, Theory):
        raise OwnMistake(
            f"{place}: end the script with `THEORY = Theory(PARAMETERS, start, predict, update)`; "
            + MANUAL
        )
    for name, hint in get_type_hints(Theory).items():
        if get_origin(hint) is Literal and getattr(theory, name) not in get_args(hint):
            raise OwnMistake(f"{place}: {name} must be one of {', '.join(get_args(hint))}.")
    if theory.load not in (None, np.add, np.maximum):
        raise OwnMistake(f"{place}: load must be np.add or np.maximum.")
    functions = {name: getattr(theory, name) for name in ARGUMENTS}
    functions = {name: getattr(f, "py_func", f) for name, f in functions.items()}
    for name, function in functions.items():
        if function is None and name == "attention":
            continue
        plain = inspect.isfunction(function)
        if not plain or function.__code__.co_argcount != len(ARGUMENTS[name]):
            raise OwnMistake(
                f"{_place(function, script) if plain else place}: define "
                f"`def {name}({', '.join(ARGUMENTS[name])}):`, and give Theory the parameters, "
                "start, predict and update in that order."
            )
    _check_parameters(theory, place)
    theory = replace(theory, **functions)
    _check_behaviour(theory, script)
    return theory


def _place(function: Any, script: str) -> str:
    code = function.__code__
    return f"{script}, line {code.co_firstlineno}" if code.co_filename == script else script


def _check_parameters(theory: Theory, place: str) -> None:
    for given in theory.parameters, theory.response_parameters:
        if not isinstance(given, list | tuple) or not all(isinstance(p, Parameter) for p in given):
            raise OwnMistake(f'{place}: the parameters must be a list: [Parameter("rate", 0.2)].')
    names = [parameter.name for parameter in theory.parameters]
    responding = {parameter.name for rule in RESPONSES.values() for parameter in rule}
    taken = {*responding, *RATING} - {parameter.name for parameter in theory.response_parameters}
    for name, follows in ((str(p.name), p.follows) for p in theory.parameters):
        if not name.isidentifier() or keyword.iskeyword(name):
            fault = "is no name that could follow `p.`"
        elif name in taken or name.startswith(SALIENCE):
            fault = "has a name that cuelab uses itself"
        elif names.count(name) > 1:
            fault = "is listed twice"
        elif follows and follows not in names:
            fault = f"follows {follows!r}, which is not listed"
        else:
            continue
        raise OwnMistake(f"{place}: the parameter {name!r} {fault}. Rename it.")


def _check_behaviour(theory: Theory, script: str) -> None:
    """Mistakes that raise no error, but would give wrong numbers."""

    def distracted(state: Any, p: Any, cues: np.ndarray, activation: np.ndarray) -> None:
        theory.predict(state, p, cues[:1], activation.copy())
        theory.predict(state, p, cues, activation)

    def forbidden_to_write(state: Any, p: Any, cues: np.ndarray, activation: np.ndarray) -> None:
        for array in arrays_in(state):
            array.flags.writeable = False
        theory.predict(state, p, cues, activation)
        for array in arrays_in(state):
            array.flags.writeable = True

    with explained(script):
        first, again = rehearse(theory), rehearse(theory)
        probed = rehearse(replace(theory, predict=distracted))
    predict, update = _place(theory.predict, script), _place(theory.update, script)
    if not np.array_equal(first.activations, again.activations, equal_nan=True):
        raise OwnMistake(
            f"{update}: the same trials gave different predictions. A rule must draw no random "
            "numbers, and must keep all that it learns in the state from start()."
        )
    if not np.array_equal(first.activations, probed.activations, equal_nan=True):
        try:
            rehearse(replace(theory, predict=forbidden_to_write))
        except ValueError as error:
            predict = re.sub(r": ValueError.*", "", describe_failure(error, script, ""))
        raise OwnMistake(
            f"{predict}: predict() changes the state, so merely asking would teach. "
            "Move that change to update()."
        )
    if not first.learned:
        raise OwnMistake(
            f"{update}: update() changed nothing on trials that should teach. Change the state's "
            "arrays in place, as in `V[i, j] += change`, and start them as floats, not integers."
        )
    if not first.activations.any():
        raise OwnMistake(
            f"{predict}: predict() left every activation at 0. It must fill in the array that it "
            "is given, as in `activation[j] += V[i, j]`, from weights that update() changes."
        )
