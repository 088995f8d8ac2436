"""Each participant's learning events, as pyndl and the R packages edl and ndl read them."""

import gzip
import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from ...model.events import BACKGROUND, features
from ...tables.writer import csv_line

# These programs split names at _, and a spreadsheet takes a leading sign for a formula.
_UNSAFE = re.compile(r"""[_%,;"\t\r\n]|^[=+\-@']""")


def write_events(trials: pd.DataFrame, folder: Path) -> None:
    """Write `pyndl/ID.tab.gz` and `edl/ID.csv`: the trials that teach, with the background cue."""
    taught = trials[trials["learn"] == 1]
    cues = {cell: _joined([BACKGROUND, *features(cell)]) for cell in taught["cues"].unique()}
    outcomes = {cell: _joined(features(cell)) for cell in taught["outcomes"].unique()}
    pairs = list(zip(taught["cues"].tolist(), taught["outcomes"].tolist(), strict=True))
    tab_lines = {(c, o): f"{cues[c]}\t{outcomes[o]}\n" for c, o in set(pairs)}
    csv_lines = {(c, o): csv_line([cues[c], outcomes[o], 1]) for c, o in tab_lines}
    for program in ("pyndl", "edl"):
        (folder / program).mkdir(parents=True)
    for participant, rows in taught.groupby("participant").indices.items():
        events = [pairs[row] for row in rows]
        text = "cues\toutcomes\n" + "".join(tab_lines[event] for event in events)
        packed = gzip.compress(text.encode("utf-8"), mtime=0)  # gzip would store the time.
        (folder / "pyndl" / f"{participant}.tab.gz").write_bytes(packed)
        text = "Cues,Outcomes,Frequency\n" + "".join(csv_lines[event] for event in events)
        (folder / "edl" / f"{participant}.csv").write_bytes(text.encode("utf-8"))


def _joined(names: Iterable[str]) -> str:
    """Percent-encoding, as in a URL, keeps different names different."""
    return "_".join(_UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", name) for name in names)
