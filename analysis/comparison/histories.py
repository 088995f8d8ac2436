"""What each trial's cues had been through before it: a compound, or blocking."""

import numpy as np
import pandas as pd

from ...model.events import features
from ..fitting.spec import LearnerSpec

BLOCKED, CONTROL = "blocked", "control"


def cue_histories(table: pd.DataFrame) -> pd.Series:
    """For each row, how all of its cues first met its target: `blocked`, `control` or neither.

    As in Kamin (1968), both kinds of cue first met it in a compound. For a blocked cue, another
    cue of that compound had been paired with the target before. For a control cue, none had.
    """
    people, rows = table["participant"].tolist(), np.flatnonzero(table["learn"] == 1)
    shown = table[["participant", "cues", "outcomes"]].iloc[rows].assign(row=rows)
    first: dict[tuple[str, str, str], tuple[int, str]] = {}
    for person, cell, outcomes, row in shown.drop_duplicates(list(shown)[:3]).to_numpy():
        cues = features(cell)
        for outcome in features(outcomes):
            known = any((person, cue, outcome) in first for cue in cues)
            kind = BLOCKED if known else CONTROL if len(cues) > 1 else ""
            for cue in cues:
                first.setdefault((person, cue, outcome), (row, kind))

    def history(row: int, cues: str, target: str) -> str:
        keys = ((people[row], cue, o) for cue in features(cues) for o in features(target))
        kinds = {kind if at < row else "" for at, kind in (first.get(k, (0, "")) for k in keys)}
        return kinds.pop() if len(kinds) == 1 else ""

    cells = range(len(table)), table["cues"].tolist(), table["target"].tolist()
    return pd.Series(list(map(history, *cells)), table.index)


def after_compounds(table: pd.DataFrame, spec: LearnerSpec) -> np.ndarray:
    """Whether each row shows or offers a cue that this person has learned beside another.

    The cues are those that `spec` sees. The background and the cues that it makes up do not count.
    """
    plain = spec.model_copy(update={"background": False, "configural": False})
    rows, first = np.arange(len(table)), {}
    lessons = table[["participant", "cues", "outcomes"]].assign(row=rows)[table["learn"] == 1]
    lessons = lessons.drop_duplicates(["participant", "cues", "outcomes"])
    seen = plain.sees(zip(lessons["cues"], lessons["outcomes"], strict=True))
    for person, row, event in zip(lessons["participant"], lessons["row"], seen, strict=True):
        for cue in event.cues if len(event.cues) > 1 else ():
            first.setdefault((person, cue), row)

    after = np.zeros(len(table), bool)
    for (person, *cells), at in table.groupby(["participant", "cues", "options"]).indices.items():  # type: ignore
        names = (name for cell in cells for part in cell.split("|") for name in features(part))
        since = min((first.get((person, name), np.inf) for name in names), default=np.inf)
        after[at] = rows[at] > since
    return after
