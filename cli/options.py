"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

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
Encoding = Annotated[
    str | None,
    Option(metavar="NAME", help="A table's encoding, such as cp1251, if it is misread."),
]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler. Default: this computer's cores.")
]
Seed = Annotated[int, Option(help="The same seed gives the same results.")]
Spread = Annotated[
    float, Option(help="How learners differ: the SD of log rate, log exponent and logit lapse.")
]


def given(**options: float | None) -> dict[str, float]:
    """The options that the user set."""
    return {name: value for name, value in options.items() if value is not None}
