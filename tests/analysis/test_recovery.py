from pathlib import Path

import pandas as pd
import pytest

from cuelab.analysis import recover
from cuelab.analysis.parallel import runner
from cuelab.model.errors import InputError

SCRIPT = """
from pathlib import Path
from cuelab.experiments import Option, Trial

GROUPS = ["all"]

def schedule(settings, group, seed):
    options = (Option("x", "lever"), Option("y", "lever"))
    taught = Path(__file__).with_suffix(".txt").read_text()
    return [Trial(phase="main", outcomes=o, target="x", options=options) for o in taught]
"""


def test_learners_that_predict_alike_are_said_to_be_inseparable():
    # With the background as the only cue, there is no competition to leave out.
    learners = ["rescorla-wagner", "no-cue-competition", "counts"]
    found = recover("reversal", 6, runs=5, learners=learners)
    won = found.confusion.set_index(["generating", "fitted"])["heldout"]
    assert won["rescorla-wagner"].tolist() == [0.5, 0.5, 0]
    assert "cannot reliably separate rescorla-wagner from no-cue-competition" in found.findings[0]
    # Without any cue, counts only guesses.
    [counts] = [sentence for sentence in found.findings if sentence.startswith("counts: For")]
    assert "cannot identify exponent" in counts
    rate = found.parameters.set_index(["learner", "parameter"]).loc["rescorla-wagner", "rate"]
    assert rate["correlation"] > 0.9 and abs(rate["bias"]) < 0.4


def test_a_labs_own_rule_takes_part_and_an_unsuited_learner_is_left_out(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "own-learner.md").read_text(encoding="utf-8")
    script = tmp_path / "my_rule.py"
    script.write_text(manual.split("```python\n")[1].split("```")[0], encoding="utf-8")
    found = recover("order", 3, runs=5, learners=[str(script), "q-learning", "counts"])
    assert found.confusion["generating"].unique().tolist() == ["my_rule.py", "counts"]
    assert set(found.parameters["learner"]) == {"my_rule.py", "counts"}
    assert any(text.startswith("Left out: q-learning learns from") for text in found.findings)


def test_a_study_depends_on_the_seed_alone():
    def studies(runs, seed):
        return recover("order", 4, runs=runs, seed=seed, learners=["counts"], spread=0).studies

    first = studies(5, 1)
    pd.testing.assert_frame_equal(first, studies(6, 1).iloc[: len(first)])
    assert not first.equals(studies(5, 2))


def test_a_plan_of_format_1_keeps_its_meaning(tmp_path):
    (tmp_path / "plan.toml").write_text("format_version = 1", encoding="utf-8")
    found = recover("blocking", 2, runs=5, plan=tmp_path / "plan.toml", learners=["counts"])
    assert found.design.specs[0].scored == "pair_position != 2"


def test_a_run_does_not_continue_from_a_design_that_has_since_been_edited(tmp_path, monkeypatch):
    monkeypatch.setenv("CUELAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(runner, "SHORT_SECONDS", 0)
    (tmp_path / "mine.py").write_text(SCRIPT, encoding="utf-8")

    def run(taught, batches=None):
        def here(task, waiting):
            for batch in waiting[:batches]:
                yield [(index, task(item)) for index, item in batch]
            if batches:
                raise KeyboardInterrupt

        monkeypatch.setattr(runner, "on_cores", here)
        (tmp_path / "mine.txt").write_text(taught, encoding="utf-8")
        return recover(tmp_path / "mine.py", 3, runs=5, learners=["positive-only"]).studies

    with pytest.raises(KeyboardInterrupt):
        run("xxxxxxxx", 2)
    pd.testing.assert_frame_equal(run("xyyxyxxy"), run("xyyxyxxy"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n": 1}, "at least 2"),
        ({"runs": 0}, "runs must be from 5"),
        ({"learners": ["hebb"]}, "no learner called 'hebb'"),
        ({"ranges": {"rate": (0.3, 0.1)}}, "must rise"),
        ({"ranges": {"speed": (1, 2)}}, "speed is not fitted"),
        ({"spread": -1}, "spread must be"),
    ],
)
def test_mistakes(arguments, message):
    with pytest.raises(InputError, match=message):
        recover("order", **arguments)
