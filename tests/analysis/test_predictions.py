import itertools
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelab.analysis import predict, predict_phenomena
from cuelab.analysis.predictions.verdicts import judge
from cuelab.model import choice_probabilities

RW = "rescorla-wagner"
MANUAL = Path(__file__).parents[2] / "docs/predicting.md"


def plain_weights(trials, rate=0.2):
    """Rescorla-Wagner on (cues, target) pairs."""
    weights = dict.fromkeys("ABC", 0.0)
    for cues, target in trials:
        error = target - sum(weights[cue] for cue in cues)
        weights |= {cue: weights[cue] + rate * error for cue in cues}
    return weights


def test_the_command_gives_the_values_of_calmr_and_catlearn(cuelab, tmp_path):
    learners = [f"--learner={name}" for name in (RW, "mackintosh", "exit")]
    result = cuelab("predict", "10 A+ ; 10 AB+ ; #B", *learners, "--out", tmp_path)
    assert "not people" in result.stdout
    table = pd.read_csv(tmp_path / "predictions.csv")
    assert list(table) == ["learner", "group", "phase", "cues", "outcome", "activation"]
    expected = [0.053362465889, 0.377788575111, 0.203525253906]
    assert list(table["activation"]) == pytest.approx(expected, abs=1e-9)
    attention = pd.read_csv(tmp_path / "attention.csv").query("learner == 'mackintosh'")
    assert list(attention.query("cue == 'B' and trial in [0, 20]")["attention"]) == [0.5, 0.1]
    weights = pd.read_csv(tmp_path / "weights.csv").query("learner == @RW and cue == 'A'")
    assert list(weights["weight"][:11]) == pytest.approx(1 - 0.8 ** np.arange(11))
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "not people" in page and page.count("<img") == 2


KINDS = st.tuples(st.sampled_from(["A", "B", "AB", "BC", "CAB"]), st.sampled_from([0, 0.5, 1]))


@given(st.lists(KINDS, min_size=1, max_size=4), st.integers(1, 5), st.floats(0.01, 0.5))
def test_the_written_order_is_a_plain_loop(kinds, count, rate):
    phase = " / ".join(f"{count} {cues}{f'+{size}' if size else '-'}" for cues, size in kinds)
    found = predict(f"2 A+ ; {phase} ; #A / #BC", RW, order="written", rate=rate)
    weights = plain_weights([("A", 1)] * 2 + kinds * count, rate)
    expected = [weights["A"], weights["B"] + weights["C"]]
    assert list(found.probes["activation"]) == pytest.approx(expected, abs=1e-12)
    assert set(found.contrasts["se"]) == {0}


def test_shuffled_orders_estimate_the_mean_over_all_orders_with_its_error():
    blocks = itertools.product(itertools.permutations([("A", 1), ("AB", 0)]), repeat=3)
    every = [plain_weights(itertools.chain(*order))["B"] for order in blocks]
    first, again, other = (predict("3 A+ / 3 AB- ; #B", RW, seed=s).contrasts for s in (0, 0, 1))
    mirrored = (np.array(every) + every[::-1]) / 2
    assert first["se"][0] == pytest.approx(np.std(mirrored) / np.sqrt(128), rel=0.15)
    assert first["value"][0] == pytest.approx(np.mean(every), abs=3 * first["se"][0])
    assert first["value"][0] == again["value"][0] != other["value"][0]


@pytest.mark.parametrize(
    ("mean", "spread", "verdict"),
    [
        (0.03, 0, "positive"),
        (-0.5, 1, "negative"),
        (0.01, 0.01, "none"),
        (0.03, 0.2, "unclear"),
        (0, 1, "unclear"),
    ],
)
def test_a_verdict_needs_its_whole_interval(mean, spread, verdict):
    assert judge(mean + spread * np.repeat([-1, 1], 128), None)["verdict"] == verdict


def test_a_verdict_is_tried_over_the_plausible_range():
    """B gains (1 - rate) ** 10 / 2 at the most, which passes 0.02 only at rates below 0.275."""
    found = predict("10 A+ ; 10 AB+ ; #A / #B", RW, contrasts=["A", "B"]).contrasts
    assert list(found["over_range"]) == ["holds", "mostly"]
    assert found["agreeing"][1] == pytest.approx(np.log(0.275 / 0.05) / np.log(8), abs=0.02)
    fixed = predict("10 A+ ; 10 AB+ ; #B", RW, rate=0.2).contrasts
    assert fixed["over_range"].isna().all()
    by_draw = np.repeat([0.1, 0, np.nan], [20, 24, 20])[:, None]
    assert judge(np.full(64, 0.1), by_draw)["over_range"] == "near the defaults"


def test_the_rate_of_a_design_leaves_that_of_replay_alone():
    assert predict("1 A+ ; #A", RW).probes["activation"][0] == pytest.approx(0.2)
    trials = ["A"] * 2, ["x"] * 2, ["x|y"] * 2, [1, 1]
    p = choice_probabilities(*trials, learner=RW, exponent=1, lapse=0.1)
    assert p.tolist() == choice_probabilities(*trials, exponent=1, lapse=0.1, rate=0.01).tolist()


