"""A map: how another program's files become a trial table. It is data, and runs no code."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ...model.settings import Settings
from ..columns import column_name
from ..contract import COLUMNS
from ..query import query_columns

FIELD = re.compile(r"\{([^{}]+)\}")

Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]
Several = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class ImportMap(Settings):
    """In a template such as `"tone={Tone}"`, a name in braces stands for that column's cell.

    Attributes
    ----------
    participant, trial, phase, target, choice, rt, cues, outcomes, options
        Templates, the last three in lists. `phase` can instead map each phase to a query.
    rows, learn, choice_rows
        Queries: which rows are trials, which of those give feedback, and which offer a choice.
    from_above, from_below
        Columns whose cell for a trial stands on a row before or after the trial's own.
    file_pattern
        Such as `"{id}_*"`, whose fields become columns. `{file_name}` is always the whole stem.
    join_files
        Whether a participant can be in several files, which then follow in the order given.
    separator
        What stands between several cues, outcomes or options in one cell; "" if nothing does.
    choice_counts_from
        Given if `choice` is the number of an option, and not its name.
    rename
        For a column of the trial table, cells that are replaced, or with "" removed.
    columns, people
        Templates for further columns of the trial table, and for answers about each person.
    """

    format_version: Literal[1] = 1
    participant: str
    cues: Several
    outcomes: Several
    options: Several = []
    choice: str | None = None
    target: str | None = None
    trial: str | None = None
    phase: str | dict[str, str] | None = None
    rt: str | None = None
    rt_unit: Literal["s", "ms"] | None = None
    rows: str | None = None
    learn: str | bool | None = None
    choice_rows: str | None = None
    from_above: Several = []
    from_below: Several = []
    file_pattern: str | None = None
    join_files: bool = False
    separator: str | None = None
    choice_counts_from: Literal[0, 1] | None = None
    rename: dict[str, dict[str, str]] = {}
    columns: dict[Name, str] = {}
    people: dict[Name, str] = {}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.rt and not self.rt_unit:
            raise ValueError('rt needs rt_unit = "s" or "ms"')
        if self.choice and not self.options:
            raise ValueError("choice needs options, the things that could be chosen")
        for name in sorted({*self.columns, *self.people} & {*COLUMNS, "rt"}):
            raise ValueError(f"{name} belongs at the top of the map, above every [section]")
        templates = self.templates()
        for name in sorted({*self.rename} - {*templates, *self.people}):
            raise ValueError(f"rename.{name}: the map makes no column {name}")
        for name in ("participant", "cues", "choice", "trial", "rt"):
            if (given := templates.get(name)) and not fields(*given):
                raise ValueError(f'{name}: a column goes in braces, as in "{{{given[0]}}}"')
        return self

    def templates(self) -> dict[str, list[str]]:
        """The templates of each column of the trial table."""
        given: dict[str, Any] = {n: getattr(self, n) for n in (*COLUMNS, "rt") if n != "learn"}
        return {
            name: [value] if isinstance(value, str) else value
            for name, value in (given | self.columns).items()
            if isinstance(value, str | list)
        }

    def queried_columns(self) -> set[str]:
        """The columns of the files that the map's queries name."""
        phases = self.phase.values() if isinstance(self.phase, dict) else ()
        queries = [self.rows, self.learn, self.choice_rows, *phases]
        return {name for q in queries if isinstance(q, str) for name in query_columns(q)}

    def source_columns(self) -> set[str]:
        """Every column of the files that the map uses."""
        return {
            *fields(*(t for some in self.templates().values() for t in some)),
            *fields(*self.people.values()),
            *map(column_name, [*self.from_above, *self.from_below]),
            *self.queried_columns(),
        }


def fields(*templates: str) -> list[str]:
    """The columns that templates name."""
    return [column_name(name) for template in templates for name in FIELD.findall(template)]
