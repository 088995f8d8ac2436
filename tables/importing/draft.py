"""A first map for files that have none, guessed from their columns' names."""

import json
import re

import pandas as pd

from ..missing import MARKS
from ..problems import listing
from .files import Files, read_export, table_files

_MOST_FILES = 20
# For each part of a map, the likely names of its column, best first.
_LIKELY = {
    "participant": [
        "participant",
        "participant_private_id",
        r"(participant|subject|subj|sub|ppt|pp)_?(id|nr|number)?",
        "prolific_pid|run_id|id",
    ],
    "cues": [r"(spreadsheet:_)?(cue|symptom|feature|food)s?_?\d*", r"(spreadsheet:_)?stim\w*"],
    "outcomes": [r"(spreadsheet:_)?(outcomes?|category|label|answer|correct_?(ans\w*|response))"],
    "options": [r"(spreadsheet:_)?(option|choices|button)s?_?\d*"],
    "choice": ["choice", "response", r".*\.(keys|clicked_name)", r"\w*resp(onse)?", "key_press"],
    "rt": ["rt|reaction_time|response_time", r".*\.(rt|time)"],
    "phase": ["phase", "stage", "display"],
}


def describe_columns(files: Files, *, encoding: str | None = None) -> str:
    """A line for each column of the first few files: how many cells are filled, and with what."""
    rows: list[tuple] = [("column", "filled", "distinct", "examples")]
    for name, column in _sample(files, encoding).items():
        cells = column[column != ""]
        examples = listing(cell[:24] for cell in cells.unique()[:4].tolist())
        rows.append((listing([name]), len(cells), cells.nunique(), examples))
    width = max(len(row[0]) for row in rows)
    return "\n".join("{:<{width}}  {:>6}  {:>8}  {}".format(*row, width=width) for row in rows)


def draft_map(files: Files, *, encoding: str | None = None) -> str:
    """The text of a map to check and complete. What could not be guessed is commented out."""
    table = _sample(files, encoding)
    filled = table.ne("")
    found = {part: _guess(filled, part) for part in _LIKELY}
    cue, choice, rt = (found[part][:1] for part in ("cues", "choice", "rt"))
    is_trial = filled[cue[0]] if cue else filled.any(axis=1)
    rows = f"`{cue[0]}` != ''" if not is_trial.all() else None
    if "response_type" in table and (table["response_type"] == "response").any():  # Gorilla
        rows, is_trial = "response_type == 'response'", table["response_type"] == "response"
    elif "zone_type" in table and "attempt" in table:  # Gorilla's first task builder
        rows, is_trial = "attempt == 1", table["attempt"] == "1"
    templates = {part: [f"{{{name}}}" for name in names] for part, names in found.items()}
    outcomes = table.loc[is_trial, found["outcomes"]]
    answers = sorted({*outcomes.to_numpy().ravel()} - {""})
    options = templates["options"] or (answers if choice and 1 < len(answers) <= 8 else None)
    learn = f"`{found['outcomes'][0]}` != ''" if outcomes.eq("").any(axis=None) else None
    apart = [name for name in (*choice, *rt) if not filled[name][is_trial].any()]
    unit = "ms" if rt and pd.to_numeric(table[rt[0]], errors="coerce").median() > 50 else "s"
    first = {part: names[0] if names else None for part, names in templates.items()}
    lines = [
        "# A draft, guessed from the columns' names. Check every line before you use it.",
        "# A name in {braces} stands for that column's cell. Other text stands for itself.",
        "format_version = 1\n",
        _line("rows", rows, "trial_type == 'task'", "which rows are trials"),
        _line("participant", first["participant"] or "{file_name}", ""),
        _line("cues", templates["cues"], ["{column}", "tone={column}"], "what came first"),
        _line("outcomes", templates["outcomes"], ["{column}"], "what came second"),
        _line("learn", learn, "phase != 'test'", "which trials gave feedback"),
        _line("phase", first["phase"], "{column}"),
        _line("options", options, ["{left}", "{right}"], "what could be chosen"),
        _line("choice", first["choice"] if options else None, first["choice"] or "{column}"),
        _line("choice_rows", None, "phase == 'test'", "if only some trials offered a choice"),
        _line("target", None, "{column}", "the option that is scored, if not the outcome"),
        _line("rt", first["rt"], "{column}"),
        _line("rt_unit", unit if rt else None, "ms"),
        _line("from_above", apart, ["column"], "cells on a row before the trial's own"),
        '\n# [rename.choice]\n# f = "yes"',
        '\n# [columns]\n# condition = "{column}"\n# item = "{column}"',
    ]
    return "\n".join(lines) + "\n"


def _sample(files: Files, encoding: str | None) -> pd.DataFrame:
    paths = table_files(files)[:_MOST_FILES]
    return read_export(paths, encoding, numeric=())[0].replace(list(MARKS), "")


def _guess(filled: pd.DataFrame, part: str) -> list[str]:
    """All likely columns for cues and options, and for any other part the fullest."""
    counts = {str(name): count for name, count in filled.sum().items() if count}
    for pattern in _LIKELY[part]:
        if names := [name for name in counts if re.fullmatch(pattern, name)]:
            return names if part in ("cues", "options") else [max(names, key=counts.__getitem__)]
    return []


def _line(name: str, value: object, example: object, remark: str = "") -> str:
    """JSON's strings and lists are TOML's too."""
    line = f"{'' if value else '# '}{name} = {json.dumps(value or example, ensure_ascii=False)}"
    return f"{line:<52}  # {remark}" if remark else line
