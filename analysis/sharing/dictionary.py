"""What each shared column means, as a table and as Psych-DS metadata."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from ...experiments.design.paradigm import built_in_paradigms
from ...model.responses import SIZE, has_payoffs, has_ratings
from ...tables.logs import records_beside
from ...tables.reader import Inputs
from ...tables.writer import write_table

_MOST_LEVELS = 12
_TIMES = {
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
    "excluded": "Empty unless the participant is left out of the analyses.",
    "rt": "Response time.",
    SIZE: "Size of the trial's outcomes, as a share of lambda. Empty means 1.",
}
_RATINGS = {
    "rating": "A rating of the target. Empty if none was given.",
    "scale_min": "The lowest rating on the scale.",
    "scale_max": "The highest rating on the scale.",
}
# In another program's table, these names could hold anything, such as the time of day.
LOG_MEANINGS = _TIMES | {
    "group": "The group to which the participant was assigned.",
    "sounds": "The sounds that were played.",
    "run": "The sitting in which the trial was run. Above 1 in a session that was resumed.",
    "attempt": "How many times the trial was started.",
    "late_frames": "Number of screen refreshes that came late.",
    "audio_dropouts": "Number of gaps in the sound.",
}


def known_columns(trials: pd.DataFrame) -> dict[str, str]:
    """The trial table's, the station's and the paradigm's own columns, with their meanings."""
    own = MEANINGS | _response_meanings(trials)
    if not {"paradigm", "simulated"} <= set(trials.columns):
        return own
    paradigm = built_in_paradigms().get(trials["paradigm"].iloc[0])
    built_in, declared = paradigm.columns if paradigm else {}, {}
    paths = [Path(path) for path in trials.attrs["inputs"] if path.endswith(".json")]
    for path, record in records_beside(paths, Inputs()).items():
        declared |= record.columns
        # A record of format 1 has no columns, but the station's schedule beside it does.
        if not (record.columns or paradigm):
            with suppress(OSError, ValueError, LookupError):
                schedule = json.loads((path.parent / "schedules" / path.name).read_bytes())
                declared |= {name: "" for trial in schedule["trials"] for name in trial["columns"]}
    return {**built_in, **declared, **LOG_MEANINGS, **own}


def _response_meanings(trials: pd.DataFrame) -> dict[str, str]:
    """These columns are the trial table's own only in the form in which learners read them."""
    meanings = dict(_RATINGS) if has_ratings(trials) else {}
    if "reward" in trials and pd.api.types.is_numeric_dtype(trials["reward"]):
        meanings["reward"] = "What the chosen option paid. Empty if that was not shown."
    if has_payoffs(trials):
        meanings["rewards"] = "What each option would have paid, in the order of the options."
    return meanings


def write_dictionary(
    folder: Path, title: str, about: str, tables: list[pd.DataFrame], meanings: dict[str, str]
) -> None:
    """Write `dataset_description.json` and `data_dictionary.csv`."""
    columns: dict[str, pd.Series] = {}
    for table in tables:
        columns |= {name: table[name] for name in table.columns if name not in columns}
    variables = [_variable(columns[name], meanings.get(name.lower())) for name in columns]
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


def _variable(column: pd.Series, meaning: str | None) -> dict[str, Any]:
    """A schema.org PropertyValue."""
    variable: dict[str, Any] = {
        "name": column.name,
        "description": meaning or "A column of the original data, not described by cuelab.",
    }
    if meaning and column.name in ("rt", *_TIMES):
        variable["unitText"] = "s"
    if pd.api.types.is_numeric_dtype(column):
        if len(finite := column[column.abs() < float("inf")]):
            variable |= {"minValue": finite.min().item(), "maxValue": finite.max().item()}
    elif 0 < len(levels := sorted({*column.unique()} - {""})) <= _MOST_LEVELS:
        variable["value"] = levels
    return variable
