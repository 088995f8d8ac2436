import pandas as pd
import pytest

from cuelab.experiments.design.simulation import simulate

TABLE = "participant,cues,outcomes,options,choice\n007,a,x,x|y,y\n007,a,y,x|y,\n007,a,x,x|y,y\n"


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "trials.csv"
    path.write_text(TABLE, encoding="utf-8")
    return path


def test_replay_adds_probabilities(cuelab, table, tmp_path):
    out = tmp_path / "out.csv"
    result = cuelab("replay", table, "--rate", 0.25, "--activations", "--out", out)
    assert result.returncode == 0
    written = pd.read_csv(out, dtype={"participant": str})
    assert written["participant"].tolist() == ["007"] * 3
    assert written["p_target"].tolist() == pytest.approx([1 / 2, 0, 1 / 3])
    assert written["p_choice"].fillna(-1).tolist() == pytest.approx([1 / 2, -1, 2 / 3])
    assert written["negative_activation"].tolist() == [0, 0, -0.25]


def test_replay_takes_the_plans_learner_and_flags_win(cuelab, table, tmp_path):
    plan, out = tmp_path / "plan.toml", tmp_path / "out.csv"
    text = "[[learners]]\nbackground = false\nvalues = { rate = 0.5, lapse = 1 }"
    plan.write_text(text, encoding="utf-8")
    assert cuelab("replay", table, "--plan", plan, "--lapse", 0, "--out", out).returncode == 0
    assert pd.read_csv(out)["p_target"][2] == pytest.approx(1 / 3)


def test_fit_uses_the_paradigms_plan_and_says_that_people_are_simulated(cuelab, tmp_path):
    simulate("reversal", 4, rate=0.3, lapse=0.1, out=tmp_path / "logs")
    result = cuelab("fit", tmp_path / "logs", "--out", tmp_path / "fits")
    assert "4 simulated participants" in result.stdout
    learners = pd.read_csv(tmp_path / "fits" / "learners.csv")
    assert learners["learner"].tolist() == ["rescorla-wagner", "adaptive-memory"]
    assert learners["nll"].idxmin() == 0 and learners["simulated"].all()
    assert len(pd.read_csv(tmp_path / "fits" / "participants.csv")) == 8
    for name in "ranking", "selection":
        assert pd.read_csv(tmp_path / "fits" / f"{name}.csv")["learner"][0] == "rescorla-wagner"


def test_fit_says_that_a_freed_parameter_had_nothing_to_act_on(cuelab, table):
    result = cuelab("fit", table, "--learner", "counts", "--free", "rating_slope", "--pooled")
    assert "rating_slope was not fitted" in result.stdout


def test_recover_writes_a_report(cuelab, tmp_path):
    learners = ["--learner", "rescorla-wagner", "--learner", "adaptive-memory"]
    size = ["-n", 3, "--runs", 5, "--range", "rate=0.1:0.5"]
    assert cuelab("recover", "reversal", *learners, *size, "--out", tmp_path).returncode == 0
    assert "are simulated" in (tmp_path / "report.html").read_text(encoding="utf-8")
    confusion = pd.read_csv(tmp_path / "tables" / "confusion.csv")
    assert confusion.groupby("generating")["heldout"].sum().tolist() == pytest.approx([1, 1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["replay", "--rate", "30"], "diverges at a rate of 30"),
        (["replay", "--learner", "hebb"], "no learner called 'hebb'"),
        (["replay", "--value", "limit"], "--value must be NAME=NUMBER"),
        (["replay", "--value", "activations=1"], "no parameter called activations"),
        (["replay", "--response", "max"], "'luce', 'softmax' or 'threshold'"),
        (["fit", "--learner", "q-learning"], "no column reward"),
        (["fit", "--free", "kappa"], "no parameter called kappa"),
        (["fit", "--value", "lapse=0"], "or the softmax rule"),
        (["fit", "--by", "age"], "no column 'age'"),
        (["fit", "--by", "outcomes"], "changes within a participant"),
        (["fit", "--scored", "trial == 2"], "nothing to fit"),
    ],
)
def test_mistakes_get_one_message_and_write_nothing(cuelab, table, tmp_path, arguments, message):
    result = cuelab(arguments[0], table, *arguments[1:], "--out", tmp_path / "out.csv")
    assert result.returncode == 2 and message in result.stderr
    assert list(tmp_path.iterdir()) == [table]