def test_a_background_cue_and_a_salience_act_when_asked_for():
    found = predict("1 A+ ; #A / #B", RW, background=True, salience_A=2)
    assert list(found.probes["activation"]) == pytest.approx([0.6, 0.2])


def test_a_labs_own_learner_predicts_beside_the_others(tmp_path):
    script = tmp_path / "mine.py"
    script.write_text("from cuelab.model.learners.rescorla_wagner import THEORY\n")
    found = predict("3 A+ ; #A", [script, RW]).probes
    assert list(found["activation"]) == pytest.approx([1 - 0.8**3] * 2)
    assert found["learner"].nunique() == 2


def test_a_learner_that_diverges_says_so_and_the_others_go_on(tmp_path):
    design = "1 ABCD+ ; 200 A+ / 200 B+ / 200 C+ / 200 D- ; #A"
    found = predict(design, [RW, "van-hamme-wasserman"], order="written", out=tmp_path)
    assert list(found.contrasts["verdict"]) == ["positive", "diverges"]
    assert list(found.probes["activation"].isna()) == [False, True]
    assert set(found.weights["learner"]) == {RW}
    assert "No verdict, as learning diverges" in (tmp_path / "report.html").read_text("utf-8")


def test_draws_that_diverge_count_against_a_verdict():
    found = predict("30 ABCDEFGH+ ; #A", RW).contrasts
    assert (found["verdict"][0], found["over_range"][0]) == ("positive", "mostly")
    assert predict("30 ABCDEFGH+", RW, rate=0.9).diverged.keys() == {RW}


def test_without_probes_each_cue_and_compound_is_probed_and_compared():
    found = predict("4 A+ / 4 AB-", RW)
    assert list(found.probes["cues"]) == ["A", "B", "A+B"]
    assert list(found.contrasts["contrast"]) == ["A - B", "A - AB", "B - AB"]
    asked = predict("1 AB+ / 1 C+", RW, contrasts="BC")
    assert asked.contrasts["value"][0] == pytest.approx(0.4)


def test_groups_outcomes_and_learning_trials_enter_contrasts(tmp_path):
    (tmp_path / "d.toml").write_text(
        """title = "<b>x</b>"
        [phases.first.trials]
        "=long" = "2 A>(x)"
        short = "1 A>(<y)"
        [phases.test]
        trials = "#A"
        [contrasts]
        between = "A>(x)[=long] - A>(<y)[short]"
        within = "A>(x) - A>(x)[first]"
        """
    )
    found = predict(tmp_path / "d.toml", RW, out=tmp_path / "out").contrasts
    assert list(found["group"]) == ["=long vs short", "=long", "short"]
    assert list(found["value"]) == pytest.approx([0.36 - 0.2, 0.36 - 0.1, 0])
    assert "<b>" not in (tmp_path / "out/report.html").read_text("utf-8")
    assert ",=long" not in (tmp_path / "out/predictions.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--value", "rtae=.1"], "Did you mean rate?"),
        (["--learner", RW, "--value", "kappa=.1"], "No chosen learner has a parameter kappa"),
        (["--value", "exponent=2"], "acts on its activations"),
        (["--value", "salience_Z=2"], "salience_Z"),
        (["--value", "seed=2"], "no parameter called seed"),
        (["--value", "limit=2"], "For le-pelley, limit must be"),
        (["--learner", "macintosh"], "mackintosh"),
        (["--order", "writen"], "Did you mean written?"),
        (["--contrast", "A - Z"], "position 5"),
    ],
)
def test_a_mistake_is_refused_and_nothing_is_written(cuelab, tmp_path, arguments, message):
    result = cuelab("predict", "10 A+", *arguments, "--out", tmp_path / "out")
    assert result.returncode == 2 and message in result.stderr
    assert not (tmp_path / "out").exists()


def test_rescorla_wagner_shows_the_phenomena_that_the_textbooks_grant_it(tmp_path):
    found = predict_phenomena(RW, out=tmp_path).set_index("contrast")
    shown = "blocking unblocking overshadowing conditioned-inhibition overexpectation"
    shown += " superconditioning extinction"
    assert list(found.index[found["verdict"] == "positive"]) == shown.split()
    table = pd.read_csv(tmp_path / "phenomena.csv", index_col="phenomenon")
    assert table.shape == (17, 1)
    assert table[RW]["extinction"] == pytest.approx((1 - 0.8**20) ** 2)


def test_the_manuals_commands_run(cuelab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = MANUAL.read_text("utf-8")
    for kind, name in ("toml", "foods.toml"), ("csv", "groups.csv"):
        [block] = re.findall(rf"^```{kind}\n(.*?)^```", text, re.M | re.S)
        Path(name).write_text(block, encoding="utf-8")
    commands = re.findall(r"^cuelab (predict .*)", text, re.M)
    assert len(commands) > 3
    for command in commands:
        result = cuelab(*shlex.split(command), "--learner", RW)
        assert result.returncode == 0, result.stderr
