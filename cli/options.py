"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..model.errors import InputError

Data = Annotated[Path, Argument(help="A trial table, or a folder of them.")]
ParadigmName = Annotated[str, Argument(help="blocking, order, reversal, or a .py script.")]

OutFolder = Annotated[Path, Option(metavar="DIR", help="The folder to write.")]
SettingsFile = Annotated[
    Path | None, Option(metavar="FILE", help="A TOML file with the study's settings.")
]
PlanFile = Annotated[
    str | None, Option(metavar="FILE", help="A TOML analysis plan. Default: the paradigm's own.")
]
Where = Annotated[
    str | None, Option(metavar="QUERY", help="The rows to analyse: \"phase == 'test'\".")
]
Formula = Annotated[str | None, Option(help="One mixed model, not the plan's.")]
Family = Annotated[
    str | None, Option(help="That of --formula: binomial (the default), gaussian or ordinal.")
]
Encoding = Annotated[
    str | None,
    Option(metavar="NAME", help="A table's encoding, such as cp1251, if it is misread."),
]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler. Default: this computer's cores.")
]
Seed = Annotated[int, Option(help="The same seed gives the same results.")]
Spread = Annotated[
    float, Option(help="How learners differ: the SD on each link scale, such as of log rate.")
]
Value = Annotated[
    list[str] | None,
    Option(metavar="NAME=NUMBER", help="Any parameter, such as salience_tone=2. May be repeated."),
]


def named_numbers(texts: list[str] | None, option: str, form: str) -> dict[str, list[float]]:
    """The numbers in each `NAME=form`."""
    found = {}
    for text in texts or []:
        name, _, numbers = text.rpartition("=")
        if name in found:
            raise InputError(f"{option} gives {name} twice.")
        try:
            found[name] = [float(number) for number in numbers.split(":")]
        except ValueError:
            name = ""
        if not name or numbers.count(":") != form.count(":"):
            raise InputError(f"{option} must be NAME={form}, not {text!r}.")
    return found


def learner_values(
    function: Callable[..., Any], value: list[str] | None, **flags: float | None
) -> dict[str, Any]:
    """The parameters in `--value` and in `flags` of their own, as keywords for `function`."""
    values = {name: number for name, (number,) in named_numbers(value, "--value", "NUMBER").items()}
    flagged = {name: number for name, number in flags.items() if number is not None}
    for name in values:
        if name in flagged:
            raise InputError(f"Give either --{name} or --value {name}=, not both.")
        if name in inspect.signature(function).parameters:
            raise InputError(f"--value: the learner has no parameter called {name}.")
    return values | flagged
