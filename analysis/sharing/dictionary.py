"""What each shared column means, as a table and as Psych-DS metadata."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from ...experiments.design.paradigm import built_in_paradigms
from ...tables.writer import write_table

_MOST_LEVELS = 12
_SECONDS = {
    "rt": "Response time.",
    "trial_onset": "Start of the trial, from the start of the sitting.",
    "word_onset": "Start of the word, from the start of the trial.",
    "picture_onset": "Appearance of the picture, from the start of the trial.",
    "options_onset": "Appearance of the options, from the start of the trial.",
    "timing_error": "The trial's largest difference between a measured and a planned onset.",
    "rt_uncertainty": "How much earlier than rt the click could have been.",
}
MEANINGS = {
    "participant": "A new ID, given in random order.",
    "trial": "Order of the trial within the participant.",
    "phase": "Part of the experiment.",
    "cues": "Features of what came first, joined by +.",
    "outcomes": "Features of what came second, or of the answer that feedback showed, joined by +.",
    "learn": "1 if something was shown to learn from, otherwise 0.",
    "options": "What could be chosen, separated by |. Empty on a trial without a choice.",
    "choice": "The option chosen. Empty for no response.",
    "target": "The option that is scored.",
    "competitor": "The option that is the target's rival.",
    "item": "The stimulus.",
    "paradigm": "The experiment that was run.",
    "simulated": "1 if the choices were simulated, 0 if a person made them.",
    "pilot": "1 for a pilot session.",
    "complete": "1 if the session was finished.",
    "planned_trials": "Number of trials in a whole session.",
    "excluded": "Why the participant is left out of the analyses. Empty if they are not.",
    "gender": "The participant's answer to a question about their gender.",
    **_SECONDS,
}
# These have this meaning only in cuelab's own logs, which have the column `paradigm`.
LOG_MEANINGS = {
    "group": "The group to which the participant was assigned.",
    "sounds": "The sounds that were played.",
    "run": "The sitting in which the trial was run. Above 1 in a session that was resumed.",
    "attempt": "How many times the trial was started.",
    "late_frames": "Number of screen refreshes that came late.",
    "audio_dropouts": "Number of gaps in the sound.",
}


def meanings(trials: pd.DataFrame) -> dict[str, str]:
    """The meaning of each column that cuelab knows, were it to stand in `trials`."""
    own_logs = {"paradigm", "simulated", "planned_trials"} <= set(trials.columns)
    if not own_logs:
        return MEANINGS
    paradigm = built_in_paradigms().get(trials["paradigm"].iloc[0])
    return MEANINGS | LOG_MEANINGS | dict(paradigm.columns if paradigm else {})


def write_dictionary(folder: Path, title: str, about: str, tables: list[pd.DataFrame]) -> None:
    """Write `dataset_description.json` and `data_dictionary.csv`. The trials come first."""
    known = meanings(tables[0])
    columns = {str(name): column for table in tables[::-1] for name, column in table.items()}
    names = dict.fromkeys(str(name) for table in tables for name in table)
    variables = [_variable(columns[name], known.get(name, "")) for name in names]
    description = {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": title,
        "description": about,
        "variableMeasured": [{"@type": "PropertyValue", **variable} for variable in variables],
    }
    text = json.dumps(description, indent=2, ensure_ascii=False) + "\n"
    (folder / "dataset_description.json").write_text(text, encoding="utf-8")
    headers = {"unitText": "unit", "minValue": "lowest", "maxValue": "highest", "value": "levels"}
    table = pd.DataFrame(variables, columns=["name", "description", *headers])
    table["value"] = ["; ".join(variable.get("value", [])) for variable in variables]
    write_table(table.rename(columns=headers), folder / "data_dictionary.csv")


def _variable(column: pd.Series, meaning: str) -> dict[str, Any]:
    """A schema.org PropertyValue."""
    variable: dict[str, Any] = {
        "name": column.name,
        "description": meaning or "A column of the original data, not described by cuelab.",
    }
    if column.name in _SECONDS:
        variable["unitText"] = "s"
    if pd.api.types.is_numeric_dtype(column):
        if len(finite := column[column.abs() < float("inf")]):
            variable |= {"minValue": finite.min().item(), "maxValue": finite.max().item()}
    elif 0 < len(levels := sorted({*column.unique()} - {""})) <= _MOST_LEVELS:
        variable["value"] = levels
    return variable
