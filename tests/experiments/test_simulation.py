import json

import numpy as np
import pandas as pd
import pytest

from cuelab.analysis import replay
from cuelab.experiments import read_trials, score_choices, simulate
from cuelab.model import InputError


@pytest.mark.parametrize("paradigm", ["blocking", "order", "reversal"])
def test_logs_read_back_as_the_table_that_was_returned(tmp_path, paradigm):
    returned = simulate(paradigm, 4, seed=3, out=tmp_path / "logs")
    read = read_trials(tmp_path / "logs")
    pd.testing.assert_frame_equal(read[returned.columns], returned, check_dtype=False)
    assert (read[["simulated", "complete"]] == 1).all().all()
    assert read.groupby("group")["participant"].nunique().nunique() == 1


def test_the_seed_decides_everything():
    first, again, other = (simulate("order", 2, seed=seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first["item"].equals(other["item"])


def test_choices_follow_the_probabilities_of_replay():
    values = {"rate": 0.05, "exponent": 2.0, "lapse": 0.1}
    trials = score_choices(replay(simulate("blocking", 40, spread=0, **values), **values))
    for _, part in trials.groupby(pd.qcut(trials["p_target"], 4)):
        p = part["p_target"]
        assert abs((part["chose_target"] - p).sum()) < 4 * np.sqrt((p * (1 - p)).sum())


def test_people_differ_as_much_as_asked(tmp_path):
    simulate("reversal", 150, rate=0.05, lapse=0.1, spread=0.4, out=tmp_path)
    people = pd.DataFrame(json.loads(f.read_bytes())["details"] for f in tmp_path.glob("*.json"))
    assert people["rate"].median() == pytest.approx(0.05, rel=0.15)
    for linked in (np.log(people["rate"]), np.log(people["lapse"] / (1 - people["lapse"]))):
        assert linked.std() == pytest.approx(0.4, abs=0.08)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 0}, "from 1 to"),
        ({"n": 10**9}, "from 1 to"),
        ({"n": 2, "seed": -1}, "seed"),
        ({"n": 2, "rate": 5}, "diverges"),
        ({"n": 2, "learner": "hebb"}, "must be one of"),
    ],
)
def test_mistakes_are_named_and_write_nothing(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        simulate("order", out=tmp_path / "logs", **options)
    assert not list(tmp_path.iterdir())


def test_a_fault_in_a_labs_script_gives_its_line(tmp_path, cuelab):
    script = tmp_path / "mine.py"
    script.write_text("def schedule(settings, group, seed):\n    return 1 / 0\n", encoding="utf-8")
    result = cuelab("simulate", script, "-n", 2, "--out", tmp_path / "logs")
    assert result.returncode == 2
    assert "line 2: ZeroDivisionError" in result.stderr


def test_any_parameter_can_be_given_on_the_command_line(tmp_path, cuelab):
    command = "simulate", "order", "-n", 1, "--spread", 0, "--out", tmp_path / "logs"
    for mistake, message in {
        "seed=3": "no parameter called seed",
        "speed=3": "no parameter called speed",
        "rate=0.2": "either --rate or --value",
    }.items():
        assert message in cuelab(*command, "--rate", 0.1, "--value", mistake).stderr
    assert cuelab(*command, "--value", "rate_absent=0.2").returncode == 0
    record = json.loads((tmp_path / "logs" / "sim001.json").read_bytes())
    assert record["details"]["rate_absent"] == 0.2


BANDIT = """
from cuelab.experiments import Option, Trial

def schedule(settings, group, seed):
    options, columns = (Option("left"), Option("right")), {"rewards": "-1|2"}
    return [Trial("play", "", "", options=options, target="right", columns=columns)] * 30
"""


def test_learners_of_rewards_are_paid_for_their_own_choices(tmp_path):
    (tmp_path / "bandit.py").write_text(BANDIT, encoding="utf-8")
    simulate(tmp_path / "bandit.py", 4, learner="q-learning", out=tmp_path / "logs")
    trials = read_trials(tmp_path / "logs")
    assert (trials["reward"] == trials["choice"].map({"left": -1, "right": 2})).all()
    assert trials["reward"].mean() > 1.5
    with pytest.raises(InputError, match="q-learning learns from rewards"):
        simulate("reversal", 1, learner="q-learning")
