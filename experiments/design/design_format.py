"""What a design file may say, and where in the file a mistake stands.

A new setting is one more field of `DesignFile` or `PhaseTable`.
"""

import difflib
import re
import tomllib
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, ValidationError

from ...model.errors import InputError
from ...model.settings import Settings, read_toml
from ...tables.problems import MOST_SHOWN, listing

FORMAT_VERSION = 1

Order = Literal["shuffled", "written"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
# A setting's place in the file: ("phases", "test", "trials").
Keys = tuple[str, ...]


class PhaseTable(Settings):
    """One `[phases.NAME]`. Each description completes "it must be"."""

    trials: str | dict[str, str] = Field(
        description='text such as "10 A+ / 10 B-", or a table of group = "trials"'
    )
    response: Literal["choice", "rating", "none"] = "choice"
    order: Order | None = None


class DesignFile(Settings):
    """The whole file."""

    format_version: int = Field(FORMAT_VERSION, strict=True, ge=1, description="a whole number")
    title: str = ""
    description: str = ""
    question: str = ""
    outcomes: dict[str, Text] = Field({}, description='a table such as { US = "Allergy" }')
    cues: list[Text] | dict[str, Text] = Field(
        [], description='a list such as ["apple", "egg"], or a table such as { A = "apple" }'
    )
    order: Order = "shuffled"
    phases: dict[str, PhaseTable] = Field(
        min_length=1, description='tables such as [phases.training], each with trials = "10 A+"'
    )
    contrasts: dict[str, str] = Field({}, description='a table of name = "test: D - B"')


def read_design_file(path: Path) -> DesignFile:
    """The settings in a TOML file, or an InputError with the line of each mistake."""
    try:
        values = read_toml(path)
    except InputError as error:
        hint = 'Names and notation go in straight quotation marks: trials = "10 A+".'
        raise InputError(f"{error} {hint}" if "line" in str(error) else str(error)) from None
    if isinstance(version := values.get("format_version"), int) and version > FORMAT_VERSION:
        raise InputError(
            f"{place(path, ('format_version',))}: the design has format {version}, and this "
            f"cuelab reads up to {FORMAT_VERSION}. Upgrade cuelab."
        )
    try:
        return DesignFile.model_validate(values)
    except ValidationError as error:
        # What is missing is most often there, misspelt.
        problems = [p for p in error.errors() if p["type"] != "missing"] or error.errors()
        messages = dict.fromkeys(_describe(path, problem) for problem in problems[:MOST_SHOWN])
        raise InputError("\n".join(messages)) from None


def place(path: Path, keys: Keys) -> str:
    """`design.toml, line 12`. A key's line is the one on which renaming it renames the setting."""
    text, marker = path.read_text(encoding="utf-8-sig"), "the-key-that-is-sought"
    for found in islice(re.finditer(re.escape(keys[-1]), text), 500) if keys else ():
        try:
            table = tomllib.loads(text[: found.start()] + marker + text[found.end() :])
            for key in (*keys[:-1], marker):
                table = table[key]
        except (ValueError, LookupError, TypeError):
            continue
        return f"{path}, line {text.count(chr(10), 0, found.start()) + 1}"
    return place(path, keys[:-1]) if keys else str(path)


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """The nearest right spelling, or else all that there are."""
    spellings = {name.casefold(): name for name in known}
    if near := difflib.get_close_matches(wrong.casefold(), spellings, 1):
        return f"Did you mean {spellings[near[0]]}?"
    return f"Choose from {listing(spellings.values(), 20)}."


def _describe(path: Path, problem: Mapping[str, Any]) -> str:
    keys = list(map(str, problem["loc"]))
    in_phase = keys[0] == "phases" and len(keys) > 2
    # Beyond a setting's name, pydantic's path goes on through the types that it tried.
    name = keys[2] if in_phase else keys[0]
    fields, where = (PhaseTable if in_phase else DesignFile).model_fields, place(path, tuple(keys))
    if name not in fields:
        if in_phase and name in DesignFile.model_fields:
            return f"{where}: {name} belongs to the whole design. Move it above the first [table]."
        if name in PhaseTable.model_fields:
            return f"{where}: {name} belongs to a phase. Move it under a [phases.NAME]."
        return f"{where}: there is no setting called {name}. {suggestion(name, fields)}"
    wanted = fields[name].description or "text in quotation marks"
    if problem["type"] == "missing":
        return f"{where}: {'.'.join(keys)} is missing. It must be {wanted}."
    if problem["type"] == "literal_error":
        choices = re.findall("'(.*?)'", problem["ctx"]["expected"])
        given = problem["input"]
        return f"{where}: {name} cannot be {given!r:.60}. {suggestion(str(given), choices)}"
    return f"{where}: {name} must be {wanted}."
