"""The next learner is one file and one line, tried in a copy of `model/` that comes first."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cuelab.model

# Runs each command in turn, and prints how many functions Numba had to compile.
COMMANDS = """
import json, sys
from numba.core.event import install_recorder
from cuelab.cli.main import app
with install_recorder("numba:compile") as compiling:
    for command in json.loads(sys.argv[1]):
        app(command.split(), standalone_mode=False)
print(len(compiling.buffer))
"""
PLAN = """
cohorts = 20
joint_draws = 1
curves = false
[[learners]]
learner = "fading"
values = { forgetting = 0.02, habituation = 0.1, lapse = 0.1 }
[[learners]]
learner = "counts"
"""


@pytest.fixture
def learners(tmp_path):
    """The copy's `learners` folder."""
    copy = tmp_path / "source" / "cuelab" / "model"
    shutil.copytree(
        Path(cuelab.model.__file__).parent, copy, ignore=shutil.ignore_patterns("__py*")
    )
    return copy / "learners"


@pytest.fixture
def run(tmp_path, learners):
    def run(*commands):
        path = os.pathsep.join([str(tmp_path / "source"), os.environ.get("PYTHONPATH", "")])
        own = {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1", "CUELAB_CACHE": str(tmp_path)}
        line = [sys.executable, "-c", COMMANDS, json.dumps(commands)]
        done = subprocess.run(
            line, cwd=tmp_path, env=os.environ | own, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, done.stderr
        return int(done.stdout.split()[-1])

    return run


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def test_a_new_file_works_in_every_command(tmp_path, learners, run):
    shutil.copy(Path(__file__).with_name("fixtures") / "fading.py", learners)
    edit(learners / "__init__.py", '"counts",', '"counts", "fading",')
    (tmp_path / "plan.toml").write_text(PLAN, encoding="utf-8")
    values = "--learner fading --rate 0.3 --exponent 3 --lapse 0.1 --value hunch=-0.2"
    run(
        f"simulate order -n 8 {values} --out logs",
        f"replay logs {values} --activations --out replayed.csv",
        "fit logs --plan plan.toml --out fits",
        "recover order -n 3 --runs 5 --plan plan.toml --learner fading --out recovery",
        f"power order -n 8 --runs 3 --truth model {values} --out power",
        "report logs --plan plan.toml --out report",
    )
    people = [json.loads(f.read_bytes())["details"] for f in tmp_path.glob("logs/sim*.json")]
    assert len({person["habituation"] for person in people}) == 8
    assert pd.read_csv(tmp_path / "replayed.csv")["p_choice"].mean() > 0.5
    for folder in "fits", "report/tables":
        fits = pd.read_csv(tmp_path / folder / "learners.csv", index_col="learner")
        assert fits["nll"].idxmin() == "fading" and fits["forgetting"]["fading"] == 0.02
    population = pd.read_csv(tmp_path / "fits" / "population.csv").query("learner == 'fading'")
    assert population["scale"].tolist() == ["log", "identity", "log"]
    recovered = pd.read_csv(tmp_path / "recovery" / "tables" / "studies.csv")
    assert recovered.query("parameter == 'hunch'")["true"].abs().max() <= 0.5
    assert "hunch -0.2" in (tmp_path / "power" / "report.html").read_text(encoding="utf-8")


def test_an_edit_is_noticed_and_nothing_else_is_compiled_again(tmp_path, learners, run):
    table = "participant,cues,outcomes,options\n" + "p,a,x,x|y\n" * 2
    (tmp_path / "trials.csv").write_text(table, encoding="utf-8")
    (tmp_path / "events.tab").write_text("cues\toutcomes\na\tx\t100000\n", encoding="utf-8")

    def results():
        compiled = run(
            "replay trials.csv --learner positive-only --activations --out replayed.csv",
            "learn events.tab --learner positive-only --out weights.csv",
        )
        activation = pd.read_csv(tmp_path / "replayed.csv")["activation"][1]
        return compiled > 0, np.round(
            [activation, pd.read_csv(tmp_path / "weights.csv")["x"][0]], 9
        )

    np.testing.assert_equal(results(), (True, [0.02, 1]))
    np.testing.assert_equal(results(), (False, [0.02, 1]))
    # In a function that it takes from another learner's file.
    edit(learners / "rescorla_wagner.py", "activation[j] += V", "activation[j] += 2 * V")
    np.testing.assert_equal(results(), (True, [0.04, 0.5]))
