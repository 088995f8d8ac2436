"""Reading and checking trial tables, against pandas reading them with no checks."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Finding, Speed, seconds

from cuelab.experiments import load_paradigm
from cuelab.tables.record import Record
from cuelab.tables.trials import read_trials
from cuelab.tables.writer import write_table

# Linux reports the peak in kB. ru_maxrss would count this process's memory as well.
PEAK = """
import pathlib, sys
import pandas as pd
from cuelab.experiments import read_trials
{call}(sys.argv[1])
print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


def made_up_trials(people):
    """Blocking sessions with random choices, and with times that rarely repeat, as in real logs."""
    paradigm, rng = load_paradigm("blocking"), np.random.default_rng(0)
    session = pd.DataFrame(
        t.row() for t in paradigm.trials(paradigm.settings(), "blocking-tone", 0)
    )
    session.insert(0, "trial", session.index + 1)
    trials = pd.concat([session] * people, ignore_index=True)
    trials.insert(0, "participant", np.repeat([f"p{n:04}" for n in range(people)], len(session)))
    trials["choice"] = rng.choice(["size=original", "size=diminutive"], len(trials))
    trials["rt"] = rng.lognormal(0, 0.4, len(trials)).round(4)
    trials["trial_onset"] = (trials["trial"] * 3 + rng.random(len(trials))).round(4)
    return trials


def write_logs(trials, folder):
    folder.mkdir()
    for name, log in trials.groupby("participant"):
        write_table(log, folder / f"{name}.csv")
        record = Record(
            paradigm="blocking",
            participant=name,
            group="blocking-tone",
            seed=0,
            settings={},
            planned_trials=len(log),
            status="finished",
            simulated=True,
        )
        (folder / f"{name}.json").write_text(record.model_dump_json(), encoding="utf-8")


def read_with_pandas(folder):
    return pd.concat(map(pd.read_csv, sorted(folder.glob("*.csv"))), ignore_index=True)


def peak_megabytes(call, path):
    command = [sys.executable, "-c", PEAK.format(call=call), path]
    return int(subprocess.run(command, capture_output=True, check=True).stdout) // 1024


def run(quick):
    logs, people = (179, 390) if quick else (1790, 3907)
    repeats = 1 if quick else 3
    with tempfile.TemporaryDirectory() as name:
        folder, file = Path(name, "logs"), Path(name, "trials.csv")
        write_logs(made_up_trials(logs), folder)
        yield Speed(
            f"read and check {logs:,} logs of 256 trials",
            seconds(lambda: read_trials(folder), repeats),
            "pandas read_csv and concat, no checks",
            seconds(lambda: read_with_pandas(folder), repeats),
        )
        trials = made_up_trials(people)
        yield Speed(
            f"write {len(trials):,} trials",
            seconds(lambda: write_table(trials, file), repeats),
            "pandas to_csv",
            seconds(lambda: trials.to_csv(Path(name, "other.csv"), index=False), repeats),
        )
        yield Speed(
            f"read and check one file of {len(trials):,} trials",
            seconds(lambda: read_trials(file), repeats),
            "pandas read_csv, no checks",
            seconds(lambda: pd.read_csv(file), repeats),
        )
        if sys.platform == "linux":
            ours, theirs = (peak_megabytes(call, file) for call in ("read_trials", "pd.read_csv"))
            yield Finding(
                f"peak memory for that file, of {file.stat().st_size // 2**20} MB",
                f"{ours} MB (pandas: {theirs} MB)",
            )
