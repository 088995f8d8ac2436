"""A lab's own learner: the manual's example, and mistakes in it."""

import pickle
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cuelab.analysis.fitting.spec import LearnerSpec
from cuelab.analysis.parallel.checkpoints import fingerprint
from cuelab.analysis.plan import Plan, load_plan
from cuelab.model import InputError, Learner, choice_probabilities

PAGE = (Path(__file__).parents[2] / "docs" / "own-learner.md").read_text(encoding="utf-8")
EXAMPLE, COMMANDS = re.findall(r"^```\w+\n(.*?)^```", PAGE, re.M | re.S)
TRIALS = list("abcdefga"), ["x", "y"] * 4, ["x|y"] * 8, [1] * 8
FADE = "        novelty[i] *= 1 - p.habituation"
SUM = "activation[j] += V[i, j]"


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    path = tmp_path_factory.mktemp("private") / "my_rule.py"
    path.write_text(EXAMPLE, encoding="utf-8")
    return path


def test_the_manuals_commands_run(script, cuelab, monkeypatch):
    monkeypatch.chdir(script.parent)
    for line in COMMANDS.splitlines():
        result = cuelab(*shlex.split(line)[1:])
        assert result.returncode == 0, result.stderr
    assert "my_rule.py" in result.stdout and "habituation" in result.stdout
    assert pd.read_csv("replayed.csv")["p_choice"].mean() > 0.6


def test_it_is_rescorla_wagner_without_habituation_also_in_another_process(script, tmp_path):
    ours = choice_probabilities(*TRIALS, rate=0.2)
    np.testing.assert_allclose(choice_probabilities(*TRIALS, learner=script, habituation=0), ours)
    code = f"""
import pickle, sys
from numba.core.event import install_recorder
from cuelab.model import choice_probabilities
with install_recorder("numba:compile") as compiling:
    found = choice_probabilities(*{TRIALS}, learner=pickle.load(sys.stdin.buffer), habituation=0)
print(found[-1, 0], len(compiling.buffer))
"""
    sent = pickle.dumps(Learner(learner=script))
    hidden = script.rename(tmp_path / "elsewhere")
    done = subprocess.run([sys.executable, "-c", code], input=sent, capture_output=True)
    hidden.rename(script)
    assert list(map(float, done.stdout.split())) == pytest.approx([ours[-1, 0], 0]), done.stderr


def test_a_checkpoint_notices_an_edit(tmp_path):
    prints = []
    for text in EXAMPLE, EXAMPLE, EXAMPLE.replace("1 - p.hab", "0.9 - p.hab"):
        (tmp_path / "rule.py").write_text(text, encoding="utf-8")
        prints.append(fingerprint(LearnerSpec(learner=tmp_path / "rule.py")))
    assert prints[0] == prints[1] != prints[2]


def test_a_plan_neither_runs_a_script_nor_shows_its_folder(script, tmp_path):
    marker = tmp_path / "ran"
    (tmp_path / "rule.py").write_text(f"open({str(marker)!r}, 'w')", encoding="utf-8")
    (tmp_path / "plan.toml").write_text(f"[[learners]]\nlearner = '{tmp_path / 'rule.py'}'")
    with pytest.raises(InputError, match="a plan runs no code"):
        load_plan(tmp_path / "plan.toml")
    assert not marker.exists()
    written = load_plan(Plan(learners=[LearnerSpec(learner=script)])).model_dump_json()
    assert "my_rule.py" in written and script.parent.name not in written


@pytest.mark.parametrize(
    ("old", "new", "at", "message"),
    [
        ("p, lesson):", "p, lesson)", "def update", "SyntaxError"),
        ("def update(", "def learn(", "THEORY", "'update' is not defined"),
        ("(state, p, lesson)", "(state, lesson)", "def update", r"define `def update\(state, p"),
        ("THEORY = T", "THEORY = 1 or T", "THEORY", "end the script with"),
        ("update)", "update, background=False)", "THEORY", "background must be one of"),
        ('"rate", 0.2', '"lapse", 0.2', "THEORY", "a name that cuelab uses itself"),
        ("(0.001, 0.99)", "(0, 1)", '"rate"', "Move them inwards"),
        ("p.habituation", "p.habit", "p.habit", r"not among .* \(rate, habituation\)"),
        (FADE, f"{FADE} if p.rate < 2 else p.habit", "p.habit", "p.habit is not among"),
        ("task.cues, task.outcomes", "task.outcomes, task.cues", SUM, "IndexError"),
        ("np.ones(task.cues)", "np.ones(5)", "p.rate", "index 5 is out of bounds"),
        (FADE, f"{FADE} * np.polyval([1.0], 2)", "polyval", "Numba cannot compile .*polyval"),
        (SUM, f"{SUM}; V[i, j] *= 0.9", SUM, "predict.. changes the state"),
        (SUM, "activation = activation + V[i]", "def predict", "left every activation at 0"),
        ("in lesson.cues", "in lesson.cues[:0]", "def update", "changed nothing"),
        (FADE, f"{FADE} * np.random.rand()", "def update", "no random numbers"),
    ],
)
def test_a_mistake_gets_its_line_and_remedy(tmp_path, old, new, at, message):
    assert old in EXAMPLE
    text = EXAMPLE.replace(old, new)
    (tmp_path / "rule.py").write_text(text, encoding="utf-8")
    line = text[: text.index(at)].count("\n") + 1
    with pytest.raises(InputError, match=rf"rule\.py, line {line}: .*{message}"):
        choice_probabilities(*TRIALS, learner=str(tmp_path / "rule.py"))


def test_a_script_that_is_not_there():
    with pytest.raises(InputError, match=r"There is no script mine\.py"):
        Learner.named("mine.py")
